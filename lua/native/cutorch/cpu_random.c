#include "cpu_random.h"

#include <stdlib.h>

enum { BLOCK = 1024 };

/* The words of consecutive positions, side by side so that loops over them vectorise. */
typedef struct block {
  uint32_t w[BLOCK], x[BLOCK], y[BLOCK], z[BLOCK];
} block;

TH_INLINE void store_as(th_type type, char *restrict data, int count, th_philox_task task,
                        const block *restrict words) {
  for (int i = 0; i < count; i++) {
    th_philox_store(type, data + i * th_bytes(type), task,
                    (th_philox_words){words->w[i], words->x[i], words->y[i], words->z[i]});
  }
}

static void apply(const char *formula, float *values, int count) {
  const th_plan plan = {.operands = 2,
                        .rank = 1,
                        .count = count,
                        .type = {TH_FLOAT, TH_FLOAT},
                        .data = {(char *)values, (char *)values},
                        .size = {count},
                        .step = {{sizeof *values, sizeof *values}}};
  th_cpu()->kernels->map(&plan,
                         &(th_map_task){.formula = th_formula_named(formula), .type = TH_FLOAT});
}

/* As th_philox_float has them, but with the CPU's vector logarithm and cosine. */
TH_INLINE void store_normals(float *restrict data, int count, th_philox_task task,
                             const block *restrict words) {
  float cosines[BLOCK];
  for (int i = 0; i < count; i++) {
    data[i] = 1 - th_philox_fraction(words->y[i]);
    cosines[i] = 2 * (float)M_PI * th_philox_fraction(words->w[i]);
  }
  apply("log", data, count);
  apply("cos", cosines, count);
  for (int i = 0; i < count; i++) {
    data[i] = sqrtf(-2 * data[i]) * cosines[i] * (float)task.b + (float)task.a;
  }
}

TH_INLINE void fill(th_type type, char *data, int64_t total, th_philox_task task) {
  block words;
  for (int64_t done = 0; done < total; done += BLOCK, data += BLOCK * th_bytes(type)) {
    const int count = (int)th_smaller(BLOCK, total - done);
    for (int i = 0; i < count; i++) {
      const th_philox_words own = th_philox(task.seed, task.call, (uint64_t)(done + i));
      words.w[i] = own.w, words.x[i] = own.x, words.y[i] = own.y, words.z[i] = own.z;
    }
    /* With a constant type and distribution, a loop vectorises. These serve dropout and weights. */
    if (type == TH_FLOAT && task.distribution == TH_BERNOULLI) {
      store_as(TH_FLOAT, data, count, (th_philox_task){0, 0, task.a, 0, TH_BERNOULLI, true},
               &words);
    } else if (type == TH_FLOAT && task.distribution == TH_UNIFORM) {
      store_as(TH_FLOAT, data, count, (th_philox_task){0, 0, task.a, task.b, TH_UNIFORM, true},
               &words);
    } else if (type == TH_FLOAT && task.distribution == TH_NORMAL) {
      store_normals((float *)data, count, task, &words);
    } else {
      store_as(type, data, count, task, &words);
    }
  }
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void fill_by_avx2(th_type type, char *data, int64_t count,
                                                         th_philox_task task) {
  fill(type, data, count, task);
}
#endif

static void fill_packed(th_type type, char *data, int64_t count, th_philox_task task) {
#ifdef __x86_64__
  if (strcmp(th_cpu_level(), "baseline") != 0) {
    fill_by_avx2(type, data, count, task);
    return;
  }
#endif
  fill(type, data, count, task);
}

void th_emulated_draw(const th_plan *plan, th_generator *generator, const th_draw_task *task) {
  (void)generator;
  const th_type type = plan->type[0];
  if (plan->rank == 1 && plan->step[0][0] == th_bytes(type)) {
    fill_packed(type, plan->data[0], plan->count, th_card_next_draw(type, task));
    return;
  }
  char *packed = calloc((size_t)plan->count, (size_t)th_bytes(type));
  if (packed == NULL) {
    th_cuda_fail(TH_EXHAUSTED, "not enough memory for %" PRId64 " random numbers", plan->count);
    return;
  }
  fill_packed(type, packed, plan->count, th_card_next_draw(type, task));
  th_plan copy = *plan;
  copy.operands = 2;
  copy.type[1] = type;
  copy.data[1] = packed;
  for (int d = 0; d < plan->rank; d++) {
    copy.step[d][1] = d == 0 ? th_bytes(type) : copy.step[d - 1][1] * plan->size[d - 1];
  }
  th_cpu()->kernels->copy(&copy);
  free(packed);
}

static void sample(const th_sample_task *task) {
  for (int64_t i = 0; i < task->count; i++) {
    th_sample_category(task, i);
  }
}

th_status th_emulated_multinomial(th_tensor *indices, th_generator *generator,
                                  const th_tensor *weights, bool replace) {
  return th_card_multinomial(indices, generator, weights, replace, sample);
}
