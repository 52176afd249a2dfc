/* Memory that both the host and GPUs reach: pinned, and managed. */
#include "gpu.h"

static const bool is_managed = true;

static void *allocate(void *managed, size_t bytes) {
  union {
    void *host;
    CUdeviceptr device;
  } data = {NULL};
  if (!th_gpu_enter(th_gpu_of(th_card_current()))) {
    return NULL;
  }
  const CUresult result =
      managed != NULL ? th_driver.cuMemAllocManaged(&data.device, bytes, CU_MEM_ATTACH_GLOBAL)
                      : th_driver.cuMemHostAlloc(&data.host, bytes, CU_MEMHOSTALLOC_PORTABLE);
  return result == CUDA_SUCCESS ? data.host : NULL;
}

/* Any GPU may have work queued on it. A failure of that work comes again at the GPU's next use. */
static void release(void *managed, void *data, size_t bytes) {
  (void)bytes;
  const bool was_failing = th_is_failing();
  th_gpu_each_used(th_gpu_finish);
  (void)(managed != NULL ? th_driver.cuMemFree((CUdeviceptr)data) : th_driver.cuMemFreeHost(data));
  (void)(was_failing || th_settle(TH_OK));
}

const th_allocator *th_cuda_pinned_allocator(void) {
  static const th_allocator pinned = {allocate, release, NULL};
  return &pinned;
}

const th_allocator *th_cuda_managed_allocator(void) {
  static const th_allocator managed = {allocate, release, (void *)&is_managed};
  return &managed;
}
