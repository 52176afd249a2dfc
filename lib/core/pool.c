#include "core/pool.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

enum { UNIT = 64, CLASSES = 8, MOST_UNITS = (16 << 20) / UNIT };

typedef struct pool {
  void *lists[CLASSES]; /* Each block starts with the address of the next. */
  size_t units;
  bool registered;
} pool;

static _Thread_local pool own;
static pthread_key_t at_thread_exit;
static bool has_key;

static void drain(void *context) {
  pool *ending = context;
  for (int class = 0; class < CLASSES; class ++) {
    for (void *block = ending->lists[class]; block != NULL; block = ending->lists[class]) {
      ending->lists[class] = *(void **)block;
      free(block);
    }
  }
  *ending = (pool){0};
}

/* Under ASan nothing is kept, as that would hide a block's use after release. */
__attribute__((constructor)) static void make_key(void) {
#ifndef __SANITIZE_ADDRESS__
  has_key = pthread_key_create(&at_thread_exit, drain) == 0;
#else
  (void)drain;
#endif
}

void *th_pool_take(size_t bytes) {
  const size_t class = (bytes - 1) / UNIT;
  if (class >= CLASSES || !has_key) {
    return malloc(bytes);
  }
  pool *kept = &own;
  void *block = kept->lists[class];
  if (block == NULL) {
    return malloc((class + 1) * UNIT);
  }
  kept->lists[class] = *(void **)block;
  kept->units -= class + 1;
  __builtin_prefetch(kept->lists[class], 1);
  return block;
}

void th_pool_give(void *block, size_t bytes) {
  const size_t class = (bytes - 1) / UNIT;
  pool *kept = &own;
  if (!kept->registered && has_key) {
    kept->registered = pthread_setspecific(at_thread_exit, kept) == 0;
  }
  if (class >= CLASSES || !kept->registered || kept->units >= MOST_UNITS) {
    free(block);
    return;
  }
  *(void **)block = kept->lists[class];
  kept->lists[class] = block;
  kept->units += class + 1;
}
