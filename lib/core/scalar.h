/* The rules for single elements that have no vector form, for every device. */
#ifndef TH_CORE_SCALAR_H
#define TH_CORE_SCALAR_H

#include "core/type.h"

/* Operations refuse a zero divisor, but the unused lanes of a vector still hold one. The lowest
 * integer over -1 traps, so -1 is taken apart, and the quotient wraps. */
TH_INLINE int64_t th_quotient(int64_t a, int64_t b) {
  return b == 0 || b == -1 ? (int64_t)(0 - (uint64_t)a) : a / b;
}

TH_INLINE int64_t th_truncated_modulus(int64_t a, int64_t b) {
  return b == 0 || b == -1 ? 0 : a % b;
}

TH_INLINE int64_t th_floored_modulus(int64_t a, int64_t b) {
  const int64_t rest = th_truncated_modulus(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

TH_INLINE int64_t th_integer_power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) {
    return 0;
  }
  uint64_t result = 1;
  for (uint64_t bits = (uint64_t)exponent, factor = (uint64_t)base; bits != 0;
       bits >>= 1U, factor *= factor) {
    result *= bits & 1U ? factor : 1;
  }
  return (int64_t)result;
}

TH_INLINE int64_t th_shifted_left(int64_t a, int64_t count, int bits) {
  return (uint64_t)count < (uint64_t)bits ? (int64_t)((uint64_t)a << count) : 0;
}

/* Zeros come in from the left, whatever the sign. */
TH_INLINE int64_t th_shifted_right(int64_t a, int64_t count, int bits) {
  return (uint64_t)count < (uint64_t)bits
             ? (int64_t)(((uint64_t)a & (UINT64_MAX >> (64 - bits))) >> count)
             : 0;
}

/* a - b * floor(a / b), as Lua has it, so that 1 % 0.1 is 0. Where that formula loses the answer to
 * rounding, the exact remainder takes its place. With `single` the operands are floats. */
TH_INLINE double th_real_modulus(double a, double b, bool single) {
  const double quotient = single ? (float)a / (float)b : a / b;
  double rest = single ? (float)(a - b * floor(quotient)) : a - b * floor(quotient);
  const double share = single ? (float)rest / (float)b : rest / b;
  if (!(fabs(quotient) < 65536 && share >= 0 && share < 1)) {
    rest = fmod(a, b);
    rest = rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
    rest = single ? (float)rest : rest;
  }
  return rest == b && isfinite(b) ? 0 : rest;
}

/* The derivative of lgamma: by reflection, by steps up to 10, and then by the asymptotic series. */
TH_INLINE double th_real_digamma(double x) {
  const double pi = 3.14159265358979323846;
  if (x <= 0 && x == floor(x)) {
    return x == 0 ? -1 / x : (double)INFINITY * 0;
  }
  double sum = x < 0 ? -pi / tan(pi * (x - round(x))) : 0;
  x = x < 0 ? 1 - x : x;
  while (x < 10) {
    sum -= 1 / x;
    x += 1;
  }
  const double z = 1 / (x * x);
  const double tail = 1. / 240 - z * (1. / 132 - z * (691. / 32760 - z / 12));
  return sum + log(x) - 0.5 / x - z * (1. / 12 - z * (1. / 120 - z * (1. / 252 - z * tail)));
}

/* An unsigned key in the order of sorting, from an element of a wide type. Both zeros get one key,
 * and every NaN the key after infinity's. The low bits that a float leaves at zero stay so, which
 * saves radix passes. */
TH_INLINE uint64_t th_sorting_key(th_scalar element, bool integer) {
  const uint64_t middle = (uint64_t)1 << 63U;
  const uint64_t infinity = (uint64_t)0x7FF << 52U;
  if (integer) {
    return (uint64_t)element.integer + middle;
  }
  const uint64_t magnitude = (uint64_t)element.integer & ~middle;
  const uint64_t sign = -((uint64_t)element.integer >> 63U);
  return middle +
         (magnitude > infinity ? infinity + ((uint64_t)1 << 51U) : (magnitude ^ sign) - sign);
}

/* The whole part of this is the bin, from 0, of a value from `low` to `high`. Multiplying first
 * keeps whole numbers exact. A float's place is rounded to a float, so that 0.7 lies on the edge
 * that it is meant to. */
TH_INLINE double th_place_among_bins(double value, th_type type, double low, double high,
                                     int64_t bins) {
  const double scaled = (value - low) * (double)bins;
  const bool fits = scaled < (double)INFINITY;
  const double exact = (fits ? scaled : value - low) / (high - low) * (fits ? 1 : (double)bins);
  const double place = type == TH_FLOAT && exact < 0x1p24 ? (float)exact : exact;
  return place < (double)(bins - 1) ? place : (double)(bins - 1);
}

#endif
