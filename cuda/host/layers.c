/* The GPU's kernels of neural networks. */
#include "kernels.h"

static th_module *statistics(th_type type) { return th_typed_module("statistics.cu", type); }

static th_module *windows(th_type type) { return th_typed_module("windows.cu", type); }

static void softmax(const th_softmax_task *task) {
  th_launch(statistics(task->type), task->gradient != NULL ? "softmax_gradient" : "softmax",
            task->rows, th_threads_sharing(task->length / 4), task);
}

static const int64_t *find_bad_label(const th_class_loss_task *task) {
  TH_ROOM(found);
  uint64_t position = 0;
  const label_arguments with = {*task, th_room_take(&found, 1, sizeof position)};
  th_launch(statistics(task->type), "find_bad_label", 1,
            th_threads_sharing(task->batch * task->inner), &with);
  th_gpu_read(&position, found.data, sizeof position);
  return position == UINT64_MAX || th_is_failing() ? NULL : task->labels + position;
}

static void class_loss(const th_class_loss_task *task) {
  th_launch(statistics(task->type), "class_loss", 1, th_threads_sharing(task->batch * task->inner),
            task);
}

static void normalise(const th_normalise_task *task) {
  th_launch(statistics(task->type), task->gradient != NULL ? "normalise_gradient" : "normalise",
            task->channels, th_threads_sharing(task->inner), task);
}

static th_status max_pool(const th_pool_task *task) {
  th_launch_each(windows(task->type), "max_pool", task->planes * task->positions, task);
  return th_settle(TH_OK);
}

static void unpool(const th_pool_task *task) {
  th_gpu_zero(task->result, (size_t)(task->planes * task->extent * th_bytes(task->type)));
  th_launch_each(windows(task->type), "unpool", task->planes * task->positions, task);
}

static th_status resample(const th_resample_task *task) {
  if (task->transposed) {
    th_gpu_zero(task->result,
                (size_t)(task->slices * task->window.extent * task->inner * th_bytes(task->type)));
  }
  th_launch_each(windows(task->type), "resample",
                 task->slices * task->window.positions * task->inner, task);
  return th_settle(TH_OK);
}

/* One group of some samples, as matrix products with their unfolded windows. */
static th_status multiply_group(const unfold_arguments *with, int64_t group, bool adds) {
  const th_convolution_task *task = &with->task;
  const int64_t bytes = th_bytes(task->type);
  const int64_t filter = task->inputs / task->groups * task->size;
  const int64_t planes = task->outputs / task->groups;
  const int64_t width = task->positions;
  th_matrices weights = {
      task->weight + group * planes * filter * bytes, task->batch, planes, filter, 0, filter, 1};
  const th_matrices columns = {with->columns + group * filter * width * bytes,
                               task->batch,
                               filter,
                               width,
                               task->groups * filter * width,
                               width,
                               1};
  const th_matrices outputs = {task->output + group * planes * width * bytes,
                               task->batch,
                               planes,
                               width,
                               task->outputs * width,
                               width,
                               1};
  if (task->pass == TH_TO_WEIGHT) {
    weights.count = 1;
    return th_cuda_multiply(
        &(th_product_task){task->type, adds, 1, weights, outputs, th_transposed(columns)});
  }
  return th_cuda_multiply(
      task->pass == TH_TO_INPUT
          ? &(th_product_task){task->type, 0, 1, columns, th_transposed(weights), outputs}
          : &(th_product_task){task->type, 0, 1, outputs, weights, columns});
}

static th_status convolve_unfolded(const th_convolution_task *task) {
  enum { MOST_ELEMENTS = 1 << 26 };
  if (task->positions > INT32_MAX || task->inputs * task->size > INT32_MAX ||
      task->outputs > INT32_MAX) {
    return th_cuda_refuse("a convolution of planes or filters with 2^31 elements");
  }
  const int64_t bytes = th_bytes(task->type);
  const int64_t each = task->inputs * task->size * task->positions;
  const int64_t most = th_smaller(task->batch, MOST_ELEMENTS / each + 1);
  TH_ROOM(columns);
  unfold_arguments with = {*task, th_room_take(&columns, most * each, (size_t)bytes)};
  if (task->pass == TH_TO_INPUT) {
    th_gpu_zero(task->input, (size_t)(task->batch * task->inputs * task->extent * bytes));
  }
  for (int64_t done = 0; done < task->batch && !th_is_failing(); done += most) {
    with.task.batch = th_smaller(most, task->batch - done);
    with.task.input = task->input + done * task->inputs * task->extent * bytes;
    with.task.output = task->output + done * task->outputs * task->positions * bytes;
    th_launch_each(windows(task->type), "unfold",
                   task->pass != TH_TO_INPUT ? with.task.batch * each : 0, &with);
    for (int64_t group = 0; group < task->groups; group++) {
      TH_TRY(multiply_group(&with, group, done > 0));
    }
    th_launch_each(windows(task->type), "unfold",
                   task->pass == TH_TO_INPUT ? with.task.batch * each : 0, &with);
  }
  return TH_OK;
}

static th_status convolve(const th_convolution_task *task) {
  TH_TRY(th_cuda_convolve_by_cudnn(task) ? TH_OK : convolve_unfolded(task));
  if (task->bias != NULL) {
    th_launch_each(windows(task->type), "add_bias", task->batch * task->outputs * task->positions,
                   task);
  }
  return th_settle(TH_OK);
}

const th_layer_kernels th_cuda_layers = {softmax,  find_bad_label, class_loss, normalise,
                                         max_pool, unpool,         resample,   convolve};
