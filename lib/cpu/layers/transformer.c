/* The kernels that work a row at a time, so that the thread count changes no bit. */
#include "cpu/layers/transformer.h"

/* About what one element costs, in additions. */
enum { NORMALISE_COST = 2, ENTROPY_COST = 4 };

static void normalise_part(int64_t part, void *context) {
  const th_row_norm_task *task = context;
  const th_transformer_loops *loops = th_cpu_loops->transformer[task->type];
  (task->gradient != NULL ? loops->normalise_gradient : loops->normalise)(task, part);
}

static void normalise_rows(const th_row_norm_task *task) {
  const int64_t rows = task->gradient != NULL ? TH_SUMMED_ROWS : 1;
  const int64_t parts = th_covering(task->rows, rows);
  th_parallel(th_threads_for(parts, rows * task->length * NORMALISE_COST), parts, normalise_part,
              (void *)task);
}

static void rotate_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  const th_plan *plan = context;
  for (int64_t i = 0; i < count; i++) {
    th_cpu_loops->transformer[plan->type[0]]->rotate(data[0] + i * step[0], data[1] + i * step[1],
                                                     data[2] + i * step[2], plan->lane_size[0] / 2);
  }
}

static void rotate(const th_plan *plan) {
  th_walk(plan, plan->lane_size[0], rotate_run, (void *)plan);
}

static void entropy_row(int64_t row, void *context) {
  const th_entropy_task *task = context;
  th_cpu_loops->transformer[task->type]->cross_entropy(task, row);
}

static void cross_entropy(const th_entropy_task *task) {
  th_parallel(th_threads_for(task->rows, task->classes * ENTROPY_COST), task->rows, entropy_row,
              (void *)task);
}

const th_transformer_kernels th_cpu_transformer = {normalise_rows, rotate, cross_entropy,
                                                   th_cpu_attend};
