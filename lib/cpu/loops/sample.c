/* From the generator's words to each distribution, in double, by Torch7's formulas, for one level.
 * A single number takes the same way as many, so no value depends on how the draws are grouped. */
#include "cpu/loops/loops.h"
#include "cpu/loops/vector.h"
#include "random/generator.h"

TH_INLINE void next_uniforms(double *values, int64_t count, th_generator *generator) {
  while (count > 0) {
    if (generator->next == generator->end) {
      th_twist(generator);
    }
    const int taken = (int)th_smaller(count, generator->end - generator->next);
    const uint32_t *restrict words = generator->words + generator->next;
    for (int i = 0; i < taken; i++) {
      values[i] = th_temper(words[i]) * 0x1p-32;
    }
    generator->next += taken;
    values += taken;
    count -= taken;
  }
}

/* Turns up to a vector of pairs of uniforms into pairs of normals. Returns their radii. */
TH_INLINE th_vector pair_normals(double *values, int64_t pairs) {
  const th_mask lane = th_lane_positions();
  const int64_t rest = 2 * pairs - TH_LANES;
  const th_vector front = th_load_lanes(values, rest < 0 ? 2 * pairs : TH_LANES);
  const th_vector back = rest > 0 ? th_load_lanes(values + TH_LANES, rest) : front;
  const th_vector angle = 2 * M_PI * th_shuffle(front, back, 2 * lane);
  const th_vector radius = th_sqrt(-2 * th_log(1 - th_shuffle(front, back, 2 * lane + 1)));
  const th_vector first = radius * th_cos(angle);
  const th_vector second = radius * th_sin(angle);
  const th_mask woven = (lane >> 1) + (lane & 1) * TH_LANES;
  th_store_lanes(values, rest < 0 ? 2 * pairs : TH_LANES, th_shuffle(first, second, woven));
  if (rest > 0) {
    th_store_lanes(values + TH_LANES, rest, th_shuffle(first, second, woven + TH_LANES / 2));
  }
  return radius;
}

static void next_normals(double *values, int64_t count, th_generator *generator) {
  if (generator->normal_kept && count > 0) {
    const th_vector angle = th_splat(2 * M_PI * generator->normal_angle);
    *values++ = generator->normal_radius * th_sin(angle)[0];
    generator->normal_kept = false;
    count--;
  }
  if (count == 0) {
    return;
  }
  /* The last pair stays in the generator, whether or not its second is used. */
  const int64_t pairs = (count - 1) / 2;
  next_uniforms(values, 2 * pairs, generator);
  TH_EACH_VECTOR(pairs, pair_normals(values + 2 * at, lanes));
  double last[2];
  last[0] = generator->normal_angle = th_next_uniform(generator);
  last[1] = generator->normal_uniform = th_next_uniform(generator);
  generator->normal_radius = pair_normals(last, 1)[0];
  generator->normal_kept = count % 2 == 1;
  memcpy(values + 2 * pairs, last, (size_t)(count - 2 * pairs) * sizeof *last);
}

TH_INLINE double geometric(double u, double p) { return trunc(log(1 - u) / log(p)) + 1; }
TH_BY_LANE_2(th_geometric, geometric)

th_sample_loop TH_TABLE(th_sample, TH_TYPE);
void TH_TABLE(th_sample, TH_TYPE)(double *values, int64_t count, th_generator *generator,
                                  const th_draw_task *task) {
  const th_distribution distribution = task->distribution;
  const double a = task->a;
  const double b = task->b;
  if (distribution == TH_RANDOM_INTEGER) {
    const uint64_t lowest = (uint64_t)(int64_t)a;
    const uint64_t range = (uint64_t)(int64_t)b - lowest + 1;
    for (int64_t i = 0; i < count; i++) {
      values[i] = (double)(int64_t)(lowest + th_next_below(generator, range));
    }
    return;
  }
  if (distribution == TH_NORMAL || distribution == TH_LOG_NORMAL) {
    next_normals(values, count, generator);
  } else {
    next_uniforms(values, count, generator);
  }
#define TRANSFORM(formula)                                                     \
  TH_EACH_VECTOR(count, const th_vector x = th_load_lanes(values + at, lanes); \
                 th_store_lanes(values + at, lanes, formula));                 \
  break
  switch (distribution) {
    case TH_NORMAL: TRANSFORM(x * b + a);
    case TH_LOG_NORMAL: TRANSFORM(th_exp(x * b + a));
    case TH_EXPONENTIAL: TRANSFORM(-1 / a * th_log(1 - x));
    case TH_CAUCHY: TRANSFORM(a + b * th_tan(M_PI * (x - 0.5)));
    case TH_GEOMETRIC: TRANSFORM(th_geometric(x, th_splat(a)));
    case TH_BERNOULLI: TRANSFORM(th_flag(x <= a));
    default: TRANSFORM(x * (b - a) + a);
  }
}
