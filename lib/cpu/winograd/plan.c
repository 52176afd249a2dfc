/* Which convolutions suit the method, how they are cut up, and the transforms of their filters. */
#include "cpu/winograd/job.h"

enum { LEAST_CHANNELS = 16 };

/* On less than this, the transforms cost more than they save. */
static bool suits(const th_convolution_task *task) {
  enum { LEAST_SIDE = 4, LEAST_POSITIONS = 48 };
  const th_window *depth = &task->windows[0];
  bool fits = task->groups == 1 && depth->size == 1 && depth->extent == 1 && depth->padding == 0 &&
              task->inputs >= LEAST_CHANNELS && task->outputs >= LEAST_CHANNELS &&
              task->batch * task->positions >= LEAST_POSITIONS * depth[1].step;
  for (const th_window *window = depth + 1; window < depth + TH_MAX_WINDOW_AXES; window++) {
    const bool has_method = task->size == 9
                                ? window->size == 3 && window->step == 1 && window->padding <= 2
                                : window->size == 4 && window->step == 2 && window->padding == 1;
    fits = fits && has_method && window->dilation == 1 && window->positions >= LEAST_SIDE &&
           window->extent >= LEAST_SIDE;
  }
  return fits;
}

/* The way back to the input is a convolution too, with the filters reversed. */
static void take_sides(th_winograd_job *job) {
  const th_convolution_task *task = job->task;
  const th_window *w = task->windows + 1;
  const bool back = task->pass == TH_TO_INPUT;
  const th_winograd_method method = w->step == 1 ? TH_THREE_TAPS : back ? TH_DOUBLING : TH_HALVING;
  job->loops = &th_cpu_loops->winograd[task->type][method];
  job->sides = *job->loops->sides;
  job->terms = (int64_t)job->sides.terms * job->sides.terms;
  const th_planes input = {task->input, task->inputs, w[0].extent, w[1].extent, 0, 0};
  const th_planes output = {task->output, task->outputs, w[0].positions, w[1].positions, 0, 0};
  job->source = back ? output : input;
  job->target = back ? input : output;
  for (int i = 0; i < 2; i++) {
    job->padding[i] = back ? 2 - w[i].padding : w[i].padding;
  }
  job->down = th_covering(job->target.rows, job->sides.target);
  job->across = th_covering(job->target.columns, job->sides.target);
  const int64_t lines = th_covering(job->target.channels * job->bytes, TH_LINE_BYTES);
  job->panels = th_covering(lines * TH_LINE_BYTES, TH_PANEL_BYTES);
  job->filter_row_bytes = th_covering(lines, job->panels) * TH_LINE_BYTES;
  job->panel = job->filter_row_bytes / job->bytes;
  job->filter_matrix_bytes = th_term_matrix_bytes(job->source.channels, job->filter_row_bytes);
  job->filter_set_bytes = job->panels * job->terms * job->filter_matrix_bytes;
}

static void cut_into_pieces(th_winograd_job *job) {
  /* Bands overlap by two rows of pixels, so none is made very low. */
  enum { LOWEST_BAND = 4 };
  const int64_t pictures = TH_CHUNK_TILES / (job->down * job->across);
  job->pictures =
      pictures > 1 ? th_covering(job->task->batch, th_covering(job->task->batch, pictures)) : 1;
  const int64_t band =
      TH_CHUNK_TILES / job->across > LOWEST_BAND ? TH_CHUNK_TILES / job->across : LOWEST_BAND;
  job->band = th_covering(job->down, th_covering(job->down, band));
  job->bands = th_covering(job->down, job->band);
  job->pieces = th_covering(job->task->batch, job->pictures) * job->bands;
}

/* Each run sums the weight's gradient apart, so their number may not depend on the threads. */
static int64_t runs_for_gradient(const th_winograd_job *job) {
  enum { MOST_RUNS = 16, LEAST_TILES = 1024, MOST_BYTES = 16 << 20 };
  const int64_t tiles = job->task->batch * job->down * job->across;
  int64_t runs = 1;
  while (2 * runs <=
         th_smaller(th_smaller(MOST_RUNS, job->pieces),
                    th_smaller(tiles / LEAST_TILES, MOST_BYTES / job->filter_set_bytes))) {
    runs *= 2;
  }
  return runs;
}

/* Threads that share a piece each transform it again, so they do so only if the runs are too few.
 */
