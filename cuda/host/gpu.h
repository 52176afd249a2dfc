/* The GPUs, their streams and their memory, from the inside. */
#ifndef TH_CUDA_GPU_H
#define TH_CUDA_GPU_H

#include "core/kernels.h"
#include "libraries.h"

enum { TH_MAX_GPUS = 64, TH_MAX_STREAMS = 256 };

typedef struct th_gpu {
  th_device device;
  th_allocator allocator;
  char name[16];
  int index; /* From 0. */
  CUdevice handle;
  CUcontext context; /* NULL until the GPU is first used. */
  int processors;
  int capability;                   /* Such as 90. */
  CUstream streams[TH_MAX_STREAMS]; /* NULL for the default, and until first used. */
  bool has_streams;
  int8_t peers[TH_MAX_GPUS]; /* 1 with access, -1 without, and 0 until it is tried. */
  uint64_t seed, calls;
} th_gpu;

/* Guards what a GPU makes at first use, and its cache of memory. */
extern pthread_mutex_t th_gpu_lock;
extern const th_kernels th_cuda_kernels;

/* Fails and gives NULL for a number, from 1, that no GPU has. */
th_gpu *th_gpu_numbered(int64_t number);
/* Aims this thread's next calls at a GPU. */
bool th_gpu_enter(th_gpu *gpu);
th_gpu *th_gpu_entered(void);
/* The chosen stream of that GPU. */
CUstream th_gpu_stream(void);
void th_gpu_wait_for_all(void);

th_status th_gpu_transfer(const th_device *to_device, void *to, const th_device *from_device,
                          const void *from, size_t bytes, bool waits);
/* Reads from the entered GPU, after its queued work. It gives zeros if the call has failed. */
void th_gpu_read(void *to, const void *from, size_t bytes);
void th_gpu_zero(void *data, size_t bytes);

void *th_gpu_allocate(void *gpu, size_t bytes);
void th_gpu_release(void *gpu, void *data, size_t bytes);
/* Waits for the entered GPU, and frees what it has cached. */
void th_gpu_empty_cache(void);
size_t th_gpu_cached_bytes(const th_gpu *gpu);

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
