/* Element-wise operations: the rules of a formula, then shapes, then overlap. */
#include "ops/ops.h"

enum { MAX_INPUTS = TH_FORMULA_OPERANDS - 1 };
static const char *const operand_names[MAX_INPUTS] = {"first operand", "second operand",
                                                      "third operand"};

/* Makes the comparison of elements with a number right for an element type that cannot hold it. */
static double comparand(th_map_task *task, th_type type, double number) {
  if (!th_is_integer(type)) {
    return th_round_to(type, number);
  }
  if (th_round_to(type, number) == number) {
    return number;
  }
  /* A Long that a double rounds is far from every fraction. Only the end of the range is near. */
  task->type = TH_DOUBLE;
  return fabs(number) >= 0x1p63 ? number * INFINITY : number;
}

/* The type in which integers meet a number as it was given: their own if that holds it, else Long
 * for a whole number, else Double. A product that is then divided must not wrap on the way. */
static th_type type_beside(const th_formula *formula, th_type type, double number) {
  if (th_round_to(type, number) == number && !(formula->id == TH_FORMULA_addcdiv && number != 1)) {
    return type;
  }
  return th_round_to(TH_LONG, number) == number ? TH_LONG : TH_DOUBLE;
}

void th_prepare_map(th_map_task *task, const th_formula *formula, th_type type, double s,
                    double t) {
  *task = (th_map_task){formula, th_compute_type(type), {{0}, {0}}};
  const int rules = formula->rules;
  if ((rules & TH_SATURATES) && th_is_integer(type)) {
    th_store_saturated(type, &task->numbers[0], s);
    th_store_saturated(type, &task->numbers[1], t);
    return;
  }
  if (rules & TH_COMPARES) {
    s = comparand(task, type, s);
  } else if (rules & TH_STORES) {
    s = th_round_to(type, s);
    t = th_round_to(type, t);
  } else if (th_is_integer(type)) {
    task->type = type_beside(formula, type, s);
  }
  th_store(task->type, &task->numbers[0], s);
  th_store(task->type, &task->numbers[1], t);
}

bool th_cuts_result(const th_map_task *task, th_type type) {
  return th_is_integer(type) && task->type == TH_DOUBLE && !(task->formula->rules & TH_COMPARES);
}

th_status th_expect_exact_in_double(const char *name, const th_tensor *tensor) {
  return tensor->type != TH_LONG || tensor->rank == 0 || th_is_within(tensor, -0x1p53, 0x1p53)
             ? TH_OK
             : th_fail(TH_OUT_OF_RANGE,
                       "%s: expected elements of at most 2^53 beside a fractional number, got a "
                       "larger one; convert with :double() to accept the rounding",
                       name);
}

static th_status check_integers(const th_map_task *task, th_type type, th_operands inputs,
                                double number) {
  const th_formula *formula = task->formula;
  if (th_cuts_result(task, type)) {
    if (!isfinite(number) || formula->types == TH_INTEGERS) {
      return th_fail(TH_OUT_OF_RANGE, "value: expected a %s number for %sTensor, got %g",
                     isfinite(number) ? "whole" : "finite", th_type_name(type), number);
    }
    for (int i = 0; i < formula->tensors && i < MAX_INPUTS; i++) {
      TH_TRY(th_expect_exact_in_double(operand_names[i], inputs[i]));
    }
  }
  if ((formula->rules & TH_DIVIDES_BY_NUMBER) && number == 0) {
    return th_fail(TH_NUMERICAL_ERROR, "divisor: expected one that is not zero for %sTensor, got 0",
                   th_type_name(type));
  }
  const th_tensor *divisor = formula->rules & TH_DIVIDES ? inputs[formula->tensors - 1] : NULL;
  if (divisor != NULL && divisor->rank > 0 &&
      th_total(TH_REDUCTION_nonzero_count, divisor, NULL, 0).integer < divisor->count) {
    return th_fail(TH_NUMERICAL_ERROR,
                   "divisor: expected %s elements that are not zero, got a zero",
                   th_type_name(type));
  }
  return TH_OK;
}

static void launch(const th_map_task *task, const th_tensor *result, th_operands inputs,
                   th_visit visit) {
  const th_tensor *operands[TH_FORMULA_OPERANDS + 1] = {result};
  for (int i = 0; i < task->formula->tensors; i++) {
    operands[i + 1] = inputs[i];
  }
  if (result->rank > 0) {
    th_note_write(result);
    th_plan plan;
    th_plan_build(&plan, operands, TH_NO_AXIS, visit);
    th_kernels_of(result)->map(&plan, task);
  }
}

/* The usual call, in which there is nothing to resize, reshape or keep apart. */
static bool is_plain(const th_tensor *result, th_operands inputs) {
  bool plain = result->contiguous && th_fits_storage(result);
  for (; plain && *inputs != NULL; inputs++) {
    plain = *inputs == result ||
            (th_has_shape(result, th_shape_of(*inputs)) && !th_would_clobber(result, *inputs));
  }
  return plain;
}

