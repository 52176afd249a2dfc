/* The words of formulas for integer types; a part of vector.h.
 *
 * Each is defined for every operand. Operations refuse a zero divisor, but the unused lanes of a
 * last vector still hold one. */

#define TH_HIGHEST INT64_MAX
#define TH_LOWEST INT64_MIN

TH_INLINE th_vector th_fma(th_vector a, th_vector b, th_vector c) { return a * b + c; }
TH_INLINE th_mask th_is_nan(th_vector a) { return (th_mask)(a & 0); }
TH_INLINE th_vector th_abs(th_vector a) { return th_where(a < 0, -a, a); }

/* The lowest integer over -1 traps, so -1 is taken apart, and the quotient wraps. */
TH_INLINE th_element quotient(int64_t a, int64_t b) {
  return (th_element)(b == 0 || b == -1 ? -a : a / b);
}

TH_INLINE th_element truncated_modulus(int64_t a, int64_t b) {
  return (th_element)(b == 0 || b == -1 ? 0 : a % b);
}

TH_INLINE th_element floored_modulus(int64_t a, int64_t b) {
  const int64_t rest = (int64_t)truncated_modulus(a, b);
  return (th_element)(rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest);
}

TH_INLINE th_element power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) {
    return 0;
  }
  int64_t result = 1;
  for (uint64_t bits = (uint64_t)exponent; bits != 0; bits >>= 1U, base *= base) {
    result *= bits & 1U ? base : 1;
  }
  return (th_element)result;
}

enum { ELEMENT_BITS = 8 * sizeof(th_element) };

TH_INLINE th_element shifted_left(uint64_t a, uint64_t count) {
  return (th_element)(count < ELEMENT_BITS ? a << count : 0);
}

/* Zeros come in from the left, whatever the sign. */
TH_INLINE th_element shifted_right(uint64_t a, uint64_t count) {
  return (th_element)(count < ELEMENT_BITS ? (a & (UINT64_MAX >> (64 - ELEMENT_BITS))) >> count
                                           : 0);
}

TH_BY_LANE_2(divide_each, quotient)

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

TH_BY_LANE_2(th_fmod, truncated_modulus)
TH_BY_LANE_2(th_remainder, floored_modulus)
TH_BY_LANE_2(th_pow, power)
TH_BY_LANE_2(th_shift_left, shifted_left)
TH_BY_LANE_2(th_shift_right, shifted_right)
