/* Max pooling and its reverse, and the linear maps that average, pad and resample. */
#include "ops/layers/layers.h"

/* Gives `sized` the sizes of the result. */
static th_status start_task(th_pool_task *task, th_tensor *sized, const char *name,
                            const th_tensor *source, const th_window *windows, bool transposed) {
  TH_TRY(th_expect_input(name, source, sized));
  TH_TRY(th_take_windows(task->windows, task->axes, windows));
  TH_TRY(th_size_through(sized, name, source, task->axes, windows, transposed));
  task->type = th_compute_type(source->type);
  task->planes = th_count_between(source, 0, source->rank - task->axes);
  task->extent = (transposed ? sized : source)->count / task->planes;
  task->positions = (transposed ? source : sized)->count / task->planes;
  return TH_OK;
}

static th_status check_fractional(const th_pool_task *task, const th_tensor *offsets,
                                  const th_tensor *input) {
  for (int i = 0; i < TH_MAX_WINDOW_AXES; i++) {
    const th_window *window = &task->windows[i];
    if (window->size < 1 || window->dilation != 1 ||
        window->positions + window->size - 1 > window->extent) {
      return th_fail(TH_BAD_SHAPE,
                     "input: expected room for %" PRId64 " windows of %" PRId64 ", got %s",
                     window->positions, window->size, th_describe(input));
    }
  }
  TH_TRY(th_expect_count("randomSamples", offsets, task->planes * task->axes, input));
  return th_expect_within("randomSamples", offsets, 0, 1);
}

th_status th_max_pool(th_tensor *values, th_tensor *indices, const th_tensor *input,
                      const th_tensor *offsets, int axes, const th_window *windows) {
  th_pool_task task = {.axes = axes};
  TH_TEMPORARY(sized, values);
  TH_TRY(start_task(&task, sized, "input", input, windows, false));
  TH_TRY(th_expect_type("indices", indices, TH_LONG, input->device));
  TH_TRY(offsets != NULL ? check_fractional(&task, offsets, input) : TH_OK);
  TH_PACK(input, task.type, values);
  TH_PACK(offsets, TH_DOUBLE, values);
  TH_OUTPUT(maxima, values);
  TH_OUTPUT(places, indices);
  TH_TRY(th_output_open_packed(maxima, th_shape_of(sized), TH_OPERANDS(input, offsets)));
  TH_TRY(
      th_output_open_packed(places, th_shape_of(sized), TH_OPERANDS(maxima->work, input, offsets)));
  task.result = th_first(maxima->work);
  task.indices = (int64_t *)th_first(places->work);
  task.source = th_first(input);
  task.offsets = (const double *)th_first_if_any(offsets);
  TH_TRY(th_layers_of(input)->max_pool(&task));
  th_output_commit(maxima);
  th_output_commit(places);
  return TH_OK;
}

th_status th_unpool(th_tensor *result, const th_tensor *source, const th_tensor *indices, int axes,
                    const th_window *windows) {
  th_pool_task task = {.axes = axes};
  TH_TEMPORARY(sized, result);
  TH_TRY(start_task(&task, sized, "gradOutput", source, windows, true));
  TH_TRY(th_expect_type("indices", indices, TH_LONG, source->device));
  if (indices->count != source->count) {
    return th_fail(TH_BAD_SHAPE, "indices: expected those of a forward pass that gave %s, got %s",
                   th_describe(source), th_describe(indices));
  }
  TH_TEMPORARY(checked, indices);
  TH_TRY(th_take_indices(&indices, checked, 0, task.extent));
  TH_PACK(source, task.type, result);
  TH_PACK(indices, TH_LONG, result);
  TH_OUTPUT(output, result);
  TH_TRY(th_output_open_packed(output, th_shape_of(sized), TH_OPERANDS(source, indices)));
  task.result = th_first(output->work);
  task.indices = (int64_t *)th_first(indices);
  task.source = th_first(source);
  th_layers_of(source)->unpool(&task);
  th_output_commit(output);
  return TH_OK;
}

th_status th_resample(th_tensor *result, const th_tensor *source, int64_t dim,
                      th_resampling resampling, const th_window *window, bool transposed) {
  const char *name = transposed ? "gradOutput" : "input";
  th_window taken[TH_MAX_WINDOW_AXES];
  int axis = 0;
  TH_TRY(th_expect_input(name, source, result));
  TH_TRY(th_axis_of(&axis, source, dim));
  TH_TRY(th_take_windows(taken, 1, window));
  const int64_t expected = transposed ? window->positions : window->extent;
  if (source->size[axis] != expected) {
    return th_fail(TH_BAD_SHAPE, "%s: expected size %" PRId64 " in dimension %d, got %s", name,
                   expected, axis + 1, th_describe(source));
  }
  if (window->dilation != 1) {
    return th_fail(TH_UNSUPPORTED, "window: expected a dilation of 1, got %" PRId64,
                   window->dilation);
  }
  const th_type type = th_compute_type(source->type);
  TH_PACK(source, type, result);
  TH_OUTPUT(output, result);
  const int64_t length = transposed ? window->extent : window->positions;
  TH_TRY(th_output_open_packed(output, th_shape_with(source, axis, length), TH_OPERANDS(source)));
  TH_TRY(th_layers_of(source)->resample(&(th_resample_task){
      type, th_count_between(source, 0, axis), th_count_between(source, axis + 1, source->rank),
      resampling, transposed, *window, th_first(output->work), th_first(source)}));
  th_output_commit(output);
  return TH_OK;
}
