/* Convolution over one to three dimensions, in its three directions. */
#include "ops/layers/layers.h"

static th_status check_window(const th_window *window) {
  const int64_t room =
      window->extent + 2 * window->padding - window->dilation * (window->size - 1) - 1;
  if (window->size < 1 || window->padding < 0 || room < 0 ||
      window->positions != room / window->step + 1) {
    return th_fail(TH_BAD_SHAPE,
                   "window: expected one that stops %" PRId64 " times in %" PRId64
                   " elements, got size %" PRId64 ", step %" PRId64 ", padding %" PRId64,
                   window->positions, window->extent, window->size, window->step, window->padding);
  }
  return TH_OK;
}

/* Fills in the sizes from the input, or from the output on the way back to it. Gives `sized` those
 * of the other one. */
static th_status size_task(th_convolution_task *task, th_tensor *sized, const th_tensor *known,
                           const th_tensor *weight, const th_window *windows) {
  const bool transposed = task->pass == TH_TO_INPUT;
  const char *name = transposed ? "gradOutput" : "input";
  TH_TEMPORARY(draft, known);
  TH_TRY(th_expect_input("weight", weight, weight));
  TH_TRY(th_expect_input(name, known, weight));
  TH_TRY(th_take_windows(task->windows, task->axes, windows));
  const int plane_axis = known->rank - task->axes - 1;
  if (plane_axis != 0 && plane_axis != 1) {
    return th_fail(TH_BAD_SHAPE, "%s: expected %d or %d dimensions, got %s", name, task->axes + 1,
                   task->axes + 2, th_describe(known));
  }
  TH_TRY(th_size_through(draft, name, known, task->axes, windows, transposed));
  const int64_t planes = known->size[plane_axis];
  bool fits = task->groups >= 1 && planes % task->groups == 0;
  int64_t others = fits && weight->count % (planes / task->groups) == 0
                       ? weight->count / (planes / task->groups)
                       : 0;
  task->size = 1;
  for (int i = 0; i < task->axes; i++) {
    TH_TRY(check_window(&windows[i]));
    fits = fits && others >= windows[i].size && others % windows[i].size == 0;
    others /= windows[i].size;
    task->size *= windows[i].size;
  }
  if (!fits || others < 1 || others % task->groups != 0) {
    return th_fail(TH_BAD_SHAPE,
                   "weight: expected filters in %" PRId64 " groups for the %" PRId64
                   " planes of %s, got %s",
                   task->groups, planes, th_describe(known), th_describe(weight));
  }
  TH_TRY(th_arrange(sized, th_shape_with(draft, plane_axis, others), NULL));
  task->type = th_product_type(known);
  task->batch = plane_axis == 1 ? known->size[0] : 1;
  task->inputs = transposed ? others : planes;
  task->outputs = transposed ? planes : others;
  task->extent = (transposed ? sized : known)->count / task->batch / task->inputs;
  task->positions = (transposed ? known : sized)->count / task->batch / task->outputs;
  return TH_OK;
}

static th_status add_to_planes(th_tensor *work, const th_tensor *bias, int plane_axis) {
  TH_TEMPORARY(vector, bias);
  TH_TEMPORARY(spread, bias);
  TH_TRY(th_view(vector, bias, 1, &bias->count));
  TH_TRY(th_spread(spread, vector, th_shape_of(work), plane_axis));
  return th_map(TH_FORMULA_add, work, TH_OPERANDS(work, spread), 1, 0);
}

static th_status convolve(th_convolution_task task, th_tensor *result, const th_tensor *source,
                          const th_tensor *weight, const th_tensor *bias,
                          const th_window *windows) {
  const bool transposed = task.pass == TH_TO_INPUT;
  TH_TEMPORARY(sized, result);
  TH_TRY(size_task(&task, sized, source, weight, windows));
  TH_TRY(th_expect_type("result", result, weight->type, weight->device));
  TH_TRY(th_expect_count("bias", bias, transposed ? task.inputs : task.outputs, weight));
  TH_PACK(source, task.type, result);
  TH_PACK(weight, task.type, result);
  TH_PACK(bias, task.type, result);
  TH_OUTPUT(output, result);
  TH_TRY(th_output_open(output, th_shape_of(sized), TH_OPERANDS(source, weight, bias), TH_APART));
  TH_TRY(th_output_pack(output, task.type));
  task.input = th_first(transposed ? output->work : source);
  task.output = th_first(transposed ? source : output->work);
  task.weight = th_first(weight);
  task.filters = weight != weight_packed ? weight : NULL;
  task.bias = transposed ? NULL : th_first_if_any(bias);
  TH_TRY(th_layers_of(result)->convolve(&task));
  if (transposed && bias != NULL) {
    TH_TRY(add_to_planes(output->work, bias, sized->rank - task.axes - 1));
  }
  th_output_commit(output);
  return TH_OK;
}

th_status th_convolution(th_tensor *result, const th_tensor *input, const th_tensor *weight,
                         const th_tensor *bias, int64_t groups, int axes,
                         const th_window *windows) {
  return convolve((th_convolution_task){.pass = TH_TO_OUTPUT, .groups = groups, .axes = axes},
                  result, input, weight, bias, windows);
}

th_status th_convolution_transposed(th_tensor *result, const th_tensor *source,
                                    const th_tensor *weight, const th_tensor *bias, int64_t groups,
                                    int axes, const th_window *windows) {
  return convolve((th_convolution_task){.pass = TH_TO_INPUT, .groups = groups, .axes = axes},
                  result, source, weight, bias, windows);
}

th_status th_convolution_weight_gradient(th_tensor *total, double scale, const th_tensor *input,
                                         const th_tensor *gradient, int64_t groups, int axes,
                                         const th_window *windows) {
  th_convolution_task task = {.pass = TH_TO_WEIGHT, .groups = groups, .axes = axes};
  TH_TEMPORARY(sized, total);
  TH_TRY(size_task(&task, sized, input, total, windows));
  TH_TRY(th_expect_same_size("gradOutput", gradient, sized));
  TH_PACK(input, task.type, total);
  TH_PACK(gradient, task.type, total);
  TH_TYPED_TEMPORARY(part, task.type, total);
  TH_TRY(th_allocate(part, th_shape_of(total)));
  task.input = th_first(input);
  task.output = th_first(gradient);
  task.weight = th_first(part);
  TH_TRY(th_layers_of(total)->convolve(&task));
  return th_map(TH_FORMULA_add, total, TH_OPERANDS(total, part), scale, 0);
}
