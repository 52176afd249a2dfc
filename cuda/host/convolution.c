/* Convolution: by cuDNN if it can, and otherwise by unfolding the windows for cuBLAS. */
#include "kernels.h"

/* One group of some samples, as matrix products with their unfolded windows. */
static th_status multiply_group(const unfold_arguments *with, int64_t group, bool adds, bool tf32) {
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
    return th_cuda_multiply_as(
        &(th_product_task){task->type, adds, 1, weights, outputs, th_transposed(columns)}, tf32);
  }
  return th_cuda_multiply_as(
      task->pass == TH_TO_INPUT
          ? &(th_product_task){task->type, 0, 1, columns, th_transposed(weights), outputs}
          : &(th_product_task){task->type, 0, 1, outputs, weights, columns},
      tf32);
}

static th_status convolve_unfolded(const th_convolution_task *task, bool tf32) {
  enum { MOST_ELEMENTS = 1 << 26 };
  if (task->positions > INT32_MAX || task->inputs * task->size > INT32_MAX ||
      task->outputs > INT32_MAX) {
    return th_cuda_refuse("a convolution of planes or filters with 2^31 elements");
  }
  const int64_t bytes = th_bytes(task->type);
  const int64_t each = task->inputs * task->size * task->positions;
  const int64_t most = th_smaller(task->batch, MOST_ELEMENTS / each + 1);
  th_module *module = th_typed_module("windows.cu", task->type);
  TH_ROOM(columns);
  unfold_arguments with = {*task, th_room_take(&columns, most * each, (size_t)bytes)};
  if (task->pass == TH_TO_INPUT) {
    th_gpu_zero(task->input, (size_t)(task->batch * task->inputs * task->extent * bytes));
  }
  for (int64_t done = 0; done < task->batch && !th_is_failing(); done += most) {
    with.task.batch = th_smaller(most, task->batch - done);
    with.task.input = task->input + done * task->inputs * task->extent * bytes;
    with.task.output = task->output + done * task->outputs * task->positions * bytes;
    th_launch_each(module, "unfold", task->pass != TH_TO_INPUT ? with.task.batch * each : 0, &with);
    for (int64_t group = 0; group < task->groups; group++) {
      TH_TRY(multiply_group(&with, group, done > 0, tf32));
    }
    th_launch_each(module, "unfold", task->pass == TH_TO_INPUT ? with.task.batch * each : 0, &with);
  }
  return TH_OK;
}

static void convert(th_type to_type, void *to, th_type from_type, void *from, int64_t count) {
  th_cuda_copy(&(th_plan){.operands = 2,
                          .rank = 1,
                          .count = count,
                          .type = {to_type, from_type},
                          .data = {to, from},
                          .size = {count},
                          .step = {{th_bytes(to_type), th_bytes(from_type)}}});
}

/* Sums of 16-bit elements are gathered in floats. TF32 holds such factors exactly, so the tensor
 * cores still do the work. */
static th_status convolve_widened(const th_convolution_task *task) {
  const int64_t counts[] = {
      [TH_TO_OUTPUT] = task->batch * task->outputs * task->positions,
      [TH_TO_INPUT] = task->batch * task->inputs * task->extent,
      [TH_TO_WEIGHT] = task->outputs * (task->inputs / task->groups) * task->size};
  char *const narrow[] = {task->output, task->input, task->weight};
  th_convolution_task wide = *task;
  TH_ROOM(output);
  TH_ROOM(input);
  TH_ROOM(weight);
  wide.type = TH_FLOAT;
  char *const widened[] = {
      wide.output = th_room_take(&output, counts[TH_TO_OUTPUT], sizeof(float)),
      wide.input = th_room_take(&input, counts[TH_TO_INPUT], sizeof(float)),
      wide.weight = th_room_take(&weight, counts[TH_TO_WEIGHT], sizeof(float))};
  for (th_convolution_pass array = TH_TO_OUTPUT; array <= TH_TO_WEIGHT; array++) {
    if (array != task->pass) {
      convert(TH_FLOAT, widened[array], task->type, narrow[array], counts[array]);
    }
  }
  TH_TRY(convolve_unfolded(&wide, true));
  convert(task->type, narrow[task->pass], TH_FLOAT, widened[task->pass], counts[task->pass]);
  return TH_OK;
}

th_status th_cuda_convolve(const th_convolution_task *task) {
  if (!th_cuda_convolve_by_cudnn(task)) {
    TH_TRY(task->type == th_compute_type(task->type)
               ? convolve_unfolded(task, th_cuda_is_on(TH_CUDA_TF32))
               : convolve_widened(task));
  }
  if (task->bias != NULL) {
    th_launch_each(th_typed_module("move.cu", task->type), "add_bias",
                   task->batch * task->outputs * task->positions, task);
  }
  return th_settle(TH_OK);
}
