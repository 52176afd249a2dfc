/* Convolution in which each plane has a filter of its own. Once a plane is padded, each element of
 * the filter lies at one distance from the window's start, so the whole plane is a single run. */
#include "cpu/layers/convolution.h"

enum { MOST_TAPS = 128 };

typedef struct depthwise_job {
  const th_convolution_task *task;
  char *source, *target;
  int64_t source_size[2], target_size[2], padding[2];
  int64_t pitch, padded_bytes; /* The elements in a padded row, and the room for a plane. */
  int64_t distances[MOST_TAPS];
  int threads;
  char *room;
} depthwise_job;

static int64_t reach_of(const th_window *window) { return (window->size - 1) * window->dilation; }

static bool suits(const th_convolution_task *task) {
  const th_window *depth = &task->windows[0];
  bool fits = task->pass != TH_TO_WEIGHT && task->groups == task->inputs &&
              task->groups == task->outputs && task->size <= MOST_TAPS && depth->extent == 1 &&
              depth->padding == 0;
  for (const th_window *window = depth + 1; window < depth + TH_MAX_WINDOW_AXES; window++) {
    fits = fits && window->step == 1 && window->padding <= reach_of(window) &&
           reach_of(window) <= 2 * window->extent;
  }
  return fits;
}

static void convolve_share(int64_t number, void *context) {
  const depthwise_job *job = context;
  const th_convolution_task *task = job->task;
  const int64_t bytes = th_bytes(task->type);
  const int64_t *from = job->source_size;
  const int64_t *to = job->target_size;
  char *padded = job->room + 2 * number * job->padded_bytes;
  char *sums = padded + job->padded_bytes;
  const th_rows inside = {padded + (job->padding[0] * job->pitch + job->padding[1]) * bytes,
                          job->pitch * bytes};
  memset(padded, 0, (size_t)job->padded_bytes);
  const int64_t planes = task->batch * task->groups;
  const int64_t end = th_share_start(planes, job->threads, number + 1);
  for (int64_t plane = th_share_start(planes, job->threads, number); plane < end; plane++) {
    const int64_t filter = plane % task->groups;
    th_cpu_loops->rows->copy(
        inside, (th_rows){job->source + plane * from[0] * from[1] * bytes, from[1] * bytes},
        from[1] * bytes, from[0]);
    th_cpu_loops->layers[task->type]->correlate(
        sums, padded, (to[0] - 1) * job->pitch + to[1], task->weight + filter * task->size * bytes,
        job->distances, task->size,
        task->bias != NULL ? th_load(task->type, task->bias + filter * bytes) : 0);
    th_cpu_loops->rows->copy((th_rows){job->target + plane * to[0] * to[1] * bytes, to[1] * bytes},
                             (th_rows){sums, inside.step}, to[1] * bytes, to[0]);
  }
}

th_status th_convolve_depthwise(const th_convolution_task *task) {
  if (!suits(task)) {
    return TH_UNSUPPORTED;
  }
  /* The way back to the input is a convolution too, with the filters reversed. */
  const bool back = task->pass == TH_TO_INPUT;
  const th_window *w = task->windows + 1;
  depthwise_job job = {.task = task,
                       .source = back ? task->output : task->input,
                       .target = back ? task->input : task->output};
  for (int i = 0; i < 2; i++) {
    job.source_size[i] = back ? w[i].positions : w[i].extent;
    job.target_size[i] = back ? w[i].extent : w[i].positions;
    job.padding[i] = back ? reach_of(&w[i]) - w[i].padding : w[i].padding;
  }
  job.pitch = job.source_size[1] + 2 * job.padding[1];
  const int64_t padded = (job.source_size[0] + 2 * job.padding[0]) * job.pitch;
  job.padded_bytes = th_whole_lines(padded * th_bytes(task->type));
  for (int64_t tap = 0; tap < task->size; tap++) {
    job.distances[back ? task->size - 1 - tap : tap] =
        tap / w[1].size * w[0].dilation * job.pitch + tap % w[1].size * w[1].dilation;
  }
  job.threads = th_threads_for(task->batch * task->groups, padded * th_covering(task->size, 4));
  TH_SCRATCH(scratch);
  TH_TRY(th_allocate(scratch, TH_SHAPE(job.threads, 2, job.padded_bytes)));
  job.room = th_first(scratch);
  th_parallel(job.threads, job.threads, convolve_share, &job);
  return TH_OK;
}
