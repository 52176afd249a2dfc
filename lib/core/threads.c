#include <omp.h>
#include <stdatomic.h>

#include "core/status.h"

/* OpenMP ends the process when it cannot start a thread, so absurd counts are refused. */
enum { MAX_THREADS = 1024 };

static atomic_int chosen_count;
static _Thread_local int own_count;

int th_thread_count(void) {
  if (own_count > 0) {
    return own_count;
  }
  int count = atomic_load_explicit(&chosen_count, memory_order_relaxed);
  if (count == 0) {
    count = omp_get_max_threads();
    atomic_store(&chosen_count, count);
  }
  return count;
}

th_status th_set_thread_count(int64_t count) {
  if (count < 1 || count > MAX_THREADS) {
    return th_fail(TH_OUT_OF_RANGE, "count: expected 1 to %d, got %" PRId64, MAX_THREADS, count);
  }
  if (own_count > 0) {
    own_count = (int)count;
  } else {
    atomic_store(&chosen_count, (int)count);
  }
  return TH_OK;
}

void th_own_thread_count(int count) {
  own_count = count < 1 ? 1 : count > MAX_THREADS ? MAX_THREADS : count;
}

int th_core_count(void) { return omp_get_num_procs(); }
