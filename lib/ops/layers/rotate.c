/* Rotary positions. */
#include "ops/layers/transformer.h"

static th_status check(const th_tensor *input, double base, const th_tensor *frequencies) {
  if (input->rank < 2 || th_last_size(input) % 2 != 0) {
    return th_fail(TH_BAD_SHAPE, "x: expected ... x length x size, with an even size, got %s",
                   th_describe(input));
  }
  const int64_t half = th_last_size(input) / 2;
  if (frequencies == NULL) {
    return base > 0 ? TH_OK
                    : th_fail(TH_OUT_OF_RANGE, "base: expected a positive number, got %g", base);
  }
  return th_has_shape(frequencies, TH_SHAPE(half))
             ? th_usable(frequencies)
             : th_fail(TH_BAD_SHAPE, "frequencies: expected a vector of %" PRId64 ", got %s", half,
                       th_describe(frequencies));
}

/* Views of the two halves of the last dimension. */
static th_status split(th_tensor *first, th_tensor *second, const th_tensor *whole) {
  const int64_t half = th_last_size(whole) / 2;
  TH_TRY(th_narrow(first, whole, whole->rank, 1, half));
  return th_narrow(second, whole, whole->rank, half + 1, half);
}

/* Fills each row of `table` with cosines and then sines. The angles are doubles, as a float would
 * lose their digits far into a text. */
static th_status tabulate(const th_tensor *table, int64_t start, double base,
                          const th_tensor *frequencies, bool inverse) {
  const int64_t length = table->size[0];
  const int64_t half = table->size[1] / 2;
  TH_TYPED_TEMPORARY(rates, TH_DOUBLE, table);
  if (frequencies != NULL) {
    TH_TRY(th_clone(rates, frequencies));
  } else {
    TH_TRY(th_range(rates, 0, (double)half - 1, 1));
    TH_TRY(th_map(TH_FORMULA_multiply_number, rates, TH_OPERANDS(rates), -log(base) / (double)half,
                  0));
    TH_TRY(th_map(TH_FORMULA_exp, rates, TH_OPERANDS(rates), 0, 0));
  }
  TH_TEMPORARY(positions, rates);
  TH_TEMPORARY(angles, rates);
  TH_TRY(th_range(positions, 0, (double)length - 1, 1));
  TH_TRY(th_map(TH_FORMULA_add_number, positions, TH_OPERANDS(positions), (double)start, 0));
  TH_TRY(th_multiply(TH_OUTER_PRODUCT, angles, 0, NULL, inverse ? -1 : 1, positions, rates));
  TH_TEMPORARY(cosines, table);
  TH_TEMPORARY(sines, table);
  TH_TRY(split(cosines, sines, table));
  TH_TRY(th_map(TH_FORMULA_cos, cosines, TH_OPERANDS(angles), 0, 0));
  return th_map(TH_FORMULA_sin, sines, TH_OPERANDS(angles), 0, 0);
}

/* For a device with no fused kernel. */
static th_status rotate_in_steps(const th_tensor *result, const th_tensor *input,
                                 const th_tensor *table) {
  TH_TEMPORARY(low, input);
  TH_TEMPORARY(high, input);
  TH_TEMPORARY(cosines, table);
  TH_TEMPORARY(sines, table);
  TH_TEMPORARY(first, result);
  TH_TEMPORARY(second, result);
  TH_TRY(split(low, high, input));
  TH_TRY(split(cosines, sines, table));
  TH_TRY(split(first, second, result));
  TH_TRY(th_map(TH_FORMULA_multiply, first, TH_OPERANDS(low, cosines), 0, 0));
  TH_TRY(th_map(TH_FORMULA_addcmul, first, TH_OPERANDS(first, high, sines), -1, 0));
  TH_TRY(th_map(TH_FORMULA_multiply, second, TH_OPERANDS(high, cosines), 0, 0));
  return th_map(TH_FORMULA_addcmul, second, TH_OPERANDS(second, low, sines), 1, 0);
}

th_status th_rotate(th_tensor *result, const th_tensor *input, int64_t start, double base,
                    const th_tensor *frequencies, bool inverse) {
  TH_TRY(th_expect_input("x", input, result));
  TH_TRY(check(input, base, frequencies));
  const th_type type = th_compute_type(input->type);
  const int last = input->rank - 1;
  TH_TYPED_TEMPORARY(table, type, input);
  TH_TRY(th_allocate(table, th_shape_from(2, input->size + last - 1)));
  TH_TRY(tabulate(table, start, base, frequencies, inverse));
  TH_TRY(th_expand(table, table, input->rank, input->size));
  TH_TEMPORARY(packed, table);
  TH_TRY(input->type == type && input->stride[last] == 1 ? TH_OK : th_pack_as(&input, packed));
  TH_OUTPUT(output, result);
  TH_TRY(th_output_open_packed(output, th_shape_of(input), TH_OPERANDS(input)));
  if (th_has_fused_layers(input)) {
    th_plan plan;
    th_plan_build(&plan, TH_OPERANDS(output->work, input, table), last, TH_ANY_ORDER);
    th_transformer_of(input)->rotate(&plan);
  } else {
    TH_TRY(rotate_in_steps(output->work, input, table));
  }
  th_output_commit(output);
  return TH_OK;
}
