/* The one strided loop: it walks a plan, and hands each innermost run to a kernel. */
#ifndef TH_CPU_WALK_H
#define TH_CPU_WALK_H

#include "core/plan.h"
#include "cpu/team.h"

/* `count` positions, at which operand i starts at data[i] and moves by step[i] bytes. */
typedef void th_run(char *const *data, const int64_t *step, int64_t count, void *context);

static inline void th_advance(char **data, const th_plan *plan, int dimension, int64_t positions) {
  for (int i = 0, count = plan->operands; i < count; i++) {
    data[i] += positions * plan->step[dimension][i];
  }
}

/* Positions `begin` to `end - 1`, in the plan's order, on this thread. */
void th_walk_range(const th_plan *plan, int64_t begin, int64_t end, th_run *run, void *context);
/* The plan whose positions are the innermost runs of one that has two dimensions or more. */
void th_plan_of_rows(th_plan *rows, const th_plan *plan);
/* Every position, split over threads where the plan allows and the cost deserves it. */
void th_walk(const th_plan *plan, int64_t cost, th_run *run, void *context);
/* Whether the result is better written past the cache, which saves reading it first. Ask once for
 * a plan, just before it is walked. */
bool th_starts_streaming(const th_plan *plan);
/* The same for element-wise work that writes the first `written` operands. It goes in tiles where
 * the operands run across each other. */
void th_walk_elements(const th_plan *plan, int written, th_run *run, void *context);

#endif
