#include "core/plan.h"

/* Whether dimension `outer` has shorter steps than `inner`, by the first operand that can tell. */
static bool belongs_inside(const th_plan *plan, int outer, int inner) {
  for (int i = 0; i < plan->operands; i++) {
    const int64_t outer_step = plan->step[outer][i];
    const int64_t inner_step = plan->step[inner][i];
    if (outer_step != 0 && inner_step != 0 && outer_step != inner_step) {
      return outer_step < inner_step;
    }
  }
  return false;
}

static void copy_dimension(th_plan *plan, int to, int from) {
  plan->size[to] = plan->size[from];
  for (int i = 0; i < plan->operands; i++) {
    plan->step[to][i] = plan->step[from][i];
  }
}

static void exchange(th_plan *plan, int one, int other) {
  const int spare = TH_PLAN_RANK - 1;
  copy_dimension(plan, spare, one);
  copy_dimension(plan, one, other);
  copy_dimension(plan, other, spare);
}

static void order_by_memory(th_plan *plan) {
  for (int sorted = 1; sorted < plan->rank; sorted++) {
    for (int d = sorted; d > 0 && belongs_inside(plan, d, d - 1); d--) {
      exchange(plan, d, d - 1);
    }
  }
}

static void merge(th_plan *plan) {
  int last = 0;
  for (int d = 1; d < plan->rank; d++) {
    bool continues = true;
    for (int i = 0; i < plan->operands; i++) {
      continues = continues && plan->step[d][i] == plan->step[last][i] * plan->size[last];
    }
    if (continues) {
      plan->size[last] *= plan->size[d];
    } else {
      copy_dimension(plan, ++last, d);
    }
  }
  plan->rank = last + 1;
}

static void add_dimension(th_plan *plan, th_operands operands, int axis) {
  for (int i = 0; i < plan->operands; i++) {
    const th_tensor *operand = operands[i];
    plan->step[plan->rank][i] =
        operand->size[axis] == 1 ? 0 : operand->stride[axis] * th_bytes(operand->type);
  }
  plan->size[plan->rank++] = operands[0]->size[axis];
  plan->count *= operands[0]->size[axis];
}

void th_plan_build(th_plan *plan, th_operands operands, int lane_axis, th_visit visit) {
  const th_tensor *lead = operands[0];
  const int64_t elements = lead->count;
  bool flat = lane_axis == TH_NO_AXIS;
  int count = 0;
  for (; operands[count] != NULL; count++) {
    const th_tensor *operand = operands[count];
    const int64_t bytes = th_bytes(operand->type);
    const int64_t length = lane_axis == TH_NO_AXIS ? 1 : operand->size[lane_axis];
    plan->type[count] = operand->type;
    plan->data[count] = th_first(operand);
    plan->lane_size[count] = length;
    plan->lane_step[count] = length > 1 ? operand->stride[lane_axis] * bytes : 0;
    plan->step[0][count] = bytes;
    flat = flat && operand->contiguous && operand->count == elements;
  }
  plan->operands = count;
  plan->visit = visit;
  plan->rank = flat ? 1 : 0;
  plan->count = plan->size[0] = flat ? elements : 1;
  if (flat) {
    return;
  }
  for (int axis = lead->rank - 1; axis >= 0; axis--) {
    if (axis != lane_axis && lead->size[axis] > 1) {
      add_dimension(plan, operands, axis);
    }
  }
  if (visit == TH_ANY_ORDER) {
    order_by_memory(plan);
  }
  merge(plan);
}
