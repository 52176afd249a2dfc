/* Reductions and scans: whole, along a dimension, and the statistics that are made of them. */
#include "ops/ops.h"

static th_reduce_task task_for(th_reduction reduction, const th_tensor *a, const th_tensor *b,
                               double number) {
  const bool doubles = a->type == TH_DOUBLE || (b != NULL && b->type == TH_DOUBLE);
  return (th_reduce_task){reduction,
                          th_is_integer(a->type) ? TH_LONG
                          : doubles              ? TH_DOUBLE
                                                 : TH_FLOAT,
                          {number, 0}};
}

static th_scalar total_of(const th_reduce_task *task, const th_tensor *a, const th_tensor *b) {
  th_plan plan;
  th_plan_build(&plan, TH_OPERANDS(a, b), TH_NO_AXIS, TH_ANY_ORDER);
  th_scalar total;
  th_kernels_of(a)->reduce_all(&plan, task, &total);
  return total;
}

th_scalar th_total(th_reduction reduction, const th_tensor *a, const th_tensor *b, double number) {
  const th_reduce_task task = task_for(reduction, a, b, number);
  return total_of(&task, a, b);
}

bool th_is_within(const th_tensor *a, double low, double high) {
  th_reduce_task task = task_for(TH_REDUCTION_outside_count, a, NULL, low);
  task.numbers[1] = task.type == TH_LONG ? fmin(high, nextafter(0x1p63, 0)) : high;
  return total_of(&task, a, NULL).integer == 0;
}

double th_total_value(th_reduction reduction, const th_tensor *a, const th_tensor *b) {
  const th_scalar total = th_total(reduction, a, b, 0);
  return th_load(th_wide_type(a->type), &total);
}

void th_total_along(const th_tensor *result, th_reduction reduction, const th_tensor *a,
                    const th_tensor *b, int axis, double number) {
  const th_reduce_task task = task_for(reduction, a, b, number);
  th_plan plan;
  th_plan_build(&plan, TH_OPERANDS(result, a, b), axis, TH_ANY_ORDER);
  th_kernels_of(a)->reduce(&plan, &task);
}

/* The statistics up to TH_NONZERO_COUNT are single reductions. */
static const th_reduction reduction_of[] = {
    [TH_SUM] = TH_REDUCTION_sum,
    [TH_PRODUCT] = TH_REDUCTION_product,
    [TH_MIN] = TH_REDUCTION_min,
    [TH_MAX] = TH_REDUCTION_max,
    [TH_NONZERO_COUNT] = TH_REDUCTION_nonzero_count,
};

/* The others are worked out in a Double tensor of totals. With TH_NO_AXIS it has one element. */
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

static th_status mean(tally into, const th_tensor *source) {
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

/* In two passes: subtracting the square of the mean would cancel. */
static th_status variance(tally into, const th_tensor *source, double correction) {
  TH_TEMPORARY(centres, into.totals);
  TH_TRY(th_allocate(centres, th_shape_of(into.totals)));
  TH_TRY(mean((tally){centres, into.axis}, source));
  TH_TRY(th_expand(centres, centres, source->rank, source->size));
  TH_TRY(accumulate(into, TH_REDUCTION_squared_distance, source, centres, 0));
  return update(into, TH_FORMULA_divide_number, terms_in(into, source) - correction);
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

static th_status compound(tally into, const th_tensor *source, th_statistic statistic,
                          double parameter) {
  switch (statistic) {
    case TH_MEAN: return mean(into, source);
    case TH_NORM: return norm(into, source, parameter);
    default:
      TH_TRY(variance(into, source, parameter));
      return statistic == TH_DEVIATION ? update(into, TH_FORMULA_sqrt, 0) : TH_OK;
  }
}

static th_status check_source(const th_tensor *source, th_statistic statistic) {
  return statistic > TH_NONZERO_COUNT ? th_expect_real("source", source) : th_usable(source);
}

th_status th_reduce(double *value, const th_tensor *source, th_statistic statistic,
                    double parameter) {
  TH_TRY(check_source(source, statistic));
  if (source->rank == 0 && (statistic == TH_SUM || statistic == TH_PRODUCT ||
                            statistic == TH_NONZERO_COUNT || statistic == TH_NORM)) {
    *value = statistic == TH_PRODUCT;
    return TH_OK;
  }
  TH_TRY(th_expect_elements("source", source));
  if (statistic <= TH_NONZERO_COUNT) {
    *value = th_total_value(reduction_of[statistic], source, NULL);
    return TH_OK;
  }
  TH_TYPED_TEMPORARY(total, TH_DOUBLE, source);
  TH_TRY(th_allocate(total, TH_SHAPE(1)));
  TH_TRY(compound((tally){total, TH_NO_AXIS}, source, statistic, parameter));
  return th_tensor_get_flat(value, total, 1);
}

th_status th_reduce_along(th_tensor *result, const th_tensor *source, int64_t dim,
                          th_statistic statistic, double parameter) {
  int axis = 0;
  TH_TRY(th_expect_like("source", source, result));
  TH_TRY(check_source(source, statistic));
  TH_TRY(th_axis_of(&axis, source, dim));
  TH_OUTPUT(output, result);
  TH_TRY(th_output_open(output, th_shape_with(source, axis, 1), TH_OPERANDS(source), TH_APART));
  if (statistic <= TH_NONZERO_COUNT) {
    th_total_along(output->work, reduction_of[statistic], source, NULL, axis, 0);
  } else {
    TH_TRY(th_output_detour(output, TH_DOUBLE));
    TH_TRY(compound((tally){output->work, axis}, source, statistic, parameter));
  }
  th_output_commit(output);
  return TH_OK;
}

th_status th_extreme(th_tensor *values, th_tensor *indices, const th_tensor *source, int64_t dim,
                     th_statistic statistic) {
  int axis = 0;
  TH_TRY(th_axis_of(&axis, source, dim));
  TH_OUTPUT(extremes, values);
  TH_OUTPUT(positions, indices);
  TH_TRY(th_output_open_ranked(extremes, positions, source, axis, 1));
  th_plan plan;
  th_plan_build(&plan, TH_OPERANDS(extremes->work, positions->work, source), axis, TH_ANY_ORDER);
  th_kernels_of(source)->extremes(&plan, statistic == TH_MIN);
  th_output_commit(extremes);
  th_output_commit(positions);
  return TH_OK;
}

th_status th_scan(th_tensor *result, const th_tensor *source, int64_t dim, th_statistic statistic) {
  int axis = 0;
  TH_TRY(th_expect_like("source", source, result));
  TH_TRY(th_axis_of(&axis, source, dim));
  TH_OUTPUT(output, result);
  TH_TRY(th_output_open(output, th_shape_of(source), TH_OPERANDS(source), TH_IN_PLACE));
  const th_reduce_task task =
      task_for(statistic == TH_SUM ? TH_REDUCTION_sum : TH_REDUCTION_product, source, NULL, 0);
  th_plan plan;
  th_plan_build(&plan, TH_OPERANDS(output->work, source), axis, TH_ANY_ORDER);
  th_kernels_of(source)->scan(&plan, &task);
  th_output_commit(output);
  return TH_OK;
}
