/* Shares the rows of a Fourier transform among threads. */
#include "cpu/cpu.h"
#include "cpu/fourier/rows.h"

#ifdef TH_HAS_KISSFFT

typedef struct fourier_job {
  const th_fourier_task *task;
  int64_t shares;
  atomic_bool exhausted;
} fourier_job;

static void transform_share(int64_t share, void *context) {
  fourier_job *job = context;
  th_fourier_task task = *job->task;
  const int64_t first = th_share_start(task.rows, job->shares, share);
  task.rows = th_share_start(task.rows, job->shares, share + 1) - first;
  task.result += first * task.result_step * th_bytes(task.type);
  task.source += first * task.source_step * th_bytes(task.type);
  bool (*transform)(const th_fourier_task *) = th_fourier_rows_baseline;
#ifdef __x86_64__
  transform = strcmp(th_cpu_level(), "baseline") != 0 ? th_fourier_rows_avx2 : transform;
#endif
  if (!transform(&task)) {
    job->exhausted = true;
  }
}

th_status th_cpu_fourier(const th_fourier_task *task) {
  const int threads = th_threads_for(task->rows, 4 * task->length);
  fourier_job job = {task, threads, false};
  th_parallel(threads, threads, transform_share, &job);
  return job.exhausted
             ? th_fail(TH_EXHAUSTED, "not enough memory for a transform of length %" PRId64,
                       task->length)
             : TH_OK;
}

#else

th_status th_cpu_fourier(const th_fourier_task *task) {
  (void)task;
  return th_fail(TH_UNSUPPORTED,
                 "Fourier transforms were left out of this build. Install g++ and "
                 "libkissfft-dev, then the rock again.");
}

#endif
