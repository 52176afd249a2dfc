#include "core/scalar.h"
#include "cpu/cpu.h"

typedef struct histogram_job {
  const th_plan *plan;
  double low, high;
} histogram_job;

/* Inlined with a constant type. The bins are all found first, so that their divisions overlap. */
TH_INLINE void count_block(histogram_job job, th_type type, char *counts, const double *values,
                           int64_t count) {
  const int64_t bins = job.plan->lane_size[0];
  const int64_t step = job.plan->lane_step[0];
  int64_t found[TH_BLOCK];
  int64_t inside = 0;
  for (int64_t i = 0; i < count; i++) {
    if (values[i] >= job.low && values[i] <= job.high) {
      found[inside++] = th_bin_of(values[i], type, job.low, job.high, bins);
    }
  }
  for (int64_t i = 0; i < inside; i++) {
    ++*(int64_t *)(counts + found[i] * step);
  }
}

static void histogram_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  const histogram_job *job = context;
  const th_plan *plan = job->plan;
  const int64_t along = plan->lane_step[1];
  th_block block;
  for (int64_t lane = 0; lane < count; lane++) {
    for (int64_t done = 0; done < plan->lane_size[1]; done += TH_BLOCK) {
      const int64_t length = th_smaller(TH_BLOCK, plan->lane_size[1] - done);
      const double *values = th_pack(&block, TH_DOUBLE, plan->type[1],
                                     data[1] + lane * step[1] + done * along, along, length);
      if (plan->type[1] == TH_FLOAT) {
        count_block(*job, TH_FLOAT, data[0] + lane * step[0], values, length);
      } else {
        count_block(*job, TH_DOUBLE, data[0] + lane * step[0], values, length);
      }
    }
  }
}

void th_cpu_histogram(const th_plan *plan, double low, double high) {
  th_walk(plan, plan->lane_size[1], histogram_run, &(histogram_job){plan, low, high});
}
