/* Random fills and sampling. Everything is checked and allocated before the first draw. */
#include <float.h>

#include "ops/ops.h"
#include "random/generator.h"

static th_status check_parameters(th_distribution distribution, double a, double b) {
  switch (distribution) {
    case TH_RANDOM_INTEGER:
      return a <= b && fabs(a) < 0x1p63 && fabs(b) < 0x1p63
                 ? TH_OK
                 : th_fail(TH_OUT_OF_RANGE,
                           "bounds: expected lowest <= highest, got %.17g and %.17g", a, b);
    case TH_NORMAL:
    case TH_LOG_NORMAL:
      return b > 0 ? TH_OK : th_fail(TH_OUT_OF_RANGE, "deviation: expected above 0, got %g", b);
    case TH_EXPONENTIAL:
      return a > 0 ? TH_OK : th_fail(TH_OUT_OF_RANGE, "rate: expected above 0, got %g", a);
    case TH_GEOMETRIC:
      return a > 0 && a < 1
                 ? TH_OK
                 : th_fail(TH_OUT_OF_RANGE, "p: expected above 0 and below 1, got %g", a);
    case TH_BERNOULLI:
      return a >= 0 && a <= 1 ? TH_OK : th_fail(TH_OUT_OF_RANGE, "p: expected 0 to 1, got %g", a);
    default: return TH_OK;
  }
}

static th_status prepare(th_draw_task *task, th_type type) {
  const bool continuous = task->distribution >= TH_UNIFORM && task->distribution <= TH_CAUCHY;
  if (task->distribution == TH_RANDOM_BITS) {
    *task = (th_draw_task){TH_RANDOM_INTEGER, 0,
                           (double)th_smaller(th_highest_exact(type), UINT32_MAX)};
  } else if (continuous && th_is_integer(type)) {
    return th_fail(TH_BAD_TYPE, "tensor: expected a floating-point tensor, got %sTensor",
                   th_type_name(type));
  } else if (continuous) {
    task->a = th_round_to(th_compute_type(type), task->a);
    task->b = th_round_to(th_compute_type(type), task->b);
  }
  return check_parameters(task->distribution, task->a, task->b);
}

static void draw_into(const th_tensor *tensor, th_generator *generator, const th_draw_task *task) {
  if (tensor->rank > 0) {
    th_note_write(tensor);
    th_plan plan;
    th_plan_build(&plan, TH_OPERANDS(tensor), TH_NO_AXIS, TH_ROW_MAJOR);
    th_kernels_of(tensor)->draw(&plan, generator, task);
  }
}

th_status th_draw(double *value, th_generator *generator, th_distribution distribution, double a,
                  double b) {
  th_draw_task task = {distribution, a, b};
  TH_TRY(prepare(&task, TH_DOUBLE));
  th_cpu()->kernels->draw_numbers(value, 1, generator, &task);
  return TH_OK;
}

th_status th_draw_sized(th_tensor *result, th_generator *generator, int rank, const int64_t *sizes,
                        th_distribution distribution, double a, double b) {
  th_draw_task task = {distribution, a, b};
  TH_TRY(prepare(&task, result->type));
  TH_OUTPUT(output, result);
  TH_TRY(
      th_output_size(output, th_shape_from(th_rank_of(th_shape_from(rank, sizes)), sizes), NULL));
  draw_into(output->work, generator, &task);
  th_output_commit(output);
  return TH_OK;
}

th_status th_draw_fill(th_tensor *tensor, th_generator *generator, th_distribution distribution,
                       double a, double b) {
  TH_TRY(th_usable(tensor));
  return th_draw_sized(tensor, generator, tensor->rank, tensor->size, distribution, a, b);
}

th_status th_bernoulli(th_tensor *tensor, th_generator *generator, const th_tensor *probabilities) {
  TH_TRY(th_usable(tensor));
  TH_TRY(th_expect_within("probabilities", probabilities, 0, 1));
  TH_TYPED_TEMPORARY(near, probabilities->type, tensor);
  TH_TRY(probabilities->device != tensor->device ? th_pack_as(&probabilities, near) : TH_OK);
  TH_TEMPORARY(conformed, probabilities);
  TH_TRY(th_conform(&probabilities, conformed, "probabilities", tensor));
  TH_TYPED_TEMPORARY(draws, TH_DOUBLE, tensor);
  TH_TRY(th_draw_sized(draws, generator, tensor->rank, tensor->size, TH_UNIFORM, 0, 1));
  TH_TRY(th_map(TH_FORMULA_le, draws, TH_OPERANDS(draws, probabilities), 0, 0));
  th_copy_apart(tensor, draws);
  return TH_OK;
}

th_status th_randperm(th_tensor *result, th_generator *generator, int64_t count) {
  const int64_t highest = th_highest_exact(result->type);
  if (count < 1 || count > highest) {
    return th_fail(TH_OUT_OF_RANGE, "count: expected 1 to %" PRId64 " for %sTensor, got %" PRId64,
                   highest, th_type_name(result->type), count);
  }
  TH_OUTPUT(output, result);
  TH_TRY(th_output_size(output, TH_SHAPE(count), NULL));
  TH_TRY(th_output_pack(output, TH_LONG));
  th_kernels_of(result)->randperm(output->work, generator);
  th_output_commit(output);
  return TH_OK;
}

