#include "core/pool.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

enum { UNIT = 64, CLASSES = 8, LISTS = 3 * CLASSES, MOST_UNITS = (16 << 20) / UNIT };

typedef struct pool {
  void *lists[LISTS]; /* Each block starts with the address of the next. */
  size_t units;
  bool registered;
} pool;

static _Thread_local pool own;
static pthread_key_t at_thread_exit;
static bool has_key;

static void drain(void *context) {
  pool *ending = context;
  for (int list = 0; list < LISTS; list++) {
    for (void *block = ending->lists[list]; block != NULL; block = ending->lists[list]) {
      ending->lists[list] = *(void **)block;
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

void *th_pool_take(th_pool_use use, size_t bytes) {
  const size_t class = (bytes - 1) / UNIT;
  if (class >= CLASSES || !has_key) {
    return malloc(bytes);
  }
  pool *kept = &own;
  void **list = &kept->lists[(size_t)use * CLASSES + class];
  void *block = *list;
  if (block == NULL) {
    return malloc((class + 1) * UNIT);
  }
  *list = *(void **)block;
  kept->units -= class + 1;
  __builtin_prefetch(*list, 1);
  return block;
}

void th_pool_give(th_pool_use use, void *block, size_t bytes) {
  const size_t class = (bytes - 1) / UNIT;
  pool *kept = &own;
  if (!kept->registered && has_key) {
    kept->registered = pthread_setspecific(at_thread_exit, kept) == 0;
  }
  if (class >= CLASSES || !kept->registered || kept->units >= MOST_UNITS) {
    free(block);
    return;
  }
  void **list = &kept->lists[(size_t)use * CLASSES + class];
  *(void **)block = *list;
  *list = block;
  kept->units += class + 1;
}
