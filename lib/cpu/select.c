/* Moving elements by index and by mask. */
#include "cpu/cpu.h"

typedef struct index_job {
  const th_plan *plan;
  int64_t slice_step;
  bool gathering;
  bool accumulating;
  th_map_task add;
  /* For whole packed slices: the loop that adds one, or else the one that copies it, or NULL. */
  th_map_loop *add_loop;
  th_rows_loop *copy_loop;
} index_job;

static void move_run(const index_job *job, char *picked, int64_t picked_step, char *indexed,
                     int64_t indexed_step, int64_t count) {
  const th_type picked_type = job->plan->type[0];
  const th_type indexed_type = job->plan->type[2];
  if (job->add_loop != NULL) {
    job->add_loop(indexed, (const void *[]){indexed, picked}, count, job->add.numbers, 0);
  } else if (job->accumulating) {
    th_cpu_map_run(&job->add, (th_type[]){indexed_type, indexed_type, picked_type},
                   (char *[]){indexed, indexed, picked},
                   (int64_t[]){indexed_step, indexed_step, picked_step}, count);
  } else if (job->copy_loop != NULL) {
    job->copy_loop((th_rows){picked, 0}, (th_rows){indexed, 0}, count * picked_step, 1);
  } else if (job->gathering) {
    th_cpu_loops->cast[picked_type][indexed_type](picked, picked_step, indexed, indexed_step,
                                                  count);
  } else {
    th_cpu_loops->cast[indexed_type][picked_type](indexed, indexed_step, picked, picked_step,
                                                  count);
  }
}

static char *slice_at(const index_job *job, char *const *data, const int64_t *step, int64_t i) {
  return data[2] + i * step[2] + (*(const int64_t *)(data[1] + i * step[1]) - 1) * job->slice_step;
}

/* Each position is a whole run of one slice. No processor foresees where the next ones lie. */
static void slices_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  enum { SLICES_AHEAD = 4, FETCHED_BYTES = 512 };
  const index_job *job = context;
  const int64_t *along = job->plan->step[0];
  const int64_t length = job->plan->size[0];
  const int64_t fetched = th_smaller(FETCHED_BYTES, length * along[2]);
  for (int64_t i = 0; i < count; i++) {
    const char *later = slice_at(job, data, step, th_smaller(i + SLICES_AHEAD, count - 1));
    for (int64_t line = 0; line < fetched; line += TH_LINE_BYTES) {
      __builtin_prefetch(later + line);
    }
    move_run(job, data[0] + i * step[0], along[0], slice_at(job, data, step, i), along[2], length);
  }
}

/* Inlined with a constant size and direction, each element is one load and one store. */
TH_INLINE void move_each(char *const *data, const int64_t *step, int64_t count,
                         const index_job *job, int64_t bytes, bool gathering) {
  const int64_t slice_step = job->slice_step;
  /* No processor foresees these reads, but the next run's are likely to be near the same places. */
  const int64_t next_run = job->plan->rank > 1 ? job->plan->step[1][2] : 0;
  char *picked = data[0];
  const char *index = data[1];
  char *slice = data[2];
  const int64_t steps[] = {step[0], step[1], step[2]};
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) {
    char *indexed =
        slice + i * steps[2] + (*(const int64_t *)(index + i * steps[1]) - 1) * slice_step;
    __builtin_prefetch(indexed + next_run);
    th_copy_element(gathering ? picked + i * steps[0] : indexed,
                    gathering ? indexed : picked + i * steps[0], bytes);
  }
}

/* The usual gather along packed rows. If it picks from most lines of one, it asks for the next
 * whole. */
TH_INLINE void pick_from_row(char *const *data, int64_t count, const index_job *job,
                             int64_t bytes) {
  char *picked = data[0];
  const int64_t *index = (const int64_t *)data[1];
  const char *row = data[2];
  const int64_t next_row = job->plan->step[1][2];
  for (int64_t line = 0; line < next_row; line += TH_LINE_BYTES) {
    __builtin_prefetch(row + next_row + line);
  }
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) {
    th_copy_element(picked + i * bytes, row + (index[i] - 1) * bytes, bytes);
  }
}

TH_INLINE void move_elements(const index_job *job, char *const *data, const int64_t *step,
                             int64_t count, int64_t bytes, bool gathering) {
  const th_plan *plan = job->plan;
  if (gathering && step[0] == bytes && step[1] == sizeof(int64_t) && step[2] == 0 &&
      job->slice_step == bytes && plan->rank > 1 && plan->step[1][2] <= count * TH_LINE_BYTES) {
    pick_from_row(data, count, job, bytes);
  } else {
    move_each(data, step, count, job, bytes, gathering);
  }
}

TH_INLINE void move_sized(const index_job *job, char *const *data, const int64_t *step,
                          int64_t count, bool gathering) {
  switch (th_bytes(job->plan->type[0])) {
    case 1: move_elements(job, data, step, count, 1, gathering); break;
    case 2: move_elements(job, data, step, count, 2, gathering); break;
    case 4: move_elements(job, data, step, count, 4, gathering); break;
    default: move_elements(job, data, step, count, 8, gathering);
  }
}

