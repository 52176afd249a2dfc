/* Copies, formulas and fused functions: each is a program of steps, and becomes one kernel. */
#include <stddef.h>

#include "kernels.h"

enum { CONVERSION = -1, MAX_SLOTS = TH_MAX_OPERANDS + TH_MAX_REGISTERS };
_Static_assert((int)TH_MAX_OPERANDS <= (int)WALK_OPERANDS, "a walk holds any plan's operands");

PROGRAM_ARGUMENTS(MAX_PROGRAM_STEPS);

static const struct {
  const char *text;
  int tensors;
} formulas[] = {
#define TH_POINTWISE(name, types, tensors, rules, formula) {#formula, tensors},
#include "core/formulas.def"
};

typedef struct step {
  int16_t formula;
  int8_t type; /* To compute in. */
  int8_t tensors;
  int8_t slots[TH_FORMULA_OPERANDS];
} step;

/* All that the source depends on. The steps that are not used are no part of the key. */
typedef struct program {
  int16_t operands, count;
  int16_t adds; /* Whether the result is added atomically, and the first input taken as zero. */
  int8_t types[MAX_SLOTS];
  step steps[MAX_PROGRAM_STEPS];
} program;

static void write_step(FILE *source, const program *own, int number) {
  const step *next = &own->steps[number];
  const char *result_type = th_type_constant(own->types[next->slots[0]]);
  if (next->formula == CONVERSION) {
    (void)fprintf(source, "th_convert(%s, &V%d, %s, &V%d);\n", result_type, next->slots[0],
                  th_type_constant(own->types[next->slots[1]]), next->slots[1]);
    return;
  }
  (void)fputs("{\n", source);
  th_write_element_type(source, next->type, true);
  for (int i = 1; i <= next->tensors; i++) {
    (void)fprintf(source, "TAKE(%c, %s, &V%d);\n", "abc"[i - 1],
                  th_type_constant(own->types[next->slots[i]]), next -> slots[i]);
  }
  (void)fprintf(source,
                "NUMBER(s, numbers[%d]);\nNUMBER(t, numbers[%d]);\n"
                "const th_element result = (th_element)(%s);\n"
                "th_convert(%s, &V%d, ELEMENT_TYPE, &result);\n}\n",
                2 * number, 2 * number + 1, formulas[next->formula].text, result_type,
                next->slots[0]);
}

static void write_program(FILE *source, const void *key) {
  const program *own = key;
  bool reads[MAX_SLOTS] = {false};
  bool writes[MAX_SLOTS] = {false};
  for (const step *next = own->steps; next < own->steps + own->count; next++) {
    for (int i = 1; i <= next->tensors; i++) {
      reads[next->slots[i]] = reads[next->slots[i]] || !writes[next->slots[i]];
    }
    writes[next->slots[0]] = true;
  }
  (void)fprintf(source, "#define OPERANDS %d\n#define EACH_OPERAND(X)", own->operands);
  for (int i = 0; i < own->operands; i++) {
    (void)fprintf(source, " X(%d, %s, %d, %d)", i, th_type_c_name(own->types[i]), reads[i],
                  writes[i]);
  }
  (void)fputs("\ntypedef struct slots {\n", source);
  for (int i = 0; i < MAX_SLOTS; i++) {
    if (i < own->operands || reads[i] || writes[i]) {
      (void)fprintf(source, "%s v%d;\n#define V%d v->v%d\n", th_type_c_name(own->types[i]), i, i,
                    i);
    }
  }
  (void)fputs("} slots;\nTH_INLINE void evaluate(slots *v, const th_scalar *numbers) {\n", source);
  for (int number = 0; number < own->count; number++) {
    write_step(source, own, number);
  }
  (void)fprintf(
      source,
      "}\n#define STEPS %d\n#define ADDS %d\n#define RESULT_TYPE %s\n#include \"program.cu\"\n",
      own->count, own->adds, th_type_constant(own->types[0]));
}

