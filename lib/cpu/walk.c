#include <omp.h>
#include <sched.h>
#include <stdatomic.h>

#include "cpu/cpu.h"

/* A share of fewer additions than this takes less time than waking a thread. */
enum { SHARE_COST = 16384 };

int th_threads_for(int64_t count, int64_t cost) {
  int64_t work = 0;
  if (__builtin_mul_overflow(count, cost, &work)) {
    work = INT64_MAX;
  }
  const int64_t shares = th_smaller(count, work / SHARE_COST);
  return shares < 2 ? 1 : (int)th_smaller(shares, th_thread_count());
}

/* Linux may wake a worker on the core of the thread that wakes it, and leaves it there for as long
 * as the two take turns. So the worker steps aside, and then lets the system place it again. */
static void leave_core(int core) {
  cpu_set_t allowed;
  if (core < 0 || sched_getcpu() != core || sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
    return;
  }
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0) {
    (void)sched_setaffinity(0, sizeof allowed, &allowed);
  }
}

void th_parallel(int threads, int64_t count, th_task *task, void *context) {
  if (threads == 1 || count == 1) {
    for (int64_t number = 0; number < count; number++) {
      task(number, context);
    }
    return;
  }
  const int core = sched_getcpu();
#pragma omp parallel num_threads(threads)
  {
    leave_core(omp_get_thread_num() > 0 ? core : -1);
#pragma omp for schedule(static) nowait
    for (int64_t number = 0; number < count; number++) {
      task(number, context);
    }
  }
}

int th_library_threads(int count) {
  const int before = omp_get_max_threads();
  if (count != before) {
    omp_set_num_threads(count);
  }
  return before;
}

void th_walk_range(const th_plan *plan, int64_t begin, int64_t end, th_run *run, void *context) {
  const int rank = plan->rank;
  char *data[TH_MAX_OPERANDS];
  int64_t at[TH_PLAN_RANK];
  memcpy(data, plan->data, sizeof data);
  int64_t rest = begin;
  at[0] = 0;
  for (int d = 0; d < rank; d++) {
    at[d] = rest == 0 ? 0 : rest % plan->size[d];
    rest = rest == 0 ? 0 : rest / plan->size[d];
    th_advance(data, plan, d, at[d]);
  }
  for (int64_t left = end - begin; left > 0;) {
    const int64_t count = th_smaller(left, plan->size[0] - at[0]);
    run(data, plan->step[0], count, context);
    left -= count;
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

typedef struct walk {
  const th_plan *plan;
  th_run *run;
  void *context;
  int64_t shares;
} walk;

int64_t th_share_start(int64_t count, int64_t shares, int64_t number) {
  return count / shares * number + th_smaller(number, count % shares);
}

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
