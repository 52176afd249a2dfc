/* Sequences and random numbers. */
#include "kernels.h"

void th_cuda_sequence(const th_plan *plan, double first, double span, double parts) {
  sequence_arguments with = {.first = first, .span = span, .parts = parts};
  th_make_walk(&with.elements, plan, 1, NULL);
  th_launch_each(th_typed_module("generate.cu", plan->type[0]), "sequence", plan->count, &with);
}

void th_cuda_draw(const th_plan *plan, th_generator *generator, const th_draw_task *task) {
  (void)generator;
  th_module *module = th_typed_module("generate.cu", plan->type[0]);
  draw_arguments with;
  th_make_walk(&with.elements, plan, 1, NULL);
  with.task = th_card_next_draw(plan->type[0], task);
  th_launch_each(module, "draw", plan->count, &with);
}

static void sample(const th_sample_task *task) {
  th_launch_each(th_typed_module("generate.cu", TH_DOUBLE), "sample", task->count, task);
}

th_status th_cuda_multinomial(th_tensor *indices, th_generator *generator, const th_tensor *weights,
                              bool replace) {
  return th_card_multinomial(indices, generator, weights, replace, sample);
}
