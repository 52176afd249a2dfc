/* Host memory. Fresh pages cost more than the arithmetic on them, so large blocks are kept for
 * reuse and ask for huge pages. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "core/pool.h"
#include "cpu/cpu.h"

#define KIB ((size_t)1024)
#define SMALL_BYTES KIB         /* Below this, aligning costs more than it saves. */
#define LARGE_BYTES (64 * KIB)  /* From here, malloc tends to hand pages back to the system. */
#define COLD_BYTES (1024 * KIB) /* A smaller block is worth bringing into the second cache. */
#define HUGE_BYTES (2048 * KIB)
#define STAGGER_BYTES (37 * KIB)
#ifdef __SANITIZE_ADDRESS__
#define CACHE_BYTES ((size_t)0) /* A cached block would hide its use after release. */
#else
#define CACHE_BYTES (192 * KIB * KIB)
#endif
enum { CACHE_SLOTS = 1024, RECENT_BLOCKS = 16, STAGGERS = 13 };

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

/* Arrays that are read in step would meet in the same banks of memory if they all started a huge
 * page, so each starts a little further in. */
static void *fresh(size_t bytes) {
  static _Thread_local size_t turn;
  const bool huge = bytes >= HUGE_BYTES;
  const size_t skipped = huge ? turn++ % STAGGERS * STAGGER_BYTES : 0;
  void *data = NULL;
  if (posix_memalign(&data, huge ? HUGE_BYTES : TH_LINE_BYTES, bytes + skipped) != 0) {
    return NULL;
  }
  if (huge) {
    (void)madvise(data, bytes + skipped, MADV_HUGEPAGE);
  }
  return (char *)data + skipped;
}

static void discard(void *data, size_t bytes) {
  free((char *)data - (bytes >= HUGE_BYTES ? (uintptr_t)data % HUGE_BYTES : 0));
}

static void *remove_slot(int slot) {
  void *data = cache[slot].data;
  cached_bytes -= cache[slot].bytes;
  memmove(&cache[slot], &cache[slot + 1], (size_t)(--cached_count - slot) * sizeof *cache);
  return data;
}

static void discard_slot(int slot) {
  const size_t bytes = cache[slot].bytes;
  discard(remove_slot(slot), bytes);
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
    discard_slot(cached_count - 1);
  }
  pthread_mutex_unlock(&cache_lock);
}

/* The large blocks that this thread took last, by a clock that counts their bytes. */
static _Thread_local struct {
  void *blocks[RECENT_BLOCKS];
  int64_t times[RECENT_BLOCKS];
  int64_t clock;
  unsigned count;
  /* The latest of a megabyte or more, if it is cold, and how much of it is yet to be written. */
  char *cold;
  int64_t cold_bytes, unclaimed;
} recent;

static void note_taken(void *data, int64_t bytes) {
  bool warm = false;
  for (int i = 0; i < RECENT_BLOCKS; i++) {
    warm = warm || (recent.blocks[i] == data &&
                    recent.clock - recent.times[i] < th_cpu_streaming_bytes / 2);
  }
  recent.blocks[recent.count % RECENT_BLOCKS] = data;
  recent.times[recent.count++ % RECENT_BLOCKS] = recent.clock;
  recent.clock += bytes;
  if (bytes >= (int64_t)COLD_BYTES) {
    recent.cold = data;
    recent.cold_bytes = recent.unclaimed = warm ? 0 : bytes;
  }
}

bool th_cpu_claim_cold(const char *data, int64_t bytes) {
  const bool cold = (uintptr_t)data - (uintptr_t)recent.cold < (uintptr_t)recent.cold_bytes &&
                    bytes <= recent.unclaimed;
  recent.unclaimed -= cold ? bytes : 0;
  return cold;
}

static void *allocate(void *context, size_t bytes) {
  (void)context;
  if (bytes < LARGE_BYTES) {
    return bytes < SMALL_BYTES ? th_pool_take(bytes) : fresh(bytes);
  }
  const size_t room = size_class(bytes);
  void *data = take_cached(room);
  data = data != NULL ? data : fresh(room);
  if (data == NULL) {
    empty_cache();
    data = fresh(room);
  }
  if (data != NULL) {
    note_taken(data, (int64_t)bytes);
  }
  return data;
}

static void release(void *context, void *data, size_t bytes) {
  (void)context;
  if (bytes < SMALL_BYTES) {
    th_pool_give(data, bytes);
    return;
  }
  if (bytes < LARGE_BYTES || bytes > CACHE_BYTES) {
    discard(data, bytes);
    return;
  }
  bytes = size_class(bytes);
  pthread_mutex_lock(&cache_lock);
  while (cached_count == CACHE_SLOTS || cached_bytes + bytes > CACHE_BYTES) {
    discard_slot(0);
  }
  cache[cached_count].data = data;
  cache[cached_count++].bytes = bytes;
  cached_bytes += bytes;
  pthread_mutex_unlock(&cache_lock);
}

const th_allocator th_cpu_allocator = {allocate, release, NULL};
