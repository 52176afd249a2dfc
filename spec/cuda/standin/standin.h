/* Two GPUs made of the CPU. They are as strict as the real ones, and lazier: the host cannot touch
 * their memory, and no queued work runs until something waits for it. One thread may use them. */
#ifndef STANDIN_H
#define STANDIN_H

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICES = 2 };

/* Ends the process: a real library would fail in some worse way. */
_Noreturn void standin_abort(const char *problem);
#define REQUIRE(condition) ((condition) ? (void)0 : standin_abort(#condition))

/* The device of the current context. */
int standin_device(void);
/* Whether the bytes lie in one allocation of the current device, or in managed memory. */
bool standin_holds(const void *data, size_t bytes);
void standin_open_memory(int device, bool open);

/* Queues `run` on a copy of the arguments. With `on_device`, it may touch that device's memory. */
void standin_queue(CUstream stream, void (*run)(void *arguments), const void *arguments,
                   size_t bytes, bool on_device);
void standin_finish_device(int device);

/* A handle of one of the libraries. */
typedef struct standin_handle {
  int device;
  CUstream stream;
} standin_handle;

static inline void *standin_new_handle(void) {
  standin_handle *made = calloc(1, sizeof *made);
  REQUIRE(made != NULL);
  made->device = standin_device();
  return made;
}

static inline CUstream standin_stream_of(const void *handle) {
  const standin_handle *own = handle;
  REQUIRE(own->device == standin_device());
  return own->stream;
}

static inline double standin_get(const void *array, size_t bytes, int64_t at) {
  return bytes == sizeof(float) ? ((const float *)array)[at] : ((const double *)array)[at];
}

static inline void standin_put(void *array, size_t bytes, int64_t at, double value) {
  if (bytes == sizeof(float)) {
    ((float *)array)[at] = (float)value;
  } else {
    ((double *)array)[at] = value;
  }
}

/* Whether a column-major matrix has a valid leading dimension, and lies on the device. */
static inline bool standin_holds_matrix(const void *data, size_t bytes, int rows, int columns,
                                        int leading) {
  return rows > 0 && columns > 0 && leading >= rows &&
         standin_holds(data, ((size_t)leading * (size_t)(columns - 1) + (size_t)rows) * bytes);
}

#endif
