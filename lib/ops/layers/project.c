/* A fully connected layer on any leading dimensions, with weights that may be narrower. */
#include "ops/layers/transformer.h"

th_status th_project(th_tensor *result, const th_tensor *input, const th_tensor *weight,
                     const th_tensor *bias) {
  TH_TRY(th_expect_input("x", input, result));
  TH_TRY(th_expect_rank("weight", weight, 2));
  TH_TRY(th_expect_parameter("weight", weight, input));
  const int64_t outputs = weight->size[0];
  const int64_t inputs = weight->size[1];
  if (th_last_size(input) != inputs) {
    return th_fail(TH_BAD_SHAPE,
                   "x: expected a last dimension of %" PRId64 " for a weight of size %s, got %s",
                   inputs, th_describe(weight), th_describe(input));
  }
  TH_TRY(th_expect_parameter_vector("bias", bias, outputs, input));
  TH_OUTPUT(output, result);
  TH_TRY(th_output_open(output, th_shape_with(input, input->rank - 1, outputs),
                        TH_OPERANDS(input, weight, bias), TH_APART));
  TH_TRY(th_output_pack(output, result->type));
  TH_PACK(bias, result->type, result);

  const int64_t rows = input->count / inputs;
  TH_TEMPORARY(sized, input);
  TH_TEMPORARY(input_rows, input);
  TH_TEMPORARY(result_rows, result);
  TH_TEMPORARY(turned, weight);
  TH_TRY(th_arrange(sized, TH_SHAPE(rows, inputs), NULL));
  TH_TRY(th_conform(&input, input_rows, "x", sized));
  TH_TRY(th_restride(result_rows, output->work, 0, TH_SHAPE(rows, outputs), NULL));
  TH_TRY(th_transpose(turned, weight, 1, 2));
  TH_TRY(th_multiply(TH_MATRIX_MATRIX, result_rows, 1, bias, 1, input, turned));
  th_output_commit(output);
  return TH_OK;
}
