/* Reductions and scans. The order of accumulation follows from the plan alone, so a result has the
 * same bits on any number of threads. */
#include "cpu/cpu.h"

/* A whole reduction is cut into at most this many parts, of at least this many elements. */
enum { MAX_PARTS = 256, PART_SIZE = 32768 };
/* Lanes this short, or this many side by side in memory, are accumulated all at once. */
enum { SHORT_LANE = 16, MANY_LANES = 8 };

typedef struct reduce_job {
  const th_plan *plan;
  const th_reduce_task *task;
  const th_reduction_loops *loops;
  int first_input; /* The operand of the plan that is `a`. */
  bool scanning;
  bool side_by_side;
  int64_t parts;
  th_scalar *totals;
} reduce_job;

static reduce_job job_for(const th_plan *plan, const th_reduce_task *task, int first_input) {
  return (reduce_job){.plan = plan,
                      .task = task,
                      .loops = &th_cpu_loops->reduce[task->type][task->reduction],
                      .first_input = first_input};
}

/* Points the terms at the inputs. With `keep_b`, the `b` that was packed before still holds. */
static void load_terms(th_terms *terms, th_block *blocks, const reduce_job *job, char *const *data,
                       const int64_t *step, bool keep_b) {
  const th_type *types = job->plan->type;
  const int a = job->first_input;
  const int b = a + 1;
  terms->a = th_pack(&blocks[0], job->task->type, types[a], data[a], step[a], terms->count);
  if (b < job->plan->operands && !keep_b) {
    terms->b = th_pack(&blocks[1], job->task->type, types[b], data[b], step[b], terms->count);
  }
}

static void offset(char **moved, const th_plan *plan, char *const *data, const int64_t *step,
                   int64_t positions) {
  for (int i = 0; i < plan->operands; i++) {
    moved[i] = data[i] + positions * step[i];
  }
}

static void store_totals(const reduce_job *job, char *to, int64_t step, const th_scalar *totals,
                         int64_t count) {
  th_unpack(job->plan->type[0], to, step, th_wide_type(job->task->type), totals, count);
}

/* Takes one run into one total. A scan also writes each running total to operand 0. */
static void fold_run(const reduce_job *job, th_scalar *total, char *const *data,
                     const int64_t *step, int64_t count) {
  const th_plan *plan = job->plan;
  bool packed = !job->scanning;
  for (int i = job->first_input; i < plan->operands; i++) {
    packed = packed && th_is_packed(job->task->type, plan->type[i], step[i]);
  }
  th_block blocks[2];
  th_terms terms = {.number = job->task->number};
  for (int64_t done = 0; done < count; done += terms.count) {
    char *at[TH_FORMULA_OPERANDS] = {NULL};
    offset(at, plan, data, step, done);
    terms.count = packed ? count : th_smaller(TH_BLOCK, count - done);
    terms.position = done + 1;
    load_terms(&terms, blocks, job, at, step, done > 0 && step[plan->operands - 1] == 0);
    if (job->scanning) {
      job->loops->prefix(total, &terms, blocks[1].elements);
      store_totals(job, at[0], step[0], blocks[1].elements, terms.count);
    } else {
      job->loops->fold(total, &terms);
    }
  }
}

/* Takes up to a block of lanes, one element of each at a time. */
static void merge_lanes(const reduce_job *job, char *const *data, const int64_t *step,
                        int64_t count) {
  const th_plan *plan = job->plan;
  th_block totals;
  th_block blocks[2];
  th_terms terms = {.count = count, .number = job->task->number};
  job->loops->start(totals.elements, count);
  for (int64_t done = 0; done < plan->lane_size[1]; done++) {
    char *at[TH_FORMULA_OPERANDS] = {NULL};
    offset(at, plan, data, plan->lane_step, done);
    terms.position = done + 1;
    load_terms(&terms, blocks, job, at, step, done > 0 && plan->lane_step[plan->operands - 1] == 0);
    terms.upcoming = at[1] + (done + 2 < plan->lane_size[1] ? 2 * plan->lane_step[1] : 0);
    job->loops->merge(totals.elements, &terms);
    if (job->scanning || done + 1 == plan->lane_size[1]) {
      store_totals(job, at[0], step[0], totals.elements, count);
    }
  }
}

/* Takes up to a block of lanes, one after the other. */
static void fold_lanes(const reduce_job *job, char *const *data, const int64_t *step,
                       int64_t count) {
  const th_plan *plan = job->plan;
  th_block totals;
  job->loops->start(totals.elements, count);
  for (int64_t lane = 0; lane < count; lane++) {
    char *at[TH_FORMULA_OPERANDS] = {NULL};
    offset(at, plan, data, step, lane);
    fold_run(job, &totals.elements[lane], at, plan->lane_step, plan->lane_size[1]);
  }
  if (!job->scanning) {
    store_totals(job, data[0], step[0], totals.elements, count);
  }
}

static void lanes_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  const reduce_job *job = context;
  for (int64_t done = 0; done < count; done += TH_BLOCK) {
    char *at[TH_FORMULA_OPERANDS] = {NULL};
    offset(at, job->plan, data, step, done);
    (job->side_by_side ? merge_lanes : fold_lanes)(job, at, step,
                                                   th_smaller(TH_BLOCK, count - done));
  }
}

static void walk_lanes(const th_plan *plan, const th_reduce_task *task, bool scanning) {
  reduce_job job = job_for(plan, task, 1);
  job.scanning = scanning;
  job.side_by_side = plan->lane_size[1] <= SHORT_LANE ||
                     (plan->size[0] >= MANY_LANES && plan->step[0][1] < plan->lane_step[1]);
  th_walk(plan, plan->lane_size[1], lanes_run, &job);
}

void th_cpu_reduce(const th_plan *plan, const th_reduce_task *task) {
  walk_lanes(plan, task, false);
}

void th_cpu_scan(const th_plan *plan, const th_reduce_task *task) { walk_lanes(plan, task, true); }

static void part_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  const reduce_job *part = context;
  fold_run(part, part->totals, data, step, count);
}

static void reduce_part(int64_t number, void *context) {
  reduce_job part = *(const reduce_job *)context;
  th_scalar *slot = part.totals + number;
  th_scalar total; /* On the stack, as neighbouring slots share a cache line. */
  part.totals = &total;
  part.loops->start(&total, 1);
  th_walk_range(part.plan, th_share_start(part.plan->count, part.parts, number),
                th_share_start(part.plan->count, part.parts, number + 1), part_run, &part);
  *slot = total;
}

void th_cpu_reduce_all(const th_plan *plan, const th_reduce_task *task, th_scalar *total) {
  reduce_job job = job_for(plan, task, 0);
  job.parts = th_smaller(MAX_PARTS, plan->count / PART_SIZE);
  job.loops->start(total, 1);
  if (job.parts < 2) {
    job.totals = total;
    th_walk_range(plan, 0, plan->count, part_run, &job);
    return;
  }
  th_scalar totals[MAX_PARTS];
  job.totals = totals;
  th_parallel(th_threads_for(plan->count, 1), job.parts, reduce_part, &job);
  for (int64_t part = 0; part < job.parts; part++) {
    job.loops->join(total, totals[part]);
  }
}
