/* What the package cutorch calls. Two modules implement it: cuda/host on NVIDIA GPUs, and cpu.c on
 * the CPU. Devices count from 1, and stream 0 is the default stream. Each thread has its own
 * current device and stream. Pass each status through th_settle. */
#ifndef TH_CUDA_H
#define TH_CUDA_H

#include <th.h>

/* Finds the devices. Nothing else here may be called unless it has succeeded. */
TH_API th_status th_cuda_start(void);
/* Whether the host cannot read the devices' memory. */
TH_API bool th_cuda_is_remote(void);
TH_API int th_cuda_count(void);
/* NULL for a device that is not there. */
TH_API const th_device *th_cuda_device(int64_t gpu);
TH_API int th_cuda_chosen(void);
TH_API th_status th_cuda_choose(int64_t gpu);
/* These give 0 for the CPU, and for a tensor that has no storage. */
TH_API int th_cuda_tensor_device(const th_tensor *tensor);
TH_API int th_cuda_storage_device(const th_storage *storage);

/* Properties, by their names in CUDA's runtime. The name is NULL past the last. */
TH_API const char *th_cuda_property_name(int number);
TH_API th_status th_cuda_property(double *value, int64_t gpu, int which);
/* NULL for a device that is not there. */
TH_API const char *th_cuda_name(int64_t gpu);
/* The total or the free bytes. What the cache holds counts as free. */
TH_API th_status th_cuda_memory(double *bytes, int64_t gpu, bool total);
/* Those of the driver, of the toolkit that compiles kernels, and of cuDNN or else 0. */
TH_API int th_cuda_driver_version(void);
TH_API int th_cuda_toolkit_version(void);
TH_API int th_cuda_cudnn_version(void);

/* Switches for the whole process. All are off at first. */
typedef enum th_cuda_switch {
  TH_CUDA_TF32,
  TH_CUDA_WITHOUT_CUDNN,
  TH_CUDA_BENCHMARK,
  TH_CUDA_FASTEST,
  TH_CUDA_VERBOSE,
  TH_CUDA_SWITCH_COUNT
} th_cuda_switch;
TH_API bool th_cuda_is_on(th_cuda_switch which);
TH_API void th_cuda_turn(th_cuda_switch which, bool on);

/* Gives every device this many streams beside the default. It never takes any away. */
TH_API th_status th_cuda_reserve_streams(int64_t count, bool non_blocking);
TH_API int th_cuda_stream_count(void);
TH_API int th_cuda_chosen_stream(void);
TH_API th_status th_cuda_choose_stream(int64_t stream);
/* Makes later work in the first stream wait for what is in the second now. */
TH_API th_status th_cuda_order(int64_t gpu, int64_t stream, int64_t other_gpu,
                               int64_t other_stream);
TH_API th_status th_cuda_wait_stream(int64_t stream);
/* With 0, for every device. */
TH_API th_status th_cuda_wait(int64_t gpu);

/* DLPack names a stream by CUDA's handle: 1 is the default stream, and -1 is none. */
TH_API th_status th_cuda_stream_handle(double *handle);
/* Makes later work in that stream wait for what is in the current stream of a device now. */
TH_API th_status th_cuda_hand_over(int64_t gpu, int64_t handle);

/* Whether copies go straight from one device to another. They do, if they can, until told not to.
 */
TH_API th_status th_cuda_peer_access(double *allowed, int64_t from, int64_t to);
TH_API th_status th_cuda_set_peer_access(int64_t from, int64_t to, bool allowed);

/* Hands unused memory back to the driver. */
TH_API th_status th_cuda_empty_cache(void);
/* For storages of the CPU: memory that copies need not wait for, and memory that GPUs can read. */
TH_API const th_allocator *th_cuda_pinned_allocator(void);
TH_API const th_allocator *th_cuda_managed_allocator(void);
TH_API bool th_cuda_is_pinned(const th_tensor *tensor);
TH_API bool th_cuda_is_managed(const th_tensor *tensor);
/* Makes `alias` show a tensor's managed memory on its own device. Neither storage can be resized
 * afterwards. */
TH_API th_status th_cuda_alias(th_tensor *alias, const th_tensor *managed);

/* A device's generator is two numbers: its seed, and how many calls have drawn from it. */
TH_API th_status th_cuda_seed(int64_t seed, int64_t gpu);
TH_API int64_t th_cuda_initial_seed(void);
/* The state is 16 bytes on the CPU. */
TH_API th_status th_cuda_get_state(th_tensor *state, int64_t gpu);
TH_API th_status th_cuda_set_state(const th_tensor *state, int64_t gpu);

#endif
