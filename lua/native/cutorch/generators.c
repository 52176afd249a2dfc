#include "generators.h"

enum { STATE_BYTES = 2 * sizeof(uint64_t) };

static th_status restart(int64_t gpu, uint64_t seed, uint64_t calls) {
  th_card *card = th_card_numbered(gpu);
  if (card != NULL) {
    __atomic_store_n(&card->seed, seed, __ATOMIC_RELAXED);
    __atomic_store_n(&card->calls, calls, __ATOMIC_RELAXED);
  }
  return th_settle(TH_OK);
}

th_status th_cuda_seed(int64_t seed, int64_t gpu) { return restart(gpu, (uint64_t)seed, 0); }

int64_t th_cuda_initial_seed(void) {
  return (int64_t)__atomic_load_n(&((const th_card *)th_card_current())->seed, __ATOMIC_RELAXED);
}

th_status th_cuda_get_state(th_tensor *state, int64_t gpu) {
  const th_card *card = th_card_numbered(gpu);
  if (card == NULL) {
    return th_settle(TH_OK);
  }
  const uint64_t numbers[] = {__atomic_load_n(&card->seed, __ATOMIC_RELAXED),
                              __atomic_load_n(&card->calls, __ATOMIC_RELAXED)};
  TH_HELD(bytes, TH_BYTE, th_cpu());
  TH_TRY(th_resize(bytes, 1, (int64_t[]){STATE_BYTES}, NULL));
  memcpy(th_first(bytes), numbers, sizeof numbers);
  return th_clone(state, bytes);
}

th_status th_cuda_set_state(const th_tensor *state, int64_t gpu) {
  if (state->type != TH_BYTE || state->count != STATE_BYTES) {
    return th_fail(TH_BAD_SHAPE, "state: expected %d bytes, got %" PRId64 " %s elements",
                   STATE_BYTES, state->count, th_type_name(state->type));
  }
  uint64_t numbers[2];
  TH_HELD(bytes, TH_BYTE, th_cpu());
  TH_TRY(th_clone(bytes, state));
  memcpy(numbers, th_first(bytes), sizeof numbers);
  return restart(gpu, numbers[0], numbers[1]);
}

th_philox_task th_card_next_draw(th_type type, const th_draw_task *task) {
  th_card *card = th_card_entered();
  return (th_philox_task){__atomic_load_n(&card->seed, __ATOMIC_RELAXED),
                          __atomic_fetch_add(&card->calls, !th_is_failing(), __ATOMIC_RELAXED),
                          task->a,
                          task->b,
                          (int)task->distribution,
                          th_compute_type(type) == TH_FLOAT};
}

/* The order of random keys. */
static th_status permute(th_tensor *result, th_generator *generator) {
  TH_HELD(keys, TH_DOUBLE, result->device);
  TH_HELD(sorted, TH_DOUBLE, result->device);
  TH_TRY(th_draw_sized(keys, generator, 1, &result->count, TH_UNIFORM, 0, 1));
  return th_order(sorted, result, keys, 1, false, 1, result->count);
}

void th_card_randperm(th_tensor *result, th_generator *generator) {
  const th_status status = permute(result, generator);
  th_defer_failure(status, th_last_error());
}

th_status th_card_multinomial(th_tensor *indices, th_generator *generator, const th_tensor *weights,
                              bool replace, void (*sample)(const th_sample_task *task)) {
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
  sample(&(th_sample_task){(int64_t *)th_first(indices), (double *)th_first(totals),
                           (double *)th_first(draws), indices->count, weights->size[last - 1],
                           samples});
  return th_settle(TH_OK);
}
