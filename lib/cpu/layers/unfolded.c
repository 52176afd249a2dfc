/* Convolution as a matrix product. The windows of one sample become the columns of a matrix, a band
 * of output rows at a time, so that working memory stays small. */
#include "cpu/layers/convolution.h"

enum { BAND_ELEMENTS = 1 << 19 };

typedef struct band {
  const th_convolution_task *task;
  char *planes;  /* The sample's input. */
  char *columns; /* (inputs x window elements) x (rows x the last window's positions) */
  int64_t first_row, rows;
} band;

/* Where element `k` of a window lies at a position. It may be in the padding. */
static int64_t place(const th_window *window, int64_t position, int64_t k) {
  return position * window->step + k * window->dilation - window->padding;
}

/* The positions at which element `k` of a window lies inside the extent. */
static th_span positions_inside(const th_window *window, int64_t k) {
  const th_window turned = {window->extent,       1,           window->positions, 1,
                            -place(window, 0, k), window->step};
  const th_span span = th_span_at(&turned, 0);
  return (th_span){span.count > 0 ? (span.first + turned.padding) / window->step : 0, span.count};
}

/* Unfolds one input plane, or on the way back adds its columns into it. */
static void move_plane(int64_t plane, void *context) {
  const band *job = context;
  const th_convolution_task *task = job->task;
  const th_window *w = task->windows;
  const th_type type = task->type;
  const int64_t bytes = th_bytes(type);
  const int64_t row_bytes = w[2].positions * bytes;
  char *row = job->columns + plane * task->size * job->rows * row_bytes;
  th_map_task add = {&th_formulas[TH_FORMULA_add], type, {{0}}};
  th_store(type, &add.numbers[0], 1);
  if (task->pass != TH_TO_INPUT) {
    memset(row, 0, (size_t)(task->size * job->rows * row_bytes));
  }
  for (int64_t k = 0; k < task->size; k++) {
    const th_span inside = positions_inside(&w[2], k % w[2].size);
    for (int64_t r = job->first_row; r < job->first_row + job->rows; r++, row += row_bytes) {
      const int64_t t = place(&w[0], r / w[1].positions, k / w[2].size / w[1].size);
      const int64_t h = place(&w[1], r % w[1].positions, k / w[2].size % w[1].size);
      if (inside.count == 0 || t < 0 || t >= w[0].extent || h < 0 || h >= w[1].extent) {
        continue;
      }
      char *unfolded = row + inside.first * bytes;
      char *line = job->planes + (plane * task->extent + (t * w[1].extent + h) * w[2].extent +
                                  place(&w[2], inside.first, k % w[2].size)) *
                                     bytes;
      const int64_t step = w[2].step * bytes;
      if (task->pass == TH_TO_INPUT) {
        th_cpu_map_run(&add, (th_type[]){type, type, type}, (char *[]){line, line, unfolded},
                       (int64_t[]){step, step, bytes}, inside.count);
      } else {
        th_cpu_loops->cast[type][type](unfolded, bytes, line, step, inside.count);
      }
    }
  }
}

static void move_planes(band *job) {
  const th_convolution_task *task = job->task;
  th_parallel(th_threads_for(task->inputs, task->size * job->rows * task->windows[2].positions),
              task->inputs, move_plane, job);
}

/* A matrix for each group, with rows `row_stride` apart. */
static th_matrices grouped(char *data, int64_t groups, int64_t rows, int64_t columns,
                           int64_t row_stride) {
  return (th_matrices){data,       groups, rows / groups, columns, rows / groups * row_stride,
                       row_stride, 1};
}

static th_status convolve_band(band *job, char *output) {
  const th_convolution_task *task = job->task;
  const int64_t width = job->rows * task->windows[2].positions;
  const int64_t filter = task->inputs / task->groups * task->size;
  const th_matrices weights = grouped(task->weight, task->groups, task->outputs, filter, filter);
  const th_matrices columns =
      grouped(job->columns, task->groups, task->inputs * task->size, width, width);
  const th_matrices outputs = grouped(output, task->groups, task->outputs, width, task->positions);
  if (task->pass == TH_TO_INPUT) {
    TH_TRY(th_cpu_multiply(
        &(th_product_task){task->type, 0, 1, columns, th_transposed(weights), outputs}));
    move_planes(job);
    return TH_OK;
  }
  move_planes(job);
  if (task->pass == TH_TO_WEIGHT) {
    return th_cpu_multiply(
        &(th_product_task){task->type, 1, 1, weights, outputs, th_transposed(columns)});
  }
  const int64_t bytes = th_bytes(task->type);
  for (int64_t plane = 0; task->bias != NULL && plane < task->outputs; plane++) {
    th_cpu_loops->cast[task->type][task->type](output + plane * task->positions * bytes, bytes,
                                               task->bias + plane * bytes, 0, width);
  }
  return th_cpu_multiply(
      &(th_product_task){task->type, task->bias != NULL, 1, outputs, weights, columns});
}

th_status th_convolve_unfolded(const th_convolution_task *task) {
  const int64_t bytes = th_bytes(task->type);
  const int64_t width = task->windows[2].positions;
  const int64_t all_rows = task->positions / width;
  const int64_t rows = th_smaller(all_rows, BAND_ELEMENTS / task->inputs / task->size / width + 1);
  if (task->positions > INT32_MAX || task->inputs * task->size > INT32_MAX ||
      task->outputs > INT32_MAX) {
    return th_fail(TH_UNSUPPORTED, "input: expected planes and filters of under 2^31 elements");
  }
  TH_SCRATCH(scratch);
  TH_TRY(th_allocate(scratch, TH_SHAPE(task->inputs, task->size, rows, width, bytes)));
  if (task->pass == TH_TO_INPUT) {
    memset(task->input, 0, (size_t)(task->batch * task->inputs * task->extent * bytes));
  } else if (task->pass == TH_TO_WEIGHT) {
    memset(task->weight, 0,
           (size_t)(task->outputs * (task->inputs / task->groups) * task->size * bytes));
  }
  for (int64_t sample = 0; sample < task->batch; sample++) {
    for (int64_t row = 0; row < all_rows; row += rows) {
      band job = {task, task->input + sample * task->inputs * task->extent * bytes,
                  th_first(scratch), row, th_smaller(rows, all_rows - row)};
      TH_TRY(convolve_band(
          &job, task->output + (sample * task->outputs * task->positions + row * width) * bytes));
    }
  }
  return TH_OK;
}
