/* A GPU's memory. */
#ifndef TH_CUDA_CACHE_H
#define TH_CUDA_CACHE_H

#include "gpu.h"

/* The functions of a GPU's th_allocator. */
void *th_gpu_allocate(void *gpu, size_t bytes);
void th_gpu_release(void *gpu, void *data, size_t bytes);
size_t th_gpu_cached_bytes(const th_gpu *gpu);
/* Gives the entered GPU's cached memory back to the driver. If there was any, it gives true, and a
 * call that ran out of memory is worth repeating. */
bool th_gpu_make_room(void);

/* Sets `result` to that of a call of the driver, which is repeated if memory is short. */
#define TH_WITH_ROOM(result, name, ...)     \
  do {                                      \
    (result) = th_driver.name(__VA_ARGS__); \
  } while ((result) == CUDA_ERROR_OUT_OF_MEMORY && th_gpu_make_room())

/* Working memory on the entered GPU, which is given back on every way out of the block. */
typedef struct th_room {
  th_gpu *gpu;
  void *data;
  size_t bytes;
} th_room;
/* Fails and gives NULL if there is none. */
void *th_room_take(th_room *room, int64_t count, size_t each);
void th_room_leave(th_room *room);
#define TH_ROOM(name) __attribute__((cleanup(th_room_leave))) th_room name = {NULL, NULL, 0}

#endif
