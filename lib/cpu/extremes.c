/* The least or greatest element of each lane, and its position, in one pass. */
#include "cpu/lanes.h"

enum { VALUES, INDICES, SOURCE };

typedef struct extremes_job {
  const th_plan *plan;
  th_type type;
  const th_extreme_loops *loops;
  bool least;
} extremes_job;

static void search_lane(const extremes_job *job, const char *lane, char *value, int64_t *index) {
  const th_plan *plan = job->plan;
  const int64_t step = plan->lane_step[SOURCE];
  const int64_t bytes = th_bytes(job->type);
  const int64_t most =
      th_is_packed(job->type, plan->type[SOURCE], step) ? TH_LONGEST_RUN : TH_BLOCK;
  th_block block;
  th_scalar rivals[2]; /* Packed: the best so far, and that of the latest block. */
  int64_t best = 0;
  for (int64_t done = 0; done < plan->lane_size[SOURCE]; done += most) {
    const int64_t count = th_smaller(most, plan->lane_size[SOURCE] - done);
    const char *elements =
        th_pack(&block, job->type, plan->type[SOURCE], lane + done * step, step, count);
    const int64_t at = job->loops->locate(elements, count, job->least);
    th_copy_element((char *)rivals + bytes, elements + at * bytes, bytes);
    if (done == 0 || job->loops->locate(rivals, 2, job->least) == 1) {
      th_copy_element(rivals, elements + at * bytes, bytes);
      best = done + at;
    }
  }
  th_copy_element(value, lane + best * step, th_bytes(plan->type[VALUES]));
  *index = best + 1;
}

static void one_by_one(char *const *data, const int64_t *step, int64_t count, void *context) {
  for (int64_t i = 0; i < count; i++) {
    search_lane(context, data[SOURCE] + i * step[SOURCE], data[VALUES] + i * step[VALUES],
                (int64_t *)(data[INDICES] + i * step[INDICES]));
  }
}

static void side_by_side(char *const *data, const int64_t *step, int64_t count, void *context) {
  const extremes_job *job = context;
  const th_plan *plan = job->plan;
  const int64_t most = th_lanes_at_once(plan, SOURCE);
  th_block values;
  th_block positions;
  th_block block;
  th_lanes lanes;
  for (int64_t done = 0; done < count; done += most) {
    const int64_t width = th_smaller(most, count - done);
    char *const first[] = {data[0] + done * step[0], data[1] + done * step[1],
                           data[2] + done * step[2]};
    th_take_lanes(&lanes, plan, SOURCE, first, step, width);
    const int64_t length = plan->lane_size[SOURCE];
    const int64_t rows =
        th_is_packed(job->type, plan->type[SOURCE], lanes.across[SOURCE]) ? length : 1;
    for (int64_t at = 0; at < length; at += rows) {
      const char *row =
          th_pack(&block, job->type, plan->type[SOURCE],
                  lanes.data[SOURCE] + at * lanes.along[SOURCE], lanes.across[SOURCE], width);
      job->loops->merge(&values, &positions, (th_rows){(char *)row, lanes.along[SOURCE]}, at, rows,
                        width, job->least);
    }
    th_unpack(plan->type[VALUES], first[VALUES], step[VALUES], job->type, &values, width);
    th_unpack(TH_LONG, first[INDICES], step[INDICES], job->type == TH_FLOAT ? TH_INT : TH_LONG,
              &positions, width);
  }
}

void th_cpu_extremes(const th_plan *plan, bool least) {
  const th_type type = th_exact_type(plan->type[SOURCE]);
  const int64_t length = plan->lane_size[SOURCE];
  const bool together = th_lanes_lie_side_by_side(plan, SOURCE) && length <= TH_LONGEST_RUN;
  th_walk(plan, length, together ? side_by_side : one_by_one,
          &(extremes_job){plan, type, th_cpu_loops->extremes[type], least});
}
