/* The CPU's kernels of neural networks. Each thread takes whole rows, channels or planes, so the
 * thread count changes no bit. */
#include "cpu/layers/convolution.h"

/* About what one element costs, in additions. */
enum { SOFTMAX_COST = 4, NORMALISE_COST = 2, WINDOW_COST = 2 };

static void softmax_row(int64_t row, void *context) {
  const th_softmax_task *task = context;
  th_cpu_loops->layers[task->type]->softmax(task, row);
}

static void softmax(const th_softmax_task *task) {
  th_parallel(th_threads_for(task->rows, task->length * SOFTMAX_COST), task->rows, softmax_row,
              (void *)task);
}

static const int64_t *find_bad_label(const th_class_loss_task *task) {
  for (const int64_t *label = task->labels; label < task->labels + task->batch * task->inner;
       label++) {
    if (*label != task->ignored && (*label < 1 || *label > task->classes)) {
      return label;
    }
  }
  return NULL;
}

static double weight_of(const th_class_loss_task *task, int64_t label) {
  const char *weights = task->weights;
  return weights != NULL ? th_load(task->type, weights + (label - 1) * th_bytes(task->type)) : 1;
}

static void class_loss(const th_class_loss_task *task) {
  const int64_t count = task->batch * task->inner;
  double loss = 0;
  double weights = 0;
  for (int64_t i = 0; i < count; i++) {
    weights += task->labels[i] != task->ignored ? weight_of(task, task->labels[i]) : 0;
  }
  const double divisor = task->average && weights != 0 ? weights : 1;
  for (int64_t i = 0; i < count; i++) {
    const int64_t label = task->labels[i];
    if (label == task->ignored) {
      continue;
    }
    const int64_t at =
        ((i / task->inner * task->classes + label - 1) * task->inner + i % task->inner) *
        th_bytes(task->type);
    if (task->result != NULL) {
      th_store(task->type, (char *)task->result + at, -weight_of(task, label) / divisor);
    } else {
      loss -= weight_of(task, label) * th_load(task->type, (const char *)task->scores + at);
    }
  }
  if (task->result == NULL) {
    task->totals[0] = loss;
    task->totals[1] = weights;
  }
}

static void normalise_part(int64_t part, void *context) {
  const th_normalise_task *task = context;
  const th_layer_loops *loops = th_cpu_loops->layers[task->type];
  (task->gradient != NULL ? loops->normalise_gradient : loops->normalise)(task, part);
}

static void normalise(const th_normalise_task *task) {
  const int64_t width = task->inner == 1 ? TH_CHANNEL_BLOCK : 1;
  const int64_t parts = th_covering(task->channels, width);
  th_parallel(th_threads_for(parts, task->batch * task->inner * width * NORMALISE_COST), parts,
              normalise_part, (void *)task);
}

typedef struct pool_job {
  const th_pool_task *task;
  int64_t shares;
  int64_t group;      /* The planes that are taken together. */
  int64_t room_bytes; /* For one share: its spans, and from `spans_bytes` what its loop needs. */
  int64_t spans_bytes;
  char *room;
} pool_job;

static void find_spans(th_span *const *spans, const th_pool_task *task, int64_t plane) {
  for (int i = 0; i < TH_MAX_WINDOW_AXES; i++) {
    const int given = i - (TH_MAX_WINDOW_AXES - task->axes);
    for (int64_t at = 0; at < task->windows[i].positions; at++) {
      spans[i][at] = task->offsets != NULL && given >= 0
                         ? th_fractional_span_at(&task->windows[i], at,
                                                 task->offsets[plane * task->axes + given])
                         : th_span_at(&task->windows[i], at);
    }
  }
}

