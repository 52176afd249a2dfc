/* The loop plan: any operands as the fewest, best ordered dimensions that walk them in step.
 *
 * Shapes and overlap are settled before a plan is made, so a kernel needs to know neither. */
#ifndef TH_CORE_PLAN_H
#define TH_CORE_PLAN_H

#include "core/tensor.h"
#include "th/math.h"

enum {
  TH_MAX_OPERANDS = TH_MAX_FUSED_OPERANDS + 1,
  /* Enough for any tensor: each dimension of a plan at least doubles its count. */
  TH_PLAN_RANK = 64,
};

typedef enum th_visit {
  TH_ANY_ORDER, /* In the order of memory, and on any thread. */
  TH_ROW_MAJOR, /* In row-major order, on one thread. */
} th_visit;

/* Dimension 0 is the innermost, and steps are in bytes. Operand 0 is the result, if there is one.
 */
typedef struct th_plan {
  int operands;
  int rank;
  int64_t count;
  th_visit visit;
  th_type type[TH_MAX_OPERANDS];
  char *data[TH_MAX_OPERANDS];
  /* In a plan of lanes, each position is the start of a whole lane along the axis left out. */
  int64_t lane_size[TH_MAX_OPERANDS];
  int64_t lane_step[TH_MAX_OPERANDS];
  int64_t size[TH_PLAN_RANK];
  int64_t step[TH_PLAN_RANK][TH_MAX_OPERANDS];
} th_plan;

/* A list of tensors that ends in NULL. */
typedef const th_tensor *const *th_operands;
#define TH_OPERANDS(...) ((const th_tensor *const[]){__VA_ARGS__, NULL})

/* The operands are usable and not empty. The first gives the shape; the others have its rank, and
 * its sizes or size 1. They may differ along `lane_axis`, which is left out unless TH_NO_AXIS. */
void th_plan_build(th_plan *plan, th_operands operands, int lane_axis, th_visit visit);

#endif
