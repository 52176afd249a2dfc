/* Operations that stand on the reductions: products and distances of pairs, histograms, renorm. */
#include <float.h>

#include "ops/ops.h"

th_status th_dot(double *value, const th_tensor *a, const th_tensor *b) {
  TH_TRY(th_usable(a));
  TH_TRY(th_expect_like("b", b, a));
  if (a->count != b->count) {
    return th_fail(TH_BAD_SHAPE, "b: expected %" PRId64 " elements as in %s, got %s", a->count,
                   th_describe(a), th_describe(b));
  }
  TH_TEMPORARY(spare, b);
  TH_TRY(th_conform(&b, spare, "b", a));
  *value = a->rank > 0 ? th_total_value(TH_REDUCTION_dot, a, b) : 0;
  return TH_OK;
}

th_status th_distance(double *value, const th_tensor *a, const th_tensor *b, double p) {
  TH_TRY(th_expect_real("a", a));
  TH_TRY(th_expect_like("b", b, a));
  TH_TYPED_TEMPORARY(difference, th_compute_type(a->type), a);
  TH_TRY(th_map(TH_FORMULA_subtract, difference, TH_OPERANDS(a, b), 1, 0));
  return th_reduce(value, difference, TH_NORM, p);
}

th_status th_equal(double *value, const th_tensor *a, const th_tensor *b) {
  TH_TRY(th_usable(a));
  TH_TRY(th_expect_like("b", b, a));
  *value = th_is_same_size(a, b) &&
           (a->rank == 0 || th_total_value(TH_REDUCTION_unequal_count, a, b) == 0);
  return TH_OK;
}

th_status th_trace(double *value, const th_tensor *matrix) {
  TH_TRY(th_expect_rank("matrix", matrix, 2));
  TH_TEMPORARY(diagonal, matrix);
  TH_TRY(th_diag(diagonal, matrix, 0));
  return th_reduce(value, diagonal, TH_SUM, 0);
}

th_status th_slices_as_rows(th_tensor *rows, const th_tensor *source, int axis) {
  TH_TEMPORARY(turned, source);
  TH_TRY(th_axis_first(turned, source, axis));
  if (!turned->contiguous || turned->type != rows->type) {
    TH_TRY(th_clone(rows, turned));
  } else {
    TH_TRY(th_set(rows, turned));
  }
  return th_view(rows, rows, 2, (int64_t[]){source->size[axis], -1});
}

th_status th_renorm(th_tensor *result, const th_tensor *source, double p, int64_t dim,
                    double limit) {
  int axis = 0;
  TH_TRY(th_expect_like("source", source, result));
  TH_TRY(th_expect_real("source", source));
  TH_TRY(th_axis_of(&axis, source, dim));
  if (source->rank < 2) {
    return th_fail(TH_BAD_SHAPE, "source: expected 2 dimensions or more, got %s",
                   th_describe(source));
  }
  if (!(p > 0)) {
    return th_fail(TH_OUT_OF_RANGE, "p: expected above 0, got %g", p);
  }
  TH_TYPED_TEMPORARY(rows, th_compute_type(source->type), source);
  TH_TEMPORARY(norms, rows);
  TH_TEMPORARY(spread, rows);
  TH_TRY(th_slices_as_rows(rows, source, axis));
  TH_TRY(th_reduce_along(norms, rows, 2, TH_NORM, p));
  TH_TRY(th_spread(spread, norms, th_shape_of(source), axis));
  return th_map(TH_FORMULA_renorm, result, TH_OPERANDS(source, spread), limit, 0);
}

static th_status settle_bounds(double *low, double *high, const th_tensor *source) {
  if (*low == *high && source->rank > 0) {
    *low = th_total_value(TH_REDUCTION_min, source, NULL);
    *high = th_total_value(TH_REDUCTION_max, source, NULL);
  }
  const th_type type = th_compute_type(source->type);
  *low = th_round_to(type, *low);
  *high = th_round_to(type, *high);
  if (*low == *high) {
    const double margin = fmax(1, fabs(*low) * DBL_EPSILON);
    *low -= margin;
    *high += margin;
  }
  if (!(*low < *high && isfinite(*high - *low))) {
    return th_fail(TH_OUT_OF_RANGE, "low and high: expected a finite, rising range, got %g to %g",
                   *low, *high);
  }
  return TH_OK;
}

th_status th_histogram(th_tensor *result, const th_tensor *source, int64_t bins, double low,
                       double high, bool by_row) {
  TH_TRY(th_expect_like("source", source, result));
  TH_TRY(th_expect_real("source", source));
  if (by_row) {
    TH_TRY(th_expect_rank("source", source, 2));
  }
  if (bins < 1) {
    return th_fail(TH_OUT_OF_RANGE, "bins: expected 1 or more, got %" PRId64, bins);
  }
  TH_TRY(settle_bounds(&low, &high, source));
  TH_TEMPORARY(flat, source);
  if (!by_row) {
    TH_TRY(th_pack_as(&source, flat));
    TH_TRY(th_view(flat, source, 1, (int64_t[]){-1}));
    source = flat;
  }
  TH_OUTPUT(output, result);
  TH_TRY(th_output_size(output, by_row ? TH_SHAPE(source->size[0], bins) : TH_SHAPE(bins), NULL));
  TH_TRY(th_output_detour(output, TH_LONG));
  TH_TRY(th_fill(output->work, 0));
  if (source->rank > 0) {
    th_plan plan;
    th_plan_build(&plan, TH_OPERANDS(output->work, source), source->rank - 1, TH_ANY_ORDER);
    th_kernels_of(source)->histogram(&plan, low, high);
  }
  const int64_t highest = th_highest_exact(result->type);
  if (th_bytes(result->type) == 2 && source->count > highest &&
      !th_is_within(output->work, 0, (double)highest)) {
    return th_fail(TH_OUT_OF_RANGE,
                   "source: expected counts of at most %" PRId64
                   " for %sTensor, got a larger one; convert it with :float() first",
                   highest, th_type_name(result->type));
  }
  th_output_commit(output);
  return TH_OK;
}
