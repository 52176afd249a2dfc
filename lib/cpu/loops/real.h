/* The words of formulas for real types; a part of vector.h. */
#include <sleef.h>

#define TH_HIGHEST ((th_element)INFINITY)
#define TH_LOWEST ((th_element)-INFINITY)

/* LIBM(sin) is the function for one element, and SLEEF(sin) the one for a vector, within 1 ULP. */
#if TH_REAL_BITS == 32
#define LIBM(name) name##f
#define SLEEF_BY_WIDTH(name, floats, doubles, level) Sleef_##name##f##floats##_u10##level
#else
#define LIBM(name) name
#define SLEEF_BY_WIDTH(name, floats, doubles, level) Sleef_##name##d##doubles##_u10##level
#endif
#if TH_VECTOR_BYTES == 64
#define SLEEF(name) SLEEF_BY_WIDTH(name, 16, 8, avx512f)
#elif TH_VECTOR_BYTES == 32
#define SLEEF(name) SLEEF_BY_WIDTH(name, 8, 4, avx2)
#elif defined(__x86_64__)
#define SLEEF(name) SLEEF_BY_WIDTH(name, 4, 2, sse2)
#else
#define SLEEF(name) SLEEF_BY_WIDTH(name, 4, 2, advsimd)
#endif

// NOLINTNEXTLINE(misc-redundant-expression): only NaN differs from itself.
TH_INLINE th_mask th_is_nan(th_vector a) { return a != a; }

/* SLEEF makes NaNs with every bit set, which LuaJIT would take for nil through a raw pointer. */
TH_INLINE th_vector plain_nan(th_vector a) { return th_where(th_is_nan(a), (th_element)NAN, a); }

TH_BY_LANE(th_sqrt, LIBM(sqrt))
TH_BY_LANE(th_floor, LIBM(floor))
TH_BY_LANE(th_ceil, LIBM(ceil))
TH_BY_LANE(th_trunc, LIBM(trunc))
TH_BY_LANE(careful_digamma, (th_element)th_real_digamma)
/* The plain lgamma writes a global sign. */
#define LGAMMA(a) (th_element) lgamma_r(a, &(int){0})
#if TH_REAL_BITS == 32
/* SLEEF's is quicker for floats, but strays for those that are negative, tiny or huge. */
static inline th_vector th_lgamma(th_vector a) {
  th_vector result = SLEEF(lgamma)(a);
  for (uint64_t left = th_lane_bits(~((a > 1e-30F) & (a < 1e30F))); left != 0; left &= left - 1) {
    result[__builtin_ctzll(left)] = LGAMMA(a[__builtin_ctzll(left)]);
  }
  return result;
}
#else
TH_BY_LANE(th_lgamma, LGAMMA)
#endif
TH_BY_LANE_2(careful_fmod, LIBM(fmod))

TH_INLINE th_vector th_abs(th_vector a) {
  return (th_vector)((th_mask)a & ~(th_mask)th_splat((th_element)-0.0));
}

/* Halves go away from zero. Adding a whole half would also carry the number just below one. */
TH_INLINE th_vector th_round(th_vector a) {
  const th_vector almost_half = th_splat(BY_WIDTH(0x1.fffffep-2F, 0x1.fffffffffffffp-2));
  return th_trunc(a + (th_vector)((th_mask)almost_half | ((th_mask)a ^ (th_mask)th_abs(a))));
}

/* a * b + c, rounded once where the level can. */
TH_INLINE th_vector th_fma(th_vector a, th_vector b, th_vector c) {
#if TH_VECTOR_BYTES == 64
  return BY_WIDTH(_mm512_fmadd_ps, _mm512_fmadd_pd)(a, b, c);
#elif TH_VECTOR_BYTES == 32
  return BY_WIDTH(_mm256_fmadd_ps, _mm256_fmadd_pd)(a, b, c);
#else
  return a * b + c;
#endif
}

TH_INLINE th_vector th_divide(th_vector a, th_vector b) { return a / b; }

/* SLEEF overflows early in these, so the lanes that are `far` are done again one by one. */
#define TH_LIMITED(function, name, far)                                     \
  static inline th_vector function(th_vector a) {                           \
    th_vector result = plain_nan(SLEEF(name)(a));                           \
    for (uint64_t left = th_lane_bits(far); left != 0; left &= left - 1) {  \
      result[__builtin_ctzll(left)] = LIBM(name)(a[__builtin_ctzll(left)]); \
    }                                                                       \
    return result;                                                          \
  }
