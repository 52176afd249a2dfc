/* Elements that follow from their position: sequences, and random numbers by Philox 4x32-10. */
#include "th/random.h"

KERNEL(sequence, sequence_arguments) {
  EACH(position, with.elements.count) {
    char *at[1];
    locate(at, &with.elements, 1, position);
    if (th_is_integer(ELEMENT_TYPE)) {
      th_store_integer(ELEMENT_TYPE, at[0], (int64_t)with.first + position * (int64_t)with.span);
    } else {
      th_store(ELEMENT_TYPE, at[0], with.first + (double)position * with.span / with.parts);
    }
  }
}

TH_INLINE void philox(uint32_t *words, uint64_t key, uint64_t call, uint64_t position) {
  uint32_t low = (uint32_t)key;
  uint32_t high = (uint32_t)(key >> 32U);
  words[0] = (uint32_t)position;
  words[1] = (uint32_t)(position >> 32U);
  words[2] = (uint32_t)call;
  words[3] = (uint32_t)(call >> 32U);
  UNROLLED
  for (int round = 0; round < 10; round++) {
    const uint64_t first = (uint64_t)0xD2511F53U * words[0];
    const uint64_t second = (uint64_t)0xCD9E8D57U * words[2];
    words[0] = (uint32_t)(second >> 32U) ^ words[1] ^ low;
    words[1] = (uint32_t)second;
    words[2] = (uint32_t)(first >> 32U) ^ words[3] ^ high;
    words[3] = (uint32_t)first;
    low += 0x9E3779B9U;
    high += 0xBB67AE85U;
  }
}

/* Floats are drawn in float arithmetic, in which most cards are many times quicker. */
#if IS_SINGLE
typedef float real;
#define REAL(name) name##f
#define UNIFORM(high, low) ((float)((high) >> 8U) * 0x1p-24F)
#else
typedef double real;
#define REAL(name) name
#define UNIFORM(high, low) ((double)((uint64_t)(high) << 21U | (low) >> 11U) * 0x1p-53)
#endif

TH_INLINE real transformed(int distribution, real u, real v, real a, real b) {
  const real pi = (real)3.14159265358979323846;
  if (distribution == TH_NORMAL || distribution == TH_LOG_NORMAL) {
    const real normal = REAL(sqrt)(-2 * REAL(log)(1 - v)) * REAL(cos)(2 * pi * u) * b + a;
    return distribution == TH_NORMAL ? normal : REAL(exp)(normal);
  }
  switch (distribution) {
    case TH_EXPONENTIAL: return -1 / a * REAL(log)(1 - u);
    case TH_CAUCHY: return a + b * REAL(tan)(pi * (u - (real)0.5));
    default: return u * (b - a) + a;
  }
}

KERNEL(draw, draw_arguments) {
  EACH(position, with.elements.count) {
    char *at[1];
    uint32_t words[4];
    locate(at, &with.elements, 1, position);
    philox(words, with.seed, with.call, (uint64_t)position);
    const uint64_t bits = (uint64_t)words[0] << 32U | words[1];
    if (with.distribution == TH_RANDOM_INTEGER) {
      const uint64_t lowest = (uint64_t)(int64_t)with.a;
      th_store_integer(ELEMENT_TYPE, at[0],
                       (int64_t)(lowest + bits % ((uint64_t)(int64_t)with.b - lowest + 1)));
    } else if (with.distribution == TH_BERNOULLI) {
      th_store_integer(ELEMENT_TYPE, at[0], words[0] * 0x1p-32 < with.a);
    } else if (with.distribution == TH_GEOMETRIC) {
      th_store(ELEMENT_TYPE, at[0], trunc(log(1 - words[0] * 0x1p-32) / log(with.a)) + 1);
    } else {
      th_store(ELEMENT_TYPE, at[0],
               transformed(with.distribution, UNIFORM(words[0], words[1]),
                           UNIFORM(words[2], words[3]), (real)with.a, (real)with.b));
    }
  }
}

/* The first category whose running sum passes a uniform share of the whole. */
KERNEL(sample, sample_arguments) {
  EACH(i, with.rows * with.samples) {
    const double *running = with.running + i / with.samples * with.categories;
    const double target = with.uniforms[i] * running[with.categories - 1];
    int64_t low = 0;
    for (int64_t high = with.categories - 1; low < high;) {
      const int64_t middle = (low + high) / 2;
      const bool passes = running[middle] > target;
      low = passes ? low : middle + 1;
      high = passes ? middle : high;
    }
    with.indices[i] = low + 1;
  }
}
