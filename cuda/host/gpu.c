/* Finding the GPUs, and choosing one. */
#include "gpu.h"

#include <stdio.h>
#include <sys/random.h>

pthread_mutex_t th_gpu_lock = PTHREAD_MUTEX_INITIALIZER;

static th_gpu gpus[TH_MAX_GPUS];
static int gpu_count;
static CUresult start_result;
static _Thread_local int chosen;
static _Thread_local th_gpu *entered;

static const th_device *current(void) { return &gpus[chosen].device; }

/* The device is a GPU's first field. */
static void enter(const th_device *device) { (void)th_gpu_enter((th_gpu *)device); }

static void find_gpus(void) {
  static const th_remote remote = {current, enter, th_gpu_transfer};
  int count = 0;
  start_result = th_driver.cuInit(0);
  start_result = start_result == CUDA_SUCCESS ? th_driver.cuDeviceGetCount(&count) : start_result;
  gpu_count = (int)th_smaller(count, TH_MAX_GPUS);
  for (int i = 0; i < gpu_count && start_result == CUDA_SUCCESS; i++) {
    th_gpu *gpu = &gpus[i];
    uint32_t seed = 0;
    (void)getentropy(&seed, sizeof seed);
    *gpu = (th_gpu){.device = {gpu->name, &gpu->allocator, &th_cuda_kernels, &remote},
                    .allocator = {th_gpu_allocate, th_gpu_release, gpu},
                    .index = i,
                    .seed = seed};
    (void)snprintf(gpu->name, sizeof gpu->name, "cuda:%hhu", (unsigned char)(i + 1));
    start_result = th_driver.cuDeviceGet(&gpu->handle, i);
  }
}

th_status th_cuda_start(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  TH_TRY(th_check_interface(TH_FINGERPRINT));
  if (th_library_is_ready(&th_driver_library)) {
    pthread_once(&once, find_gpus);
    if (start_result == CUDA_ERROR_NO_DEVICE || (start_result == CUDA_SUCCESS && gpu_count == 0)) {
      th_cuda_fail(TH_UNSUPPORTED, "the NVIDIA driver finds no GPU");
    } else if (start_result == CUDA_ERROR_STUB_LIBRARY) {
      th_cuda_fail(TH_UNSUPPORTED,
                   "the NVIDIA driver is not installed: libcuda.so.1 is the toolkit's stub");
    }
    (void)th_driver_succeeded(start_result, "cuInit");
  }
  return th_settle(TH_OK);
}

int th_cuda_count(void) { return gpu_count; }

const th_device *th_cuda_device(int64_t gpu) {
  return gpu >= 1 && gpu <= gpu_count ? &gpus[gpu - 1].device : NULL;
}

th_gpu *th_gpu_numbered(int64_t number) {
  if (th_cuda_device(number) == NULL) {
    th_cuda_fail(TH_OUT_OF_RANGE, "device: expected 1 to %d, got %" PRId64, gpu_count, number);
  }
  return (th_gpu *)th_cuda_device(number);
}

int th_cuda_chosen(void) { return chosen + 1; }

th_status th_cuda_choose(int64_t gpu) {
  chosen = th_gpu_numbered(gpu) != NULL ? (int)gpu - 1 : chosen;
  return th_settle(TH_OK);
}

static void open_context(th_gpu *gpu) {
  int major = 0;
  int minor = 0;
  CUcontext context = NULL;
  pthread_mutex_lock(&th_gpu_lock);
  if (gpu->context == NULL &&
      CU(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu->handle) &&
      CU(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu->handle) &&
      CU(cuDeviceGetAttribute, &gpu->processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
         gpu->handle) &&
      CU(cuDevicePrimaryCtxRetain, &context, gpu->handle)) {
    gpu->capability = 10 * major + minor;
    __atomic_store_n(&gpu->context, context, __ATOMIC_RELEASE);
  }
  pthread_mutex_unlock(&th_gpu_lock);
}

bool th_gpu_enter(th_gpu *gpu) {
  if (gpu == NULL) {
    return false;
  }
  entered = gpu;
  if (__atomic_load_n(&gpu->context, __ATOMIC_ACQUIRE) == NULL) {
    open_context(gpu);
  }
  return gpu->context != NULL && CU(cuCtxSetCurrent, gpu->context);
}

th_gpu *th_gpu_entered(void) { return entered; }

void th_gpu_wait_for_all(void) {
  for (th_gpu *gpu = gpus; gpu < gpus + gpu_count; gpu++) {
    (void)(gpu->context != NULL && th_gpu_enter(gpu) &&
           th_driver_succeeded(th_driver.cuCtxSynchronize(), "cuCtxSynchronize"));
  }
}

th_status th_cuda_wait(int64_t gpu) {
  if (gpu == 0) {
    th_gpu_wait_for_all();
  } else if (th_gpu_enter(th_gpu_numbered(gpu))) {
    (void)th_driver_succeeded(th_driver.cuCtxSynchronize(), "cuCtxSynchronize");
  }
  return th_settle(TH_OK);
}

th_status th_cuda_empty_cache(void) {
  for (th_gpu *gpu = gpus; gpu < gpus + gpu_count; gpu++) {
    if (gpu->context != NULL && th_gpu_enter(gpu)) {
      th_gpu_empty_cache();
    }
  }
  return th_settle(TH_OK);
}
