/* Views. None reaches an element that its source does not, so none touches the storage. */
#include "core/tensor.h"

static void remove_axis(th_tensor *tensor, int axis) {
  tensor->rank--;
  for (; axis < tensor->rank; axis++) {
    tensor->size[axis] = tensor->size[axis + 1];
    tensor->stride[axis] = tensor->stride[axis + 1];
  }
}

/* The stride of a dimension of size 1 is never used, and may be too large to multiply. */
static int64_t scaled_stride(int64_t stride, int64_t factor) {
  int64_t product = 0;
  return __builtin_mul_overflow(stride, factor, &product) ? stride : product;
}

static th_status finish(th_tensor *result, th_tensor *view) {
  TH_TRY(th_expect_changeable(result));
  TH_TRY(th_expect_type("source", view, result->type, result->device));
  th_move(result, view);
  return TH_OK;
}

static inline th_status cut(th_tensor *result, const th_tensor *source, int axis, int64_t skipped,
                            int64_t size, bool drop) {
  TH_TRY(th_set(result, source));
  result->offset += skipped * result->stride[axis];
  result->size[axis] = size;
  if (drop && result->rank > 1) {
    remove_axis(result, axis);
  }
  th_measure(result);
  return TH_OK;
}

th_status th_narrow(th_tensor *result, const th_tensor *source, int64_t dim, int64_t first,
                    int64_t size) {
  int axis = 0;
  TH_TRY(th_axis_of(&axis, source, dim));
  if (first < 1 || size < 1 || size > source->size[axis] - first + 1) {
    return th_fail(TH_OUT_OF_RANGE,
                   "first and size: expected a part of dimension %d of %s, got %" PRId64
                   " elements from %" PRId64,
                   axis + 1, th_describe(source), size, first);
  }
  return cut(result, source, axis, first - 1, size, false);
}

th_status th_slice(th_tensor *result, const th_tensor *source, int64_t dim, int64_t first,
                   int64_t last) {
  int axis = 0;
  TH_TRY(th_axis_of(&axis, source, dim));
  const int64_t size = source->size[axis];
  const int64_t from = first < 0 ? first + size + 1 : first;
  const int64_t to = last < 0 ? last + size + 1 : last;
  if (from < 1 || to < from || to > size) {
    return th_fail(TH_OUT_OF_RANGE,
                   "range: expected a part of dimension %d of %s, got %" PRId64 " to %" PRId64,
                   axis + 1, th_describe(source), first, last);
  }
  return cut(result, source, axis, from - 1, to - from + 1, false);
}

th_status th_select(th_tensor *result, const th_tensor *source, int64_t dim, int64_t position) {
  int axis = 0;
  TH_TRY(th_axis_of(&axis, source, dim));
  if (position < 1 || position > source->size[axis]) {
    return th_fail(TH_OUT_OF_RANGE,
                   "index: expected 1 to %" PRId64 " in dimension %d of %s, got %" PRId64,
                   source->size[axis], axis + 1, th_describe(source), position);
  }
  return cut(result, source, axis, position - 1, 1, true);
}

static void exchange(int64_t *values, int one, int other) {
  const int64_t held = values[one];
  values[one] = values[other];
  values[other] = held;
}

th_status th_transpose(th_tensor *result, const th_tensor *source, int64_t dim, int64_t other_dim) {
  int one = 0;
  int other = 0;
  TH_TRY(th_axis_of(&one, source, dim));
  TH_TRY(th_axis_of(&other, source, other_dim));
  TH_TRY(th_set(result, source));
  exchange(result->size, one, other);
  exchange(result->stride, one, other);
  th_measure(result);
  return TH_OK;
}

th_status th_permute(th_tensor *result, const th_tensor *source, int rank, const int64_t *dims) {
  if (rank != source->rank) {
    return th_fail(TH_BAD_SHAPE, "dims: expected %d for a tensor of size %s, got %d", source->rank,
                   th_describe(source), rank);
  }
  TH_TEMPORARY(view, source);
  TH_TEMPORARY(unused, source);
  TH_TRY(th_set(view, source));
  TH_TRY(th_set(unused, source));
  for (int axis = 0; axis < rank; axis++) {
    int from = 0;
    TH_TRY(th_axis_of(&from, source, dims[axis]));
    if (unused->size[from] == 0) {
      return th_fail(TH_BAD_ARGUMENT, "dims: expected each once, got %d twice", from + 1);
    }
    unused->size[from] = 0;
    view->size[axis] = source->size[from];
    view->stride[axis] = source->stride[from];
  }
  th_measure(view);
  return finish(result, view);
}

th_status th_restride(th_tensor *temporary, const th_tensor *source, int64_t skipped,
                      th_shape shape, const int64_t *strides) {
  th_share_storage(temporary, source);
  temporary->offset += skipped;
  return th_arrange(temporary, shape, strides);
}

th_status th_unfold(th_tensor *result, const th_tensor *source, int64_t dim, int64_t size,
                    int64_t step) {
  int axis = 0;
  TH_TRY(th_axis_of(&axis, source, dim));
  if (size < 1 || size > source->size[axis]) {
    return th_fail(TH_OUT_OF_RANGE,
                   "size: expected 1 to %" PRId64 " in dimension %d of %s, got %" PRId64,
                   source->size[axis], axis + 1, th_describe(source), size);
  }
  if (step < 1) {
    return th_fail(TH_OUT_OF_RANGE, "step: expected 1 or more, got %" PRId64, step);
  }
  TH_TEMPORARY(draft, source);
  TH_TRY(th_reserve_rank(draft, source->rank + 1));
  TH_TRY(th_set(draft, source));
  draft->size[draft->rank] = size;
  draft->stride[draft->rank++] = source->stride[axis];
  draft->size[axis] = (source->size[axis] - size) / step + 1;
  draft->stride[axis] = scaled_stride(source->stride[axis], step);
  TH_TEMPORARY(view, source);
  TH_TRY(th_restride(view, source, 0, th_shape_of(draft), draft->stride));
  return finish(result, view);
}

