/* The statistics: every reduction of one tensor, and those that are worked out from several. */
#include "ops/ops.h"

/* Where a statistic is worked out: a Double tensor of totals. With TH_NO_AXIS it has one element.
 */
typedef struct tally {
  th_tensor *totals;
  int axis;
} tally;

static th_status accumulate(tally into, th_reduction reduction, const th_tensor *a,
                            const th_tensor *b, double number) {
  if (into.axis == TH_NO_AXIS) {
    return th_fill(into.totals, th_total(reduction, a, b, number).real);
  }
  th_total_along(into.totals, reduction, a, b, into.axis, number);
  return TH_OK;
}

static th_status update(tally into, th_formula_id formula, double number) {
  return th_map(formula, into.totals, TH_OPERANDS(into.totals), number, 0);
}

static double terms_in(tally into, const th_tensor *source) {
  return (double)(into.axis == TH_NO_AXIS ? source->count : source->size[into.axis]);
}

static th_status mean(tally into, const th_tensor *source, double unused) {
  (void)unused;
  TH_TRY(accumulate(into, TH_REDUCTION_sum, source, NULL, 0));
  if (source->type == TH_DOUBLE &&
      !isfinite(th_total_value(TH_REDUCTION_magnitude_max, into.totals, NULL))) {
    /* The sum may have overflowed where the mean does not. */
    TH_TEMPORARY(shares, source);
    TH_TRY(
        th_map(TH_FORMULA_divide_number, shares, TH_OPERANDS(source), terms_in(into, source), 0));
    return accumulate(into, TH_REDUCTION_sum, shares, NULL, 0);
  }
  return update(into, TH_FORMULA_divide_number, terms_in(into, source));
}

/* Sums the squared distances from the float nearest each centre, which saves widening the source,
 * and takes off what that adds. No element is nearer the centre, so little can cancel. */
static th_status spread_of_floats(tally into, const th_tensor *source, th_tensor *centres) {
  TH_TYPED_TEMPORARY(nearest, TH_FLOAT, source);
  TH_TRY(th_clone(nearest, centres));
  TH_TRY(th_map(TH_FORMULA_subtract, centres, TH_OPERANDS(centres, nearest), 1, 0));
  TH_TRY(th_expand(nearest, nearest, source->rank, source->size));
  TH_TRY(accumulate(into, TH_REDUCTION_squared_distance, source, nearest, 0));
  TH_TRY(th_map(TH_FORMULA_addcmul, into.totals, TH_OPERANDS(into.totals, centres, centres),
                -terms_in(into, source), 0));
  return update(into, TH_FORMULA_max_number, 0);
}

/* In two passes: subtracting the square of the mean would cancel. */
static th_status variance(tally into, const th_tensor *source, double correction) {
  enum { MANY_FLOATS = 4096 };
  TH_TEMPORARY(centres, into.totals);
  TH_TRY(th_allocate(centres, th_shape_of(into.totals)));
  TH_TRY(mean((tally){centres, into.axis}, source, 0));
  if (source->type != TH_DOUBLE && source->count >= MANY_FLOATS) {
    TH_TRY(spread_of_floats(into, source, centres));
  } else {
    TH_TRY(th_expand(centres, centres, source->rank, source->size));
    TH_TRY(accumulate(into, TH_REDUCTION_squared_distance, source, centres, 0));
  }
  return update(into, TH_FORMULA_divide_number, terms_in(into, source) - correction);
}

static th_status deviation(tally into, const th_tensor *source, double correction) {
  TH_TRY(variance(into, source, correction));
  return update(into, TH_FORMULA_sqrt, 0);
}

static th_status power_sum(tally into, const th_tensor *source, double p) {
  return accumulate(into, p == 2 ? TH_REDUCTION_square_sum : TH_REDUCTION_power_sum, source, NULL,
                    p);
}

/* For powers that left the range of a double: each lane is first divided by its largest magnitude.
 */
static th_status scaled_norm(tally into, const th_tensor *source, double p) {
  TH_TEMPORARY(scales, into.totals);
  TH_TEMPORARY(scaled, into.totals);
  TH_TRY(accumulate(into, TH_REDUCTION_magnitude_max, source, NULL, 0));
  TH_TRY(th_map(TH_FORMULA_usable_scale, scales, TH_OPERANDS(into.totals), 0, 0));
  TH_TRY(th_clone(scaled, source));
  TH_TRY(th_map(TH_FORMULA_divide, scaled, TH_OPERANDS(scaled, scales), 0, 0));
  TH_TRY(power_sum(into, scaled, p));
  TH_TRY(update(into, TH_FORMULA_power_number, 1 / p));
  return th_map(TH_FORMULA_multiply, into.totals, TH_OPERANDS(into.totals, scales), 0, 0);
}

