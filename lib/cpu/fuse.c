/* Fused steps: each runs its usual loop over a block that stays in the first cache. */
#include "cpu/cpu.h"

enum { FUSED_BLOCK = 512 };

typedef struct fuse_job {
  const th_plan *plan;
  const th_fused_task *task;
} fuse_job;

static void fuse_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  const fuse_job *job = context;
  const int operands = job->plan->operands;
  alignas(64) th_scalar registers[TH_MAX_REGISTERS][FUSED_BLOCK];
  for (int64_t done = 0; done < count; done += FUSED_BLOCK) {
    const int64_t length = th_smaller(FUSED_BLOCK, count - done);
    for (int number = 0; number < job->task->count; number++) {
      const th_fused_step *next = &job->task->steps[number];
      const int tensors = next->map.formula != NULL ? next->map.formula->tensors : 1;
      char *at[TH_FORMULA_OPERANDS] = {NULL};
      int64_t steps[TH_FORMULA_OPERANDS] = {0};
      for (int i = 0; i <= tensors && i < TH_FORMULA_OPERANDS; i++) {
        const int slot = next->slots[i];
        steps[i] = slot < operands ? step[slot] : th_bytes(next->types[i]);
        at[i] = slot < operands ? data[slot] + done * steps[i] : (char *)registers[slot - operands];
      }
      if (next->map.formula != NULL) {
        th_cpu_map_run(&next->map, next->types, at, steps, length);
      } else {
        th_cpu_loops->cast[next->types[0]][next->types[1]](at[0], steps[0], at[1], steps[1],
                                                           length);
      }
    }
  }
}

void th_cpu_fuse(const th_plan *plan, const th_fused_task *task) {
  th_walk_elements(plan, task->written, fuse_run, &(fuse_job){plan, task});
}
