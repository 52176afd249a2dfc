/* Memory that both the host and GPUs reach: pinned, and managed. */
#include <stdlib.h>

#include "core/storage.h"
#include "gpu.h"

static const bool is_managed = true;

static void *allocate(void *managed, size_t bytes) {
  union {
    void *host;
    CUdeviceptr device;
  } data = {NULL};
  if (!th_gpu_enter(th_gpu_numbered(th_cuda_chosen()))) {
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
  th_gpu_wait_for_all();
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

typedef struct aliasing {
  th_allocator allocator;
  th_storage *original;
} aliasing;

static void release_alias(void *context, void *data, size_t bytes) {
  (void)data, (void)bytes;
  aliasing *own = context;
  th_storage_release(own->original);
  free(own);
}

bool th_cuda_is_pinned(const th_storage *storage) {
  return th_owner_of(storage)->allocator == th_cuda_pinned_allocator();
}

bool th_cuda_is_managed(const th_storage *storage) {
  const th_allocator *allocator = th_owner_of(storage)->allocator;
  return allocator == th_cuda_managed_allocator() ||
         (allocator != NULL && allocator->release == release_alias);
}

th_status th_cuda_alias(th_storage **alias, th_storage *managed, const th_device *device) {
  th_storage *owner = th_owner_of(managed);
  aliasing *own = NULL;
  if (!th_cuda_is_managed(managed) || managed->size == 0) {
    th_cuda_fail(TH_BAD_ARGUMENT,
                 "x: expected a tensor with elements in managed memory, got another");
  } else if ((own = malloc(sizeof *own)) == NULL) {
    th_cuda_fail(TH_EXHAUSTED, "not enough memory for a storage");
  }
  if (own == NULL) {
    return th_settle(TH_OK);
  }
  *own = (aliasing){{NULL, release_alias, own}, managed};
  const th_status status =
      th_storage_wrap(alias, managed->type, device, managed->data, managed->size, &own->allocator);
  if (status != TH_OK) {
    free(own);
    return status;
  }
  th_storage_retain(managed);
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the alias frees it.
  return th_storage_set_flags(owner, owner->flags & ~TH_RESIZABLE);
}
