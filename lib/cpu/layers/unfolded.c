/* Convolution as a matrix product. The windows of one sample become the columns of a matrix, a band
 * of output rows at a time, so that working memory stays small. */
#include <stdatomic.h>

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

/* Moves element `k` of each window, between a plane and that element's row of the columns. */
static void move_element(const band *job, char *plane, char *unfolded, int64_t k) {
  const th_window *w = job->task->windows;
  const int64_t bytes = th_bytes(job->task->type);
  const int64_t row_bytes = w[2].positions * bytes;
  const int64_t line_bytes = w[2].extent * bytes;
  const int64_t at[] = {k / w[2].size / w[1].size, k / w[2].size % w[1].size, k % w[2].size};
  const th_span down = positions_inside(&w[1], at[1]);
  const th_span across = positions_inside(&w[2], at[2]);
  const int64_t end = job->first_row + job->rows;
  for (int64_t depth = job->first_row / w[1].positions; depth * w[1].positions < end; depth++) {
    const int64_t t = place(&w[0], depth, at[0]);
    const int64_t top = depth * w[1].positions;
    const int64_t first = top + down.first > job->first_row ? top + down.first : job->first_row;
    const int64_t rows = th_smaller(top + down.first + down.count, end) - first;
    if (t >= 0 && t < w[0].extent && rows > 0 && across.count > 0) {
      char *line = plane + (t * w[1].extent + place(&w[1], first - top, at[1])) * line_bytes;
      th_cpu_loops->unfold[job->task->type](
          (th_rows){unfolded + (first - job->first_row) * row_bytes + across.first * bytes,
                    row_bytes},
          (th_rows){line + place(&w[2], across.first, at[2]) * bytes, w[1].step * line_bytes},
          w[2].step, across.count, rows, job->task->pass == TH_TO_INPUT);
    }
  }
}

static bool overhangs(const th_window *window) {
  return window->padding > 0 ||
         place(window, window->positions - 1, window->size - 1) >= window->extent;
}

