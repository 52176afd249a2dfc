#include "waits.h"

/* They are in the host's memory, so looking at one costs no copy. */
static bad_index *records[TH_MAX_CARDS];

bad_index *th_gpu_bad_index(void) {
  bad_index **own = &records[th_card_entered()->index];
  void *made = NULL;
  pthread_mutex_lock(&th_gpu_lock);
  if (*own == NULL && CU(cuMemHostAlloc, &made, sizeof(bad_index),
                         CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP)) {
    __atomic_store_n(own, memset(made, 0, sizeof(bad_index)), __ATOMIC_RELEASE);
  }
  pthread_mutex_unlock(&th_gpu_lock);
  return *own;
}

/* One GPU may have waited for another, so any of them can have news. */
static void report_bad_index(void) {
  for (int i = 0; i < th_cuda_count() && !th_is_failing(); i++) {
    bad_index *found = __atomic_load_n(&records[i], __ATOMIC_ACQUIRE);
    if (found != NULL && __atomic_load_n(&found->claimed, __ATOMIC_ACQUIRE) &&
        th_gpu_enter(&th_gpus[i])) {
      th_gpu_finish(); /* The kernel may be in another stream, and still be writing. */
      const index_rule *rule = &found->rule;
      th_cuda_fail(
          TH_OUT_OF_RANGE,
          "%s: expected %s from %.14g to %.14g, got %.14g at position %" PRId64
          " (the GPU found this in an earlier call, where CUDA_LAUNCH_BLOCKING=1 raises it)",
          rule->name, rule->whole ? "labels" : "values", rule->low, rule->high, found->value,
          found->position + 1);
      __atomic_store_n(&found->claimed, 0, __ATOMIC_RELEASE);
    }
  }
}

void th_gpu_wait_for(CUstream stream) {
  if (CU(cuStreamSynchronize, stream)) {
    report_bad_index();
  }
}

th_status th_cuda_wait_stream(int64_t stream) {
  if (th_is_stream(stream) && th_gpu_enter(th_gpu_of(th_card_current()))) {
    th_gpu_wait_for(th_gpu_stream_numbered(stream));
  }
  return th_settle(TH_OK);
}

th_status th_cuda_wait(int64_t gpu) {
  if (gpu == 0) {
    th_gpu_each_used(th_gpu_finish);
  } else if (th_gpu_enter(th_gpu_numbered(gpu))) {
    th_gpu_finish();
  }
  report_bad_index();
  return th_settle(TH_OK);
}
