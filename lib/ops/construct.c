/* Tensors made from numbers, and from the parts of other tensors. */
#include "ops/ops.h"

th_status th_full(th_tensor *result, int rank, const int64_t *sizes, double value) {
  const th_shape given = th_shape_from(rank, sizes);
  TH_OUTPUT(output, result);
  TH_TRY(th_output_size(output, th_shape_from(th_rank_of(given), sizes), NULL));
  TH_TRY(th_fill(output->work, value));
  th_output_commit(output);
  return TH_OK;
}

static th_status view_diagonal(th_tensor *view, const th_tensor *matrix, int64_t offset) {
  const int axis = offset < 0 ? 0 : 1;
  if (offset <= -matrix->size[0] || offset >= matrix->size[1]) {
    return th_fail(TH_OUT_OF_RANGE, "offset: expected a diagonal of %s, got %" PRId64,
                   th_describe(matrix), offset);
  }
  const int64_t skipped = offset < 0 ? -offset : offset;
  const int64_t length = th_smaller(matrix->size[axis] - skipped, matrix->size[1 - axis]);
  return th_restride(view, matrix, skipped * matrix->stride[axis], TH_SHAPE(length),
                     (int64_t[]){length > 1 ? matrix->stride[0] + matrix->stride[1] : 1});
}

th_status th_eye(th_tensor *result, int64_t rows, int64_t columns) {
  if (rows < 1) {
    return th_fail(TH_OUT_OF_RANGE, "rows: expected 1 or more, got %" PRId64, rows);
  }
  TH_OUTPUT(output, result);
  TH_TEMPORARY(diagonal, result);
  TH_TRY(th_output_size(output, TH_SHAPE(rows, columns > 0 ? columns : rows), NULL));
  TH_TRY(view_diagonal(diagonal, output->work, 0));
  TH_TRY(th_fill(output->work, 0));
  TH_TRY(th_fill(diagonal, 1));
  th_output_commit(output);
  return TH_OK;
}

th_status th_diag(th_tensor *result, const th_tensor *source, int64_t offset) {
  TH_TRY(th_expect_like("source", source, result));
  TH_TEMPORARY(diagonal, source);
  if (source->rank == 2) {
    TH_TRY(view_diagonal(diagonal, source, offset));
    return th_reshape(result, diagonal, 1, diagonal->size);
  }
  if (source->rank != 1) {
    return th_fail(TH_BAD_SHAPE, "source: expected a vector or a matrix, got %s",
                   th_describe(source));
  }
  int64_t side = 0;
  if (offset < 0 ? __builtin_sub_overflow(source->count, offset, &side)
                 : __builtin_add_overflow(source->count, offset, &side)) {
    return th_fail(TH_OUT_OF_RANGE, "offset: expected one that a matrix can have, got %" PRId64,
                   offset);
  }
  TH_OUTPUT(output, result);
  TH_TRY(th_output_open(output, TH_SHAPE(side, side), TH_OPERANDS(source), TH_APART));
  TH_TRY(view_diagonal(diagonal, output->work, offset));
  TH_TRY(th_fill(output->work, 0));
  th_copy_apart(diagonal, source);
  th_output_commit(output);
  return TH_OK;
}

th_status th_triangle(th_tensor *result, const th_tensor *matrix, int64_t offset, bool upper) {
  TH_TRY(th_expect_like("matrix", matrix, result));
  TH_TRY(th_expect_rank("matrix", matrix, 2));
  const int64_t rows = matrix->size[0];
  const int64_t columns = matrix->size[1];
  /* Each column's number is compared with that of the column where its row meets the diagonal. */
  TH_TYPED_TEMPORARY(numbers, TH_LONG, matrix);
  TH_TYPED_TEMPORARY(edges, TH_LONG, matrix);
  TH_TEMPORARY(column_numbers, numbers);
  TH_TEMPORARY(row_edges, numbers);
  TH_TYPED_TEMPORARY(outside, TH_BYTE, matrix);
  const double edge = fmax((double)-rows, fmin((double)offset, (double)columns));
  TH_TRY(th_range(numbers, 0, (double)columns - 1, 1));
  TH_TRY(th_range(edges, edge, edge + (double)rows - 1, 1));
  TH_TRY(th_spread(column_numbers, numbers, th_shape_of(matrix), 1));
  TH_TRY(th_spread(row_edges, edges, th_shape_of(matrix), 0));
  TH_TRY(th_map(upper ? TH_FORMULA_lt : TH_FORMULA_gt, outside,
                TH_OPERANDS(column_numbers, row_edges), 0, 0));
  return th_map(TH_FORMULA_masked_fill, result, TH_OPERANDS(matrix, outside), 0, 0);
}

