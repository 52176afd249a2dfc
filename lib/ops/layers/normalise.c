/* Batch normalisation. */
#include "ops/layers/layers.h"

/* With fewer elements than this in a plane, a channel's elements are first brought together.
 * The CPU needs no such copy for a batch of vectors, whose channels it takes side by side. */
enum { SHORT_PLANE = 8 };

static th_status start_task(th_normalise_task *task, const th_tensor *input,
                            const th_tensor *weight, const th_tensor *like) {
  TH_TRY(th_expect_input("input", input, like));
  if (input->rank < 2) {
    return th_fail(TH_BAD_SHAPE, "input: expected a batch, got %s", th_describe(input));
  }
  task->type = th_compute_type(input->type);
  task->channels = input->size[1];
  const int64_t plane = th_count_between(input, 2, input->rank);
  const bool by_rows = plane == 1 && input->device->remote == NULL;
  task->batch = plane < SHORT_PLANE && !by_rows ? 1 : input->size[0];
  task->inner = input->count / task->batch / task->channels;
  return th_expect_count("weight", weight, task->channels, input);
}

/* Makes `view` show a tensor of the input's sizes in the task's order. */
static th_status arrange(th_tensor *view, const th_tensor *tensor, const th_normalise_task *task) {
  return th_axis_first(view, tensor, task->batch == 1 ? 1 : 0);
}

/* Runs the kernel from the arrays that have the input's sizes. The others are in the task. */
static th_status launch(th_normalise_task *task, th_tensor *work, const th_tensor *input,
                        const th_tensor *gradient) {
  TH_TEMPORARY(arranged_work, input);
  TH_TEMPORARY(arranged_input, input);
  TH_TEMPORARY(arranged_gradient, input);
  TH_TRY(work != NULL ? arrange(arranged_work, work, task) : TH_OK);
  TH_TRY(arrange(arranged_input, input, task));
  TH_TRY(gradient != NULL ? arrange(arranged_gradient, gradient, task) : TH_OK);
  input = arranged_input;
  gradient = gradient != NULL ? arranged_gradient : NULL;
  TH_PACK(input, task->type, arranged_input);
  TH_PACK(gradient, task->type, arranged_input);
  TH_OUTPUT(output, arranged_work);
  TH_TRY(th_output_pack(output, task->type));
  task->result = work != NULL ? th_first(output->work) : NULL;
  task->input = th_first(input);
  task->gradient = th_first_if_any(gradient);
  th_layers_of(input)->normalise(task);
  th_output_commit(output);
  return TH_OK;
}

/* The few elements of a vector for each channel are copied, so that no result can overlap them. */
static th_status take_copy(void **data, th_tensor *copy, const th_tensor *vector) {
  TH_TRY(vector != NULL ? th_clone(copy, vector) : TH_OK);
  *data = vector != NULL ? th_first(copy) : NULL;
  return TH_OK;
}

/* Opens a small result, with work of its own. */
static th_status open_apart(void **data, th_output *output, th_shape shape, const th_tensor *like) {
  TH_TRY(th_expect_type("statistics", output->result, like->type, like->device));
  TH_TRY(th_output_size(output, shape, NULL));
  TH_TRY(th_output_detour(output, th_compute_type(like->type)));
  *data = th_first(output->work);
  return TH_OK;
}

th_status th_normalise(th_tensor *result, th_tensor *mean, th_tensor *variance,
                       const th_tensor *input, const th_tensor *weight, const th_tensor *bias,
                       double epsilon, bool measure) {
  th_normalise_task task = {.measured = measure, .epsilon = epsilon};
  TH_TRY(start_task(&task, input, weight, result));
  TH_TRY(th_expect_count("bias", bias, task.channels, input));
  TH_TYPED_TEMPORARY(own_weight, task.type, input);
  TH_TYPED_TEMPORARY(own_bias, task.type, input);
  TH_TYPED_TEMPORARY(own_mean, task.type, input);
  TH_TYPED_TEMPORARY(own_variance, task.type, input);
  TH_TRY(take_copy(&task.weight, own_weight, weight));
  TH_TRY(take_copy(&task.bias, own_bias, bias));
  TH_OUTPUT(means, mean);
  TH_OUTPUT(variances, variance);
  if (measure) {
    TH_TRY(open_apart(&task.mean, means, TH_SHAPE(task.channels), input));
    TH_TRY(open_apart(&task.spread, variances, TH_SHAPE(task.channels), input));
  } else {
    TH_TRY(th_expect_count("running_mean", mean, task.channels, input));
    TH_TRY(th_expect_count("running_var", variance, task.channels, input));
    TH_TRY(take_copy(&task.mean, own_mean, mean));
    TH_TRY(take_copy(&task.spread, own_variance, variance));
  }
  TH_OUTPUT(output, result);
  TH_TRY(th_output_open(output, th_shape_of(input), TH_OPERANDS(input), TH_APART));
  TH_TRY(launch(&task, output->work, input, NULL));
  th_output_commit(output);
  if (measure) {
    th_output_commit(means);
    th_output_commit(variances);
  }
  return TH_OK;
}

th_status th_normalise_gradient(th_tensor *result, th_tensor *sums, const th_tensor *input,
                                const th_tensor *gradient, const th_tensor *weight,
                                const th_tensor *mean, const th_tensor *factor, bool measured) {
  th_normalise_task task = {.measured = measured};
  TH_TRY(start_task(&task, input, weight, result != NULL ? result : input));
  TH_TRY(th_expect_same_size("gradOutput", gradient, input));
  TH_TRY(th_expect_count("save_mean", mean, task.channels, input));
  TH_TRY(th_expect_count("save_std", factor, task.channels, input));
  TH_TYPED_TEMPORARY(own_weight, task.type, input);
  TH_TYPED_TEMPORARY(own_mean, task.type, input);
  TH_TYPED_TEMPORARY(own_factor, task.type, input);
  TH_TRY(take_copy(&task.weight, own_weight, weight));
  TH_TRY(take_copy(&task.mean, own_mean, mean));
  TH_TRY(take_copy(&task.spread, own_factor, factor));
  TH_OUTPUT(totals, sums);
  TH_TRY(open_apart(&task.sums, totals, TH_SHAPE(2, task.channels), input));
  TH_OUTPUT(output, result != NULL ? result : sums);
  if (result != NULL) {
    TH_TRY(th_output_open(output, th_shape_of(input), TH_OPERANDS(input, gradient), TH_APART));
  }
  TH_TRY(launch(&task, result != NULL ? output->work : NULL, input, gradient));
  th_output_commit(output);
  th_output_commit(totals);
  return TH_OK;
}
