/* The words of formulas for integer types; a part of vector.h. */

#define TH_HIGHEST INT64_MAX
#define TH_LOWEST INT64_MIN

TH_INLINE th_vector th_fma(th_vector a, th_vector b, th_vector c) { return a * b + c; }
TH_INLINE th_mask th_is_nan(th_vector a) { return (th_mask)(a & 0); }
TH_INLINE th_vector th_abs(th_vector a) { return th_where(a < 0, -a, a); }

enum { ELEMENT_BITS = 8 * sizeof(th_element) };
typedef int32_t words __attribute__((vector_size(TH_VECTOR_BYTES)));
typedef uint32_t unsigned_words __attribute__((vector_size(TH_VECTOR_BYTES)));
typedef uint64_t unsigned_longs __attribute__((vector_size(TH_VECTOR_BYTES)));

TH_INLINE bool th_any(th_mask mask) {
#if TH_VECTOR_BYTES == 64
  return _mm512_test_epi64_mask((__m512i)mask, (__m512i)mask) != 0;
#elif TH_VECTOR_BYTES == 32
  return _mm256_movemask_epi8((__m256i)mask) != 0;
#else
  return (((unsigned_longs)mask)[0] | ((unsigned_longs)mask)[1]) != 0;
#endif
}

/* The elements that stand `shift` bits up in each word, as whole words. */
TH_INLINE words part_of_words(th_vector a, int shift, bool is_signed) {
  const int bits = ELEMENT_BITS < 32 ? ELEMENT_BITS : 32;
  const unsigned_words top = (unsigned_words)a << (32 - bits - shift);
  return is_signed ? (words)top >> (32 - bits) : (words)(top >> (32 - bits));
}

/* Processors have few instructions for elements under 32 bits, so those are worked on as words. */
TH_INLINE th_vector by_words(words (*function)(words, words), th_vector a, th_vector b,
                             bool is_signed) {
  const int bits = ELEMENT_BITS < 32 ? ELEMENT_BITS : 32;
  unsigned_words result = {0};
#pragma GCC unroll 4
  for (int shift = 0; shift < 32; shift += bits) {
    const words part =
        function(part_of_words(a, shift, is_signed), part_of_words(b, shift, is_signed));
    result |= ((unsigned_words)part & (UINT32_MAX >> (32 - bits))) << shift;
  }
  return (th_vector)result;
}

/* Quotients are products with a reciprocal, which a loop with one divisor works out once. It is a
 * little too great: enough to make up for rounding, and too little to reach the next integer. */
TH_INLINE words divide_shorts(words a, words b) {
  typedef float floats __attribute__((vector_size(TH_VECTOR_BYTES)));
  const floats reciprocal = (1 + 0x1p-20F) / __builtin_convertvector(b, floats);
  return __builtin_convertvector(__builtin_convertvector(a, floats) * reciprocal, words);
}

/* GCC would convert in two halves, and join halves through memory. */
#if TH_VECTOR_BYTES == 64
#define WORDS_TO_DOUBLES(a) _mm512_cvtepi32_pd((__m256i)(a))
#define JOINED(parts)                                                            \
  (words) _mm512_inserti64x4(_mm512_castsi256_si512((__m256i)(parts).halves[0]), \
                             (__m256i)(parts).halves[1], 1)
#elif TH_VECTOR_BYTES == 32
#define WORDS_TO_DOUBLES(a) _mm256_cvtepi32_pd((__m128i)(a))
#define JOINED(parts) \
  (words) _mm256_set_m128i((__m128i)(parts).halves[1], (__m128i)(parts).halves[0])
#else
#define WORDS_TO_DOUBLES(a) __builtin_convertvector(a, doubles)
#define JOINED(parts) (parts).whole
#endif

TH_INLINE words divide_words(words a, words b) {
  typedef double doubles __attribute__((vector_size(TH_VECTOR_BYTES)));
  typedef int32_t half __attribute__((vector_size(TH_VECTOR_BYTES / 2)));
  union {
    words whole;
    half halves[2];
  } dividend = {a}, divisor = {b};
#pragma GCC unroll 2
  for (int i = 0; i < 2; i++) {
    const doubles reciprocal = (1 + 0x1p-48) / WORDS_TO_DOUBLES(divisor.halves[i]);
    dividend.halves[i] =
        __builtin_convertvector(WORDS_TO_DOUBLES(dividend.halves[i]) * reciprocal, half);
  }
  return JOINED(dividend);
}