static th_status sequence(th_tensor *result, int64_t count, double first, double span,
                          double parts) {
  TH_TRY(result->count == count ? th_back(result) : th_resize(result, 1, &count, NULL));
  th_note_write(result);
  th_plan plan;
  th_plan_build(&plan, TH_OPERANDS(result), TH_NO_AXIS, TH_ROW_MAJOR);
  th_kernels_of(result)->sequence(&plan, first, span, parts);
  return TH_OK;
}

th_status th_range(th_tensor *result, double first, double last, double step) {
  if (th_is_integer(result->type)) {
    first = trunc(first);
    last = trunc(last);
    step = trunc(step);
  }
  const double steps = (last - first) / step;
  const double limit = th_is_integer(result->type) ? 0x1p63 : INFINITY;
  if (!(steps >= 0 && steps < 0x1p62 && fabs(first) < limit && fabs(step) < limit)) {
    return th_fail(TH_OUT_OF_RANGE, "step: expected one that leads from %g to %g, got %g", first,
                   last, step);
  }
  return sequence(result, (int64_t)(steps + 1), first, step, 1);
}

th_status th_linspace(th_tensor *result, double first, double last, int64_t count) {
  if (th_is_integer(result->type)) {
    return th_expect_real("result", result);
  }
  if (count < (first == last ? 1 : 2)) {
    return th_fail(TH_OUT_OF_RANGE,
                   "count: expected 2 or more, or 1 between equal ends, got %" PRId64, count);
  }
  const double parts = count > 1 ? (double)count - 1 : 1;
  if (isfinite((last - first) * parts)) {
    TH_TRY(sequence(result, count, first, last - first, parts));
  } else {
    /* The steps would overflow, so they are taken at a smaller scale. */
    TH_TYPED_TEMPORARY(scaled, TH_DOUBLE, result);
    TH_TRY(sequence(scaled, count, first * 0x1p-64, last * 0x1p-64 - first * 0x1p-64, parts));
    TH_TRY(th_map(TH_FORMULA_multiply_number, scaled, TH_OPERANDS(scaled), 0x1p64, 0));
    TH_TRY(result->count == count ? th_back(result) : th_resize(result, 1, &count, NULL));
    TH_TRY(th_copy(result, scaled));
    TH_TRY(th_tensor_put_flat(result, 1, first));
  }
  return th_tensor_put_flat(result, count, last);
}

th_status th_logspace(th_tensor *result, double first, double last, int64_t count) {
  if (th_is_integer(result->type)) {
    return th_expect_real("result", result);
  }
  TH_TYPED_TEMPORARY(exponents, TH_DOUBLE, result);
  TH_TRY(th_linspace(exponents, first, last, count));
  if (result->count == count) {
    TH_TRY(th_view(exponents, exponents, result->rank, result->size));
  }
  return th_map(TH_FORMULA_number_power, result, TH_OPERANDS(exponents), 10, 0);
}

static int64_t size_or_one(const th_tensor *tensor, int axis) {
  return axis < tensor->rank ? tensor->size[axis] : 1;
}

/* Gives `joined` the sizes of the result, with no storage. It stays empty if every part is. */
static th_status join_sizes(th_tensor *joined, const th_tensor *const *parts, int count,
                            int64_t dim) {
  int64_t rank = dim;
  for (int i = 0; i < count; i++) {
    const bool unplaced =
        parts[i]->storage == NULL && parts[i]->device->kind == joined->device->kind;
    TH_TRY(th_expect_type("parts", parts[i], joined->type,
                          unplaced ? parts[i]->device : joined->device));
    TH_TRY(th_usable(parts[i]));
    rank = parts[i]->rank > rank ? parts[i]->rank : rank;
  }
  TH_TRY(th_reserve_rank(joined, rank));
  const th_tensor *first = NULL;
  for (int i = 0; i < count; i++) {
    for (int axis = 0; parts[i]->rank > 0 && axis < rank; axis++) {
      const int64_t size = size_or_one(parts[i], axis);
      if (first == NULL) {
        joined->size[axis] = size;
      } else if (axis == dim - 1
                     ? __builtin_add_overflow(joined->size[axis], size, &joined->size[axis])
                     : joined->size[axis] != size) {
        return th_fail(TH_BAD_SHAPE,
                       "part %d: expected the sizes of %s except in dimension %d, got %s", i + 1,
                       th_describe(first), (int)dim, th_describe(parts[i]));
      }
    }
    first = first == NULL && parts[i]->rank > 0 ? parts[i] : first;
  }
  joined->rank = first != NULL ? (int)rank : 0;
  return TH_OK;
}

