#include "cpu/cpu.h"

typedef struct histogram_job {
  const th_plan *plan;
  double low, high;
} histogram_job;

/* Floats are binned in float arithmetic, which decides where a value on an edge falls. */
static int64_t bin_of(double value, const histogram_job *job) {
  const int64_t bins = job->plan->lane_size[0];
  const float narrow_span = (float)job->high - (float)job->low;
  const double place = job->plan->type[1] == TH_FLOAT && isnormal(narrow_span)
                           ? ((float)value - (float)job->low) / narrow_span * (float)bins
                           : (value - job->low) / (job->high - job->low) * (double)bins;
  return th_smaller((int64_t)place, bins - 1);
}

static void histogram_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  const histogram_job *job = context;
  const th_plan *plan = job->plan;
  for (int64_t lane = 0; lane < count; lane++) {
    for (int64_t i = 0; i < plan->lane_size[1]; i++) {
      const double value =
          th_load(plan->type[1], data[1] + lane * step[1] + i * plan->lane_step[1]);
      if (value >= job->low && value <= job->high) {
        ++*(int64_t *)(data[0] + lane * step[0] + bin_of(value, job) * plan->lane_step[0]);
      }
    }
  }
}

void th_cpu_histogram(const th_plan *plan, double low, double high) {
  th_walk(plan, plan->lane_size[1], histogram_run, &(histogram_job){plan, low, high});
}
