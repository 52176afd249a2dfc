#include <omp.h>
#include <stdatomic.h>

#include "cpu/cpu.h"

/* A share of fewer additions than this takes less time than waking a thread. */
enum { SHARE_COST = 16384 };
/* The source lines of a tile stay in cache until every row of the tile has used them. Lines that
 * are a multiple of CROWDED_STEP bytes apart share a few cache sets, so fewer of them fit. */
enum { TILE_LENGTH = 128, CROWDED_TILE_LENGTH = 16, CROWDED_STEP = 2048, TILE_ROWS = 128 };
/* Below this length a run costs more to start than to do. */
enum { SHORT_RUN = 8 };
/* Runs of this length may be streamed, in pieces of the size that measured best. */
enum { LONG_RUN = 16384, ONE_INPUT_PIECE = 4096, MANY_INPUTS_PIECE = 256, LINE_BYTES = 64 };

int th_threads_for(int64_t count, int64_t cost) {
  int64_t work = 0;
  if (__builtin_mul_overflow(count, cost, &work)) {
    work = INT64_MAX;
  }
  const int64_t shares = th_smaller(count, work / SHARE_COST);
  return shares < 2 ? 1 : (int)th_smaller(shares, th_thread_count());
}

void th_parallel(int threads, int64_t count, th_task *task, void *context) {
  if (threads == 1 || count == 1) {
    for (int64_t number = 0; number < count; number++) {
      task(number, context);
    }
    return;
  }
#pragma omp parallel for num_threads(threads) schedule(static)
  for (int64_t number = 0; number < count; number++) {
    task(number, context);
  }
}

int th_library_threads(int count) {
  const int before = omp_get_max_threads();
  if (count != before) {
    omp_set_num_threads(count);
  }
  return before;
}

