/* Sequences and random numbers. Each GPU has one generator, and the CPU's are not used. */
#include "kernels.h"

th_status th_cuda_get_generator(int64_t *state, int64_t gpu) {
  const th_gpu *found = th_gpu_numbered(gpu);
  if (found != NULL) {
    state[0] = (int64_t)__atomic_load_n(&found->seed, __ATOMIC_RELAXED);
    state[1] = (int64_t)__atomic_load_n(&found->calls, __ATOMIC_RELAXED);
  }
  return th_settle(TH_OK);
}

th_status th_cuda_set_generator(int64_t gpu, const int64_t *state) {
  th_gpu *found = th_gpu_numbered(gpu);
  if (found != NULL) {
    __atomic_store_n(&found->seed, (uint64_t)state[0], __ATOMIC_RELAXED);
    __atomic_store_n(&found->calls, (uint64_t)state[1], __ATOMIC_RELAXED);
  }
  return th_settle(TH_OK);
}

void th_cuda_sequence(const th_plan *plan, double first, double span, double parts) {
  sequence_arguments with = {.first = first, .span = span, .parts = parts};
  th_make_walk(&with.elements, plan, 1, NULL);
  th_launch_each(th_typed_module("generate.cu", plan->type[0]), "sequence", plan->count, &with);
}

void th_cuda_draw(const th_plan *plan, th_generator *generator, const th_draw_task *task) {
  (void)generator;
  th_gpu *gpu = th_gpu_entered();
  th_module *module = th_typed_module("generate.cu", plan->type[0]);
  draw_arguments with = {.seed = __atomic_load_n(&gpu->seed, __ATOMIC_RELAXED),
                         .a = task->a,
                         .b = task->b,
                         .distribution = (int)task->distribution};
  th_make_walk(&with.elements, plan, 1, NULL);
  with.call = __atomic_fetch_add(&gpu->calls, !th_is_failing(), __ATOMIC_RELAXED);
  th_launch_each(module, "draw", plan->count, &with);
}

/* The order of random keys. */
static th_status permute(th_tensor *result, th_generator *generator) {
  TH_HELD(keys, TH_DOUBLE, result->device);
  TH_HELD(sorted, TH_DOUBLE, result->device);
  TH_TRY(th_draw_sized(keys, generator, 1, &result->count, TH_UNIFORM, 0, 1));
  return th_order(sorted, result, keys, 1, false, 1, result->count);
}

void th_cuda_randperm(th_tensor *result, th_generator *generator) {
  const th_status status = permute(result, generator);
  th_defer_failure(status, th_last_error());
}

th_status th_cuda_multinomial(th_tensor *indices, th_generator *generator, const th_tensor *weights,
                              bool replace) {
  const int last = weights->rank;
  const int64_t samples = indices->size[last - 1];
  TH_HELD(draws, TH_DOUBLE, weights->device);
  TH_HELD(totals, TH_DOUBLE, weights->device);
  if (!replace) {
    /* Each category arrives after an exponential time at its own rate, and the first ones win. */
    TH_TRY(th_draw_sized(draws, generator, last, weights->size, TH_EXPONENTIAL, 1, 0));
    TH_TRY(th_pointwise(th_formula_named("divide"), draws, weights, draws, NULL, 0, 0));
    return th_order(totals, indices, draws, last, true, 1, samples);
  }
  TH_TRY(th_scan(totals, weights, last, TH_SUM));
  TH_TRY(th_draw_sized(draws, generator, last, indices->size, TH_UNIFORM, 0, 1));
  const sample_arguments with = {(int64_t *)th_first(indices), (double *)th_first(totals),
                                 (double *)th_first(draws),    indices->count / samples,
                                 weights->size[last - 1],      samples};
  th_launch_each(th_typed_module("generate.cu", TH_DOUBLE), "sample", indices->count, &with);
  return th_settle(TH_OK);
}
