/* Sorting, and what is picked from the sorted order. */
#include "ops/ops.h"

static th_status order(th_tensor *values, th_tensor *indices, const th_tensor *source, int axis,
                       int64_t count, th_order_task task) {
  TH_OUTPUT(picked, values);
  TH_OUTPUT(positions, indices);
  TH_TRY(th_output_open_ranked(picked, positions, source, axis, count));
  th_plan plan;
  th_plan_build(&plan, TH_OPERANDS(picked->work, positions->work, source), axis, TH_ANY_ORDER);
  TH_TRY(th_kernels_of(source)->order(&plan, &task));
  th_output_commit(picked);
  th_output_commit(positions);
  return TH_OK;
}

th_status th_order(th_tensor *values, th_tensor *indices, const th_tensor *source, int64_t dim,
                   bool descending, int64_t first, int64_t count) {
  int axis = 0;
  TH_TRY(th_axis_of(&axis, source, dim));
  if (first < 1 || count < 1 || count > source->size[axis] - first + 1) {
    return th_fail(TH_OUT_OF_RANGE,
                   "k: expected 1 to %" PRId64 " in dimension %d of %s, got %" PRId64,
                   source->size[axis], axis + 1, th_describe(source), first + count - 1);
  }
  return order(values, indices, source, axis, count,
               (th_order_task){.descending = descending, .skipped = first - 1});
}

th_status th_mode(th_tensor *values, th_tensor *indices, const th_tensor *source, int64_t dim) {
  int axis = 0;
  TH_TRY(th_axis_of(&axis, source, dim));
  return order(values, indices, source, axis, 1, (th_order_task){.mode = true});
}
