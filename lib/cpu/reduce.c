/* Reductions and scans. The order of accumulation follows from the plan alone, so a result has the
 * same bits on any number of threads. */
#include "cpu/lanes.h"

/* A whole reduction is cut into at most this many parts, of at least this many elements. */
enum { MAX_PARTS = 256, PART_SIZE = 32768 };
/* With fewer floats than this, widening every one costs little beside the call. */
enum { QUICK_SIZE = 4096 };

typedef struct reduce_job {
  const th_plan *plan;
  const th_reduce_task *task;
  const th_reduction_loops *loops;
  const th_reduction_loops *quickest; /* For folding and merging. */
  int first_input;                    /* The operand of the plan that is `a`. */
  bool scanning;
  bool side_by_side;
  int64_t parts;
  int64_t row_length; /* If the plan's positions are whole rows. */
  th_scalar *totals;
} reduce_job;

static reduce_job job_for(const th_plan *plan, const th_reduce_task *task, int first_input) {
  const th_reduction_loops *loops = &th_cpu_loops->reduce[task->type][task->reduction];
  const th_reduction_loops *sums = &th_cpu_loops->float_sums[task->reduction];
  const bool is_large = plan->count * plan->lane_size[first_input] >= QUICK_SIZE;
  return (reduce_job){
      .plan = plan,
      .task = task,
      .loops = loops,
      .quickest = task->type == TH_FLOAT && sums->fold != NULL && is_large ? sums : loops,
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

static bool inputs_are_packed(const reduce_job *job, const int64_t *step) {
  bool packed = true;
  for (int i = job->first_input; i < job->plan->operands; i++) {
    packed = packed && th_is_packed(job->task->type, job->plan->type[i], step[i]);
  }
  return packed;
}

static void scan_terms(const reduce_job *job, th_scalar *total, const th_terms *terms, char *result,
                       int64_t step) {
  const th_type type = job->plan->type[0];
  const bool direct = th_is_packed(job->task->type, type, step);
  th_block running;
  job->loops->prefix(total, terms, direct ? result : (char *)&running);
  if (!direct) {
    th_unpack(type, result, step, job->task->type, &running, terms->count);
  }
}

static bool is_extreme(const reduce_job *job) {
  return job->task->reduction == TH_REDUCTION_min || job->task->reduction == TH_REDUCTION_max;
}

/* An extreme is found faster than it is accumulated, as nothing needs widening. */
static void fold_extreme(const reduce_job *job, th_scalar *total, const th_terms *terms) {
  const th_type type = job->task->type;
  const int64_t at = th_cpu_loops->extremes[type]->locate(terms->a, terms->count,
                                                          job->task->reduction == TH_REDUCTION_min);
  th_scalar extreme;
  th_convert(th_wide_type(type), &extreme, type, (const char *)terms->a + at * th_bytes(type));
  job->loops->join(total, extreme);
}

/* Takes a long run as several rows, and then what is left over. */
static void fold_long(const reduce_job *job, th_scalar *total, th_terms terms) {
  const int64_t length = terms.count / TH_MANY_ROWS / TH_LINE_BYTES * TH_LINE_BYTES;
  const int64_t step = length * th_bytes(job->task->type);
  th_scalar totals[TH_MANY_ROWS];
  job->loops->start(totals, TH_MANY_ROWS);
  job->quickest->fold(
      totals, &(th_terms){terms.a, terms.b, length, terms.numbers, TH_MANY_ROWS, {step, step}, 0});
  for (int row = 0; row < TH_MANY_ROWS; row++) {
    job->loops->join(total, totals[row]);
  }
  terms.a = (const char *)terms.a + TH_MANY_ROWS * step;
  terms.b = terms.b != NULL ? (const char *)terms.b + TH_MANY_ROWS * step : NULL;
  terms.count -= TH_MANY_ROWS * length;
  job->quickest->fold(total, &terms);
}

static bool runs_are_packed(const reduce_job *job, const int64_t *step) {
  return inputs_are_packed(job, step) &&
         (!job->scanning || th_is_packed(job->task->type, job->plan->type[0], step[0]));
}

/* Takes packed integers as they are, if their reduction has a loop for that. */
static bool fold_integers(const reduce_job *job, th_scalar *total, th_type type, const char *data,
                          int64_t count) {
  const th_element_loops *loops = th_cpu_loops->elements[type];
  const double *bounds = job->task->numbers;
  th_scalar part = {0};
  switch (job->task->reduction) {
    case TH_REDUCTION_min: part.integer = loops->extreme(data, count, true); break;
    case TH_REDUCTION_max: part.integer = loops->extreme(data, count, false); break;
    case TH_REDUCTION_sum: part.integer = loops->sum(data, count); break;
    case TH_REDUCTION_nonzero_count: part.integer = loops->nonzero_count(data, count); break;
    case TH_REDUCTION_outside_count:
      return type != TH_LONG && (double)loops->extreme(data, count, true) >= bounds[0] &&
             (double)loops->extreme(data, count, false) <= bounds[1];
    default: return false;
  }
  job->loops->join(total, part);
  return true;
}

/* Takes one run into one total. A scan also writes each running total to operand 0. */
static void fold_run(const reduce_job *job, th_scalar *total, char *const *data,
                     const int64_t *step, int64_t count) {
  const th_plan *plan = job->plan;
  const th_type type = plan->type[job->first_input];
  if (!job->scanning && th_is_integer(type) && step[job->first_input] == th_bytes(type) &&
      fold_integers(job, total, type, data[job->first_input], count)) {
    return;
  }
  const bool packed = runs_are_packed(job, step);
  th_block blocks[2];
  th_terms terms = {.numbers = job->task->numbers, .rows = 1};
  for (int64_t done = 0; done < count; done += terms.count) {
    char *at[TH_FORMULA_OPERANDS] = {NULL};
    offset(at, plan, data, step, done);
    terms.count = th_smaller(packed ? TH_LONGEST_RUN : TH_BLOCK, count - done);
    load_terms(&terms, blocks, job, at, step, done > 0 && step[plan->operands - 1] == 0);
    if (job->scanning) {
      scan_terms(job, total, &terms, at[0], step[0]);
    } else if (is_extreme(job)) {
      fold_extreme(job, total, &terms);
    } else if (terms.count >= PART_SIZE) {
      fold_long(job, total, terms);
    } else {
      job->quickest->fold(total, &terms);
    }
  }
}

/* Takes up to a block of lanes, one element of each at a time. */
static void merge_lanes(const reduce_job *job, char *const *data, const int64_t *given_step,
                        int64_t count) {
  const th_plan *plan = job->plan;
  const int64_t length = plan->lane_size[1];
  const int last = plan->operands - 1;
  th_lanes lanes;
  th_take_lanes(&lanes, plan, 1, data, given_step, count);
  th_block totals;
  th_block blocks[2];
  th_terms terms = {.count = count,
                    .numbers = job->task->numbers,
                    .row_steps = {lanes.along[1], lanes.along[last]}};
  /* A `b` that stands still is packed once, and then serves every row. */
  const bool packed = th_is_packed(job->task->type, plan->type[1], lanes.across[1]) &&
                      (lanes.along[last] == 0 || inputs_are_packed(job, lanes.across));
  terms.rows = packed && !job->scanning ? length : 1;
  job->loops->start(totals.elements,
                    th_smaller(TH_BLOCK, count + TH_LINE_BYTES / (int64_t)sizeof(th_scalar)));
  for (int64_t done = 0; done < length; done += terms.rows) {
    char *at[TH_FORMULA_OPERANDS] = {NULL};
    offset(at, plan, lanes.data, lanes.along, done);
    load_terms(&terms, blocks, job, at, lanes.across, done > 0 && lanes.along[last] == 0);
    job->quickest->merge(totals.elements, &terms);
    if (job->scanning || done + terms.rows == length) {
      store_totals(job, at[0], lanes.across[0], totals.elements, count);
    }
  }
}

/* Takes several packed lanes. With steps of 0 it takes one, to the same bits. */
static void fold_together(const reduce_job *job, th_scalar *totals, char *const *data,
                          const int64_t *step, int64_t count) {
  const int last = job->plan->operands - 1;
  const th_terms terms = {data[1],
                          data[last],
                          job->plan->lane_size[1],
                          job->task->numbers,
                          count,
                          {step[1], step[last]},
                          step[0]};
  if (job->scanning) {
    job->loops->prefix(totals, &terms, data[0]);
  } else {
    job->quickest->fold(totals, &terms);
  }
}

/* Takes up to a block of lanes, one or a few after the other. */
static void fold_lanes(const reduce_job *job, char *const *data, const int64_t *step,
                       int64_t count) {
  const th_plan *plan = job->plan;
  const bool grouped =
      plan->size[0] >= TH_MANY_ROWS && !is_extreme(job) && runs_are_packed(job, plan->lane_step);
  th_scalar totals[TH_BLOCK + TH_MANY_ROWS];
  job->loops->start(totals, count);
  const int64_t together = !grouped        ? 0
                           : job->scanning ? count
                                           : count / TH_MANY_ROWS * TH_MANY_ROWS;
  if (together > 0) {
    fold_together(job, totals, data, step, together);
  }
  for (int64_t lane = together; lane < count; lane++) {
    char *at[TH_FORMULA_OPERANDS] = {NULL};
    offset(at, plan, data, step, lane);
    if (grouped) {
      job->loops->start(totals + lane, TH_MANY_ROWS);
      fold_together(job, totals + lane, at, (int64_t[TH_FORMULA_OPERANDS]){0}, TH_MANY_ROWS);
    } else {
      fold_run(job, totals + lane, at, plan->lane_step, plan->lane_size[1]);
    }
  }
  if (!job->scanning) {
    store_totals(job, data[0], step[0], totals, count);
  }
}

static void lanes_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  const reduce_job *job = context;
  const int64_t most = job->side_by_side ? th_lanes_at_once(job->plan, 1) : TH_BLOCK;
  for (int64_t done = 0; done < count; done += most) {
    char *at[TH_FORMULA_OPERANDS] = {NULL};
    offset(at, job->plan, data, step, done);
    (job->side_by_side ? merge_lanes : fold_lanes)(job, at, step, th_smaller(most, count - done));
  }
}

static void walk_lanes(const th_plan *plan, const th_reduce_task *task, bool scanning) {
  enum { MANY_LANES = 16 };
  reduce_job job = job_for(plan, task, 1);
  job.scanning = scanning;
  const bool has_quick_rows = job.quickest != job.loops && !scanning &&
                              plan->size[0] >= MANY_LANES && runs_are_packed(&job, plan->lane_step);
  job.side_by_side = !has_quick_rows && th_lanes_lie_side_by_side(plan, 1);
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

/* Takes packed rows a few at a time, as starting each would cost more than its terms. */
static void rows_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  enum { MOST_ROWS = 16 * TH_MANY_ROWS };
  const reduce_job *part = context;
  const int last = part->plan->operands - 1;
  th_scalar totals[MOST_ROWS];
  th_terms terms = {.count = part->row_length,
                    .numbers = part->task->numbers,
                    .row_steps = {step[0], step[last]}};
  part->loops->start(totals, th_smaller(MOST_ROWS, count));
  for (int64_t done = 0; done < count; done += terms.rows) {
    const int64_t left = th_smaller(MOST_ROWS, count - done);
    terms.rows = left < TH_MANY_ROWS ? 1 : left / TH_MANY_ROWS * TH_MANY_ROWS;
    terms.a = data[0] + done * step[0];
    terms.b = data[last] + done * step[last];
    part->quickest->fold(totals, &terms);
  }
  for (int64_t row = 0; row < th_smaller(MOST_ROWS, count); row++) {
    part->loops->join(part->totals, totals[row]);
  }
}

static th_run *run_of(const reduce_job *job) { return job->row_length > 0 ? rows_run : part_run; }

static void reduce_part(int64_t number, void *context) {
  reduce_job part = *(const reduce_job *)context;
  th_scalar *slot = part.totals + number;
  th_scalar total; /* On the stack, as neighbouring slots share a cache line. */
  part.totals = &total;
  part.loops->start(&total, 1);
  th_walk_range(part.plan, th_share_start(part.plan->count, part.parts, number),
                th_share_start(part.plan->count, part.parts, number + 1), run_of(&part), &part);
  *slot = total;
}

void th_cpu_reduce_all(const th_plan *plan, const th_reduce_task *task, th_scalar *total) {
  reduce_job job = job_for(plan, task, 0);
  job.parts = th_smaller(MAX_PARTS, plan->count / PART_SIZE);
  job.loops->start(total, 1);
  if (th_is_one_short_run(plan) && task->type != TH_LONG &&
      inputs_are_packed(&job, plan->step[0]) && !is_extreme(&job)) {
    job.loops->fold(total, &(th_terms){.a = plan->data[0],
                                       .b = plan->data[plan->operands - 1],
                                       .count = plan->count,
                                       .numbers = task->numbers,
                                       .rows = 1});
    return;
  }
  th_plan rows;
  if (plan->rank > 1 && plan->size[0] <= TH_BLOCK && plan->visit == TH_ANY_ORDER &&
      inputs_are_packed(&job, plan->step[0]) && !is_extreme(&job)) {
    th_plan_of_rows(&rows, plan);
    job.plan = &rows;
    job.row_length = plan->size[0];
  }
  if (job.parts < 2) {
    job.totals = total;
    th_walk_range(job.plan, 0, job.plan->count, run_of(&job), &job);
    return;
  }
  th_scalar totals[MAX_PARTS];
  job.totals = totals;
  th_parallel(th_threads_for(plan->count, 1), job.parts, reduce_part, &job);
  for (int64_t part = 0; part < job.parts; part++) {
    job.loops->join(total, totals[part]);
  }
}