static bool comes_in_packs(const th_plan *plan) {
  bool packs = plan->rank == 1 && plan->count >= PACK;
  for (int i = 0; packs && i < plan->operands; i++) {
    const int64_t bytes = th_bytes(plan->type[i]);
    packs = plan->step[0][i] == bytes &&
            (uintptr_t)plan->data[i] % (uintptr_t)th_smaller(16, PACK * bytes) == 0;
  }
  return packs;
}

static void start(program *own, const th_plan *plan, int count) {
  own->operands = (int16_t)plan->operands;
  own->count = (int16_t)count;
  own->adds = false;
  memset(own->types, 0, sizeof own->types);
  for (int i = 0; i < plan->operands; i++) {
    own->types[i] = (int8_t)plan->type[i];
  }
}

static void run(const program *own, const th_plan *plan, program_arguments *with) {
  th_module *module = th_module_for(write_program, own,
                                    offsetof(program, steps) + (size_t)own->count * sizeof(step));
  th_make_walk(&with->elements, plan, plan->operands, NULL);
  const bool is_fill = own->count == 1 && own->steps[0].tensors == 0;
  if (plan->visit == TH_ROW_MAJOR && !own->adds && !is_fill) {
    th_launch(module, "strided", 1, 1, with);
  } else if (comes_in_packs(plan)) {
    th_launch_each(module, "packed", (plan->count + PACK - 1) / PACK, with);
  } else {
    th_launch_each(module, "strided", plan->count, with);
  }
}

static void set_step(program *own, program_arguments *with, int64_t number, const th_map_task *task,
                     const int *slots) {
  step *made = &own->steps[number];
  *made = task->formula != NULL ? (step){(int16_t)task->formula->id,
                                         (int8_t)task->type,
                                         (int8_t)formulas[task->formula->id].tensors,
                                         {0}}
                                : (step){CONVERSION, 0, 1, {0}};
  for (int i = 0; i <= made->tensors && i < TH_FORMULA_OPERANDS; i++) {
    made->slots[i] = (int8_t)slots[i];
  }
  memcpy(&with->numbers[2 * number], task->numbers, sizeof task->numbers);
}

/* Into a result that overlaps itself, a formula that only adds to its first input needs no order.
 */
static bool only_adds(const th_plan *plan, const th_map_task *task) {
  const int id = task->formula != NULL ? (int)task->formula->id : CONVERSION;
  return plan->visit == TH_ROW_MAJOR && plan->count > MAX_THREADS &&
         task->type == th_compute_type(plan->type[0]) &&
         (id == TH_FORMULA_add || id == TH_FORMULA_subtract || id == TH_FORMULA_addcmul ||
          id == TH_FORMULA_addcdiv);
}

void th_cuda_map(const th_plan *plan, const th_map_task *task) {
  program own;
  program_arguments with;
  start(&own, plan, 1);
  own.adds = only_adds(plan, task);
  set_step(&own, &with, 0, task, (int[]){0, 1, 2, 3});
  run(&own, plan, &with);
}

void th_cuda_copy(const th_plan *plan) { th_cuda_map(plan, &(th_map_task){0}); }

th_status th_cuda_fuse(const th_plan *plan, const th_fused_task *task) {
  if (task->count > MAX_PROGRAM_STEPS) {
    th_cuda_fail(TH_UNSUPPORTED, "steps: expected at most %d on a GPU, got %d", MAX_PROGRAM_STEPS,
                 task->count);
    return th_settle(TH_OK);
  }
  program own;
  program_arguments with;
  start(&own, plan, task->count);
  for (int number = 0; number < task->count; number++) {
    const th_fused_step *next = &task->steps[number];
    set_step(&own, &with, number, &next->map, next->slots);
    for (int i = 0; i <= own.steps[number].tensors && i < TH_FORMULA_OPERANDS; i++) {
      own.types[next->slots[i]] = (int8_t)next->types[i];
    }
  }
  run(&own, plan, &with);
  return th_settle(TH_OK);
}