static void index_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  const index_job *job = context;
  /* Where the index stands still, the whole run belongs to one slice. */
  const int64_t length = step[1] == 0 ? count : 1;
  const th_element_loops *loops = th_cpu_loops->elements[job->plan->type[0]];
  if (length == 1 && job->accumulating && loops != NULL) {
    loops->add_at(data, step, count, job->slice_step);
  } else if (length > 1 || job->accumulating) {
    for (int64_t i = 0; i < count; i += length) {
      move_run(job, data[0] + i * step[0], step[0], slice_at(job, data, step, i), step[2], length);
    }
  } else if (job->gathering) {
    move_sized(job, data, step, count, true);
  } else {
    move_sized(job, data, step, count, false);
  }
}

/* Whether the runs are short enough to be taken whole, and the index stands still along each. */
static bool has_slices(const th_plan *plan) {
  return plan->rank > 1 && plan->step[0][1] == 0 && plan->size[0] <= (int64_t)4 * TH_BLOCK;
}

void th_cpu_gather(const th_plan *plan, int64_t step) {
  index_job job = {.plan = plan, .slice_step = step, .gathering = true};
  if (plan->step[0][1] == 0 && plan->step[0][2] == plan->step[0][0] && th_starts_streaming(plan)) {
    job.copy_loop = th_cpu_loops->rows->stream;
  }
  if (has_slices(plan)) {
    th_plan rows;
    th_plan_of_rows(&rows, plan);
    th_walk(&rows, plan->size[0], slices_run, &job);
  } else {
    th_walk(plan, 1, index_run, &job);
  }
}

/* On one thread, as indices may repeat. */
void th_cpu_scatter(const th_plan *plan, int64_t step, bool accumulate) {
  const th_type type = plan->type[2];
  index_job job = {.plan = plan,
                   .slice_step = step,
                   .accumulating = accumulate,
                   .add = {&th_formulas[TH_FORMULA_add], th_compute_type(type), {{0}}}};
  th_store(job.add.type, &job.add.numbers[0], 1);
  if (!has_slices(plan)) {
    th_walk_range(plan, 0, plan->count, index_run, &job);
    return;
  }
  const int64_t *along = plan->step[0];
  if (accumulate) {
    job.add_loop = th_cpu_packed_loop(&job.add, (th_type[]){type, type, plan->type[0]},
                                      (int64_t[]){along[2], along[2], along[0]});
  }
  th_plan rows;
  th_plan_of_rows(&rows, plan);
  th_walk_range(&rows, 0, rows.count, slices_run, &job);
}

typedef struct mask_job {
  char *packed;
  th_type type;
  bool to_packed;
  th_compress_loop *compress;
} mask_job;

/* Returns where the packed elements end. A branch on the mask would be mispredicted, so an unmarked
 * element is written too: to where the next marked one will overwrite it, or else to `nowhere`. */
TH_INLINE char *move_marked(mask_job job, char *const *data, const int64_t *step, int64_t count,
                            int64_t bytes) {
  char *element = data[0];
  const char *mark = data[1];
  const int64_t steps[] = {step[0], step[1]};
  th_scalar nowhere;
  while (count > 0 && mark[(count - 1) * steps[1]] == 0) {
    count--;
  }
  for (; count > 0; count--, element += steps[0], mark += steps[1]) {
    const bool marked = *mark != 0;
    char *const targets[] = {(char *)&nowhere, element};
    th_copy_element(job.to_packed ? job.packed : targets[marked],
                    job.to_packed ? element : job.packed, bytes);
    job.packed += marked * bytes;
  }
  return job.packed;
}

static void mask_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  mask_job *job = context;
  const int64_t bytes = th_bytes(job->type);
  if (job->to_packed && job->compress != NULL && step[0] == bytes && step[1] == 1) {
    job->packed = job->compress(job->packed, data[0], data[1], count);
    return;
  }
  if (job->to_packed && step[0] == 0 && step[1] == 1) {
    const int64_t marked = th_cpu_loops->elements[TH_BYTE]->nonzero_count(data[1], count);
    th_cpu_loops->cast[job->type][job->type](job->packed, bytes, data[0], 0, marked);
    job->packed += marked * bytes;
    return;
  }
  switch (bytes) {
    case 1: job->packed = move_marked(*job, data, step, count, 1); break;
    case 2: job->packed = move_marked(*job, data, step, count, 2); break;
    case 4: job->packed = move_marked(*job, data, step, count, 4); break;
    default: job->packed = move_marked(*job, data, step, count, 8);
  }
}

void th_cpu_masked_move(const th_plan *plan, char *packed, bool to_packed) {
  th_walk_range(
      plan, 0, plan->count, mask_run,
      &(mask_job){packed, plan->type[0], to_packed, th_cpu_loops->compress[plan->type[0]]});
}
