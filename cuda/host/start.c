/* Finding the GPUs, and putting the parts of each together into a device. */
#include <stdlib.h>

#include "kernels.h"

static CUresult start_result;

static void enter(const th_device *device) { (void)th_gpu_enter(th_gpu_of(device)); }

static CUresult add_gpu(th_gpu *gpu, int ordinal, const th_remote *remote) {
  static const th_device_kind kind = {th_card_current, enter};
  gpu->card = th_card_add((th_device){.kernels = &th_cuda_kernels, .kind = &kind, .remote = remote},
                          (th_allocator){th_gpu_allocate, th_gpu_release, gpu});
  int major = 0;
  int minor = 0;
  const CUresult result = th_driver.cuDeviceGet(&gpu->handle, ordinal);
  if (result != CUDA_SUCCESS) {
    return result;
  }
  (void)th_driver.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                                       gpu->handle);
  (void)th_driver.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                                       gpu->handle);
  gpu->capability = 10 * major + minor;
  return th_driver.cuDeviceGetName(gpu->card->title, sizeof gpu->card->title, gpu->handle);
}

/* CUDA's own switch for finding the call at fault makes checks of indices wait too. */
static void find_gpus(void) {
  static th_remote remote = {th_gpu_transfer, th_cuda_screen};
  const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
  remote.screen = blocking != NULL && strcmp(blocking, "1") == 0 ? NULL : remote.screen;
  int count = 0;
  start_result = th_driver.cuInit(0);
  start_result = start_result == CUDA_SUCCESS ? th_driver.cuDeviceGetCount(&count) : start_result;
  for (int i = 0; i < count && i < TH_MAX_CARDS && start_result == CUDA_SUCCESS; i++) {
    start_result = add_gpu(&th_gpus[i], i, &remote);
  }
}

th_status th_cuda_start(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  TH_TRY(th_check_interface(TH_FINGERPRINT));
  if (!th_library_is_ready(&th_driver_library)) {
    return th_settle(TH_OK);
  }
  pthread_once(&once, find_gpus);
  if (start_result == CUDA_ERROR_NO_DEVICE ||
      (start_result == CUDA_SUCCESS && th_cuda_count() == 0)) {
    th_cuda_fail(TH_UNSUPPORTED, "the NVIDIA driver finds no GPU");
  } else if (start_result == CUDA_ERROR_STUB_LIBRARY) {
    th_cuda_fail(TH_UNSUPPORTED,
                 "the NVIDIA driver is not installed: libcuda.so.1 is the toolkit's stub");
  } else if (th_driver_succeeded(start_result, "cuInit") &&
             th_cuda_toolkit_version() / 1000 > th_cuda_driver_version() / 1000) {
    th_cuda_refuse_toolkit(th_cuda_toolkit_version());
  }
  return th_settle(TH_OK);
}
