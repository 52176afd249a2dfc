/* Selection by index. A vector of indices is spread over the other dimensions, so that the whole
 * family is a gather or a scatter. */
#include "ops/ops.h"

/* Checks the variables `dim` and `indices` against `tensor`, and sets `axis`. */
#define TAKE_INDICES(tensor)              \
  TH_SELECTOR(indices, TH_LONG, tensor);  \
  TH_TRY(th_usable(tensor));              \
  TH_TRY(th_axis_of(&axis, tensor, dim)); \
  TH_TRY(th_take_indices(&indices, indices_taken, 1, (tensor)->size[axis]))

static th_status expect_vector(const th_tensor *indices) {
  return indices->rank == 0 ? TH_OK : th_expect_rank("indices", indices, 1);
}

static th_status expect_sizes_beside(const char *name, const th_tensor *operand,
                                     const th_tensor *like, int axis) {
  if (operand->rank == like->rank &&
      th_has_shape(operand, th_shape_with(like, axis, operand->size[axis]))) {
    return TH_OK;
  }
  return th_fail(TH_BAD_SHAPE, "%s: expected the sizes of %s except in dimension %d, got %s", name,
                 th_describe(like), axis + 1, th_describe(operand));
}

static th_status gather(th_tensor *result, const th_tensor *source, int axis,
                        const th_tensor *indices) {
  TH_TRY(th_expect_like("source", source, result));
  TH_TEMPORARY(slice, source);
  TH_TRY(th_narrow(slice, source, axis + 1, 1, 1));
  TH_OUTPUT(output, result);
  TH_TRY(th_output_open(output, th_shape_of(indices), TH_OPERANDS(source, indices), TH_APART));
  if (indices->rank > 0) {
    th_plan plan;
    th_plan_build(&plan, TH_OPERANDS(output->work, indices, slice), TH_NO_AXIS, TH_ANY_ORDER);
    th_kernels_of(source)->gather(&plan, source->stride[axis] * th_bytes(source->type));
  }
  th_output_commit(output);
  return TH_OK;
}

static th_status scatter(const th_tensor *tensor, int axis, const th_tensor *indices,
                         const th_tensor *source, bool accumulate) {
  TH_TEMPORARY(own_indices, indices);
  TH_TEMPORARY(own_source, source);
  TH_TEMPORARY(slice, tensor);
  TH_TRY(th_detach(&indices, own_indices, tensor));
  TH_TRY(th_detach(&source, own_source, tensor));
  TH_TRY(th_narrow(slice, tensor, axis + 1, 1, 1));
  th_note_write(tensor);
  th_plan plan;
  th_plan_build(&plan, TH_OPERANDS(source, indices, slice), TH_NO_AXIS, TH_ANY_ORDER);
  th_kernels_of(tensor)->scatter(&plan, tensor->stride[axis] * th_bytes(tensor->type), accumulate);
  return TH_OK;
}

static th_status scatter_number(const th_tensor *tensor, int axis, const th_tensor *indices,
                                double value) {
  TH_TEMPORARY(source, tensor);
  TH_TRY(th_full(source, 1, (int64_t[]){1}, value));
  TH_TRY(th_expand(source, source, indices->rank, indices->size));
  return scatter(tensor, axis, indices, source, false);
}

th_status th_index(th_tensor *result, const th_tensor *source, int64_t dim,
                   const th_tensor *indices) {
  int axis = 0;
  TH_TRY(expect_vector(indices));
  TAKE_INDICES(source);
  TH_TEMPORARY(spread, indices);
  if (indices->rank > 0) {
    TH_TRY(th_spread(spread, indices, th_shape_with(source, axis, indices->count), axis));
  }
  return gather(result, source, axis, spread);
}

static th_status index_write(th_tensor *tensor, int64_t dim, const th_tensor *indices,
                             const th_tensor *source, bool accumulate) {
  int axis = 0;
  TH_TRY(expect_vector(indices));
  TAKE_INDICES(tensor);
  TH_TRY(th_expect_like("source", source, tensor));
  if (th_tensor_size(source, axis + 1) != indices->count) {
    return th_fail(TH_BAD_SHAPE, "source: expected %" PRId64 " slices in dimension %d, got %s",
                   indices->count, axis + 1, th_describe(source));
  }
  if (indices->rank == 0) {
    return TH_OK;
  }
  /* With the indexed dimension first, slices of equal count pair up in row-major order. */
  TH_TEMPORARY(turned, tensor);
  TH_TEMPORARY(turned_source, source);
  TH_TEMPORARY(spread, indices);
  TH_TRY(th_axis_first(turned, tensor, axis));
  TH_TRY(th_axis_first(turned_source, source, axis));
  TH_TRY(th_spread(spread, indices, th_shape_with(turned, 0, indices->count), 0));
  if (source->count != spread->count && source->rank != tensor->rank) {
    return expect_sizes_beside("source", source, tensor, axis);
  }
  const th_tensor *slices = turned_source;
  TH_TEMPORARY(conformed, source);
  TH_TRY(th_conform(&slices, conformed, "source", spread));
  return scatter(turned, 0, spread, slices, accumulate);
}

th_status th_index_copy(th_tensor *tensor, int64_t dim, const th_tensor *indices,
                        const th_tensor *source) {
  return index_write(tensor, dim, indices, source, false);
}

th_status th_index_add(th_tensor *tensor, int64_t dim, const th_tensor *indices,
                       const th_tensor *source) {
  return index_write(tensor, dim, indices, source, true);
}

th_status th_index_fill(th_tensor *tensor, int64_t dim, const th_tensor *indices, double value) {
  int axis = 0;
  TH_TRY(expect_vector(indices));
  TAKE_INDICES(tensor);
  if (indices->rank == 0) {
    return TH_OK;
  }
  TH_TEMPORARY(spread, indices);
  TH_TRY(th_spread(spread, indices, th_shape_with(tensor, axis, indices->count), axis));
  return scatter_number(tensor, axis, spread, value);
}

th_status th_gather(th_tensor *result, const th_tensor *source, int64_t dim,
                    const th_tensor *indices) {
  int axis = 0;
  TAKE_INDICES(source);
  TH_TRY(expect_sizes_beside("indices", indices, source, axis));
  return gather(result, source, axis, indices);
}

th_status th_scatter(th_tensor *tensor, int64_t dim, const th_tensor *indices,
                     const th_tensor *source) {
  int axis = 0;
  TAKE_INDICES(tensor);
  TH_TRY(expect_sizes_beside("indices", indices, tensor, axis));
  TH_TRY(th_expect_like("source", source, tensor));
  TH_TRY(expect_sizes_beside("source", source, indices, axis));
  if (source->size[axis] < indices->size[axis]) {
    return th_fail(TH_BAD_SHAPE, "source: expected a value for each of %s indices, got %s",
                   th_describe(indices), th_describe(source));
  }
  TH_TEMPORARY(used, source);
  TH_TRY(th_narrow(used, source, dim, 1, indices->size[axis]));
  return scatter(tensor, axis, indices, used, false);
}

th_status th_scatter_fill(th_tensor *tensor, int64_t dim, const th_tensor *indices, double value) {
  int axis = 0;
  TAKE_INDICES(tensor);
  TH_TRY(expect_sizes_beside("indices", indices, tensor, axis));
  return scatter_number(tensor, axis, indices, value);
}
