/* Waiting for a GPU. That is also when the host learns of a bad index that a kernel has met. */
#ifndef TH_CUDA_WAITS_H
#define TH_CUDA_WAITS_H

#include "arguments.h"
#include "streams.h"

/* Where the entered GPU's kernels leave a bad index. It fails and gives NULL if there is no room.
 */
bad_index *th_gpu_bad_index(void);
/* Waits for a stream of the entered GPU. */
void th_gpu_wait_for(CUstream stream);

#endif
