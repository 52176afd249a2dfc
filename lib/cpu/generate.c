/* Elements that come from no tensor, such as those of a range, made a block at a time. */
#include "cpu/cpu.h"

typedef struct generate_job {
  th_type result_type, type;
  th_producer *produce;
  void *context;
} generate_job;

static void generate_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  const generate_job *job = context;
  th_block block;
  for (int64_t done = 0; done < count; done += TH_BLOCK) {
    const int64_t length = th_smaller(TH_BLOCK, count - done);
    job->produce(block.elements, length, job->context);
    th_unpack(job->result_type, data[0] + done * step[0], step[0], job->type, &block, length);
  }
}

void th_cpu_generate(const th_plan *plan, th_type type, th_producer *produce, void *context) {
  th_walk_range(plan, 0, plan->count, generate_run,
                &(generate_job){plan->type[0], type, produce, context});
}

typedef struct sequence {
  double first, span, parts;
  int64_t next;
  th_block offsets; /* 0, 1, 2 and so on, as doubles. */
} sequence;

/* Counts in 64-bit integers, which stay exact past 2^53. */
static void produce_integers(th_scalar *elements, int64_t count, void *context) {
  sequence *state = context;
  const int64_t step = (int64_t)state->span;
  const int64_t start = (int64_t)state->first + state->next * step;
  for (int64_t i = 0; i < count; i++) {
    elements[i].integer = start + i * step;
  }
  state->next += count;
}

static void apply_number(th_formula_id formula, void *to, const void *from, int64_t count,
                         double number) {
  th_cpu_loops->map[TH_DOUBLE][formula](to, &from, count, (th_scalar[2]){{.real = number}}, 0);
}

static void produce_reals(th_scalar *elements, int64_t count, void *context) {
  sequence *state = context;
  apply_number(TH_FORMULA_add_number, elements, &state->offsets, count, (double)state->next);
  apply_number(TH_FORMULA_multiply_number, elements, elements, count, state->span);
  if (state->parts != 1) {
    apply_number(TH_FORMULA_divide_number, elements, elements, count, state->parts);
  }
  apply_number(TH_FORMULA_add_number, elements, elements, count, state->first);
  state->next += count;
}

void th_cpu_sequence(const th_plan *plan, double first, double span, double parts) {
  sequence state;
  state.first = first, state.span = span, state.parts = parts, state.next = 0;
  for (int64_t i = 0; i < th_smaller(TH_BLOCK, plan->count); i++) {
    state.offsets.elements[i].real = (double)i;
  }
  th_cpu_generate(plan, th_wide_type(plan->type[0]),
                  th_is_integer(plan->type[0]) ? produce_integers : produce_reals, &state);
}
