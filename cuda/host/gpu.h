/* What the driver has made for each card, and aiming calls at one. */
#ifndef TH_CUDA_GPU_H
#define TH_CUDA_GPU_H

#include "libraries.h"

typedef struct th_gpu {
  th_card *card;
  CUdevice handle;
  CUcontext context;                /* NULL until the GPU is first used. */
  int capability;                   /* Such as 90. */
  CUstream streams[TH_MAX_STREAMS]; /* NULL for the default, and until first used. */
  bool has_streams;
} th_gpu;

/* One for each card, at its index. */
extern th_gpu th_gpus[TH_MAX_CARDS];
/* Guards what a GPU makes at first use, and its cache of memory. */
extern pthread_mutex_t th_gpu_lock;

static inline th_gpu *th_gpu_of(const th_device *device) {
  return &th_gpus[((const th_card *)device)->index];
}

/* Fails and gives NULL for a number, from 1, that no GPU has. */
th_gpu *th_gpu_numbered(int64_t number);
/* Aims this thread's next calls at a GPU. It gives false for NULL. */
bool th_gpu_enter(th_gpu *gpu);
th_gpu *th_gpu_entered(void);
/* Enters each GPU that has been used, and calls `visit`. */
void th_gpu_each_used(void (*visit)(void));
/* Waits for all the work of the entered GPU. */
void th_gpu_finish(void);

#endif
