#include "handles.h"

#include <stdlib.h>

#include "cache.h"
#include "streams.h"

typedef struct held {
  struct held *next;
  const th_handle_kind *kind;
  th_gpu *gpu;
  void *handle;
} held;

/* Its value is the thread's list. */
static pthread_key_t key;

static void destroy_all(void *first) {
  for (held *own = first, *next = NULL; own != NULL; own = next) {
    next = own->next;
    (void)(th_gpu_enter(own->gpu) && own->kind->destroy(own->handle));
    free(own);
  }
  (void)th_settle(TH_OK); /* There is nobody left to tell of a failure. */
}

static void make_key(void) { (void)pthread_key_create(&key, destroy_all); }

/* The libraries give several statuses for a lack of memory, so any failure may be one. */
static held *create(const th_handle_kind *kind, int *status) {
  held *made = malloc(sizeof *made);
  if (made == NULL) {
    *status = -1;
    return NULL;
  }
  *made = (held){pthread_getspecific(key), kind, th_gpu_entered(), NULL};
  do {
    *status = kind->create(&made->handle);
  } while (*status != 0 && th_gpu_make_room());
  if (*status != 0) {
    free(made);
    return NULL;
  }
  (void)pthread_setspecific(key, made);
  return made;
}

void *th_handle_if_any(const th_handle_kind *kind, int *status) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, make_key);
  held *own = pthread_getspecific(key);
  while (own != NULL && (own->kind != kind || own->gpu != th_gpu_entered())) {
    own = own->next;
  }
  own = own != NULL ? own : create(kind, status);
  return own != NULL && (*status = kind->aim(own->handle, th_gpu_stream())) == 0 ? own->handle
                                                                                 : NULL;
}

void *th_handle(const th_handle_kind *kind) {
  int status = 0;
  void *handle = th_library_is_ready(kind->library) ? th_handle_if_any(kind, &status) : NULL;
  if (status != 0) {
    th_cuda_fail(TH_EXHAUSTED, "%s cannot start, which usually means not enough memory (status %d)",
                 kind->library->title, status);
  }
  return th_is_failing() ? NULL : handle;
}
