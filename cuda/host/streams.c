#include "streams.h"

CUstream th_gpu_stream_numbered(int64_t number) {
  th_gpu *gpu = th_gpu_entered();
  if (number > 0 && __atomic_load_n(&gpu->streams[number], __ATOMIC_ACQUIRE) == NULL) {
    const unsigned flags =
        th_stream_is_non_blocking(number) ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT;
    CUstream made = NULL;
    pthread_mutex_lock(&th_gpu_lock);
    /* Until now freed memory was reused at once, which is safe only within one stream. */
    th_gpu_finish();
    if (gpu->streams[number] == NULL && !th_is_failing() && CU(cuStreamCreate, &made, flags)) {
      __atomic_store_n(&gpu->has_streams, true, __ATOMIC_RELAXED);
      __atomic_store_n(&gpu->streams[number], made, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&th_gpu_lock);
  }
  return gpu->streams[number];
}

CUstream th_gpu_stream(void) { return th_gpu_stream_numbered(th_cuda_chosen_stream()); }

static bool follow(th_gpu *later, CUstream waiting, th_gpu *earlier, int64_t earlier_stream) {
  CUevent event = NULL;
  if (th_gpu_enter(earlier) && CU(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING)) {
    (void)(CU(cuEventRecord, event, th_gpu_stream_numbered(earlier_stream)) &&
           th_gpu_enter(later) && CU(cuStreamWaitEvent, waiting, event, 0));
    (void)CU(cuEventDestroy, event);
  }
  return !th_is_failing();
}

bool th_gpu_order(th_gpu *later, int64_t later_stream, th_gpu *earlier, int64_t earlier_stream) {
  return th_gpu_enter(later) &&
         follow(later, th_gpu_stream_numbered(later_stream), earlier, earlier_stream);
}

th_status th_cuda_order(int64_t gpu, int64_t stream, int64_t other_gpu, int64_t other_stream) {
  th_gpu *later = th_gpu_numbered(gpu);
  th_gpu *earlier = th_gpu_numbered(other_gpu);
  (void)(th_is_stream(stream) && th_is_stream(other_stream) &&
         th_gpu_order(later, stream, earlier, other_stream));
  return th_settle(TH_OK);
}

th_status th_cuda_stream_handle(double *handle) {
  CUstream stream = th_gpu_enter(th_gpu_of(th_card_current())) ? th_gpu_stream() : NULL;
  *handle = stream != NULL ? (double)(uintptr_t)stream : 1;
  return th_settle(TH_OK);
}

th_status th_cuda_hand_over(int64_t gpu, int64_t handle) {
  enum { NONE = -1, DEFAULT = 1, PER_THREAD = 2, LOWEST_ADDRESS = 65536 };
  th_gpu *owner = th_gpu_numbered(gpu);
  if (handle == DEFAULT || handle == PER_THREAD || handle >= LOWEST_ADDRESS) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): DLPack passes streams as numbers.
    (void)follow(owner, (CUstream)(uintptr_t)handle, owner, th_cuda_chosen_stream());
  } else if (handle != NONE) {
    th_cuda_fail(TH_BAD_ARGUMENT, "stream: expected -1, 1, 2 or a stream's handle, got %" PRId64,
                 handle);
  }
  return th_settle(TH_OK);
}