th_status th_cat(th_tensor *result, const th_tensor *const *parts, int count, int64_t dim) {
  int rank = 1;
  for (int i = 0; i < count; i++) {
    rank = parts[i]->rank > rank ? parts[i]->rank : rank;
  }
  if (dim == 0 || dim < -rank) {
    return th_fail(TH_OUT_OF_RANGE, "dim: expected 1 or more, or -1 to -%d, got %" PRId64, rank,
                   dim);
  }
  dim = dim < 0 ? dim + rank + 1 : dim;
  for (int i = count - 1; i >= 0; i--) {
    th_place(result, parts[i]->storage != NULL ? parts[i]->device : result->device);
  }
  TH_TEMPORARY(joined, result);
  TH_TRY(join_sizes(joined, parts, count, dim));
  TH_OUTPUT(output, result);
  TH_TRY(th_output_size(output, th_shape_of(joined), NULL));
  bool hazard = false;
  for (int i = 0; i < count; i++) {
    hazard = hazard || th_overlaps(output->target, parts[i]);
  }
  TH_TRY(hazard ? th_output_detour(output, result->type) : TH_OK);
  TH_TEMPORARY(slot, result);
  int64_t next = 1;
  for (int i = 0; i < count; i++) {
    if (parts[i]->rank > 0) {
      const int64_t size = size_or_one(parts[i], (int)dim - 1);
      TH_TRY(th_narrow(slot, output->work, dim, next, size));
      slot->rank = parts[i]->rank; /* The dimensions that this drops have size 1. */
      th_copy_apart(slot, parts[i]);
      next += size;
    }
  }
  th_output_commit(output);
  return TH_OK;
}

th_status th_repeat(th_tensor *result, const th_tensor *source, int rank, const int64_t *counts) {
  TH_TRY(th_expect_like("source", source, result));
  if (source->rank == 0) {
    return th_resize(result, 0, NULL, NULL);
  }
  /* Each dimension is split in two: which copy, and where in it. */
  TH_TEMPORARY(whole, source);
  TH_TEMPORARY(split, source);
  TH_TRY(th_reserve_rank(whole, rank));
  TH_TRY(th_reserve_rank(split, 2 * (int64_t)rank));
  const int added = rank - source->rank;
  bool valid = added >= 0;
  for (int64_t axis = 0; valid && axis < rank; axis++) {
    split->size[2 * axis] = counts[axis];
    split->stride[2 * axis] = 0;
    split->size[2 * axis + 1] = axis < added ? 1 : source->size[axis - added];
    split->stride[2 * axis + 1] = axis < added ? 0 : source->stride[axis - added];
    valid = counts[axis] >= 0 &&
            !__builtin_mul_overflow(counts[axis], split->size[2 * axis + 1], &whole->size[axis]);
  }
  if (!valid) {
    return th_fail(TH_BAD_SHAPE, "counts: expected 0 or more for each dimension of %s, got %s",
                   th_describe(source), th_describe_shape(th_shape_from(rank, counts)).text);
  }
  TH_TEMPORARY(copies, source);
  TH_TRY(th_restride(copies, source, 0, th_shape_from(2 * rank, split->size), split->stride));
  /* Whole copies of one finished slab move much faster than its short rows do. */
  enum { MANY_SLABS = 4, LARGE_COUNT = 16384 };
  if (counts[0] >= MANY_SLABS && copies->count >= LARGE_COUNT) {
    TH_TEMPORARY(slab, source);
    TH_TRY(th_select(slab, copies, 1, 1));
    TH_TRY(slab->contiguous ? TH_OK : th_clone(slab, slab));
    TH_TRY(th_expand(copies, slab, 2 * rank, split->size));
  }
  return th_reshape(result, copies, rank, whole->size);
}
