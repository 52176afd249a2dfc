/* The distances between the rows of two matrices.
 *
 * |a - b|^2 = |a|^2 + |b|^2 - 2ab is one matrix product, but it cancels where the distance is small
 * beside the norms. So the rows are first moved near zero, and the pairs that are still close are
 * then done again from their differences. */
#include "ops/ops.h"

enum { FEW_TERMS = 1 << 14, SAMPLED_ROWS = 15 };

static th_status from_differences(th_tensor *squares, const th_tensor *a, const th_tensor *b) {
  const int64_t pairs[] = {a->size[0], b->size[0], a->size[1]};
  TH_TEMPORARY(left, a);
  TH_TEMPORARY(right, b);
  TH_TRY(th_unsqueeze(left, a, 2));
  TH_TRY(th_expand(left, left, 3, pairs));
  TH_TRY(th_expand(right, b, 3, pairs));
  TH_TRY(th_allocate(squares, th_shape_with(left, 2, 1)));
  th_total_along(squares, TH_REDUCTION_squared_distance, left, right, 2, 0);
  return th_squeeze_dim(squares, squares, 3);
}

/* The medians of some rows. Unlike means, they ignore outliers and keep whole numbers whole. */
static th_status find_centre(th_tensor *centre, const th_tensor *rows) {
  const int64_t count = th_smaller(SAMPLED_ROWS, rows->size[0]);
  TH_TEMPORARY(sample, rows);
  TH_TYPED_TEMPORARY(positions, TH_LONG, rows);
  TH_TRY(th_restride(sample, rows, 0, th_shape_with(rows, 0, count),
                     (int64_t[]){rows->size[0] / count * rows->size[1], 1}));
  return th_order(centre, positions, sample, 1, false, (count + 1) / 2, 1);
}

/* Makes each row (r, |r|^2, 1), or for the second factor (-2r, 1, |r|^2), with r = row - centre. */
static th_status extend(th_tensor *extended, th_tensor *norms, const th_tensor *rows,
                        const th_tensor *centre, bool second) {
  const int64_t width = rows->size[1];
  TH_TEMPORARY(moved, rows);
  TH_TEMPORARY(ones, rows);
  TH_TRY(th_allocate(extended, th_shape_with(rows, 1, width + 2)));
  TH_TRY(th_narrow(moved, extended, 2, 1, width));
  TH_TRY(th_narrow(norms, extended, 2, width + 1 + second, 1));
  TH_TRY(th_narrow(ones, extended, 2, width + 2 - second, 1));
  TH_TRY(th_map(TH_FORMULA_subtract, moved, TH_OPERANDS(rows, centre), 1, 0));
  th_total_along(norms, TH_REDUCTION_square_sum, moved, NULL, 1, 0);
  TH_TRY(second ? th_map(TH_FORMULA_multiply_number, moved, TH_OPERANDS(moved), -2, 0) : TH_OK);
  return th_fill(ones, 1);
}

/* Leaves `squares` empty if the norms are too near the ends of the type's range, or are NaN. */
static th_status from_products(th_tensor *squares, const th_tensor *a, const th_tensor *b) {
  TH_TEMPORARY(centre, a);
  TH_TEMPORARY(left, a);
  TH_TEMPORARY(right, a);
  TH_TEMPORARY(left_norms, a);
  TH_TEMPORARY(right_norms, a);
  TH_TEMPORARY(bounds, a);
  TH_TRY(find_centre(centre, a));
  TH_TRY(extend(left, left_norms, a, centre, false));
  TH_TRY(extend(right, right_norms, b, centre, true));
  const double largest = th_total_value(TH_REDUCTION_max, left_norms, NULL) +
                         th_total_value(TH_REDUCTION_max, right_norms, NULL);
  const double limit = a->type == TH_FLOAT ? 1e20 : 1e200;
  if (!(largest > 1 / limit && largest < limit)) {
    return TH_OK;
  }
  /* Rows that are close have about the same norm. Past this bound, at most six bits cancel. */
  TH_TRY(th_map(TH_FORMULA_multiply_number, bounds, TH_OPERANDS(left_norms), 1. / 32, 0));
  TH_TRY(th_transpose(right, right, 1, 2));
  TH_TRY(th_multiply(TH_MATRIX_MATRIX, squares, 0, NULL, 1, left, right));
  th_kernels_of(a)->mend_distances(squares, a, b, bounds);
  return TH_OK;
}

