/* Layer normalisation, and its form without a mean. */
#include "ops/layers/transformer.h"

th_status th_check_normalise_rows(const th_tensor *input, const th_tensor *weight,
                                  const th_tensor *bias, double epsilon) {
  TH_TRY(th_expect_input("x", input, input));
  TH_TRY(th_expect_parameter_vector("weight", weight, th_last_size(input), input));
  TH_TRY(th_expect_parameter_vector("bias", bias, th_last_size(input), input));
  return epsilon >= 0 ? TH_OK
                      : th_fail(TH_OUT_OF_RANGE, "eps: expected 0 or more, got %g", epsilon);
}

/* `other` is the bias, or the gradient if there are `parts` for the sums. */
static th_status normalise(th_output *output, const th_tensor *parts, const th_tensor *input,
                           const th_tensor *weight, const th_tensor *other, double epsilon,
                           bool centred) {
  TH_TRY(th_expect_like("result", output->result, input));
  TH_TRY(th_expect_fused_layers(input));
  const th_type type = th_compute_type(input->type);
  TH_PACK(input, type, input);
  TH_PACK(weight, type, input);
  TH_PACK(other, type, input);
  TH_TRY(th_output_open_packed(output, th_shape_of(input),
                               TH_OPERANDS(input, weight != NULL ? weight : input, other)));
  th_transformer_of(input)->normalise_rows(
      &(th_row_norm_task){.type = type,
                          .rows = input->count / th_last_size(input),
                          .length = th_last_size(input),
                          .epsilon = epsilon,
                          .centred = centred,
                          .result = th_first(output->work),
                          .input = th_first(input),
                          .gradient = parts != NULL ? th_first(other) : NULL,
                          .weight = th_first_if_any(weight),
                          .bias = parts != NULL ? NULL : th_first_if_any(other),
                          .sums = th_first_if_any(parts)});
  return TH_OK;
}

th_status th_normalise_rows(th_tensor *result, const th_tensor *input, const th_tensor *weight,
                            const th_tensor *bias, double epsilon, bool centred) {
  TH_TRY(th_check_normalise_rows(input, weight, bias, epsilon));
  TH_OUTPUT(output, result);
  TH_TRY(normalise(output, NULL, input, weight, bias, epsilon, centred));
  th_output_commit(output);
  return TH_OK;
}

th_status th_normalise_rows_gradient(th_tensor *result, th_tensor *sums, const th_tensor *input,
                                     const th_tensor *gradient, const th_tensor *weight,
                                     double epsilon, bool centred) {
  TH_TRY(th_check_normalise_rows(input, weight, NULL, epsilon));
  TH_TRY(th_expect_same_size("gradient", gradient, input));
  TH_TRY(th_expect_like("sums", sums, input));
  const int64_t length = th_last_size(input);
  const int64_t count = (input->count / length - 1) / TH_SUMMED_ROWS + 1;
  TH_TYPED_TEMPORARY(parts, th_compute_type(input->type), input);
  TH_TEMPORARY(totals, sums);
  TH_TRY(th_allocate(parts, TH_SHAPE(count, 2, length)));
  TH_OUTPUT(summed, sums);
  TH_TRY(th_output_open(summed, TH_SHAPE(2, length), TH_OPERANDS(input), TH_APART));
  TH_TRY(th_unsqueeze(totals, summed->work, 1));
  TH_OUTPUT(output, result);
  TH_TRY(normalise(output, parts, input, weight, gradient, epsilon, centred));
  th_total_along(totals, TH_REDUCTION_sum, parts, NULL, 0, 0);
  th_output_commit(output);
  th_output_commit(summed);
  return TH_OK;
}
