#include <omp.h>
#include <stdatomic.h>

#include "core/status.h"

/* OpenMP ends the process when it cannot start a thread, so absurd counts are refused. */
enum { MAX_THREADS = 1024 };

static atomic_int chosen_count;

int th_thread_count(void) {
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
  atomic_store(&chosen_count, (int)count);
  return TH_OK;
}

int th_core_count(void) { return omp_get_num_procs(); }