static void share_out(th_winograd_job *job) {
  enum { PRODUCTS_PER_ADDITION = 8, EVEN_ENOUGH = 4 };
  const th_convolution_task *task = job->task;
  const bool to_weight = task->pass == TH_TO_WEIGHT;
  const int64_t threads = th_threads_for(task->batch * task->positions * task->outputs,
                                         task->inputs / PRODUCTS_PER_ADDITION);
  job->runs = to_weight ? runs_for_gradient(job) : job->pieces;
  const int64_t parts = job->runs % threads == 0 || job->runs >= EVEN_ENOUGH * threads ? 1
                        : job->runs > threads                                          ? 2
                                              : th_covering(threads, job->runs);
  job->target_parts = th_smaller(parts, job->panels);
  job->source_parts =
      to_weight ? th_smaller(th_covering(parts, job->target_parts), task->inputs / LEAST_CHANNELS)
                : 1;
  job->threads = (int)th_smaller(threads, job->runs * job->target_parts * job->source_parts);
}

static th_status allocate_room(th_winograd_job *job, th_tensor *scratch) {
  const int64_t source_row = th_whole_lines(job->source.channels * job->bytes);
  const int64_t target_row = th_whole_lines(job->target.channels * job->bytes);
  int64_t *room = job->room_bytes;
  room[0] = job->pictures * (job->sides.step * (job->band - 1) + job->sides.source) *
            job->source.columns * source_row;
  room[1] = job->pictures * job->sides.target * job->band * job->target.columns * target_row;
  room[2] = job->terms * th_term_matrix_bytes(TH_CHUNK_TILES, source_row);
  room[3] = job->terms * th_term_matrix_bytes(TH_CHUNK_TILES, job->filter_row_bytes);
  TH_TRY(th_allocate(scratch, TH_SHAPE(job->threads, room[0] + room[1] + room[2] + room[3])));
  job->room = th_first(scratch);
  return TH_OK;
}

/* Takes the filters between one channel of the source and one panel, to or from their terms. */
static void transform_filters(int64_t number, void *context) {
  th_winograd_job *job = context;
  const th_convolution_task *task = job->task;
  const bool back = task->pass == TH_TO_INPUT;
  const int64_t panel = number / job->source.channels;
  const int64_t channel = number % job->source.channels;
  const int64_t width = th_panel_width(job, panel);
  const int64_t input_step = task->size * job->bytes;
  const int64_t output_step = task->inputs * input_step;
  const int64_t step = back ? input_step : output_step;
  char *weights =
      task->weight + channel * (back ? output_step : input_step) + panel * job->panel * step;
  const th_rows terms = {th_filter_row(job, panel, channel), job->filter_matrix_bytes};
  alignas(TH_LINE_BYTES) char taps[TH_MOST_TAPS][TH_PANEL_BYTES];
  const th_rows in_order = {taps[0], TH_PANEL_BYTES};
  th_transpose_loop *transpose = th_cpu_loops->transpose[task->type];
  if (task->pass != TH_TO_WEIGHT) {
    transpose(taps[0], TH_PANEL_BYTES, weights, step, width, task->size);
    job->loops->from_filters(
        terms, back ? (th_rows){taps[task->size - 1], -TH_PANEL_BYTES} : in_order, width);
    return;
  }
  if (!job->loops->to_filter_gradients(in_order, terms, width, job->runs, job->filter_set_bytes)) {
    job->not_finite = true;
  }
  transpose(weights, step, taps[0], TH_PANEL_BYTES, task->size, width);
}

static void transform_all_filters(th_winograd_job *job) {
  const int64_t count = job->panels * job->source.channels;
  th_parallel(th_threads_for(count, job->panel * job->terms), count, transform_filters, job);
}

th_status th_convolve_by_winograd(const th_convolution_task *task) {
  if (!suits(task)) {
    return TH_UNSUPPORTED;
  }
  const bool to_weight = task->pass == TH_TO_WEIGHT;
  th_winograd_job job = {.task = task, .bytes = th_bytes(task->type)};
  take_sides(&job);
  cut_into_pieces(&job);
  share_out(&job);
  TH_SCRATCH(room);
  TH_SCRATCH(filters);
  TH_TRY(allocate_room(&job, room));
  bool filled = false;
  th_kept_filters kept = th_find_kept_filters(task, job.filter_set_bytes);
  if (kept.data == NULL) {
    TH_TRY(th_allocate(filters, TH_SHAPE(to_weight ? job.runs : 1, job.filter_set_bytes)));
    kept = (th_kept_filters){th_first(filters), &filled};
  }
  job.filters = kept.data;
  if (!to_weight && !*kept.filled) {
    transform_all_filters(&job);
    *kept.filled = true;
  }
  th_parallel(job.threads, job.threads, th_winograd_share, &job);
  if (to_weight) {
    transform_all_filters(&job);
  }
  return job.not_finite ? TH_NUMERICAL_ERROR : TH_OK;
}