static th_status norm(tally into, const th_tensor *source, double p) {
  if (p == 0 || p == 1 || isinf(p)) {
    const th_reduction finite = p == 0 ? TH_REDUCTION_nonzero_count : TH_REDUCTION_magnitude_sum;
    const th_reduction extreme = p > 0 ? TH_REDUCTION_magnitude_max : TH_REDUCTION_magnitude_min;
    return accumulate(into, isinf(p) ? extreme : finite, source, NULL, 0);
  }
  TH_TRY(power_sum(into, source, p));
  const bool can_leave_range = p > (source->type == TH_DOUBLE ? 1 : 6);
  if (can_leave_range && !(th_total_value(TH_REDUCTION_min, into.totals, NULL) > 1e-280 &&
                           th_total_value(TH_REDUCTION_max, into.totals, NULL) < INFINITY)) {
    return scaled_norm(into, source, p);
  }
  return update(into, TH_FORMULA_power_number, 1 / p);
}

typedef struct definition {
  const char *name;
  /* That of no elements. If it is not finite, they are an error. */
  double of_nothing;
  /* A statistic is a function of several reductions or, without one, a single reduction. */
  th_status (*work_out)(tally into, const th_tensor *source, double parameter);
  th_reduction reduction;
  th_type_set types;
} definition;

#define TH_HIGHEST INFINITY
#define TH_LOWEST (-INFINITY)

/* The constants of th_statistic come first, and then every other row needs only its name. */
static const definition definitions[] = {
    [TH_SUM] = {"sum", 0, NULL, TH_REDUCTION_sum, TH_ALL},
    [TH_PRODUCT] = {"product", 1, NULL, TH_REDUCTION_product, TH_ALL},
    [TH_MIN] = {"min", NAN, NULL, TH_REDUCTION_min, TH_ALL},
    [TH_MAX] = {"max", NAN, NULL, TH_REDUCTION_max, TH_ALL},
    [TH_NONZERO_COUNT] = {"nonzero_count", 0, NULL, TH_REDUCTION_nonzero_count, TH_ALL},
    [TH_MEAN] = {"mean", NAN, mean, 0, TH_REALS},
    [TH_VARIANCE] = {"variance", NAN, variance, 0, TH_REALS},
    [TH_DEVIATION] = {"deviation", NAN, deviation, 0, TH_REALS},
    [TH_NORM] = {"norm", 0, norm, 0, TH_REALS},
#define TH_REDUCTION(name, types, tensors, identity, ...) \
  {(tensors) == 1 ? #name : NULL, identity, NULL, TH_REDUCTION_##name, types},
#include "core/reductions.def"
};
enum { STATISTICS = sizeof definitions / sizeof *definitions };

int th_statistic_named(const char *name) {
  for (int id = 0; id < STATISTICS; id++) {
    if (definitions[id].name != NULL && strcmp(definitions[id].name, name) == 0) {
      return id;
    }
  }
  return -1;
}

static th_status look_up(const definition **found, th_statistic statistic,
                         const th_tensor *source) {
  if ((unsigned)statistic >= STATISTICS || definitions[statistic].name == NULL) {
    return th_fail(TH_BAD_ARGUMENT, "statistic: expected a known one, got %d", (int)statistic);
  }
  *found = &definitions[statistic];
  if ((*found)->types == TH_INTEGERS && !th_is_integer(source->type)) {
    return th_fail(TH_BAD_TYPE, "source: expected an integer tensor, got %sTensor",
                   th_type_name(source->type));
  }
  return (*found)->types == TH_REALS ? th_expect_real("source", source) : th_usable(source);
}

th_status th_reduce(double *value, const th_tensor *source, th_statistic statistic,
                    double parameter) {
  const definition *rule = NULL;
  TH_TRY(look_up(&rule, statistic, source));
  if (source->rank == 0 && isfinite(rule->of_nothing)) {
    *value = rule->of_nothing;
    return TH_OK;
  }
  TH_TRY(th_expect_elements("source", source));
  if (rule->work_out == NULL) {
    const th_scalar total = th_total(rule->reduction, source, NULL, parameter);
    *value = th_load(th_wide_type(source->type), &total);
    return TH_OK;
  }
  TH_TYPED_TEMPORARY(total, TH_DOUBLE, source);
  TH_TRY(th_allocate(total, TH_SHAPE(1)));
  TH_TRY(rule->work_out((tally){total, TH_NO_AXIS}, source, parameter));
  return th_tensor_get_flat(value, total, 1);
}

th_status th_reduce_along(th_tensor *result, const th_tensor *source, int64_t dim,
                          th_statistic statistic, double parameter) {
  int axis = 0;
  const definition *rule = NULL;
  const bool counts = statistic == TH_NONZERO_COUNT && result->type == TH_LONG;
  TH_TRY(th_expect_type("source", source, counts ? source->type : result->type, result->device));
  TH_TRY(look_up(&rule, statistic, source));
  TH_TRY(th_axis_of(&axis, source, dim));
  TH_OUTPUT(output, result);
  TH_TRY(th_output_open(output, th_shape_with(source, axis, 1), TH_OPERANDS(source), TH_APART));
  if (rule->work_out == NULL) {
    TH_TRY(th_total_into(output, rule->reduction, source, axis, parameter, false));
  } else {
    TH_TRY(th_output_detour(output, TH_DOUBLE));
    TH_TRY(rule->work_out((tally){output->work, axis}, source, parameter));
  }
  th_output_commit(output);
  return TH_OK;
}