th_status th_view(th_tensor *result, const th_tensor *source, int rank, const int64_t *sizes) {
  if (!source->contiguous) {
    return th_fail(TH_BAD_SHAPE,
                   "source: expected a contiguous tensor, got a strided one of size %s",
                   th_describe(source));
  }
  th_shape shape = th_shape_from(rank, sizes);
  int64_t known = 1;
  bool valid = true;
  for (int axis = 0; axis < rank; axis++) {
    if (sizes[axis] == -1 && shape.axis == TH_NO_AXIS) {
      shape.axis = axis;
    } else {
      valid = valid && sizes[axis] >= 0 && !__builtin_mul_overflow(known, sizes[axis], &known);
    }
  }
  shape.length = valid && known > 0 ? source->count / known : 0;
  const int64_t count = rank == 0 ? 0 : shape.axis == TH_NO_AXIS ? known : known * shape.length;
  if (!valid || count != source->count) {
    return th_fail(TH_BAD_SHAPE, "sizes: expected %" PRId64 " elements as in %s, got %s",
                   source->count, th_describe(source),
                   th_describe_shape(th_shape_from(rank, sizes)).text);
  }
  TH_TEMPORARY(view, source);
  TH_TRY(th_restride(view, source, 0, count > 0 ? shape : th_shape_from(0, NULL), NULL));
  return finish(result, view);
}

th_status th_try_view(bool *viewed, th_tensor *temporary, const th_tensor *source, th_shape shape) {
  TH_TRY(th_restride(temporary, source, 0, shape, NULL));
  /* From the last dimension, each new size must divide a run that steps evenly through memory. */
  int from = source->rank - 1;
  int64_t run = 1;
  int64_t stride = 1;
  *viewed = true;
  for (int axis = temporary->rank - 1; axis >= 0; axis--) {
    for (; run % temporary->size[axis] != 0; from--) {
      if (from < 0 || (run > 1 && source->size[from] > 1 && source->stride[from] != run * stride)) {
        *viewed = false;
        return TH_OK;
      }
      stride = run == 1 ? source->stride[from] : stride;
      run *= source->size[from];
    }
    temporary->stride[axis] = stride;
    run /= temporary->size[axis];
    stride = scaled_stride(stride, temporary->size[axis]);
  }
  th_measure(temporary);
  return TH_OK;
}

th_status th_expand(th_tensor *result, const th_tensor *source, int rank, const int64_t *sizes) {
  TH_TEMPORARY(draft, source);
  TH_TRY(th_reserve_rank(draft, rank));
  const int added = rank - source->rank;
  bool valid = added >= 0 && (source->rank > 0 || rank == 0);
  for (int axis = 0; valid && axis < rank; axis++) {
    const bool repeated = axis < added || source->size[axis - added] == 1;
    valid = repeated || source->size[axis - added] == sizes[axis];
    draft->stride[axis] = repeated ? 0 : source->stride[axis - added];
  }
  if (!valid) {
    return th_fail(TH_BAD_SHAPE, "sizes: expected those of %s, with any size for a 1, got %s",
                   th_describe(source), th_describe_shape(th_shape_from(rank, sizes)).text);
  }
  TH_TEMPORARY(view, source);
  TH_TRY(th_restride(view, source, 0, th_shape_from(rank, sizes), draft->stride));
  return finish(result, view);
}

th_status th_squeeze(th_tensor *result, const th_tensor *source) {
  TH_TRY(th_set(result, source));
  int kept = 0;
  for (int axis = 0; axis < result->rank; axis++) {
    if (result->size[axis] != 1) {
      result->size[kept] = result->size[axis];
      result->stride[kept++] = result->stride[axis];
    }
  }
  if (result->count == 1) {
    result->size[0] = result->stride[0] = kept = 1;
  }
  result->rank = kept;
  return TH_OK;
}

th_status th_squeeze_dim(th_tensor *result, const th_tensor *source, int64_t dim) {
  int axis = 0;
  TH_TRY(th_axis_of(&axis, source, dim));
  return cut(result, source, axis, 0, source->size[axis], source->size[axis] == 1);
}

th_status th_unsqueeze(th_tensor *result, const th_tensor *source, int64_t dim) {
  if (source->rank == 0) {
    return th_check_dim(source, dim);
  }
  const int axis = th_axis_among(source->rank + 1, dim);
  if (axis == TH_NO_AXIS) {
    return th_fail(TH_OUT_OF_RANGE, "dim: expected 1 to %d for a tensor of size %s, got %" PRId64,
                   source->rank + 1, th_describe(source), dim);
  }
  TH_TRY(th_expect_changeable(result));
  TH_TRY(th_reserve_rank(result, source->rank + 1));
  TH_TRY(th_set(result, source));
  const int64_t stride =
      axis < result->rank ? scaled_stride(result->stride[axis], result->size[axis]) : 1;
  for (int moved = result->rank++; moved > axis; moved--) {
    result->size[moved] = result->size[moved - 1];
    result->stride[moved] = result->stride[moved - 1];
  }
  result->size[axis] = 1;
  result->stride[axis] = stride;
  return TH_OK;
}
