/* Several element-wise steps in one pass. */
#include "ops/ops.h"

typedef struct spares {
  th_tensor tensors[TH_MAX_FUSED_OPERANDS];
  int count;
} spares;

static void destroy_spares(spares *made) {
  for (int i = 0; i < made->count; i++) {
    th_tensor_destroy(&made->tensors[i]);
  }
}

/* A step may pair two operands that the whole pass would broadcast, or refuse them. */
static th_status expect_plain_pairs(th_tensor *const *operands, int last) {
  const th_tensor *one = operands[last];
  for (int i = 0; i < last; i++) {
    const th_tensor *other = operands[i];
    const bool smaller = one->count < operands[0]->count && other->count < operands[0]->count;
    const th_tensor *like = NULL;
    TH_TEMPORARY(spare, one);
    if (th_has_two_readings(one, other) ||
        (smaller && !th_is_same_size(one, other) &&
         (one->count == other->count ||
          th_common_shape(&like, spare, NULL, TH_OPERANDS(one, other)) != TH_OK))) {
      return th_fail(TH_UNSUPPORTED, "operands: expected shapes that have one reading");
    }
  }
  return TH_OK;
}

/* Lists the operands in the first one's shape. */
static th_status conform(const th_tensor **listed, spares *made, th_tensor *const *operands,
                         int count, int written) {
  for (int i = 0; i < count; i++) {
    TH_TRY(th_expect_type("operands", operands[i], operands[i]->type, operands[0]->device));
    TH_TRY(th_expect_elements("operands", operands[i]));
  }
  for (int i = 0; i < count; i++) {
    TH_TRY(expect_plain_pairs(operands, i));
    listed[i] = operands[i];
    th_tensor *spare =
        th_tensor_init(&made->tensors[made->count++], listed[i]->type, listed[i]->device);
    TH_TRY(th_conform(&listed[i], spare, "operands", operands[0]));
    bool apart = i >= written ||
                 (listed[i]->storage == operands[i]->storage && !th_overlaps_itself(listed[i]));
    for (int other = 0; apart && other < th_smaller(i, written); other++) {
      apart = !th_overlaps(operands[i], operands[other]);
    }
    if (!apart) {
      return th_fail(TH_UNSUPPORTED, "operands: expected results that overlap nothing");
    }
  }
  return TH_OK;
}

typedef struct layout {
  th_type types[TH_MAX_FUSED_OPERANDS + TH_MAX_REGISTERS];
  int slots, operands, written;
  int shift; /* 1 if the plan has the first operand twice. */
} layout;

static th_status translate(th_fused_step *made, const struct th_step *step, const layout *known) {
  const th_formula *formula = step->formula;
  const int tensors = formula != NULL ? formula->tensors : 1;
  *made = (th_fused_step){0};
  for (int i = 0; i <= tensors && i < TH_FORMULA_OPERANDS; i++) {
    const int slot = step->slots[i];
    if (slot < 0 || slot >= known->slots ||
        (i == 0 && slot >= known->written && slot < known->operands)) {
      return th_fail(TH_OUT_OF_RANGE, "steps: expected a slot that may be used so, got %d", slot);
    }
    made->slots[i] = slot + known->shift;
    made->types[i] = known->types[slot];
  }
  if (formula == NULL) {
    return TH_OK;
  }
  const bool chooses = formula->rules & TH_CHOOSES;
  const th_type type = made->types[tensors > 0 && !chooses];
  bool suits =
      (!chooses || made->types[1] == TH_BYTE) &&
      (formula->types & (th_is_integer(type) ? TH_INTEGERS : TH_REALS)) &&
      (made->types[0] == type || ((formula->rules & TH_COMPARES) && made->types[0] == TH_BYTE));
  for (int i = 2; i <= tensors && i < TH_FORMULA_OPERANDS; i++) {
    suits = suits && made->types[i] == (formula->id == TH_FORMULA_masked_fill ? TH_BYTE : type);
  }
  if (!suits) {
    return th_fail(TH_BAD_TYPE, "steps: expected types that suit the formula %s", formula->name);
  }
  if ((formula->rules & (TH_DIVIDES | TH_DIVIDES_BY_NUMBER)) && th_is_integer(type)) {
    return th_fail(TH_UNSUPPORTED, "steps: expected no division of integers");
  }
  th_prepare_map(&made->map, formula, type, step->s, step->t);
  return th_cuts_result(&made->map, type)
             ? th_fail(TH_UNSUPPORTED, "steps: expected whole numbers beside integers")
             : TH_OK;
}

/* Whether the first operand's elements are read before they are written. */
static bool reads_first_operand(const struct th_step *steps, int count) {
  for (const struct th_step *step = steps; step < steps + count; step++) {
    for (int i = step->formula != NULL ? step->formula->tensors : 1; i >= 0; i--) {
      if (step->slots[i] == 0) {
        return i > 0;
      }
    }
  }
  return true;
}

th_status th_fuse(th_tensor *const *operands, int count, int written, const struct th_step *steps,
                  int step_count, const th_type *registers, int register_count) {
  if (written < 1 || written > count || count > TH_MAX_FUSED_OPERANDS || step_count < 1 ||
      register_count < 0 || register_count > TH_MAX_REGISTERS) {
    return th_fail(TH_UNSUPPORTED,
                   "expected a result, a step, and at most %d operands and %d registers",
                   TH_MAX_FUSED_OPERANDS, TH_MAX_REGISTERS);
  }
  /* A walker may write operand 0 without reading it. Listing it again says that it is read. */
  layout known = {
      {0}, count + register_count, count, written, reads_first_operand(steps, step_count)};
  __attribute__((cleanup(destroy_spares))) spares made;
  made.count = 0;
  const th_tensor *listed[TH_MAX_OPERANDS + 1] = {operands[0]};
  TH_TRY(conform(listed + known.shift, &made, operands, count, written));
  for (int slot = 0; slot < known.slots; slot++) {
    known.types[slot] = slot < count ? operands[slot]->type : registers[slot - count];
  }
  TH_TYPED_TEMPORARY(program, TH_BYTE, &(th_tensor){.device = th_cpu()});
  TH_TRY(th_allocate(program, TH_SHAPE(step_count, sizeof(th_fused_step))));
  th_fused_step *translated = (th_fused_step *)th_first(program);
  for (int i = 0; i < step_count; i++) {
    TH_TRY(translate(&translated[i], &steps[i], &known));
  }
  for (int i = 0; i < written; i++) {
    th_note_write(operands[i]);
  }
  th_plan plan;
  th_plan_build(&plan, listed, TH_NO_AXIS, TH_ANY_ORDER);
  return th_kernels_of(operands[0])
      ->fuse(&plan,
             &(th_fused_task){translated, step_count, register_count, written + known.shift});
}
