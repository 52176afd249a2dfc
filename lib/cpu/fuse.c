/* Fused steps. Where they make no chain, and for the ends of runs, each runs its usual loop over a
 * block that stays in the first cache. */
#include "cpu/chain.h"

enum { FUSED_BLOCK = 256, PREPARED_STEPS = 64, AHEAD_BYTES = 4096, LARGE_COUNT = 1 << 17 };

typedef struct fuse_job {
  const th_plan *plan;
  const th_fused_task *task;
  /* The loops of those leading steps whose operands are packed in the plan's own runs. */
  th_map_loop *usual_loops[PREPARED_STEPS];
  const th_chain *chain; /* Or NULL. */
} fuse_job;

static void steps_of(int64_t *steps, const fuse_job *job, const th_fused_step *next,
                     const int64_t *step) {
  for (int i = 0; i < TH_FORMULA_OPERANDS; i++) {
    const int slot = next->slots[i];
    steps[i] = slot < job->plan->operands ? step[slot] : th_bytes(next->types[i]);
  }
}

static void run_unpacked(const fuse_job *job, const th_fused_step *next, char *const *at,
                         const int64_t *step, int64_t length) {
  int64_t steps[TH_FORMULA_OPERANDS];
  steps_of(steps, job, next, step);
  if (next->map.formula != NULL) {
    th_cpu_map_run(&next->map, next->types, at, steps, length);
  } else {
    th_cpu_loops->cast[next->types[0]][next->types[1]](at[0], steps[0], at[1], steps[1], length);
  }
}

/* An operand is read in bursts, with pauses that the processor's own prefetching does not use. */
static void fetch_ahead(const char *block, int64_t step, int64_t length) {
  for (int64_t line = 0; step <= (int64_t)sizeof(th_scalar) && line < length * step;
       line += TH_LINE_BYTES) {
    __builtin_prefetch(block + line + AHEAD_BYTES);
  }
}

/* Positions `begin` to `end - 1` of a run. */
static void run_blocks(const fuse_job *job, char *const *data, const int64_t *step, int64_t begin,
                       int64_t end) {
  const int operands = job->plan->operands;
  const int prepared = step == job->plan->step[0] ? PREPARED_STEPS : 0;
  const bool large = job->plan->count >= LARGE_COUNT;
  alignas(TH_LINE_BYTES) th_scalar registers[TH_MAX_REGISTERS][FUSED_BLOCK];
  char *slots[TH_MAX_OPERANDS + TH_MAX_REGISTERS];
  for (int i = 0; i < job->task->registers; i++) {
    slots[operands + i] = (char *)registers[i];
  }
  for (int64_t done = begin; done < end; done += FUSED_BLOCK) {
    const int64_t length = th_smaller(FUSED_BLOCK, end - done);
    for (int i = 0; i < operands; i++) {
      slots[i] = data[i] + done * step[i];
    }
    for (int number = 0; number < job->task->count; number++) {
      const th_fused_step *next = &job->task->steps[number];
      if (large && number + 1 < operands) {
        fetch_ahead(slots[number + 1], step[number + 1], length);
      }
      char *const at[] = {slots[next->slots[0]], slots[next->slots[1]], slots[next->slots[2]],
                          slots[next->slots[3]]};
      if (number < prepared && job->usual_loops[number] != NULL) {
        job->usual_loops[number](at[0], (const void *const *)at + 1, length, next->map.numbers, 0);
      } else {
        run_unpacked(job, next, at, step, length);
      }
    }
  }
}

static void fuse_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  const fuse_job *job = context;
  run_blocks(job, data, step, job->chain != NULL ? th_chain_run(job->chain, data, step, count) : 0,
             count);
}

/* A chain that streams has to start on a cache line. */
static void streaming_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  const fuse_job *job = context;
  const int64_t head = th_elements_to_line(data[0], step[0], count);
  char *rest[TH_MAX_OPERANDS] = {NULL};
  for (int i = 0; i < job->plan->operands; i++) {
    rest[i] = data[i] + head * step[i];
  }
  run_blocks(job, data, step, 0, head);
  run_blocks(job, data, step, head + th_chain_run(job->chain, rest, step, count - head), count);
}

static bool has_long_packed_runs(const th_plan *plan) {
  bool packed = plan->size[0] >= TH_BLOCK;
  for (int i = 0; i < plan->operands; i++) {
    packed = packed && plan->step[0][i] <= th_bytes(plan->type[i]);
  }
  return packed;
}

th_status th_cpu_fuse(const th_plan *plan, const th_fused_task *task) {
  th_chain chain;
  fuse_job job = {plan, task, {NULL}, th_chain_build(&chain, plan, task) ? &chain : NULL};
  for (int number = 0; number < task->count && number < PREPARED_STEPS; number++) {
    const th_fused_step *next = &task->steps[number];
    int64_t steps[TH_FORMULA_OPERANDS];
    steps_of(steps, &job, next, plan->step[0]);
    job.usual_loops[number] =
        next->map.formula != NULL ? th_cpu_packed_loop(&next->map, next->types, steps) : NULL;
  }
  if (job.chain != NULL && chain.last_store != NULL && has_long_packed_runs(plan) &&
      th_starts_streaming(plan)) {
    chain.last_store->code = chain.loops->stream;
    th_walk(plan, task->count, streaming_run, &job);
  } else {
    th_walk_elements(plan, task->written, fuse_run, &job);
  }
  return TH_OK;
}