/* Unfolds one input plane, or on the way back adds its columns into it. */
static void move_plane(int64_t plane, void *context) {
  const band *job = context;
  const th_convolution_task *task = job->task;
  const th_window *w = task->windows;
  const int64_t bytes = th_bytes(task->type);
  const int64_t row_bytes = job->rows * w[2].positions * bytes;
  char *rows = job->columns + plane * task->size * row_bytes;
  if (task->pass != TH_TO_INPUT && (overhangs(&w[0]) || overhangs(&w[1]) || overhangs(&w[2]))) {
    memset(rows, 0, (size_t)(task->size * row_bytes));
  }
  for (int64_t k = 0; k < task->size; k++) {
    move_element(job, job->planes + plane * task->extent * bytes, rows + k * row_bytes, k);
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
  for (int64_t plane = 0; task->bias != NULL && plane < task->outputs; plane++) {
    th_fill_with_bias(task, output + plane * task->positions * th_bytes(task->type), plane, width);
  }
  return th_cpu_multiply(
      &(th_product_task){task->type, task->bias != NULL, 1, outputs, weights, columns});
}

/* The batch is cut into runs of samples. Each run sums the weight's gradient apart. */
typedef struct unfolded_job {
  const th_convolution_task *task;
  int64_t runs, band_rows;
  int threads;
  char *columns, *later_gradients;
  int64_t columns_bytes, weight_count;
  atomic_bool has_failed;
} unfolded_job;

static th_status convolve_sample(const unfolded_job *job, const th_convolution_task *task,
                                 char *columns, int64_t sample) {
  const int64_t bytes = th_bytes(task->type);
  const int64_t width = task->windows[2].positions;
  const int64_t all_rows = task->positions / width;
  char *input = task->input + sample * task->inputs * task->extent * bytes;
  char *output = task->output + sample * task->outputs * task->positions * bytes;
  if (task->pass == TH_TO_INPUT) {
    memset(input, 0, (size_t)(task->inputs * task->extent * bytes));
  }
  for (int64_t row = 0; row < all_rows; row += job->band_rows) {
    band next = {task, input, columns, row, th_smaller(job->band_rows, all_rows - row)};
    TH_TRY(convolve_band(&next, output + row * width * bytes));
  }
  return TH_OK;
}

static void convolve_share(int64_t number, void *context) {
  unfolded_job *job = context;
  th_convolution_task task = *job->task;
  const int64_t weight_bytes = job->weight_count * th_bytes(task.type);
  const int64_t end = th_share_start(job->runs, job->threads, number + 1);
  for (int64_t run = th_share_start(job->runs, job->threads, number); run < end; run++) {
    if (task.pass == TH_TO_WEIGHT) {
      task.weight = run == 0 ? task.weight : job->later_gradients + (run - 1) * weight_bytes;
      memset(task.weight, 0, (size_t)weight_bytes);
    }
    for (int64_t sample = th_share_start(task.batch, job->runs, run);
         sample < th_share_start(task.batch, job->runs, run + 1); sample++) {
      if (convolve_sample(job, &task, job->columns + number * job->columns_bytes, sample) !=
          TH_OK) {
        job->has_failed = true;
        return;
      }
    }
  }
}

/* Their number may not depend on the threads, or the gradient's bits would. */
static int64_t runs_for_gradient(const th_convolution_task *task, int64_t weight_count) {
  enum { MOST_RUNS = 16, LEAST_POSITIONS = 256, MOST_ELEMENTS = 1 << 21 };
  const int64_t most = th_smaller(
      th_smaller(MOST_RUNS, task->batch),
      th_smaller(task->batch * task->positions / LEAST_POSITIONS, MOST_ELEMENTS / weight_count));
  return INT64_C(1) << (63 - __builtin_clzll((uint64_t)most | 1U));
}

/* With too few runs to go round evenly, one thread takes them, and shares out each step instead. */
static int threads_for_runs(const unfolded_job *job) {
  enum { PRODUCTS_PER_ADDITION = 8, EVEN_ENOUGH = 3 };
  const int threads = th_threads_for(job->task->batch * job->task->positions,
                                     job->weight_count / PRODUCTS_PER_ADDITION + 1);
  return job->runs % threads == 0 || job->runs >= (int64_t)EVEN_ENOUGH * threads ? threads : 1;
}

th_status th_convolve_unfolded(const th_convolution_task *task) {
  if (task->positions > INT32_MAX || task->inputs * task->size > INT32_MAX ||
      task->outputs > INT32_MAX) {
    return th_fail(TH_UNSUPPORTED, "input: expected planes and filters of under 2^31 elements");
  }
  const th_type type = task->type;
  const int64_t width = task->windows[2].positions;
  const bool to_weight = task->pass == TH_TO_WEIGHT;
  unfolded_job job = {
      .task = task,
      .band_rows = th_smaller(task->positions / width,
                              BAND_ELEMENTS / task->inputs / task->size / width + 1),
      .weight_count = task->outputs * (task->inputs / task->groups) * task->size};
  job.runs = to_weight ? runs_for_gradient(task, job.weight_count) : task->batch;
  job.threads = threads_for_runs(&job);
  TH_SCRATCH(columns);
  TH_SCRATCH(gradients);
  TH_TRY(th_allocate(columns, TH_SHAPE(job.threads, task->inputs, task->size, job.band_rows, width,
                                       th_bytes(type))));
  job.columns = th_first(columns);
  job.columns_bytes = columns->count / job.threads;
  if (to_weight && job.runs > 1) {
    TH_TRY(th_allocate(gradients, TH_SHAPE(job.runs - 1, job.weight_count, th_bytes(type))));
    job.later_gradients = th_first(gradients);
  }
  th_parallel(job.threads, job.threads, convolve_share, &job);
  if (job.has_failed) {
    return th_fail(TH_EXHAUSTED, "not enough memory for a convolution");
  }
  th_scalar one[2] = {{0}};
  th_store(type, one, 1);
  for (int64_t run = 1; to_weight && run < job.runs; run++) {
    const char *part = job.later_gradients + (run - 1) * job.weight_count * th_bytes(type);
    th_cpu_loops->map[type][TH_FORMULA_add](task->weight, (const void *[]){task->weight, part},
                                            job.weight_count, one, 0);
  }
  return TH_OK;
}
