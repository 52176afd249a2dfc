/* Streams, and the order between them. */
#ifndef TH_CUDA_STREAMS_H
#define TH_CUDA_STREAMS_H

#include "gpu.h"

/* A stream of the entered GPU, which is made at first use. */
CUstream th_gpu_stream_numbered(int64_t number);
/* The current one. */
CUstream th_gpu_stream(void);
/* Makes later work in one stream wait for what is in another now. It leaves `later` entered. */
bool th_gpu_order(th_gpu *later, int64_t later_stream, th_gpu *earlier, int64_t earlier_stream);

#endif
