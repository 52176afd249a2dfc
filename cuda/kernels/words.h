/* The words of formulas, on single elements. They follow whichever th_element is in scope. */
#ifndef TH_CUDA_WORDS_H
#define TH_CUDA_WORDS_H

#include "dialect.h"

#define IS_REAL ((th_element)0.5 != 0)
#define IS_FLOAT (IS_REAL && sizeof(th_element) == sizeof(float))
#define TH_HIGHEST (IS_REAL ? (th_element)INFINITY : (th_element)INT64_MAX)
#define TH_LOWEST (IS_REAL ? (th_element)-INFINITY : (th_element)(-INT64_MAX - 1))

#define LIBM(name, a) (IS_FLOAT ? (th_element)name##f((float)(a)) : (th_element)name((double)(a)))
#define LIBM_2(name, a, b)                                \
  (IS_FLOAT ? (th_element)name##f((float)(a), (float)(b)) \
            : (th_element)name((double)(a), (double)(b)))
/* C computes narrow integers as ints, where the CPU's vectors wrap at every step. */
#define WHOLE(a) ((int64_t)(th_element)(a))
#define OVER(a, b) \
  (IS_FLOAT ? (th_element)((float)(a) / (float)(b)) : (th_element)((double)(a) / (double)(b)))
#define EITHER(real, integer) (IS_REAL ? (th_element)(real) : (th_element)(integer))

#define th_where(test, yes, no) ((test) ? (th_element)(yes) : (th_element)(no))
#define th_flag(test) th_where(test, 1, 0)
#define th_is_nan(a) ((a) != (a))
#define th_plus(a, b) ((a) + (b))
#define th_times(a, b) ((a) * (b))
#define th_square(a) ((a) * (a))
#define th_max(a, b) th_where((a) > (b) || th_is_nan(a), a, b)
#define th_min(a, b) th_where((a) < (b) || th_is_nan(a), a, b)
#define th_abs(a) EITHER(LIBM(fabs, a), (a) < 0 ? 0 - (uint64_t)WHOLE(a) : (uint64_t)WHOLE(a))

#define th_exp(a) LIBM(exp, a)
#define th_log(a) LIBM(log, a)
#define th_log1p(a) LIBM(log1p, a)
#define th_expm1(a) LIBM(expm1, a)
#define th_log2(a) LIBM(log2, a)
#define th_log10(a) LIBM(log10, a)
#define th_erf(a) LIBM(erf, a)
#define th_lgamma(a) LIBM(lgamma, a)
#define th_digamma(a) ((th_element)th_real_digamma((double)(a)))
#define th_sqrt(a) LIBM(sqrt, a)
#define th_sin(a) LIBM(sin, a)
#define th_cos(a) LIBM(cos, a)
#define th_tan(a) LIBM(tan, a)
#define th_asin(a) LIBM(asin, a)
#define th_acos(a) LIBM(acos, a)
#define th_atan(a) LIBM(atan, a)
#define th_sinh(a) LIBM(sinh, a)
#define th_cosh(a) LIBM(cosh, a)
#define th_tanh(a) LIBM(tanh, a)
#define th_floor(a) LIBM(floor, a)
#define th_ceil(a) LIBM(ceil, a)
#define th_trunc(a) LIBM(trunc, a)
#define th_round(a) LIBM(round, a)
#define th_atan2(a, b) LIBM_2(atan2, a, b)
#define th_soft_plus(a) (th_where((a) < 0, 0, a) + th_log1p(th_exp(-LIBM(fabs, a))))

#define th_divide(a, b) EITHER(OVER(a, b), th_quotient(WHOLE(a), WHOLE(b)))
#define th_fmod(a, b) EITHER(LIBM_2(fmod, a, b), th_truncated_modulus(WHOLE(a), WHOLE(b)))
#define th_remainder(a, b)                                    \
  EITHER(th_real_modulus((double)(a), (double)(b), IS_FLOAT), \
         th_floored_modulus(WHOLE(a), WHOLE(b)))
#define th_pow(a, b) EITHER(LIBM_2(pow, a, b), th_integer_power(WHOLE(a), WHOLE(b)))
/* CUDA's pow is not exact even for a whole power of two. */
TH_INLINE double two_to_the(double count) {
  return count == trunc(count) && fabs(count) < 2048 ? ldexp(1.0, (int)count) : exp2(count);
}
#define TWO_TO_THE(b) ((th_element)two_to_the((double)(b)))
#define th_shift_left(a, b) \
  EITHER((a)*TWO_TO_THE(b), th_shifted_left(WHOLE(a), WHOLE(b), 8 * sizeof(th_element)))
#define th_shift_right(a, b) \
  EITHER(OVER(a, TWO_TO_THE(b)), th_shifted_right(WHOLE(a), WHOLE(b), 8 * sizeof(th_element)))

/* The common exponents are exact and quick, as on the CPU. */
#define COMMON_POWER(a, p) ((p) == 2 ? (a) * (a) : (p) == 1 ? (a) : th_sqrt(a))
#define IS_COMMON(p) ((p) == 2 || (p) == 1 || (p) == (th_element)0.5)
#define th_pow_uniform(a, p)                          \
  (!IS_REAL          ? th_pow(a, p)                   \
   : IS_COMMON(p)    ? COMMON_POWER(a, p)             \
   : IS_COMMON(-(p)) ? OVER(1, COMMON_POWER(a, -(p))) \
   : (p) == 3        ? (a) * (a) * (a)                \
                     : LIBM_2(pow, a, p))

/* Names an element of one type, converted from a variable of another. */
#define TAKE(name, from_type, from) \
  th_element name;                  \
  th_convert(ELEMENT_TYPE, &name, from_type, from)

/* Names a number that the host stored as an element. */
#define NUMBER(name, stored)            \
  const th_scalar name##_bits = stored; \
  th_element name;                      \
  memcpy(&name, &name##_bits, sizeof name)

#endif
