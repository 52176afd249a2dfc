/* Host memory. Fresh pages cost more than the arithmetic on them, so large blocks are kept for
 * reuse and ask for huge pages. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cpu/cpu.h"

#define KIB ((size_t)1024)
#define SMALL_BYTES KIB        /* Below this, aligning costs more than it saves. */
#define LARGE_BYTES (64 * KIB) /* From here, malloc tends to hand pages back to the system. */
#define HUGE_BYTES (4096 * KIB)
#ifdef __SANITIZE_ADDRESS__
#define CACHE_BYTES ((size_t)0) /* A cached block would hide its use after release. */
#else
#define CACHE_BYTES (192 * KIB * KIB)
#endif
enum { CACHE_SLOTS = 1024 };

/* Oldest first. */
static struct {
  void *data;
  size_t bytes;
} cache[CACHE_SLOTS];
static int cached_count;
static size_t cached_bytes;
static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;

/* Sixteen sizes for each power of two, so that near sizes share blocks. */
static size_t size_class(size_t bytes) {
  if (bytes > CACHE_BYTES) {
    return bytes;
  }
  const size_t unit = (size_t)1 << (59 - __builtin_clzl(bytes));
  return (bytes + unit - 1) / unit * unit;
}

static void *remove_slot(int slot) {
  void *data = cache[slot].data;
  cached_bytes -= cache[slot].bytes;
  memmove(&cache[slot], &cache[slot + 1], (size_t)(--cached_count - slot) * sizeof *cache);
  return data;
}

static void *take_cached(size_t bytes) {
  void *data = NULL;
  pthread_mutex_lock(&cache_lock);
  for (int slot = cached_count - 1; slot >= 0 && data == NULL; slot--) {
    data = cache[slot].bytes == bytes ? remove_slot(slot) : NULL;
  }
  pthread_mutex_unlock(&cache_lock);
  return data;
}

static void empty_cache(void) {
  pthread_mutex_lock(&cache_lock);
  while (cached_count > 0) {
    free(remove_slot(cached_count - 1));
  }
  pthread_mutex_unlock(&cache_lock);
}

static void *fresh(size_t bytes) {
  void *data = NULL;
  if (posix_memalign(&data, 64, bytes) != 0) {
    return NULL;
  }
  if (bytes >= HUGE_BYTES) {
    const size_t before_page = -(uintptr_t)data % (size_t)sysconf(_SC_PAGESIZE);
    (void)madvise((char *)data + before_page, bytes - before_page, MADV_HUGEPAGE);
  }
  return data;
}

static void *allocate(void *context, size_t bytes) {
  (void)context;
  if (bytes < LARGE_BYTES) {
    return bytes < SMALL_BYTES ? malloc(bytes) : fresh(bytes);
  }
  bytes = size_class(bytes);
  void *data = take_cached(bytes);
  data = data != NULL ? data : fresh(bytes);
  if (data == NULL) {
    empty_cache();
    data = fresh(bytes);
  }
  return data;
}

static void release(void *context, void *data, size_t bytes) {
  (void)context;
  if (bytes < LARGE_BYTES || bytes > CACHE_BYTES) {
    free(data);
    return;
  }
  bytes = size_class(bytes);
  pthread_mutex_lock(&cache_lock);
  while (cached_count == CACHE_SLOTS || cached_bytes + bytes > CACHE_BYTES) {
    free(remove_slot(0));
  }
  cache[cached_count].data = data;
  cache[cached_count++].bytes = bytes;
  cached_bytes += bytes;
  pthread_mutex_unlock(&cache_lock);
}

const th_allocator th_cpu_allocator = {allocate, release, NULL};
