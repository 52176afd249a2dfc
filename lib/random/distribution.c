/* From the generator's words to each distribution, in double, by Torch7's formulas. */
#include <math.h>

#include "random/generator.h"

th_status th_check_distribution(th_distribution distribution, double a, double b) {
  switch (distribution) {
    case TH_RANDOM_INTEGER:
      return a <= b && fabs(a) < 0x1p63 && fabs(b) < 0x1p63
                 ? TH_OK
                 : th_fail(TH_OUT_OF_RANGE,
                           "bounds: expected lowest <= highest, got %.17g and %.17g", a, b);
    case TH_NORMAL:
    case TH_LOG_NORMAL:
      return b > 0 ? TH_OK : th_fail(TH_OUT_OF_RANGE, "deviation: expected above 0, got %g", b);
    case TH_EXPONENTIAL:
      return a > 0 ? TH_OK : th_fail(TH_OUT_OF_RANGE, "rate: expected above 0, got %g", a);
    case TH_GEOMETRIC:
      return a > 0 && a < 1
                 ? TH_OK
                 : th_fail(TH_OUT_OF_RANGE, "p: expected above 0 and below 1, got %g", a);
    case TH_BERNOULLI:
      return a >= 0 && a <= 1 ? TH_OK : th_fail(TH_OUT_OF_RANGE, "p: expected 0 to 1, got %g", a);
    default: return TH_OK;
  }
}

static void next_uniforms(double *values, int64_t count, th_generator *generator) {
  while (count > 0) {
    if (generator->next == generator->end) {
      th_twist(generator);
    }
    const int ready = generator->end - generator->next;
    const int taken = count < ready ? (int)count : ready;
    const uint32_t *words = generator->words + generator->next;
    for (int i = 0; i < taken; i++) {
      values[i] = th_temper(words[i]) * 0x1p-32;
    }
    generator->next += taken;
    values += taken;
    count -= taken;
  }
}

static double next_normal(th_generator *generator) {
  generator->normal_kept = !generator->normal_kept;
  if (!generator->normal_kept) {
    return generator->normal_radius * sin(2 * M_PI * generator->normal_angle);
  }
  generator->normal_angle = th_next_uniform(generator);
  generator->normal_uniform = th_next_uniform(generator);
  generator->normal_radius = sqrt(-2 * log(1 - generator->normal_uniform));
  return generator->normal_radius * cos(2 * M_PI * generator->normal_angle);
}

static double next_integer(th_generator *generator, int64_t lowest, int64_t highest) {
  const uint64_t range = (uint64_t)highest - (uint64_t)lowest + 1;
  return (double)(int64_t)((uint64_t)lowest + th_next_below(generator, range));
}

static inline double from_uniform(double u, th_distribution distribution, double a, double b) {
  switch (distribution) {
    case TH_EXPONENTIAL: return -1 / a * log(1 - u);
    case TH_CAUCHY: return a + b * tan(M_PI * (u - 0.5));
    case TH_GEOMETRIC: return trunc(log(1 - u) / log(a)) + 1;
    case TH_BERNOULLI: return u <= a ? 1.0 : 0.0;
    default: return u * (b - a) + a;
  }
}

void th_sample(double *values, int64_t count, th_generator *generator, th_distribution distribution,
               double a, double b) {
  if (distribution == TH_RANDOM_INTEGER) {
    for (int64_t i = 0; i < count; i++) {
      values[i] = next_integer(generator, (int64_t)a, (int64_t)b);
    }
  } else if (distribution == TH_NORMAL || distribution == TH_LOG_NORMAL) {
    for (int64_t i = 0; i < count; i++) {
      const double normal = next_normal(generator) * b + a;
      values[i] = distribution == TH_NORMAL ? normal : exp(normal);
    }
  } else {
    next_uniforms(values, count, generator);
    for (int64_t i = 0; i < count; i++) {
      values[i] = from_uniform(values[i], distribution, a, b);
    }
  }
}
