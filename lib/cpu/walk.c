#include <stdatomic.h>
#include <stddef.h>

#include "cpu/cpu.h"

void th_walk_range(const th_plan *plan, int64_t begin, int64_t end, th_run *run, void *context) {
  const int rank = plan->rank;
  char *data[TH_MAX_OPERANDS];
  int64_t at[TH_PLAN_RANK];
  memcpy(data, plan->data, sizeof data);
  int64_t rest = begin;
  at[0] = at[1] = 0;
  for (int d = 0; d < rank; d++) {
    at[d] = rest == 0 ? 0 : rest % plan->size[d];
    rest = rest == 0 ? 0 : rest / plan->size[d];
    th_advance(data, plan, d, at[d]);
  }
  for (int64_t left = end - begin; left > 0;) {
    const int64_t count = th_smaller(left, plan->size[0] - at[0]);
    run(data, plan->step[0], count, context);
    left -= count;
    /* Whole runs along the next dimension need none of the carrying below. */
    for (; count == plan->size[0] && left >= count && at[1] + 1 < plan->size[1]; left -= count) {
      at[1]++;
      th_advance(data, plan, 1, 1);
      run(data, plan->step[0], count, context);
    }
    for (int d = 1; left > 0 && d < rank; d++) {
      if (at[d - 1] != 0) {
        th_advance(data, plan, d - 1, -at[d - 1]);
        at[d - 1] = 0;
      }
      if (at[d] + 1 < plan->size[d]) {
        at[d]++;
        th_advance(data, plan, d, 1);
        break;
      }
    }
  }
}

void th_plan_of_rows(th_plan *rows, const th_plan *plan) {
  memcpy(rows, plan, offsetof(th_plan, size));
  rows->rank = plan->rank - 1;
  rows->count = plan->count / plan->size[0];
  memcpy(rows->size, plan->size + 1, (size_t)rows->rank * sizeof *plan->size);
  memcpy(rows->step, plan->step + 1, (size_t)rows->rank * sizeof *plan->step);
}

typedef struct walk {
  const th_plan *plan;
  th_run *run;
  void *context;
  int64_t shares;
} walk;

static void walk_share(int64_t number, void *context) {
  const walk *job = context;
  th_walk_range(job->plan, th_share_start(job->plan->count, job->shares, number),
                th_share_start(job->plan->count, job->shares, number + 1), job->run, job->context);
  atomic_thread_fence(memory_order_seq_cst); /* Streamed writes are not otherwise ordered. */
}

void th_walk(const th_plan *plan, int64_t cost, th_run *run, void *context) {
  const int threads = plan->visit == TH_ROW_MAJOR ? 1 : th_threads_for(plan->count, cost);
  if (threads > 1) {
    th_parallel(threads, threads, walk_share, &(walk){plan, run, context, threads});
  } else if (plan->rank == 1) {
    run(plan->data, plan->step[0], plan->count, context);
  } else {
    th_walk_range(plan, 0, plan->count, run, context);
  }
}
