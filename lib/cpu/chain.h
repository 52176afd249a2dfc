/* Fused steps in one floating-point type, turned into a chain that keeps its values in registers.
 */
#ifndef TH_CPU_CHAIN_H
#define TH_CPU_CHAIN_H

#include "cpu/cpu.h"
#include "cpu/loops/chain.h"

enum { TH_CHAINED_STEPS = 64 };

typedef struct th_chain {
  const th_chain_loops *loops;
  const th_plan *plan;
  int registers;
  th_link links[3 * TH_CHAINED_STEPS + 1];
  int count;
  /* The link that writes the first operand, if no other link touches that. Otherwise NULL. */
  th_link *last_store;
} th_chain;

/* False if the steps do not suit a chain. */
bool th_chain_build(th_chain *chain, const th_plan *plan, const th_fused_task *task);
/* Does as many whole turns of a run as it can, and returns the elements that they covered. */
int64_t th_chain_run(const th_chain *chain, char *const *data, const int64_t *step, int64_t count);

#endif
