/* NVIDIA GPUs as devices of the library. GPUs count from 1, and stream 0 is the default stream. The
 * choice of GPU and stream belongs to a thread. Pass each status through th_settle. */
#ifndef TH_CUDA_H
#define TH_CUDA_H

#include <th.h>

/* Loads the driver. Nothing else here may be called unless it has succeeded. */
TH_API th_status th_cuda_start(void);
TH_API int th_cuda_count(void);
/* NULL for a GPU that is not there. */
TH_API const th_device *th_cuda_device(int64_t gpu);
TH_API int th_cuda_chosen(void);
TH_API th_status th_cuda_choose(int64_t gpu);

/* Properties, by their names in CUDA's runtime. NULL past the last. */
TH_API const char *th_cuda_property_name(int number);
TH_API th_status th_cuda_property(int *value, int64_t gpu, int number);
/* The name has room for 256 bytes. */
TH_API th_status th_cuda_name(char *name, int64_t gpu);
/* Free and total bytes. What the cache holds counts as free. */
TH_API th_status th_cuda_memory(int64_t *bytes, int64_t gpu);
/* Those of the driver, of the toolkit that compiles kernels, and of cuDNN or else 0. */
TH_API int th_cuda_driver_version(void);
TH_API int th_cuda_toolkit_version(void);
TH_API int th_cuda_cudnn_version(void);
TH_API void th_cuda_use_cudnn(bool wanted);

/* Gives every GPU this many streams beside the default. It never takes any away. */
TH_API th_status th_cuda_reserve_streams(int64_t count, bool non_blocking);
TH_API int th_cuda_stream_count(void);
TH_API int th_cuda_chosen_stream(void);
TH_API th_status th_cuda_choose_stream(int64_t stream);
/* Makes later work in the first stream wait for what is in the second now. */
TH_API th_status th_cuda_order(int64_t gpu, int64_t stream, int64_t other_gpu,
                               int64_t other_stream);
TH_API th_status th_cuda_wait_stream(int64_t stream);
/* With 0, for every GPU. */
TH_API th_status th_cuda_wait(int64_t gpu);

/* Whether copies go straight from one GPU to another. They do, if they can, until told not to. */
TH_API th_status th_cuda_peer_access(int *allowed, int64_t from, int64_t to);
TH_API th_status th_cuda_set_peer_access(int64_t from, int64_t to, bool allowed);

/* Hands unused memory back to the driver. */
TH_API th_status th_cuda_empty_cache(void);
/* For storages of the CPU: memory that copies need not wait for, and memory that GPUs can read. */
TH_API const th_allocator *th_cuda_pinned_allocator(void);
TH_API const th_allocator *th_cuda_managed_allocator(void);
TH_API bool th_cuda_is_pinned(const th_storage *storage);
TH_API bool th_cuda_is_managed(const th_storage *storage);
/* Shows managed memory on another device. Neither storage can be resized afterwards. */
TH_API th_status th_cuda_alias(th_storage **alias, th_storage *managed, const th_device *device);

/* A GPU's generator is two numbers: its seed, and how many calls have drawn from it. */
TH_API th_status th_cuda_get_generator(int64_t *state, int64_t gpu);
TH_API th_status th_cuda_set_generator(int64_t gpu, const int64_t *state);

#endif