/* The usual call that makes its result. */
static bool is_plain_and_new(const th_tensor *result, th_operands inputs) {
  bool plain =
      result->storage == NULL && !result->frozen && result->offset == 0 && inputs[0] != NULL;
  for (th_operands input = inputs; plain && *input != NULL; input++) {
    plain = (*input)->rank > 0 && th_fits_storage(*input) &&
            th_has_shape(*input, th_shape_of(inputs[0]));
  }
  return plain;
}

static th_status map_staged(const th_map_task *task, th_tensor *result, th_operands inputs) {
  const int count = task->formula->tensors;
  const th_tensor *like = NULL;
  TH_TEMPORARY(broadcast, count > 0 ? inputs[0] : result);
  TH_TRY(th_common_shape(&like, broadcast, result, inputs));
  TH_TEMPORARY(spare_a, count > 0 ? inputs[0] : result);
  TH_TEMPORARY(spare_b, count > 1 ? inputs[1] : result);
  TH_TEMPORARY(spare_c, count > 2 ? inputs[2] : result);
  th_tensor *const spares[] = {spare_a, spare_b, spare_c};
  const th_tensor *operands[TH_FORMULA_OPERANDS] = {NULL};
  for (int i = 0; i < count && i < MAX_INPUTS; i++) {
    operands[i] = inputs[i];
    TH_TRY(th_conform(&operands[i], spares[i], operand_names[i], like));
  }
  const bool feeds_back =
      count == 0 || ((task->formula->rules & TH_ACCUMULATES) && th_is_set_to(result, operands[0]));
  if (feeds_back && th_overlaps_itself(result)) {
    for (int i = 1; i < count && i < MAX_INPUTS; i++) {
      TH_TRY(th_detach(&operands[i], spares[i], result));
    }
    launch(task, result, operands, TH_ROW_MAJOR);
    return TH_OK;
  }
  TH_OUTPUT(output, result);
  TH_TRY(th_output_open(output, th_shape_of(like), operands, TH_IN_PLACE));
  /* Through Long, a result that is out of the type's range wraps. */
  TH_TRY(th_cuts_result(task, result->type) ? th_output_detour(output, TH_LONG) : TH_OK);
  launch(task, output->work, operands, TH_ANY_ORDER);
  th_output_commit(output);
  return TH_OK;
}

th_status th_map(th_formula_id id, th_tensor *result, th_operands inputs, double s, double t) {
  const bool from_result = inputs[0] == NULL || (th_formulas[id].rules & TH_CHOOSES);
  const th_type type = from_result ? result->type : inputs[0]->type;
  th_map_task task;
  th_prepare_map(&task, &th_formulas[id], type, s, t);
  if (th_is_integer(type)) {
    TH_TRY(check_integers(&task, type, inputs, s));
    if (th_cuts_result(&task, type)) {
      return map_staged(&task, result, inputs);
    }
  }
  if (is_plain_and_new(result, inputs)) {
    TH_TEMPORARY(made, result);
    TH_TRY(th_allocate(made, th_shape_of(inputs[0])));
    th_move(result, made);
  } else if (!is_plain(result, inputs)) {
    return map_staged(&task, result, inputs);
  }
  launch(&task, result, inputs, TH_ANY_ORDER);
  return TH_OK;
}

static th_status choose(const th_formula *formula, th_tensor *result, const th_tensor **inputs,
                        double s, double t) {
  const th_tensor *mask = inputs[0];
  TH_SELECTOR(mask, TH_BYTE, result);
  TH_TRY(th_usable(mask));
  for (int i = 1; i < formula->tensors && i < MAX_INPUTS; i++) {
    TH_TRY(th_expect_like(operand_names[i], inputs[i], result));
  }
  return th_map(formula->id, result, TH_OPERANDS(mask, inputs[1], inputs[2]), s, t);
}

th_status th_pointwise(const th_formula *formula, th_tensor *result, const th_tensor *a,
                       const th_tensor *b, const th_tensor *c, double s, double t) {
  const th_tensor *inputs[TH_FORMULA_OPERANDS] = {a, b, c};
  inputs[formula->tensors] = NULL;
  if (formula->rules & TH_CHOOSES) {
    return choose(formula, result, inputs, s, t);
  }
  const th_tensor *first = formula->tensors > 0 ? a : result;
  TH_TRY(th_usable(first));
  if (!(formula->types & (th_is_integer(first->type) ? TH_INTEGERS : TH_REALS))) {
    return th_fail(TH_BAD_TYPE, "%s: expected %s tensor, got %sTensor", operand_names[0],
                   formula->types == TH_REALS ? "a floating-point" : "an integer",
                   th_type_name(first->type));
  }
  for (int i = 1; i < formula->tensors && i < MAX_INPUTS; i++) {
    TH_TRY(th_expect_like(operand_names[i], inputs[i], first));
  }
  const bool flags = (formula->rules & TH_COMPARES) && result->type == TH_BYTE;
  TH_TRY(th_expect_type("result", result, flags ? TH_BYTE : first->type, first->device));
  return th_map(formula->id, result, inputs, s, t);
}
