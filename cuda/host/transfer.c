#include "transfer.h"

/* 1 with access, -1 without, and 0 until it is tried. */
static _Atomic int8_t peers[TH_MAX_CARDS][TH_MAX_CARDS];

static void set_peer_access(th_gpu *from, th_gpu *to, bool wanted) {
  _Atomic int8_t *access = &peers[from->card->index][to->card->index];
  int possible = 0;
  if (!th_gpu_enter(to) || !th_gpu_enter(from) ||
      !CU(cuDeviceCanAccessPeer, &possible, from->handle, to->handle)) {
    return;
  }
  bool allowed = false;
  if (wanted && possible) {
    /* Past a card's limit of peers, copies just go through the host. */
    const CUresult result = th_driver.cuCtxEnablePeerAccess(to->context, 0);
    allowed = result == CUDA_SUCCESS || result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
  } else if (*access > 0) {
    (void)CU(cuCtxDisablePeerAccess, to->context);
  }
  *access = allowed ? 1 : -1;
}

static bool has_peer_access(th_gpu *from, th_gpu *to) {
  const _Atomic int8_t *access = &peers[from->card->index][to->card->index];
  if (from != to && *access == 0) {
    set_peer_access(from, to, true);
  }
  return from == to || *access > 0;
}

th_status th_cuda_peer_access(double *allowed, int64_t from, int64_t to) {
  th_gpu *one = th_gpu_numbered(from);
  th_gpu *other = th_gpu_numbered(to);
  *allowed = one != NULL && other != NULL && has_peer_access(one, other);
  return th_settle(TH_OK);
}

th_status th_cuda_set_peer_access(int64_t from, int64_t to, bool allowed) {
  th_gpu *one = th_gpu_numbered(from);
  th_gpu *other = th_gpu_numbered(to);
  if (one != NULL && other != NULL && one != other) {
    set_peer_access(one, other, allowed);
  }
  return th_settle(TH_OK);
}

static void queue_copy(void *to, const void *from, size_t bytes, bool waits) {
  CUstream stream = th_gpu_stream();
  if (!th_is_failing() && CU(cuMemcpyAsync, (CUdeviceptr)to, (CUdeviceptr)from, bytes, stream) &&
      waits) {
    th_gpu_wait_for(stream);
  }
}

/* The driver has read pageable memory by the time that it returns. With one stream, nothing on the
 * GPU can then tell that the copy is only queued. */
static bool needs_no_wait(const th_gpu *target, const void *from) {
  unsigned type = 0;
  return !__atomic_load_n(&target->has_streams, __ATOMIC_RELAXED) &&
         CU(cuPointerGetAttributes, 1, &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_MEMORY_TYPE},
            (void *[]){&type}, (CUdeviceptr)from) &&
         type == 0;
}

th_status th_gpu_transfer(const th_device *to_device, void *to, const th_device *from_device,
                          const void *from, size_t bytes, bool waits) {
  th_gpu *target = to_device->remote != NULL ? th_gpu_of(to_device) : NULL;
  th_gpu *source = from_device->remote != NULL ? th_gpu_of(from_device) : NULL;
  if (target != NULL && source != NULL && target != source) {
    /* Each GPU's stream sees the copy in its place among its own work. */
    const int stream = th_cuda_chosen_stream();
    (void)has_peer_access(source, target);
    (void)(th_gpu_order(source, stream, target, stream) &&
           CU(cuMemcpyPeerAsync, (CUdeviceptr)to, target->context, (CUdeviceptr)from,
              source->context, bytes, th_gpu_stream()) &&
           th_gpu_order(target, stream, source, stream));
  } else if (th_gpu_enter(target != NULL ? target : source)) {
    queue_copy(to, from, bytes,
               waits && target != source && (target == NULL || !needs_no_wait(target, from)));
  }
  return th_settle(TH_OK);
}

void th_gpu_read(void *to, const void *from, size_t bytes) {
  memset(to, 0, bytes);
  queue_copy(to, from, bytes, true);
}

void th_gpu_zero(void *data, size_t bytes) {
  CUstream stream = th_gpu_stream();
  (void)(!th_is_failing() && CU(cuMemsetD8Async, (CUdeviceptr)data, 0, bytes, stream));
}
