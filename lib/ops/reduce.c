/* Reductions and scans as the kernels do them, whole and along a dimension. */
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

static void run_along(const th_tensor *result, const th_reduce_task *task, const th_tensor *source,
                      int axis, bool running) {
  th_plan plan;
  th_plan_build(&plan, TH_OPERANDS(result, source), axis, TH_ANY_ORDER);
  const th_kernels *kernels = th_kernels_of(source);
  (running ? kernels->scan : kernels->reduce)(&plan, task);
}

static bool can_wrap(th_reduction reduction, const th_tensor *source, int axis) {
  const double safe = 0x1p62 / (double)source->size[axis];
  return reduction != TH_REDUCTION_nonzero_count &&
         !(reduction == TH_REDUCTION_sum &&
           ((double)th_highest_exact(source->type) < safe || th_is_within(source, -safe, safe)));
}

/* Totals wrap at 64 bits. Those that did are far from the same totals taken in doubles. */
static th_status find_wrapped(bool *wrapped, const th_tensor *totals, th_reduce_task task,
                              const th_tensor *source, int axis, bool running) {
  TH_TYPED_TEMPORARY(errors, TH_DOUBLE, source);
  TH_TRY(th_allocate(errors, th_shape_of(totals)));
  task.type = TH_DOUBLE;
  run_along(errors, &task, source, axis, running);
  TH_TRY(th_map(TH_FORMULA_subtract, errors, TH_OPERANDS(errors, totals), 1, 0));
  TH_TRY(th_map(TH_FORMULA_abs, errors, TH_OPERANDS(errors), 0, 0));
  TH_TRY(th_map(TH_FORMULA_gt_number, errors, TH_OPERANDS(errors), 0x1p62, 0));
  *wrapped = th_total_value(TH_REDUCTION_sum, errors, NULL) > 0;
  return TH_OK;
}

th_status th_total_into(th_output *output, th_reduction reduction, const th_tensor *source,
                        int axis, double number, bool running) {
  const th_type type = output->result->type;
  const th_reduce_task task = task_for(reduction, source, NULL, number);
  const bool grows =
      th_is_integer(type) && reduction != TH_REDUCTION_min && reduction != TH_REDUCTION_max;
  const bool risky = grows && can_wrap(reduction, source, axis);
  const bool checked = risky || (grows && type != TH_LONG);
  TH_TRY(checked ? th_output_detour(output, TH_LONG) : TH_OK);
  run_along(output->work, &task, source, axis, running);
  if (!checked) {
    return TH_OK;
  }
  bool wrapped = false;
  TH_TRY(risky ? find_wrapped(&wrapped, output->work, task, source, axis, running) : TH_OK);
  const double highest = (double)th_highest_exact(type);
  if (wrapped || (type != TH_LONG &&
                  !th_is_within(output->work, type == TH_BYTE ? 0 : -highest - 1, highest))) {
    return th_fail(
        TH_OUT_OF_RANGE,
        "source: expected totals along dimension %d that fit %sTensor, got one that does "
        "not; convert it with %s first",
        axis + 1, th_type_name(type),
        !wrapped ? ":long()" : ":double(), since :long() is too narrow,");
  }
  return TH_OK;
}

th_status th_extreme(th_tensor *values, th_tensor *indices, const th_tensor *source, int64_t dim,
                     th_statistic statistic) {
  int axis = 0;
  if (statistic != TH_MIN && statistic != TH_MAX) {
    return th_fail(TH_BAD_ARGUMENT, "statistic: expected a minimum or a maximum, got %d",
                   statistic);
  }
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
  if (statistic != TH_SUM && statistic != TH_PRODUCT) {
    return th_fail(TH_BAD_ARGUMENT, "statistic: expected a sum or a product, got %d", statistic);
  }
  TH_TRY(th_expect_like("source", source, result));
  TH_TRY(th_axis_of(&axis, source, dim));
  TH_OUTPUT(output, result);
  TH_TRY(th_output_open(output, th_shape_of(source), TH_OPERANDS(source), TH_IN_PLACE));
  TH_TRY(th_total_into(output, statistic == TH_SUM ? TH_REDUCTION_sum : TH_REDUCTION_product,
                       source, axis, 0, true));
  th_output_commit(output);
  return TH_OK;
}
