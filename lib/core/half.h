/* The two 16-bit floating-point formats in software: IEEE 754 binary16, and bfloat16. */
#ifndef TH_CORE_HALF_H
#define TH_CORE_HALF_H

#include <math.h>
#include <stdint.h>
#include <string.h>

static inline float th_half_to_float(uint16_t half) {
  const uint32_t magnitude = half & 0x7FFFU;
  /* In a float's fields, a finite half is too small by the difference of the exponent biases. */
  uint32_t bits = magnitude << 13U;
  float value = 0;
  if (magnitude < 0x400U) {
    value = (float)magnitude * 0x1p-24F;
  } else {
    bits = magnitude >= 0x7C00U ? bits | 0x7F800000U : bits + (112U << 23U);
    memcpy(&value, &bits, sizeof value);
  }
  return half & 0x8000U ? -value : value;
}

/* Rounds once, to nearest with ties to even. */
static inline uint16_t th_half_from_double(double value) {
  const uint16_t sign = signbit(value) ? 0x8000U : 0;
  const double magnitude = fabs(value);
  if (!(magnitude < 65520)) {
    return sign | (isnan(value) ? 0x7E00U : 0x7C00U);
  }
  uint64_t bits = 0;
  if (magnitude < 0x1p-14) {
    /* Beside 2^28 a double's last bit is worth 2^-24, so the addition does the rounding. */
    const double aligned = magnitude + 0x1p28;
    memcpy(&bits, &aligned, sizeof bits);
    return sign | (uint16_t)bits;
  }
  memcpy(&bits, &magnitude, sizeof bits);
  bits += (UINT64_C(1) << 41U) - 1 + ((bits >> 42U) & 1U);
  return sign | (uint16_t)((bits >> 42U) - (1008U << 10U));
}

/* A bfloat16 is the upper half of a float. */
static inline float th_bfloat16_to_float(uint16_t half) {
  const uint32_t bits = (uint32_t)half << 16U;
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* Rounds to nearest with ties to even. */
static inline uint16_t th_bfloat16_from_float(float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  const uint32_t rounded = (bits + 0x7FFFU + ((bits >> 16U) & 1U)) >> 16U;
  return (uint16_t)((bits & 0x7FFFFFFFU) > 0x7F800000U ? 0x7FC0U : rounded);
}

/* Rounds once: an inexact float on the way is made odd, so that it cannot look like a tie. */
static inline uint16_t th_bfloat16_from_double(double value) {
  float near = (float)value;
  uint32_t bits = 0;
  memcpy(&bits, &near, sizeof bits);
  bits = (bits - (fabs((double)near) > fabs(value))) | ((double)near != value);
  memcpy(&near, &bits, sizeof near);
  return th_bfloat16_from_float(near);
}

#endif