static void pool_share(int64_t number, void *context) {
  const pool_job *job = context;
  const th_pool_task *task = job->task;
  char *room = job->room + number * job->room_bytes;
  th_span *spans[TH_MAX_WINDOW_AXES] = {(th_span *)room};
  for (int i = 1; i < TH_MAX_WINDOW_AXES; i++) {
    spans[i] = spans[i - 1] + task->windows[i - 1].positions;
  }
  const int64_t first = th_share_start(task->planes, job->shares, number);
  const int64_t end = th_share_start(task->planes, job->shares, number + 1);
  for (int64_t plane = first; plane < end; plane += job->group) {
    if (plane == first || task->offsets != NULL) {
      find_spans(spans, task, plane);
    }
    th_cpu_loops->layers[task->type]->max_pool(
        task, plane, th_smaller(job->group, end - plane), (const th_span *const *)spans,
        room + job->spans_bytes, th_cpu_loops->transpose[task->type]);
  }
}

static th_status max_pool(const th_pool_task *task) {
  enum { FEW_PLANES = 4 };
  if (task->extent >= INT32_MAX) {
    return th_fail(TH_UNSUPPORTED, "input: expected planes of under 2^31 elements");
  }
  const int threads = th_threads_for(task->planes, task->extent * WINDOW_COST);
  const bool grouped = task->offsets == NULL && task->planes / threads >= FEW_PLANES;
  const int64_t bytes = th_bytes(task->type);
  const int64_t spans =
      task->windows[0].positions + task->windows[1].positions + task->windows[2].positions;
  const int64_t span_lines = spans * (int64_t)sizeof(th_span) / TH_LINE_BYTES + 1;
  const int64_t lines = span_lines + (grouped ? task->extent + 3 * task->positions
                                              : task->positions * bytes / TH_LINE_BYTES + 1);
  TH_SCRATCH(scratch);
  TH_TRY(th_allocate(scratch, TH_SHAPE(threads, lines, TH_LINE_BYTES)));
  th_parallel(threads, threads, pool_share,
              &(pool_job){task, threads, grouped ? TH_LINE_BYTES / bytes : 1, lines * TH_LINE_BYTES,
                          span_lines * TH_LINE_BYTES, th_first(scratch)});
  return TH_OK;
}

static void unpool_plane(int64_t plane, void *context) {
  const th_pool_task *task = context;
  th_cpu_loops->layers[task->type]->unpool(task, plane);
}

static void unpool(const th_pool_task *task) {
  th_parallel(th_threads_for(task->planes, task->extent), task->planes, unpool_plane, (void *)task);
}

typedef struct resample_job {
  const th_resample_task *task;
  const th_taps *taps;
} resample_job;

static void resample_slice(int64_t slice, void *context) {
  const resample_job *job = context;
  th_cpu_loops->layers[job->task->type]->resample(job->task, slice, job->taps);
}

static th_status resample(const th_resample_task *task) {
  const th_window *window = &task->window;
  TH_SCRATCH(scratch);
  TH_TRY(th_allocate(scratch, TH_SHAPE(window->positions, sizeof(th_taps))));
  th_taps *taps = (th_taps *)th_first(scratch);
  for (int64_t at = 0; at < window->positions; at++) {
    taps[at] = th_taps_at(window, task->resampling, at);
  }
  th_parallel(th_threads_for(task->slices, (window->extent + window->positions) * task->inner),
              task->slices, resample_slice, &(resample_job){task, taps});
  return TH_OK;
}

static th_status convolve_plainly(const th_convolution_task *task) {
  const th_status status = task->type == TH_FLOAT ? th_convolve_by_onednn(task) : TH_UNSUPPORTED;
  return status == TH_UNSUPPORTED ? th_convolve_unfolded(task) : status;
}

static th_status convolve(const th_convolution_task *task) {
  const th_status status = task->groups > 1  ? th_convolve_depthwise(task)
                           : task->size == 1 ? th_convolve_singles(task)
                                             : th_convolve_by_winograd(task);
  if (status == TH_NUMERICAL_ERROR) {
    th_convolution_task again = *task;
    again.filters = NULL; /* Those that are kept have Winograd's layout. */
    return convolve_plainly(&again);
  }
  return status == TH_UNSUPPORTED ? convolve_plainly(task) : status;
}

const th_layer_kernels th_cpu_layers = {softmax,  find_bad_label, class_loss, normalise,
                                        max_pool, unpool,         resample,   convolve};