/* Copies the weights to doubles, and checks that each row has `needed` that are not zero. */
static th_status take_weights(th_tensor *copy, const th_tensor *weights, int64_t needed) {
  TH_TRY(th_expect_real("weights", weights));
  TH_TRY(th_expect_elements("weights", weights));
  TH_TRY(th_clone(copy, weights));
  TH_TRY(th_expect_within("weights", copy, 0, DBL_MAX / (double)copy->count));
  TH_TEMPORARY(possible, copy);
  TH_TRY(th_reduce_along(possible, copy, copy->rank, TH_NONZERO_COUNT, 0));
  const double fewest = th_total_value(TH_REDUCTION_min, possible, NULL);
  if (fewest < (double)needed) {
    return th_fail(TH_OUT_OF_RANGE, "weights: expected at least %" PRId64 " above zero, got %.0f",
                   needed, fewest);
  }
  return TH_OK;
}

th_status th_multinomial(th_tensor *indices, th_generator *generator, const th_tensor *weights,
                         int64_t samples, bool replace) {
  TH_TRY(th_expect_type("indices", indices, TH_LONG, weights->device));
  if (weights->rank != 1 && weights->rank != 2) {
    return th_fail(TH_BAD_SHAPE, "weights: expected a vector or a matrix, got %s",
                   th_describe(weights));
  }
  if (samples < 1) {
    return th_fail(TH_OUT_OF_RANGE, "samples: expected 1 or more, got %" PRId64, samples);
  }
  TH_TYPED_TEMPORARY(copy, TH_DOUBLE, weights);
  TH_TRY(take_weights(copy, weights, replace ? 1 : samples));
  TH_OUTPUT(output, indices);
  TH_TRY(th_output_size(output, th_shape_with(copy, copy->rank - 1, samples), NULL));
  TH_TRY(th_output_pack(output, TH_LONG));
  TH_TRY(th_kernels_of(weights)->multinomial(output->work, generator, copy, replace));
  th_output_commit(output);
  return TH_OK;
}

th_status th_alias_setup(th_tensor *aliases, th_tensor *thresholds, const th_tensor *weights) {
  TH_TRY(th_expect_rank("weights", weights, 1));
  TH_TYPED_TEMPORARY(shares, TH_DOUBLE, weights);
  TH_TRY(take_weights(shares, weights, 1));
  const double mean = th_total_value(TH_REDUCTION_sum, shares, NULL) / (double)shares->count;
  TH_TRY(th_map(TH_FORMULA_divide_number, shares, TH_OPERANDS(shares), mean, 0));
  TH_OUTPUT(kept, thresholds);
  TH_OUTPUT(others, aliases);
  TH_TRY(th_output_open_ranked(kept, others, weights, 0, weights->count));
  TH_TRY(th_output_pack(others, TH_LONG));
  TH_TRY(th_kernels_of(weights)->alias_setup(others->work, shares));
  th_copy_apart(kept->work, shares);
  th_output_commit(kept);
  th_output_commit(others);
  return TH_OK;
}

th_status th_alias_draw(th_tensor *indices, th_generator *generator, const th_tensor *aliases,
                        const th_tensor *thresholds) {
  TH_TRY(th_expect_type("indices", indices, TH_LONG, thresholds->device));
  TH_TRY(th_expect_like("aliases", aliases, indices));
  TH_TRY(th_expect_real("thresholds", thresholds));
  TH_TRY(th_expect_rank("aliases", aliases, 1));
  if (!th_is_same_size(aliases, thresholds)) {
    return th_fail(TH_BAD_SHAPE, "thresholds: expected size %s, got %s", th_describe(aliases),
                   th_describe(thresholds));
  }
  TH_TEMPORARY(packed_aliases, aliases);
  TH_TYPED_TEMPORARY(packed_thresholds, TH_DOUBLE, thresholds);
  TH_TRY(th_pack_as(&aliases, packed_aliases));
  TH_TRY(th_pack_as(&thresholds, packed_thresholds));
  TH_OUTPUT(output, indices);
  TH_TRY(th_output_open(output, th_shape_of(indices), TH_OPERANDS(aliases, thresholds), TH_APART));
  TH_TRY(th_output_pack(output, TH_LONG));
  if (indices->rank > 0) {
    th_kernels_of(indices)->alias_draw(output->work, generator, aliases, thresholds);
  }
  th_output_commit(output);
  return TH_OK;
}

th_status th_generator_get_state(th_tensor *state, const th_generator *generator) {
  TH_TRY(th_expect_type("state", state, TH_BYTE, th_cpu()));
  TH_OUTPUT(output, state);
  TH_TRY(th_output_size(output, TH_SHAPE(TH_GENERATOR_STATE_BYTES), NULL));
  TH_TRY(th_output_pack(output, TH_BYTE));
  th_encode_state(th_first(output->work), generator);
  th_output_commit(output);
  return TH_OK;
}

th_status th_generator_set_state(th_generator *generator, const th_tensor *state) {
  TH_TRY(th_expect_type("state", state, TH_BYTE, th_cpu()));
  if (state->count != TH_GENERATOR_STATE_BYTES) {
    return th_fail(TH_BAD_SHAPE, "state: expected %d bytes, got %s", TH_GENERATOR_STATE_BYTES,
                   th_describe(state));
  }
  TH_TEMPORARY(packed, state);
  TH_TRY(th_clone(packed, state));
  return th_decode_state(generator, th_first(packed));
}
