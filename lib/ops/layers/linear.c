/* Fully connected layers, and the sums that give the gradient of any bias. */
#include "ops/layers/layers.h"

/* A vector or rows, as long as dimension `axis` of the weight. */
static th_status check_rows(const char *name, const th_tensor *rows, const th_tensor *weight,
                            int axis) {
  TH_TRY(th_expect_rank("weight", weight, 2));
  TH_TRY(th_expect_input(name, rows, weight));
  if (rows->rank > 2 || rows->size[rows->rank - 1] != weight->size[axis]) {
    return th_fail(TH_BAD_SHAPE, "size mismatch: %s: expected %" PRId64 " or Nx%" PRId64 ", got %s",
                   name, weight->size[axis], weight->size[axis], th_describe(rows));
  }
  return TH_OK;
}

th_status th_linear(th_tensor *result, const th_tensor *input, const th_tensor *weight,
                    const th_tensor *bias) {
  TH_TRY(check_rows("input", input, weight, 1));
  TH_TRY(th_expect_count("bias", bias, weight->size[0], weight));
  if (input->rank == 1) {
    return th_multiply(TH_MATRIX_VECTOR, result, 1, bias, 1, weight, input);
  }
  TH_TEMPORARY(turned, weight);
  TH_TRY(th_transpose(turned, weight, 1, 2));
  return th_multiply(TH_MATRIX_MATRIX, result, 1, bias, 1, input, turned);
}

th_status th_linear_input_gradient(th_tensor *result, const th_tensor *gradient,
                                   const th_tensor *weight) {
  TH_TRY(check_rows("gradOutput", gradient, weight, 0));
  if (gradient->rank == 2) {
    return th_multiply(TH_MATRIX_MATRIX, result, 0, NULL, 1, gradient, weight);
  }
  TH_TEMPORARY(turned, weight);
  TH_TRY(th_transpose(turned, weight, 1, 2));
  return th_multiply(TH_MATRIX_VECTOR, result, 0, NULL, 1, turned, gradient);
}

th_status th_linear_weight_gradient(th_tensor *total, double scale, const th_tensor *input,
                                    const th_tensor *gradient) {
  TH_TRY(check_rows("input", input, total, 1));
  const th_shape expected = th_shape_with(input, input->rank - 1, total->size[0]);
  if (!th_has_shape(gradient, expected)) {
    return th_fail(TH_BAD_SHAPE, "size mismatch: gradOutput: expected %s, got %s",
                   th_describe_shape(expected).text, th_describe(gradient));
  }
  TH_TRY(th_expect_like("gradOutput", gradient, total));
  if (input->rank == 1) {
    return th_multiply(TH_OUTER_PRODUCT, total, 1, total, scale, gradient, input);
  }
  TH_TEMPORARY(turned, gradient);
  TH_TRY(th_transpose(turned, gradient, 1, 2));
  return th_multiply(TH_MATRIX_MATRIX, total, 1, total, scale, turned, input);
}

/* Sums `*source` along `axis` into `sums`, and points it there. */
static th_status sum_away(const th_tensor **source, th_tensor *sums, int axis) {
  if ((*source)->size[axis] > 1) {
    TH_TRY(th_allocate(sums, th_shape_with(*source, axis, 1)));
    th_total_along(sums, TH_REDUCTION_sum, *source, NULL, axis, 0);
    *source = sums;
  }
  return TH_OK;
}

th_status th_add_slice_sums(th_tensor *total, double scale, const th_tensor *source, int64_t dim) {
  int axis = 0;
  TH_TRY(th_expect_input("gradOutput", source, total));
  TH_TRY(th_axis_of(&axis, source, dim));
  TH_TRY(th_expect_count("gradBias", total, source->size[axis], source));
  const int64_t before = th_count_between(source, 0, axis);
  TH_TEMPORARY(sized, source);
  TH_TRY(th_arrange(sized, TH_SHAPE(before, total->count, source->count / before / total->count),
                    NULL));
  TH_TEMPORARY(folded, source);
  TH_TRY(th_conform(&source, folded, "gradOutput", sized));
  TH_TYPED_TEMPORARY(inner_sums, TH_DOUBLE, source);
  TH_TYPED_TEMPORARY(sums, TH_DOUBLE, source);
  TH_TRY(sum_away(&source, inner_sums, 2));
  TH_TRY(sum_away(&source, sums, 0));
  return th_map(TH_FORMULA_add, total, TH_OPERANDS(total, source), scale, 0);
}