/* Applies a formula of one tensor and `number` to the squared distances. */
static th_status distances(th_tensor *result, const th_tensor *a, const th_tensor *b,
                           th_formula_id formula, double number) {
  TH_TRY(th_expect_like("a", a, result));
  TH_TRY(th_expect_like("b", b, result));
  TH_TRY(th_expect_elements("a", a));
  TH_TRY(th_expect_elements("b", b));
  const int64_t width = a->count / a->size[0];
  if (b->count / b->size[0] != width) {
    return th_fail(TH_BAD_SHAPE, "b: expected rows of %" PRId64 " elements as in %s, got %s", width,
                   th_describe(a), th_describe(b));
  }
  TH_TYPED_TEMPORARY(left, th_compute_type(a->type), a);
  TH_TEMPORARY(right, left);
  TH_TEMPORARY(quick, left);
  TH_TYPED_TEMPORARY(direct, th_wide_type(a->type), a);
  TH_TRY(th_slices_as_rows(left, a, 0));
  TH_TRY(th_slices_as_rows(right, b, 0));
  if (!th_is_integer(a->type) && th_kernels_of(a)->mend_distances != NULL &&
      th_smaller(a->size[0], b->size[0]) > 4 && a->count > FEW_TERMS / b->size[0]) {
    TH_TRY(from_products(quick, left, right));
  }
  th_tensor *squares = quick->rank > 0 ? quick : direct;
  TH_TRY(squares == direct ? from_differences(direct, left, right) : TH_OK);
  if (result->storage == NULL && result->offset == 0 && result->type == squares->type) {
    TH_TRY(th_map(formula, squares, TH_OPERANDS(squares), number, 0));
    return th_set(result, squares);
  }
  return th_map(formula, result, TH_OPERANDS(squares), number, 0);
}

th_status th_match(th_tensor *result, const th_tensor *a, const th_tensor *b, double gain) {
  return distances(result, a, b, TH_FORMULA_multiply_number, gain);
}

th_status th_cdist(th_tensor *result, const th_tensor *a, const th_tensor *b) {
  TH_TRY(th_expect_real("a", a));
  TH_TRY(th_expect_rank("a", a, 2));
  TH_TRY(th_expect_rank("b", b, 2));
  TH_TRY(th_expect_like("b", b, a));
  const double largest = a->type != TH_DOUBLE
                             ? 1
                             : fmax(th_total_value(TH_REDUCTION_magnitude_max, a, NULL),
                                    th_total_value(TH_REDUCTION_magnitude_max, b, NULL));
  if (largest == 0 || !isfinite(largest) || (largest > 1e-100 && largest < 1e100)) {
    return distances(result, a, b, TH_FORMULA_sqrt, 0);
  }
  /* The squares would leave the range of a double. Scaling by a power of 2 is exact. */
  const double scale = ldexp(1, ilogb(largest));
  TH_TEMPORARY(left, a);
  TH_TEMPORARY(right, a);
  TH_TRY(th_map(TH_FORMULA_divide_number, left, TH_OPERANDS(a), scale, 0));
  TH_TRY(th_map(TH_FORMULA_divide_number, right, TH_OPERANDS(b), scale, 0));
  TH_TRY(distances(result, left, right, TH_FORMULA_sqrt, 0));
  return th_map(TH_FORMULA_multiply_number, result, TH_OPERANDS(result), scale, 0);
}
