#include "gpu.h"

th_gpu th_gpus[TH_MAX_CARDS];
pthread_mutex_t th_gpu_lock = PTHREAD_MUTEX_INITIALIZER;

th_gpu *th_gpu_numbered(int64_t number) {
  const th_card *card = th_card_numbered(number);
  return card != NULL ? &th_gpus[card->index] : NULL;
}

static bool is_used(const th_gpu *gpu) {
  return __atomic_load_n(&gpu->context, __ATOMIC_ACQUIRE) != NULL;
}

static void open_context(th_gpu *gpu) {
  CUcontext context = NULL;
  pthread_mutex_lock(&th_gpu_lock);
  if (gpu->context == NULL && CU(cuDevicePrimaryCtxRetain, &context, gpu->handle)) {
    __atomic_store_n(&gpu->context, context, __ATOMIC_RELEASE);
  }
  pthread_mutex_unlock(&th_gpu_lock);
}

bool th_gpu_enter(th_gpu *gpu) {
  if (gpu == NULL) {
    return false;
  }
  th_card_enter(&gpu->card->device);
  if (!is_used(gpu)) {
    open_context(gpu);
  }
  return is_used(gpu) && CU(cuCtxSetCurrent, gpu->context);
}

th_gpu *th_gpu_entered(void) { return &th_gpus[th_card_entered()->index]; }

void th_gpu_each_used(void (*visit)(void)) {
  for (th_gpu *gpu = th_gpus; gpu < th_gpus + th_cuda_count(); gpu++) {
    if (is_used(gpu) && th_gpu_enter(gpu)) {
      visit();
    }
  }
}

void th_gpu_finish(void) {
  (void)th_driver_succeeded(th_driver.cuCtxSynchronize(), "cuCtxSynchronize");
}