static void move(char **data, const th_plan *plan, int dimension, int64_t positions) {
  for (int i = 0; i < plan->operands; i++) {
    data[i] += positions * plan->step[dimension][i];
  }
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
    move(data, plan, d, at[d]);
  }
  for (int64_t left = end - begin; left > 0;) {
    const int64_t count = th_smaller(left, plan->size[0] - at[0]);
    run(data, plan->step[0], count, context);
    left -= count;
    for (int d = 1; left > 0 && d < rank; d++) {
      move(data, plan, d - 1, -at[d - 1]);
      at[d - 1] = 0;
      if (at[d] + 1 < plan->size[d]) {
        at[d]++;
        move(data, plan, d, 1);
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
  int along, across; /* The dimensions of a tile's runs and of its rows. */
  int64_t length;    /* Of a tile's runs. */
} walk;

int64_t th_share_start(int64_t count, int64_t shares, int64_t number) {
  return count / shares * number + th_smaller(number, count % shares);
}

static void walk_share(int64_t number, void *context) {
  const walk *job = context;
  th_walk_range(job->plan, th_share_start(job->plan->count, job->shares, number),
                th_share_start(job->plan->count, job->shares, number + 1), job->run, job->context);
}

void th_walk(const th_plan *plan, int64_t cost, th_run *run, void *context) {
  const int threads = plan->visit == TH_ROW_MAJOR ? 1 : th_threads_for(plan->count, cost);
  if (threads > 1) {
    th_parallel(threads, threads, walk_share, &(walk){plan, run, context, threads, 0, 0, 0});
  } else if (plan->rank == 1) {
    run(plan->data, plan->step[0], plan->count, context);
  } else {
    th_walk_range(plan, 0, plan->count, run, context);
  }
}

static int64_t tile_side(const walk *job, int dimension) {
  return dimension == job->along ? job->length : dimension == job->across ? TILE_ROWS : 1;
}

static int64_t tile_count(const walk *job, int dimension) {
  return (job->plan->size[dimension] - 1) / tile_side(job, dimension) + 1;
}

static void walk_tile(int64_t number, void *context) {
  const walk *job = context;
  const th_plan *plan = job->plan;
  char *data[TH_MAX_OPERANDS];
  memcpy(data, plan->data, sizeof data);
  int64_t length = 0;
  int64_t rows = 0;
  for (int d = 0; d < plan->rank; d++) {
    const int64_t first = number % tile_count(job, d) * tile_side(job, d);
    const int64_t side = th_smaller(tile_side(job, d), plan->size[d] - first);
    number /= tile_count(job, d);
    move(data, plan, d, first);
    length = d == job->along ? side : length;
    rows = d == job->across ? side : rows;
  }
  for (int64_t row = 0; row < rows; row++) {
    move(data, plan, job->across, row > 0);
    job->run(data, plan->step[job->along], length, job->context);
  }
}

/* A dimension along which some operand moves in shorter steps than along the innermost, or 0. */
static int crossing_dimension(const th_plan *plan) {
  for (int i = 0; i < plan->operands; i++) {
    int best = 0;
    for (int d = 1; d < plan->rank; d++) {
      best = plan->step[d][i] != 0 && plan->step[d][i] < plan->step[best][i] ? d : best;
    }
    if (best > 0) {
      return best;
    }
  }
  return 0;
}

/* A result that cannot stay in cache is better written past it, which saves reading it first. */
static bool is_worth_streaming(const th_plan *plan) {
  if (plan->size[0] < LONG_RUN || th_cpu_loops->stream == NULL || plan->visit != TH_ANY_ORDER) {
    return false;
  }
  int64_t bytes = th_bytes(plan->type[0]);
  for (int i = 1; i < plan->operands; i++) {
    if (plan->step[0][i] != th_bytes(plan->type[i]) || plan->data[i] == plan->data[0]) {
      return false;
    }
    bytes += plan->step[0][i];
  }
  return plan->step[0][0] == th_bytes(plan->type[0]) &&
         plan->count >= th_cpu_streaming_bytes / bytes;
}

static void streaming_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  const walk *job = context;
  th_block block;
  char *at[TH_MAX_OPERANDS];
  memcpy(at, data, sizeof at);
  const int64_t piece = job->plan->operands > 2 ? MANY_INPUTS_PIECE : ONE_INPUT_PIECE;
  const int64_t length = piece / step[0];
  int64_t done = th_smaller(count, (int64_t)(-(uintptr_t)data[0] % LINE_BYTES) / step[0]);
  if (done > 0) {
    job->run(at, step, done, job->context);
  }
  for (move(at, job->plan, 0, done); done + length <= count; done += length) {
    char *result = at[0];
    at[0] = (char *)&block;
    job->run(at, step, length, job->context);
    th_cpu_loops->stream(result, at[0], piece);
    at[0] = result;
    move(at, job->plan, 0, length);
  }
  if (done < count) {
    job->run(at, step, count - done, job->context);
  }
  atomic_thread_fence(memory_order_seq_cst); /* Streamed writes are not otherwise ordered. */
}

void th_walk_elements(const th_plan *plan, th_run *run, void *context) {
  walk job = {plan, run, context, 1, 0, 0, TILE_LENGTH};
  if (plan->rank > 1 && plan->visit == TH_ANY_ORDER) {
    job.along = plan->size[0] < SHORT_RUN && plan->size[1] > plan->size[0];
    job.across = job.along == 0 ? crossing_dimension(plan) : 0;
  }
  if (job.along == job.across) {
    const bool streaming = is_worth_streaming(plan);
    th_walk(plan, 1, streaming ? streaming_run : run, streaming ? &job : context);
    return;
  }
  for (int i = 0; i < plan->operands; i++) {
    const int64_t step = plan->step[job.along][i];
    job.length = step > 0 && step % CROWDED_STEP == 0 ? CROWDED_TILE_LENGTH : job.length;
  }
  for (int d = 0; d < plan->rank; d++) {
    job.shares *= tile_count(&job, d);
  }
  th_parallel(th_threads_for(plan->count, 2), job.shares, walk_tile, &job);
}
