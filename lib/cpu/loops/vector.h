/* A vector of TH_ELEMENT as wide as this level's registers, and the words that formulas use.
 *
 * The build sets TH_ELEMENT, and TH_REAL_BITS to 32 or 64 for a real type and 0 for the others. */
#ifndef TH_CPU_LOOPS_VECTOR_H
#define TH_CPU_LOOPS_VECTOR_H

#include "core/scalar.h"

#if defined(__AVX512F__)
#define TH_VECTOR_BYTES 64
#elif defined(__AVX2__)
#define TH_VECTOR_BYTES 32
#else
#define TH_VECTOR_BYTES 16
#endif

#ifdef __x86_64__
#include <immintrin.h>
#endif

#if TH_REAL_BITS == 32
#define BY_WIDTH(floats, doubles) floats
#else
#define BY_WIDTH(floats, doubles) doubles
#endif

typedef TH_ELEMENT th_element;
typedef th_element th_vector __attribute__((vector_size(TH_VECTOR_BYTES)));
/* The signed integer as wide as an element. */
typedef __typeof__(((th_vector){0} < (th_vector){0})[0]) th_lane;
typedef th_lane th_mask __attribute__((vector_size(TH_VECTOR_BYTES)));

/* The type of the elements, where they are floats, doubles or 64-bit integers. */
#define TH_OWN_TYPE (TH_REAL_BITS == 32 ? TH_FLOAT : TH_REAL_BITS == 64 ? TH_DOUBLE : TH_LONG)

enum { TH_LANES = TH_VECTOR_BYTES / sizeof(th_element) };

/* A vector, or a number in every lane. Unlike adding zero, subtracting it keeps a negative zero. */
#define th_splat(value) ((value) - (th_vector){0})

TH_INLINE th_vector th_blend(th_mask mask, th_vector yes, th_vector no) {
  return (th_vector)((mask & (th_mask)yes) | (~mask & (th_mask)no));
}
#define th_where(mask, yes, no) th_blend(mask, th_splat(yes), th_splat(no))

/* Either, if one is NaN. */
TH_INLINE th_vector th_higher(th_vector a, th_vector b) {
#if TH_REAL_BITS && TH_VECTOR_BYTES == 64
  return BY_WIDTH(_mm512_max_ps, _mm512_max_pd)(a, b);
#elif TH_REAL_BITS && TH_VECTOR_BYTES == 32
  return BY_WIDTH(_mm256_max_ps, _mm256_max_pd)(a, b);
#elif TH_VECTOR_BYTES == 64
  return sizeof(th_element) == 8 ? (th_vector)_mm512_max_epi64((__m512i)a, (__m512i)b)
                                 : th_blend(a > b, a, b);
#else
  return th_blend(a > b, a, b);
#endif
}

TH_INLINE th_vector th_flag(th_mask mask) { return th_where(mask, 1, 0); }
TH_INLINE th_vector th_plus(th_vector a, th_vector b) { return a + b; }
TH_INLINE th_vector th_times(th_vector a, th_vector b) { return a * b; }

/* 0, 1, 2 and so on. */
TH_INLINE th_mask th_lane_positions(void) {
  th_mask positions = {0};
#pragma GCC unroll 64
  for (int i = 0; i < TH_LANES; i++) {
    positions[i] = (th_lane)i;
  }
  return positions;
}

TH_INLINE th_mask th_first_lanes(int64_t lanes) { return th_lane_positions() < (th_lane)lanes; }

/* The first lanes of a vector, and `filler` in the others. */
TH_INLINE th_vector th_only(int64_t lanes, th_vector vector, th_element filler) {
  return lanes == TH_LANES ? vector : th_where(th_first_lanes(lanes), vector, filler);
}

#if TH_VECTOR_BYTES == 32
TH_INLINE __m256i first_words(int64_t bytes) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)bytes),
                            _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
}
#endif

