/* Taking many lanes at once, one element of each at a time. */
#ifndef TH_CPU_LANES_H
#define TH_CPU_LANES_H

#include "cpu/cpu.h"

enum { TH_SHORT_LANE = 24, TH_TURNED_ROW_BYTES = 512 };

/* Short, packed lanes are first transposed, so that they lie side by side. */
static inline bool th_turns_lanes(const th_plan *plan, int operand) {
  const th_type type = plan->type[operand];
  return plan->lane_size[operand] <= TH_SHORT_LANE && plan->lane_step[operand] == th_bytes(type) &&
         th_cpu_loops->transpose[type] != NULL;
}

/* Whether the lanes of an operand are better taken so: they are short, or interleaved. */
static inline bool th_lanes_lie_side_by_side(const th_plan *plan, int operand) {
  enum { TINY_LANE = 16, MANY_LANES = 8 };
  return plan->lane_size[operand] <= TINY_LANE ||
         (plan->size[0] >= MANY_LANES &&
          (plan->step[0][operand] < plan->lane_step[operand] || th_turns_lanes(plan, operand)));
}

static inline int64_t th_lanes_at_once(const th_plan *plan, int operand) {
  return th_turns_lanes(plan, operand) ? TH_TURNED_ROW_BYTES / th_bytes(plan->type[operand])
                                       : TH_BLOCK;
}

/* For each operand, the first element and the steps to the next lane and along a lane. */
typedef struct th_lanes {
  alignas(TH_LINE_BYTES) char turned[TH_SHORT_LANE * TH_TURNED_ROW_BYTES];
  char *data[TH_FORMULA_OPERANDS];
  int64_t across[TH_FORMULA_OPERANDS], along[TH_FORMULA_OPERANDS];
} th_lanes;

static inline void th_take_lanes(th_lanes *lanes, const th_plan *plan, int operand,
                                 char *const *data, const int64_t *step, int64_t count) {
  for (int i = 0; i < TH_FORMULA_OPERANDS; i++) {
    const int from = i < plan->operands ? i : 0;
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): each operand has its address.
    lanes->data[i] = data[from];
    lanes->across[i] = step[from];
    lanes->along[i] = plan->lane_step[from];
  }
  if (th_turns_lanes(plan, operand)) {
    th_cpu_loops->transpose[plan->type[operand]](lanes->turned, TH_TURNED_ROW_BYTES, data[operand],
                                                 step[operand], count, plan->lane_size[operand]);
    lanes->data[operand] = lanes->turned;
    lanes->across[operand] = plan->lane_step[operand];
    lanes->along[operand] = TH_TURNED_ROW_BYTES;
  }
}

#endif
