/* The random numbers of cutorch, by Philox 4x32-10. An element depends only on the seed, the number
 * of the call and its own position. Both the CPU and the GPU's kernels compile this. */
#ifndef TH_CUDA_PHILOX_H
#define TH_CUDA_PHILOX_H

#include "core/type.h"
#include "th/random.h"

typedef struct th_philox_task {
  uint64_t seed, call;
  double a, b;
  int distribution;
  bool single; /* Floats are drawn in float arithmetic, in which most cards are many times quicker.
                */
} th_philox_task;

typedef struct th_philox_words {
  uint32_t w, x, y, z;
} th_philox_words;

TH_INLINE th_philox_words th_philox(uint64_t seed, uint64_t call, uint64_t position) {
  uint32_t low = (uint32_t)seed;
  uint32_t high = (uint32_t)(seed >> 32U);
  th_philox_words words = {(uint32_t)position, (uint32_t)(position >> 32U), (uint32_t)call,
                           (uint32_t)(call >> 32U)};
#pragma GCC unroll 10
  for (int round = 0; round < 10; round++) {
    const uint64_t first = (uint64_t)0xD2511F53U * words.w;
    const uint64_t second = (uint64_t)0xCD9E8D57U * words.y;
    words.w = (uint32_t)(second >> 32U) ^ words.x ^ low;
    words.x = (uint32_t)second;
    words.y = (uint32_t)(first >> 32U) ^ words.z ^ high;
    words.z = (uint32_t)first;
    low += 0x9E3779B9U;
    high += 0xBB67AE85U;
  }
  return words;
}

TH_INLINE float th_philox_fraction(uint32_t word) {
  return (float)(int32_t)(word >> 8U) * 0x1p-24F;
}

/* Defines a function from two uniform numbers to one of a continuous distribution. */
// NOLINTBEGIN(bugprone-macro-parentheses): `real` is a type.
#define TH_PHILOX_SHAPE(real, f)                                                      \
  TH_INLINE real th_philox_##real(int distribution, real u, real v, real a, real b) { \
    const real pi = (real)3.14159265358979323846;                                     \
    if (distribution == TH_NORMAL || distribution == TH_LOG_NORMAL) {                 \
      const real normal = sqrt##f(-2 * log##f(1 - v)) * cos##f(2 * pi * u) * b + a;   \
      return distribution == TH_NORMAL ? normal : exp##f(normal);                     \
    }                                                                                 \
    return distribution == TH_EXPONENTIAL ? -1 / a * log##f(1 - u)                    \
           : distribution == TH_CAUCHY    ? a + b * tan##f(pi * (u - (real)0.5))      \
                                          : u * (b - a) + a;                             \
  }
// NOLINTEND(bugprone-macro-parentheses)
TH_PHILOX_SHAPE(float, f)
TH_PHILOX_SHAPE(double, )

TH_INLINE void th_philox_store(th_type type, void *element, th_philox_task task,
                               th_philox_words words) {
  if (task.distribution == TH_RANDOM_INTEGER) {
    const uint64_t bits = (uint64_t)words.w << 32U | words.x;
    const uint64_t lowest = (uint64_t)(int64_t)task.a;
    th_store_integer(type, element,
                     (int64_t)(lowest + bits % ((uint64_t)(int64_t)task.b - lowest + 1)));
  } else if (task.distribution == TH_BERNOULLI) {
    const uint8_t drawn = words.w * 0x1p-32 < task.a;
    th_convert(type, element, TH_BYTE, &drawn);
  } else if (task.distribution == TH_GEOMETRIC) {
    th_store(type, element, trunc(log(1 - words.w * 0x1p-32) / log(task.a)) + 1);
  } else if (task.single) {
    th_store(type, element,
             th_philox_float(task.distribution, th_philox_fraction(words.w),
                             th_philox_fraction(words.y), (float)task.a, (float)task.b));
  } else {
    th_store(type, element,
             th_philox_double(
                 task.distribution, (double)((uint64_t)words.w << 21U | words.x >> 11U) * 0x1p-53,
                 (double)((uint64_t)words.y << 21U | words.z >> 11U) * 0x1p-53, task.a, task.b));
  }
}

/* Sampling with replacement. Each row has the running sums of its weights, and a uniform number for
 * each of its samples. */
typedef struct th_sample_task {
  int64_t *indices;
  const double *running, *uniforms;
  int64_t count, categories, samples;
} th_sample_task;

/* Takes the first category whose running sum passes a uniform share of the whole. */
TH_INLINE void th_sample_category(const th_sample_task *task, int64_t i) {
  const double *running = task->running + i / task->samples * task->categories;
  const double target = task->uniforms[i] * running[task->categories - 1];
  int64_t low = 0;
  for (int64_t high = task->categories - 1; low < high;) {
    const int64_t middle = (low + high) / 2;
    const bool passes = running[middle] > target;
    low = passes ? low : middle + 1;
    high = passes ? middle : high;
  }
  task->indices[i] = low + 1;
}

#endif
