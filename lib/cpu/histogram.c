#include "cpu/cpu.h"

typedef struct histogram_job {
  const th_plan *plan;
  th_bins bins;
} histogram_job;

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
      th_cpu_loops->bins((th_rows){data[0] + lane * step[0], plan->lane_step[0]}, values, length,
                         job->bins);
    }
  }
}

void th_cpu_histogram(const th_plan *plan, double low, double high) {
  th_walk(plan, plan->lane_size[1], histogram_run,
          &(histogram_job){plan, {plan->type[1], low, high, plan->lane_size[0]}});
}