/* Reads and writes the first `bytes` of a vector, and touches no memory past them. */
TH_INLINE th_vector th_read(const void *from, int64_t bytes) {
  th_vector vector = {0};
#if TH_VECTOR_BYTES == 64
  if (!__builtin_constant_p(bytes)) {
    return (th_vector)_mm512_maskz_loadu_epi8(UINT64_MAX >> (64 - bytes), from);
  }
#elif TH_VECTOR_BYTES == 32
  if (!__builtin_constant_p(bytes) && sizeof(th_element) >= 4) {
    return (th_vector)_mm256_maskload_epi32(from, first_words(bytes));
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
#elif TH_VECTOR_BYTES == 32
  if (!__builtin_constant_p(bytes) && sizeof(th_element) >= 4) {
    _mm256_maskstore_epi32(to, first_words(bytes), (__m256i)vector);
    return;
  }
#endif
  memcpy(to, &vector, (size_t)bytes);
}

/* Writes past the cache where the level can. The address is aligned to a vector. */
TH_INLINE void th_stream(void *to, th_vector vector) {
#if TH_VECTOR_BYTES == 64
  _mm512_stream_si512(to, (__m512i)vector);
#elif TH_VECTOR_BYTES == 32
  _mm256_stream_si256(to, (__m256i)vector);
#else
  th_write(to, vector, TH_VECTOR_BYTES);
#endif
}

TH_INLINE th_vector th_load_lanes(const void *from, int64_t lanes) {
  return th_read(from, lanes * (int64_t)sizeof(th_element));
}

TH_INLINE void th_store_lanes(void *to, int64_t lanes, th_vector vector) {
  th_write(to, vector, lanes * (int64_t)sizeof(th_element));
}

/* Runs the statements for each vector of `count` elements: `lanes` of them, from `at`. */
#define TH_EACH_VECTOR(count, ...)                     \
  do {                                                 \
    int64_t at = 0;                                    \
    for (; at + TH_LANES <= (count); at += TH_LANES) { \
      const int64_t lanes = TH_LANES;                  \
      __VA_ARGS__;                                     \
    }                                                  \
    if (at < (count)) {                                \
      const int64_t lanes = (count)-at;                \
      __VA_ARGS__;                                     \
    }                                                  \
  } while (0)

/* Bit i is lane i of the mask. For elements of 4 or 8 bytes. */
TH_INLINE uint64_t th_lane_bits(th_mask mask) {
  const bool narrow = sizeof(th_element) == 4;
#if TH_VECTOR_BYTES == 64
  return narrow ? _mm512_movepi32_mask((__m512i)mask) : _mm512_movepi64_mask((__m512i)mask);
#elif TH_VECTOR_BYTES == 32
  return (uint64_t)(narrow ? _mm256_movemask_ps((__m256)mask) : _mm256_movemask_pd((__m256d)mask));
#else
  return (mask[0] & 1U) | (mask[1] & 2U) |
         (narrow ? (mask[TH_LANES - 2] & 4U) | (mask[TH_LANES - 1] & 8U) : 0);
#endif
}

TH_INLINE bool th_all(th_mask mask) { return th_lane_bits(mask) == UINT64_MAX >> (64 - TH_LANES); }

/* Picks lanes by their positions in `a` followed by `b`. */
TH_INLINE th_vector th_shuffle(th_vector a, th_vector b, th_mask positions) {
#ifdef __clang__
  th_vector picked;
  for (int i = 0; i < TH_LANES; i++) {
    picked[i] = (positions[i] < TH_LANES ? a : b)[positions[i] % TH_LANES];
  }
  return picked;
#else
  return __builtin_shuffle(a, b, positions);
#endif
}

/* The sum of the lanes, by halves. */
TH_INLINE th_element th_lane_sum(th_vector a) {
#pragma GCC unroll 6
  for (int bit = TH_LANES / 2; bit > 0; bit /= 2) {
    a += th_shuffle(a, a, th_lane_positions() ^ (th_lane)bit);
  }
  return a[0];
}

/* The highest lane, in every lane. */
TH_INLINE th_vector th_highest_everywhere(th_vector a) {
#pragma GCC unroll 6
  for (int bit = 1; bit < TH_LANES; bit *= 2) {
    a = th_higher(a, th_shuffle(a, a, th_lane_positions() ^ (th_lane)bit));
  }
  return a;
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
      a[i] = (th_element)function(a[i], b[i]);             \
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