/* For magnitudes under 2^48, which become doubles by lying in the low bits of 2^52. The halves keep
 * the quotient clear of whole numbers, and make the rounding go down. */
TH_INLINE unsigned_longs divide_magnitudes(unsigned_longs a, unsigned_longs b) {
  typedef double doubles __attribute__((vector_size(TH_VECTOR_BYTES)));
  const uint64_t offset = UINT64_C(0x433) << 52U;
  const doubles quotient =
      ((doubles)(a | offset) - (0x1p52 - 0.5)) * (1 / ((doubles)(b | offset) - 0x1p52));
  return (unsigned_longs)(quotient - 0.5 + 0x1.8p52) - (offset | UINT64_C(1) << 51U);
}

TH_BY_LANE_2(divide_each, th_quotient)

/* As in th_quotient, zero and -1 are taken apart. */
TH_INLINE th_vector th_divide(th_vector a, th_vector b) {
  const th_mask apart = (b == 0) | ((b < 0) & (b + 1 == 0));
  const th_vector divisor = th_where(apart, 1, b);
  if (ELEMENT_BITS < 32) {
    return by_words(divide_shorts, a, th_where(b == 0, 1, b), (th_element)-1 < 1);
  }
  if (ELEMENT_BITS == 32) {
    return th_blend(apart, -a, (th_vector)divide_words((words)a, (words)divisor));
  }
  const unsigned_longs magnitudes[] = {(unsigned_longs)th_abs(a), (unsigned_longs)th_abs(divisor)};
  if (th_any((th_mask)((magnitudes[0] | magnitudes[1]) >> 48U != 0))) {
    return divide_each(a, b);
  }
  const th_vector quotient = (th_vector)divide_magnitudes(magnitudes[0], magnitudes[1]);
  return th_blend((a ^ b) < 0, -quotient, quotient);
}

TH_INLINE th_vector th_fmod(th_vector a, th_vector b) { return a - th_divide(a, b) * b; }

TH_INLINE th_vector th_remainder(th_vector a, th_vector b) {
  const th_vector rest = th_fmod(a, b);
  return rest + th_where((rest != 0) & ((rest ^ b) < 0), b, 0);
}

/* A negative power is zero, unless the base is 1 or -1. */
TH_INLINE th_vector th_pow(th_vector base, th_vector exponent) {
  th_vector result = th_where((exponent & 1) != 0, base, 1);
  result = th_where((exponent >= 0) | (th_abs(base) == 1), result, 0);
  exponent = th_where(exponent < 0, 0, exponent);
  for (exponent >>= 1; th_any(exponent != 0); exponent >>= 1) {
    base *= base;
    result *= th_where((exponent & 1) != 0, base, 1);
  }
  return result;
}
#define th_pow_uniform th_pow

TH_INLINE words words_left(words a, words count) {
  return (words)((unsigned_words)a << (unsigned_words)count);
}

TH_INLINE words words_right(words a, words count) {
  return (words)((unsigned_words)a >> (unsigned_words)count);
}

/* Zeros come in from either side, and a count outside the width shifts everything out. */
TH_INLINE th_vector shifted(th_vector a, th_vector count, bool left) {
  const th_vector within = count & (ELEMENT_BITS - 1);
  const unsigned_longs longs = (unsigned_longs)a;
  const th_vector result =
      ELEMENT_BITS < 64
          ? by_words(left ? words_left : words_right, a, within, false)
          : (th_vector)(left ? longs << (unsigned_longs)within : longs >> (unsigned_longs)within);
  return th_where(within == count, result, 0);
}

TH_INLINE th_vector th_shift_left(th_vector a, th_vector count) { return shifted(a, count, true); }
TH_INLINE th_vector th_shift_right(th_vector a, th_vector count) {
  return shifted(a, count, false);
}
