#include "cpu/cpu.h"

/* Threads share one long lane if each can keep counts of its own on the stack. */
enum { MOST_OWN_BINS = 4096, BINNING_COST = 2 };

typedef struct histogram_job {
  const th_plan *plan;
  th_bins bins;
  int shares;
} histogram_job;

static void count_values(const histogram_job *job, th_rows counts, const char *lane, int64_t begin,
                         int64_t end) {
  const int64_t along = job->plan->lane_step[1];
  th_block block;
  for (int64_t done = begin; done < end; done += TH_BLOCK) {
    const int64_t length = th_smaller(TH_BLOCK, end - done);
    const double *values =
        th_pack(&block, TH_DOUBLE, job->plan->type[1], lane + done * along, along, length);
    th_cpu_loops->bins(counts, values, length, job->bins);
  }
}

static void histogram_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  const histogram_job *job = context;
  for (int64_t lane = 0; lane < count; lane++) {
    count_values(job, (th_rows){data[0] + lane * step[0], job->plan->lane_step[0]},
                 data[1] + lane * step[1], 0, job->plan->lane_size[1]);
  }
}

static void count_share(int64_t number, void *context) {
  const histogram_job *job = context;
  const th_plan *plan = job->plan;
  int64_t own[MOST_OWN_BINS];
  memset(own, 0, (size_t)job->bins.count * sizeof *own);
  count_values(job, (th_rows){(char *)own, sizeof *own}, plan->data[1],
               th_share_start(plan->lane_size[1], job->shares, number),
               th_share_start(plan->lane_size[1], job->shares, number + 1));
  for (int64_t bin = 0; bin < job->bins.count; bin++) {
    __atomic_fetch_add((int64_t *)(plan->data[0] + bin * plan->lane_step[0]), own[bin],
                       __ATOMIC_RELAXED);
  }
}

void th_cpu_histogram(const th_plan *plan, double low, double high) {
  const int64_t bins = plan->lane_size[0];
  const int64_t length = plan->lane_size[1];
  histogram_job job = {
      plan, {plan->type[1], low, high, bins}, th_threads_for(length, BINNING_COST)};
  if (plan->count == 1 && job.shares > 1 && bins <= th_smaller(MOST_OWN_BINS, length / 64)) {
    th_parallel(job.shares, job.shares, count_share, &job);
  } else {
    th_walk(plan, length, histogram_run, &job);
  }
}
