#include "cpu/chain.h"

/* From this count on, the operands are unlikely to be in the nearer caches. */
enum { LARGE_COUNT = 1 << 17, AHEAD_BYTES = 3072, NOTHING = -1 };

static int inputs_of(const th_fused_step *step) {
  return step->map.formula != NULL ? step->map.formula->tensors : 1;
}

static int times_read(const th_fused_step *step, int slot) {
  int times = 0;
  for (int i = 1; i <= inputs_of(step); i++) {
    times += step->slots[i] == slot;
  }
  return times;
}

/* The link that does a step on held values as its input from 0, or NULL. */
static th_link_code *code_for(const th_chain *chain, const th_fused_step *step, int input) {
  const th_formula *formula = step->map.formula;
  if (formula == NULL) {
    return NULL;
  }
  const bool squares =
      formula->id == TH_FORMULA_power_number && th_load(step->map.type, step->map.numbers) == 2;
  return squares ? chain->loops->square : chain->loops->formulas[formula->id][input];
}

/* Whether the value that step `number` gives has to be in memory, and not only held. */
static bool needs_storing(const th_chain *chain, const th_fused_task *task, int number) {
  const int slot = task->steps[number].slots[0];
  for (int later = number + 1; later < task->count; later++) {
    const th_fused_step *step = &task->steps[later];
    const bool takes_held =
        later == number + 1 && (step->map.formula == NULL || code_for(chain, step, 0) != NULL);
    if (times_read(step, slot) > takes_held) {
      return true;
    }
    if (step->slots[0] == slot) {
      return false;
    }
  }
  return slot < chain->plan->operands;
}

static th_link *add_link(th_chain *chain, th_link_code *code, const th_fused_step *step) {
  th_link *link = &chain->links[chain->count++];
  *link = (th_link){code, {0}, step->map.numbers, NULL};
  memcpy(link->slots, step->slots, sizeof link->slots);
  return link;
}

/* Adds the links of a step. `held` is the slot whose values are held, before and after. */
static void add_step(th_chain *chain, const th_fused_task *task, int number, int *held) {
  const th_fused_step *step = &task->steps[number];
  const th_formula *formula = step->map.formula;
  if (formula != NULL && code_for(chain, step, 0) == NULL) {
    add_link(chain, chain->loops->call, step)->loop =
        th_cpu_loops->map[step->map.type][formula->id];
    *held = NOTHING;
    return;
  }
  int input = inputs_of(step) - 1;
  while (input > 0 && step->slots[input + 1] != *held) {
    input--;
  }
  if (step->slots[input + 1] != *held) {
    add_link(chain, chain->loops->load, step)->slots[0] = step->slots[1];
  }
  if (formula != NULL) {
    add_link(chain, code_for(chain, step, input), step);
  }
  *held = step->slots[0];
  if (needs_storing(chain, task, number)) {
    add_link(chain, chain->loops->store, step);
  }
}

static bool has_one_type(const th_plan *plan, const th_fused_task *task) {
  bool same = true;
  for (int i = 0; i < plan->operands; i++) {
    same = same && plan->type[i] == plan->type[0];
  }
  for (const th_fused_step *step = task->steps; step < task->steps + task->count; step++) {
    same = same && (step->map.formula == NULL || step->map.type == plan->type[0]);
    for (int i = 0; i <= inputs_of(step); i++) {
      same = same && step->types[i] == plan->type[0];
    }
  }
  return same;
}

bool th_chain_build(th_chain *chain, const th_plan *plan, const th_fused_task *task) {
  chain->loops = th_cpu_loops->chain[plan->type[0]];
  if (chain->loops == NULL || task->count > TH_CHAINED_STEPS ||
      plan->count < 4 * chain->loops->length || !has_one_type(plan, task)) {
    return false;
  }
  chain->plan = plan;
  chain->registers = task->registers;
  chain->count = 0;
  for (int number = 0, held = NOTHING; number < task->count; number++) {
    add_step(chain, task, number, &held);
  }
  /* A last loop's result passes through the spare slot, so that it can be streamed too. */
  const th_fused_step *last = &task->steps[task->count - 1];
  if (chain->links[chain->count - 1].code == chain->loops->call && last->slots[0] == 0) {
    const int spare = plan->operands + task->registers;
    chain->links[chain->count - 1].slots[0] = spare;
    add_link(chain, chain->loops->load, last)->slots[0] = spare;
    add_link(chain, chain->loops->store, last);
  }
  bool alone = last->slots[0] == 0 && times_read(last, 0) == 0;
  for (const th_fused_step *step = task->steps; step < last; step++) {
    alone = alone && step->slots[0] != 0 && times_read(step, 0) == 0;
  }
  chain->last_store = alone ? &chain->links[chain->count - 1] : NULL;
  add_link(chain, chain->loops->end, last);
  return true;
}

TH_INLINE void fetch_turn(const char *data, int64_t bytes) {
#pragma GCC unroll 8
  for (int64_t line = 0; line < TH_CHAIN_BYTES; line += TH_LINE_BYTES) {
    if (line == bytes) {
      break;
    }
    __builtin_prefetch(data + line);
  }
}

int64_t th_chain_run(const th_chain *chain, char *const *data, const int64_t *step, int64_t count) {
  const th_plan *plan = chain->plan;
  const th_type type = plan->type[0];
  const int64_t length = chain->loops->length;
  const int64_t bytes = length * th_bytes(type);
  enum { SLOTS = TH_MAX_OPERANDS + TH_MAX_REGISTERS + 1 };
  alignas(TH_LINE_BYTES) char room[SLOTS][TH_CHAIN_BYTES];
  char *slots[SLOTS];
  int moving[TH_MAX_OPERANDS];
  int moving_count = 0;
  if (count < length) {
    return 0;
  }
  for (int i = 0; i <= plan->operands + chain->registers; i++) {
    slots[i] = room[i];
  }
  for (int i = 0; i < plan->operands; i++) {
    if (step[i] == th_bytes(type)) {
      slots[i] = data[i];
      moving[moving_count++] = i;
    } else if (step[i] == 0) {
      th_cpu_loops->cast[type][type](room[i], th_bytes(type), data[i], 0, length);
    } else {
      return 0;
    }
  }
  const bool large = plan->count >= LARGE_COUNT;
  int64_t done = 0;
  for (; done + length <= count; done += length) {
    chain->loops->run(chain->links, slots);
    for (int i = 0; i < moving_count; i++) {
      const char *next = slots[moving[i]] += bytes;
      if (large && moving[i] > 0) {
        fetch_turn(next + AHEAD_BYTES, bytes);
      }
    }
  }
  return done;
}
