/* Two GPUs made of the CPU. They are as strict as the real ones, and lazier: the host cannot touch
 * their memory, and no queued work runs until something waits for it. One thread at a time may
 * use them. */
#ifndef STANDIN_H
#define STANDIN_H

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "core/type.h"

enum { DEVICES = 2 };

/* Ends the process: a real library would fail in some worse way. */
_Noreturn void standin_abort(const char *problem);
#define REQUIRE(condition) ((condition) ? (void)0 : standin_abort(#condition))

/* The number in a variable of the environment. */
int standin_setting(const char *name, int otherwise);

/* For specs. Until the log is taken, each launch, wait and call of a library adds a line to it.
 * With `idle`, work on the device is only logged, and not done. */
void standin_start_log(bool idle);
const char *standin_take_log(void);
__attribute__((format(printf, 1, 2))) void standin_note(const char *format, ...);
bool standin_is_idle(void);

/* Whether the current device has room for a module or a handle. */
bool standin_has_room(void);
/* The device of the current context. */
int standin_device(void);
/* Whether the bytes lie in one allocation of the current device, or in managed memory. */
bool standin_holds(const void *data, size_t bytes);
void standin_open_memory(int device, bool open);

/* Queues `run` on a copy of the arguments. With `on_device`, it may touch that device's memory. */
void standin_queue(CUstream stream, void (*run)(void *arguments), const void *arguments,
                   size_t bytes, bool on_device);
void standin_finish_stream(CUstream stream);
void standin_finish_device(int device);

/* A handle of one of the libraries. */
typedef struct standin_handle {
  int device;
  CUstream stream;
} standin_handle;

/* NULL if memory is short. */
static inline void *standin_new_handle(const char *library) {
  standin_handle *made = standin_has_room() ? calloc(1, sizeof *made) : NULL;
  if (made != NULL) {
    made->device = standin_device();
    standin_note("create %s", library);
  }
  return made;
}

static inline void standin_free_handle(void *handle, const char *library) {
  REQUIRE(((standin_handle *)handle)->device == standin_device());
  standin_note("destroy %s", library);
  free(handle);
}

static inline CUstream standin_stream_of(const void *handle) {
  const standin_handle *own = handle;
  REQUIRE(own->device == standin_device());
  return own->stream;
}

static inline const char *standin_type_name(th_type type) {
#define STANDIN_NAME(with, constant, name, ...) #name,
  return (const char *[]){TH_EACH_TYPE(STANDIN_NAME, )}[type];
}

static inline double standin_get(const void *array, th_type type, int64_t at) {
  return th_load(type, (const char *)array + at * th_bytes(type));
}

static inline void standin_put(void *array, th_type type, int64_t at, double value) {
  th_store(type, (char *)array + at * th_bytes(type), value);
}

/* Whether a column-major matrix has a valid leading dimension, and lies on the device. */
static inline bool standin_holds_matrix(const void *data, size_t bytes, int rows, int columns,
                                        int leading) {
  return rows > 0 && columns > 0 && leading >= rows &&
         standin_holds(data, ((size_t)leading * (size_t)(columns - 1) + (size_t)rows) * bytes);
}

#endif
