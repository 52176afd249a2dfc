/* Host memory. Freed blocks are kept for reuse, and the block that was freed last, which is
 * likeliest to be in a cache, goes out first. */
#include <pthread.h>

#include "core/pool.h"
#include "cpu/arena.h"
#include "cpu/cpu.h"

#define KIB ((size_t)1024)
#define SMALL_BYTES KIB /* Below this, aligning costs more than it saves. */
#define HUGE_BYTES (2048 * KIB)
#define STAGGER_BYTES (37 * KIB)
#ifdef __SANITIZE_ADDRESS__
#define CACHE_BYTES ((size_t)0) /* A cached block would hide its use after release. */
#else
#define CACHE_BYTES (192 * KIB * KIB)
#endif
/* There are sixteen size classes for each power of two, so that near sizes share blocks. */
enum { CLASS_BITS = 4, CLASSES = 32 << CLASS_BITS };

/* The cache line in front of a block. */
typedef struct header {
  alignas(TH_LINE_BYTES) size_t bytes;
  int64_t taken_at; /* By the cache's clock. */
  /* While it is cached: its neighbours in its class, and among all blocks. */
  struct links {
    struct header *older, *newer;
  } in_class, in_all;
} header;

static struct {
  pthread_mutex_t lock;
  header *newest_of[CLASSES];
  header *newest, *oldest;
  size_t bytes;
  int64_t clock; /* Counts the bytes that have been handed out. */
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void lock_cache(void) { pthread_mutex_lock(&cache.lock); }
static void unlock_cache(void) { pthread_mutex_unlock(&cache.lock); }

/* A child that was forked while another thread held the lock could never take it. */
__attribute__((constructor)) static void watch_forks(void) {
  (void)pthread_atfork(lock_cache, unlock_cache, unlock_cache);
}

static int unit_bits(size_t bytes) { return 63 - CLASS_BITS - __builtin_clzl(bytes); }

static size_t rounded_to_class(size_t bytes) {
  return (((bytes - 1) >> unit_bits(bytes)) + 1) << unit_bits(bytes);
}

static header **newest_of(size_t rounded) {
  const int bits = unit_bits(rounded);
  return &cache.newest_of[((size_t)bits << CLASS_BITS) + (rounded >> bits)];
}

static void remove_cached(header *block) {
  const struct links in_class = block->in_class;
  const struct links in_all = block->in_all;
  *(in_class.newer != NULL ? &in_class.newer->in_class.older : newest_of(block->bytes)) =
      in_class.older;
  if (in_class.older != NULL) {
    in_class.older->in_class.newer = in_class.newer;
  }
  *(in_all.newer != NULL ? &in_all.newer->in_all.older : &cache.newest) = in_all.older;
  *(in_all.older != NULL ? &in_all.older->in_all.newer : &cache.oldest) = in_all.newer;
  cache.bytes -= block->bytes;
}

static void add_cached(header *block) {
  header **newest = newest_of(block->bytes);
  block->in_class = (struct links){*newest, NULL};
  block->in_all = (struct links){cache.newest, NULL};
  if (*newest != NULL) {
    (*newest)->in_class.newer = block;
  }
  *(cache.newest != NULL ? &cache.newest->in_all.newer : &cache.oldest) = block;
  *newest = cache.newest = block;
  cache.bytes += block->bytes;
}

static void drop_oldest(void) {
  header *oldest = cache.oldest;
  remove_cached(oldest);
  th_arena_give(oldest);
}

/* The blocks are merged first, so that what stays is not full of holes. */
static void shrink_cache(size_t bytes) {
  while (cache.oldest != NULL) {
    drop_oldest();
  }
  th_arena_trim(bytes);
}

void th_cpu_empty_cache(void) {
  lock_cache();
  shrink_cache(0);
  unlock_cache();
}

/* Cached blocks of other sizes give up their pages before the system is asked for more. */
static header *new_block(size_t bytes) {
  /* Large arrays that are read in step would meet in the same banks of memory without a gap. */
  const size_t total = sizeof(header) + bytes + (bytes >= HUGE_BYTES ? STAGGER_BYTES : 0);
  header *block = th_arena_take(total, true);
  while (block == NULL && cache.oldest != NULL && cache.bytes + th_arena_spare_bytes() >= total) {
    drop_oldest();
    block = th_arena_take(total, true);
  }
  block = block != NULL ? block : th_arena_take(total, false);
  if (block == NULL) {
    shrink_cache(0);
    block = th_arena_take(total, false);
  }
  if (block != NULL) {
    *block = (header){.bytes = bytes};
  }
  return block;
}

/* The last block that this thread took while it was in no cache, and how much of it is unwritten.
 */
static _Thread_local struct {
  const char *data;
  int64_t bytes, unclaimed;
} cold;

bool th_cpu_claim_cold(const char *data, int64_t bytes) {
  const bool claimed =
      (uintptr_t)data - (uintptr_t)cold.data < (uintptr_t)cold.bytes && bytes <= cold.unclaimed;
  cold.unclaimed -= claimed ? bytes : 0;
  return claimed;
}

static void *allocate(void *context, size_t bytes) {
  (void)context;
  if (bytes < SMALL_BYTES) {
    return th_pool_take(TH_FOR_ELEMENTS, bytes);
  }
  const bool cacheable = bytes <= CACHE_BYTES;
  const size_t room = cacheable ? rounded_to_class(bytes) : bytes;
  lock_cache();
  header *block = cacheable ? *newest_of(room) : NULL;
  const bool reused = block != NULL;
  if (reused) {
    remove_cached(block);
  } else {
    block = new_block(room);
  }
  const int64_t now = cache.clock += (int64_t)bytes;
  unlock_cache();
  if (block == NULL) {
    return NULL;
  }
  const bool is_cold =
      reused ? now - block->taken_at > th_cpu_streaming_bytes : bytes >= HUGE_BYTES;
  block->taken_at = now;
  if (is_cold || cold.data == (char *)(block + 1)) {
    cold.data = (char *)(block + 1);
    cold.bytes = cold.unclaimed = is_cold ? (int64_t)bytes : 0;
  }
  return block + 1;
}

static void release(void *context, void *data, size_t bytes) {
  (void)context;
  if (bytes < SMALL_BYTES) {
    th_pool_give(TH_FOR_ELEMENTS, data, bytes);
    return;
  }
  header *block = (header *)data - 1;
  lock_cache();
  if (bytes > CACHE_BYTES) {
    th_arena_give(block);
    th_arena_trim(0);
  } else {
    add_cached(block);
  }
  if (cache.bytes + th_arena_spare_bytes() > CACHE_BYTES) {
    shrink_cache(CACHE_BYTES - CACHE_BYTES / 16); /* So that the next release need not shrink it. */
  }
  unlock_cache();
}

const th_allocator th_cpu_allocator = {allocate, release, NULL};
