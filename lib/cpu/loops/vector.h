/* A vector of TH_ELEMENT as wide as this level's registers, and the words that formulas use.
 *
 * The build sets TH_ELEMENT, and TH_REAL_BITS to 32 or 64 for a real type and 0 for the others. */
#ifndef TH_CPU_LOOPS_VECTOR_H
#define TH_CPU_LOOPS_VECTOR_H

#include "core/type.h"

/* Floats widen to doubles at up to twice the rate in 256-bit registers. */
#if defined(__AVX512F__) && TH_SOURCE_BITS != 32
#define TH_VECTOR_BYTES 64
#elif defined(__AVX2__)
#define TH_VECTOR_BYTES 32
#else
#define TH_VECTOR_BYTES 16
#endif

#if TH_VECTOR_BYTES > 16
#include <immintrin.h>
#endif

typedef TH_ELEMENT th_element;
typedef th_element th_vector __attribute__((vector_size(TH_VECTOR_BYTES)));
typedef __typeof__((th_vector){0} < (th_vector){0}) th_mask;

enum { TH_LANES = TH_VECTOR_BYTES / sizeof(th_element) };

/* A vector, or a number in every lane. Unlike adding zero, subtracting it keeps a negative zero. */
#define th_splat(value) ((value) - (th_vector){0})

TH_INLINE th_vector th_blend(th_mask mask, th_vector yes, th_vector no) {
  return (th_vector)((mask & (th_mask)yes) | (~mask & (th_mask)no));
}
#define th_where(mask, yes, no) th_blend(mask, th_splat(yes), th_splat(no))

TH_INLINE th_vector th_flag(th_mask mask) { return th_where(mask, 1, 0); }
TH_INLINE th_vector th_times(th_vector a, th_vector b) { return a * b; }

/* Reads and writes the first `bytes` of a vector, and touches no memory past them. */
TH_INLINE th_vector th_read(const void *from, int64_t bytes) {
  th_vector vector = {0};
#if TH_VECTOR_BYTES == 64
  if (!__builtin_constant_p(bytes)) {
    return (th_vector)_mm512_maskz_loadu_epi8(UINT64_MAX >> (64 - bytes), from);
  }
#elif defined(__AVX512F__)
  if (!__builtin_constant_p(bytes)) {
    return (th_vector)_mm256_maskz_loadu_epi8(UINT32_MAX >> (32 - bytes), from);
  }
#endif
  memcpy(&vector, from, (size_t)bytes);
  return vector;
}

TH_INLINE void th_write(void *to, th_vector vector, int64_t bytes) {
#if TH_VECTOR_BYTES == 64
  if (!__builtin_constant_p(bytes)) {
    _mm512_mask_storeu_epi8(to, UINT64_MAX >> (64 - bytes), (__m512i)vector);
    return;
  }
#endif
  memcpy(to, &vector, (size_t)bytes);
}

/* 0, 1, 2 and so on. */
TH_INLINE th_vector th_lane_numbers(void) {
  th_vector numbers = {0};
#pragma GCC unroll 64
  for (int i = 0; i < TH_LANES; i++) {
    numbers[i] = (th_element)i;
  }
  return numbers;
}

/* Defines `name` on vectors from a function of single elements. */
#define TH_BY_LANE(name, function)        \
  TH_INLINE th_vector name(th_vector a) { \
    for (int i = 0; i < TH_LANES; i++) {  \
      a[i] = function(a[i]);              \
    }                                     \
    return a;                             \
  }
#define TH_BY_LANE_2(name, function)                       \
  static inline th_vector name(th_vector a, th_vector b) { \
    for (int i = 0; i < TH_LANES; i++) {                   \
      a[i] = function(a[i], b[i]);                         \
    }                                                      \
    return a;                                              \
  }

/* TH_IF_##types(...) keeps its arguments only if this compilation's type is among `types`. */
#define TH_IF_TH_ALL(...) __VA_ARGS__
#if TH_REAL_BITS
#define TH_IF_TH_REALS(...) __VA_ARGS__
#define TH_IF_TH_INTEGERS(...)
#include "cpu/loops/real.h"
#else
#define TH_IF_TH_REALS(...)
#define TH_IF_TH_INTEGERS(...) __VA_ARGS__
#include "cpu/loops/integer.h"
#endif

/* NaN in either operand gives NaN. */
TH_INLINE th_vector th_max(th_vector a, th_vector b) {
  return th_blend((a > b) | th_is_nan(a), a, b);
}
TH_INLINE th_vector th_min(th_vector a, th_vector b) {
  return th_blend((a < b) | th_is_nan(a), a, b);
}

#endif
