/* Copies to, from and between GPUs. */
#ifndef TH_CUDA_TRANSFER_H
#define TH_CUDA_TRANSFER_H

#include "waits.h"

/* th_remote describes it. */
th_status th_gpu_transfer(const th_device *to_device, void *to, const th_device *from_device,
                          const void *from, size_t bytes, bool waits);
/* Reads from the entered GPU, after its queued work. It gives zeros if the call has failed. */
void th_gpu_read(void *to, const void *from, size_t bytes);
void th_gpu_zero(void *data, size_t bytes);

#endif
