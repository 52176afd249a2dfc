/* The words of formulas for integer types; a part of vector.h. */

#define TH_HIGHEST INT64_MAX
#define TH_LOWEST INT64_MIN

TH_INLINE th_vector th_fma(th_vector a, th_vector b, th_vector c) { return a * b + c; }
TH_INLINE th_mask th_is_nan(th_vector a) { return (th_mask)(a & 0); }
TH_INLINE th_vector th_abs(th_vector a) { return th_where(a < 0, -a, a); }

TH_INLINE int64_t shifted_left(int64_t a, int64_t count) {
  return th_shifted_left(a, count, 8 * sizeof(th_element));
}

TH_INLINE int64_t shifted_right(int64_t a, int64_t count) {
  return th_shifted_right(a, count, 8 * sizeof(th_element));
}

TH_BY_LANE_2(divide_each, th_quotient)

/* Doubles divide integers of up to 32 bits exactly. */
TH_INLINE th_vector th_divide(th_vector a, th_vector b) {
  typedef double doubles __attribute__((vector_size(TH_LANES * sizeof(double))));
  typedef int32_t words __attribute__((vector_size(TH_LANES * sizeof(int32_t))));
  if (sizeof(th_element) == sizeof(int64_t)) {
    return divide_each(a, b);
  }
  const th_mask apart = (b == 0) | ((b < 0) & (b + 1 == 0));
  const doubles exact =
      __builtin_convertvector(__builtin_convertvector(a, words), doubles) /
      __builtin_convertvector(__builtin_convertvector(th_where(apart, 1, b), words), doubles);
  return th_blend(apart, -a,
                  __builtin_convertvector(__builtin_convertvector(exact, words), th_vector));
}

TH_BY_LANE_2(th_fmod, th_truncated_modulus)
TH_BY_LANE_2(th_remainder, th_floored_modulus)
TH_BY_LANE_2(th_pow, th_integer_power)
TH_BY_LANE_2(th_shift_left, shifted_left)
TH_BY_LANE_2(th_shift_right, shifted_right)