TH_LIMITED(careful_sinh, sinh, th_abs(a) > BY_WIDTH(88, 709))
TH_LIMITED(careful_cosh, cosh, th_abs(a) > BY_WIDTH(88, 709))
TH_LIMITED(careful_exp, exp, (a > 709) & (a < 710))
TH_LIMITED(careful_log1p, log1p, a > (th_element)1e37)

static inline th_vector careful_pow(th_vector a, th_vector b) {
  th_vector result = plain_nan(SLEEF(pow)(a, b));
  const th_mask far = (th_abs(result) == TH_HIGHEST) | (th_abs(a) > BY_WIDTH(1e37F, 1e300));
  for (uint64_t left = th_lane_bits(far); left != 0; left &= left - 1) {
    const int lane = __builtin_ctzll(left);
    result[lane] = LIBM(pow)(a[lane], b[lane]);
  }
  return result;
}

TH_INLINE double floored_modulus(double a, double b) {
  return th_real_modulus(a, b, TH_REAL_BITS == 32);
}
TH_BY_LANE_2(careful_remainder, floored_modulus)

#ifdef __FMA__
#include "cpu/loops/elementary.h"
/* These build on it. */
#include "cpu/loops/circular.h"
#include "cpu/loops/powers.h"
#else
#define th_tan(a) plain_nan(SLEEF(tan)(a))
#define th_asin(a) plain_nan(SLEEF(asin)(a))
#define th_acos(a) plain_nan(SLEEF(acos)(a))
#define th_atan(a) plain_nan(SLEEF(atan)(a))
#define th_atan2(a, b) plain_nan(SLEEF(atan2)(a, b))
#define th_expm1(a) plain_nan(SLEEF(expm1)(a))
#define th_log2(a) plain_nan(SLEEF(log2)(a))
#define th_log10(a) plain_nan(SLEEF(log10)(a))
#define th_pow careful_pow
#define th_sinh careful_sinh
#define th_cosh careful_cosh
#define th_remainder careful_remainder
#define th_exp careful_exp
#define th_log(a) plain_nan(SLEEF(log)(a))
#define th_log1p careful_log1p
#define th_fmod careful_fmod
#define th_sin(a) plain_nan(SLEEF(sin)(a))
#define th_cos(a) plain_nan(SLEEF(cos)(a))
#define th_tanh(a) plain_nan(SLEEF(tanh)(a))
TH_BY_LANE(th_erf, LIBM(erf))
#endif

/* The method of th_real_digamma, for positive numbers. Its ten steps are taken in pairs. */
TH_INLINE th_vector th_digamma(th_vector a) {
  const th_mask usual = (a > (th_element)1e-30) & (a < TH_HIGHEST);
  const th_vector w = a * (a + 9);
  const th_vector steps = (2 * a + 9) * (1 / w + (2 * w + 22) / ((w + 8) * (w + 14)) +
                                         (2 * w + 38) / ((w + 18) * (w + 20)));
  const th_vector x = th_blend(a < 10, a + 10, a);
  const th_vector inverse = 1 / x;
  const th_vector z = inverse * inverse;
  static const double terms[] = {1. / 12,  691. / 32760, 1. / 132, 1. / 240,
                                 1. / 252, 1. / 120,     1. / 12};
  th_vector series = {0};
  for (size_t i = 0; i < sizeof terms / sizeof *terms; i++) {
    series = z * ((th_element)terms[i] - series);
  }
  const th_vector result = (th_log(x) - th_where(a < 10, steps, 0)) - (inverse / 2 + series);
  return th_all(usual) ? result : th_blend(usual, result, careful_digamma(a));
}

TH_INLINE th_vector th_square(th_vector a) { return a * a; }

/* log(1 + exp(a)), which overflows nowhere. */
TH_INLINE th_vector th_soft_plus(th_vector a) {
  return th_where(a < 0, 0, a) + th_log1p(th_exp(-th_abs(a)));
}

/* The power for an exponent that is the same in every lane. The common ones are exact and quick. */
TH_INLINE th_vector th_pow_uniform(th_vector a, th_vector exponent) {
  const th_element p = exponent[0];
  const th_element magnitude = LIBM(fabs)(p);
  if (magnitude == 2 || magnitude == 1 || magnitude == 0.5) {
    const th_vector raised = magnitude == 2 ? a * a : magnitude == 1 ? a : th_sqrt(a);
    return p < 0 ? 1 / raised : raised;
  }
  return p == 3 ? a * a * a : th_pow(a, exponent);
}

TH_INLINE th_vector th_shift_left(th_vector a, th_vector count) {
  return a * th_pow(th_splat(2), count);
}

TH_INLINE th_vector th_shift_right(th_vector a, th_vector count) {
  return a / th_pow(th_splat(2), count);
}
