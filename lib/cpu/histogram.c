#include "core/scalar.h"
#include "cpu/cpu.h"

typedef struct histogram_job {
  const th_plan *plan;
  double low, high;
} histogram_job;

static void histogram_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  const histogram_job *job = context;
  const th_plan *plan = job->plan;
  for (int64_t lane = 0; lane < count; lane++) {
    for (int64_t i = 0; i < plan->lane_size[1]; i++) {
      const double value =
          th_load(plan->type[1], data[1] + lane * step[1] + i * plan->lane_step[1]);
      if (value >= job->low && value <= job->high) {
        const int64_t bin =
            th_bin_of(value, plan->type[1], job->low, job->high, plan->lane_size[0]);
        ++*(int64_t *)(data[0] + lane * step[0] + bin * plan->lane_step[0]);
      }
    }
  }
}

void th_cpu_histogram(const th_plan *plan, double low, double high) {
  th_walk(plan, plan->lane_size[1], histogram_run, &(histogram_job){plan, low, high});
}
