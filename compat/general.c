/* THGeneral.h and THAtomic.h. */
#include <th.h>

#include "TH.h"

#define SAME_PLACE(theirs, their_field, ours, our_field)                                  \
  _Static_assert(offsetof(theirs, their_field) == offsetof(ours, our_field), #their_field \
                 " move"                                                                  \
                 "d")
SAME_PLACE(THFloatTensor, size, th_tensor, size);
SAME_PLACE(THFloatTensor, stride, th_tensor, stride);
SAME_PLACE(THFloatTensor, nDimension, th_tensor, rank);
SAME_PLACE(THFloatTensor, storage, th_tensor, storage);
SAME_PLACE(THFloatTensor, storageOffset, th_tensor, offset);
SAME_PLACE(THFloatTensor, refcount, th_tensor, refcount);
SAME_PLACE(THFloatStorage, data, th_storage, data);
SAME_PLACE(THFloatStorage, size, th_storage, size);
SAME_PLACE(THFloatStorage, refcount, th_storage, refcount);

enum { MESSAGE_BYTES = 2048 };

static _Thread_local THErrorHandlerFunction error_handler;
static _Thread_local void *handler_data;

void THSetErrorHandler(THErrorHandlerFunction handler, void *data) {
  error_handler = handler;
  handler_data = data;
}

void THError(const char *format, ...) {
  char message[MESSAGE_BYTES];
  va_list values;
  va_start(values, format);
  (void)vsnprintf(message, sizeof message, format, values);
  va_end(values);
  if (error_handler != NULL) {
    error_handler(message, handler_data);
  }
  (void)fprintf(stderr, "THError on a thread that runs no Lua: %s\n", message);
  abort();
}

void THArgError(int argument, const char *format, ...) {
  char message[MESSAGE_BYTES];
  va_list values;
  va_start(values, format);
  (void)vsnprintf(message, sizeof message, format, values);
  va_end(values);
  THError("bad argument #%d (%s)", argument, message);
}

void *THRealloc(void *memory, ptrdiff_t bytes) {
  if (bytes == 0) {
    free(memory);
    return NULL;
  }
  void *moved = bytes > 0 ? realloc(memory, (size_t)bytes) : NULL;
  if (moved == NULL) {
    THError("not enough memory for %td bytes", bytes);
  }
  return moved;
}

void *THAlloc(ptrdiff_t bytes) { return THRealloc(NULL, bytes); }

void THFree(void *memory) { free(memory); }

int THGetNumThreads(void) { return th_thread_count(); }

double THExpMinusApprox(double x) { return exp(-x); }

#define DEFINE_ATOMICS(Suffix, type)                                                   \
  type THAtomicGet##Suffix(type volatile *counter) {                                   \
    return __atomic_load_n(counter, __ATOMIC_SEQ_CST);                                 \
  }                                                                                    \
  void THAtomicSet##Suffix(type volatile *counter, type n) {                           \
    __atomic_store_n(counter, n, __ATOMIC_SEQ_CST);                                    \
  }                                                                                    \
  type THAtomicAdd##Suffix(type volatile *counter, type n) {                           \
    return __atomic_fetch_add(counter, n, __ATOMIC_SEQ_CST);                           \
  }                                                                                    \
  type THAtomicCompareAndSwap##Suffix(type volatile *counter, type expected, type n) { \
    return __sync_bool_compare_and_swap(counter, expected, n);                         \
  }
TH_EACH_COUNTER(DEFINE_ATOMICS)

void THAtomicIncrementRef(int volatile *counter) { (void)THAtomicAdd(counter, 1); }

int THAtomicDecrementRef(int volatile *counter) { return THAtomicAdd(counter, -1) == 1; }
