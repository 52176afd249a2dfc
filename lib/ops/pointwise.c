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
  number = task->formula->rules & TH_TRUNCATES ? trunc(number) : number;
  if (th_round_to(type, number) == number) {
    return number;
  }
  /* A Long that a double rounds is far from every fraction. Only the end of the range is near. */
  task->type = TH_DOUBLE;
  return fabs(number) >= 0x1p63 ? number * INFINITY : number;
}

void th_prepare_map(th_map_task *task, const th_formula *formula, th_type type, double s,
                    double t) {
  *task = (th_map_task){formula, th_compute_type(type), {{0}, {0}}};
  const int rules = task->formula->rules;
  s = rules & TH_COMPARES ? comparand(task, type, s) : s;
  if ((rules & TH_SATURATES) && th_is_integer(type)) {
    th_store_saturated(type, &task->numbers[0], s);
    th_store_saturated(type, &task->numbers[1], t);
  } else {
    th_store(task->type, &task->numbers[0], s);
    th_store(task->type, &task->numbers[1], t);
  }
}

static th_status check_divisor(const th_map_task *task, th_operands inputs, double number) {
  const int tensors = task->formula->tensors;
  if (tensors == 1) {
    return th_load_integer(task->type, &task->numbers[0]) != 0
               ? TH_OK
               : th_fail(TH_NUMERICAL_ERROR, "divisor: expected one that is not zero as %s, got %g",
                         th_type_name(task->type), number);
  }
  const th_tensor *divisor = inputs[tensors - 1];
  if (divisor->rank > 0 &&
      th_total(TH_REDUCTION_nonzero_count, divisor, NULL, 0).integer < divisor->count) {
    return th_fail(TH_NUMERICAL_ERROR,
                   "divisor: expected %s elements that are not zero, got a zero",
                   th_type_name(task->type));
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

/* Points `*like` at a tensor of the shape that the inputs come to. */
static th_status common_shape(const th_tensor **like, th_tensor *spare, const th_tensor *result,
                              th_operands inputs) {
  bool equal_counts = true;
  bool in_place = false;
  for (th_operands input = inputs; *input != NULL; input++) {
    equal_counts = equal_counts && (*input)->count == inputs[0]->count;
    in_place = in_place || *input == result;
  }
  *like = inputs[0] != NULL ? inputs[0] : result;
  for (th_operands input = inputs + 1; !equal_counts && *input != NULL; input++) {
    TH_TRY(th_broadcast(spare, *like, *input));
    *like = spare;
  }
  if (in_place && (*like)->count != result->count) {
    return th_fail(TH_BAD_SHAPE, "operands: expected sizes that broadcast to %s in place, got %s",
                   th_describe(result), th_describe(*like));
  }
  return TH_OK;
}

static th_status map_staged(const th_map_task *task, th_tensor *result, th_operands inputs) {
  const int count = task->formula->tensors;
  const th_tensor *like = NULL;
  TH_TEMPORARY(broadcast, count > 0 ? inputs[0] : result);
  TH_TRY(common_shape(&like, broadcast, result, inputs));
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
  launch(task, output->work, operands, TH_ANY_ORDER);
  th_output_commit(output);
  return TH_OK;
}

th_status th_map(th_formula_id id, th_tensor *result, th_operands inputs, double s, double t) {
  const th_type type = inputs[0] != NULL ? inputs[0]->type : result->type;
  th_map_task task;
  th_prepare_map(&task, &th_formulas[id], type, s, t);
  if ((task.formula->rules & TH_DIVIDES) && th_is_integer(type)) {
    TH_TRY(check_divisor(&task, inputs, s));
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

th_status th_pointwise(const th_formula *formula, th_tensor *result, const th_tensor *a,
                       const th_tensor *b, const th_tensor *c, double s, double t) {
  const th_tensor *inputs[TH_FORMULA_OPERANDS] = {a, b, c};
  inputs[formula->tensors] = NULL;
  const th_tensor *first = formula->tensors > 0 ? a : result;
  TH_TRY(th_usable(first));
  if (!(formula->types & (th_is_integer(first->type) ? TH_INTEGERS : TH_REALS))) {
    return th_fail(TH_BAD_TYPE, "%s: expected a tensor of %s, got %sTensor", operand_names[0],
                   formula->types == TH_REALS ? "reals" : "integers", th_type_name(first->type));
  }
  for (int i = 1; i < formula->tensors && i < MAX_INPUTS; i++) {
    TH_TRY(th_expect_like(operand_names[i], inputs[i], first));
  }
  const bool flags = (formula->rules & TH_COMPARES) && result->type == TH_BYTE;
  TH_TRY(th_expect_type("result", result, flags ? TH_BYTE : first->type, first->device));
  return th_map(formula->id, result, inputs, s, t);
}
