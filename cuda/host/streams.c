/* Streams, the order between them, and the copies that they carry. */
#include "gpu.h"

static int stream_count;
static unsigned stream_flags[TH_MAX_STREAMS];
static _Thread_local int chosen;

th_status th_cuda_reserve_streams(int64_t count, bool non_blocking) {
  if (count < 0 || count >= TH_MAX_STREAMS) {
    th_cuda_fail(TH_OUT_OF_RANGE, "count: expected 0 to %d, got %" PRId64, TH_MAX_STREAMS - 1,
                 count);
    return th_settle(TH_OK);
  }
  pthread_mutex_lock(&th_gpu_lock);
  while (stream_count < count) {
    stream_flags[++stream_count] = non_blocking ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT;
  }
  pthread_mutex_unlock(&th_gpu_lock);
  return TH_OK;
}

int th_cuda_stream_count(void) { return __atomic_load_n(&stream_count, __ATOMIC_RELAXED); }

static bool is_stream(int64_t number) {
  if (number < 0 || number > th_cuda_stream_count()) {
    th_cuda_fail(TH_OUT_OF_RANGE, "stream: expected 0 to %d, got %" PRId64, th_cuda_stream_count(),
                 number);
  }
  return !th_is_failing();
}

int th_cuda_chosen_stream(void) { return chosen; }

th_status th_cuda_choose_stream(int64_t stream) {
  chosen = is_stream(stream) ? (int)stream : chosen;
  return th_settle(TH_OK);
}

static CUstream stream_numbered(int64_t number) {
  th_gpu *gpu = th_gpu_entered();
  if (number > 0 && __atomic_load_n(&gpu->streams[number], __ATOMIC_ACQUIRE) == NULL) {
    CUstream made = NULL;
    pthread_mutex_lock(&th_gpu_lock);
    /* Until now freed memory was reused at once, which is safe only within one stream. */
    if (gpu->streams[number] == NULL &&
        th_driver_succeeded(th_driver.cuCtxSynchronize(), "cuCtxSynchronize") &&
        CU(cuStreamCreate, &made, stream_flags[number])) {
      gpu->has_streams = true;
      __atomic_store_n(&gpu->streams[number], made, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&th_gpu_lock);
  }
  return gpu->streams[number];
}

CUstream th_gpu_stream(void) { return stream_numbered(chosen); }

/* It leaves the later GPU entered. */
static bool order(th_gpu *later, int64_t later_stream, th_gpu *earlier, int64_t earlier_stream) {
  CUevent event = NULL;
  if (th_gpu_enter(earlier) && CU(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING)) {
    (void)(CU(cuEventRecord, event, stream_numbered(earlier_stream)) && th_gpu_enter(later) &&
           CU(cuStreamWaitEvent, stream_numbered(later_stream), event, 0));
    (void)CU(cuEventDestroy, event);
  }
  return !th_is_failing();
}

th_status th_cuda_order(int64_t gpu, int64_t stream, int64_t other_gpu, int64_t other_stream) {
  th_gpu *later = th_gpu_numbered(gpu);
  th_gpu *earlier = th_gpu_numbered(other_gpu);
  (void)(is_stream(stream) && is_stream(other_stream) &&
         order(later, stream, earlier, other_stream));
  return th_settle(TH_OK);
}

th_status th_cuda_wait_stream(int64_t stream) {
  (void)(is_stream(stream) && th_gpu_enter(th_gpu_numbered(th_cuda_chosen())) &&
         CU(cuStreamSynchronize, stream_numbered(stream)));
  return th_settle(TH_OK);
}

static void set_peer_access(th_gpu *from, th_gpu *to, bool wanted) {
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
  } else if (from->peers[to->index] > 0) {
    (void)CU(cuCtxDisablePeerAccess, to->context);
  }
  from->peers[to->index] = allowed ? 1 : -1;
}

static bool has_peer_access(th_gpu *from, th_gpu *to) {
  if (from != to && from->peers[to->index] == 0) {
    set_peer_access(from, to, true);
  }
  return from == to || from->peers[to->index] > 0;
}

th_status th_cuda_peer_access(int *allowed, int64_t from, int64_t to) {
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
  (void)(!th_is_failing() && CU(cuMemcpyAsync, (CUdeviceptr)to, (CUdeviceptr)from, bytes, stream) &&
         waits && CU(cuStreamSynchronize, stream));
}

th_status th_gpu_transfer(const th_device *to_device, void *to, const th_device *from_device,
                          const void *from, size_t bytes, bool waits) {
  th_gpu *target = to_device->remote != NULL ? (th_gpu *)to_device : NULL;
  th_gpu *source = from_device->remote != NULL ? (th_gpu *)from_device : NULL;
  if (target != NULL && source != NULL && target != source) {
    /* Each GPU's stream sees the copy in its place among its own work. */
    (void)has_peer_access(source, target);
    (void)(order(source, chosen, target, chosen) &&
           CU(cuMemcpyPeerAsync, (CUdeviceptr)to, target->context, (CUdeviceptr)from,
              source->context, bytes, th_gpu_stream()) &&
           order(target, chosen, source, chosen));
  } else if (th_gpu_enter(target != NULL ? target : source)) {
    queue_copy(to, from, bytes, waits && target != source);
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
