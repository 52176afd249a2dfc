/* The functions that stand on an exponential or a logarithm with more digits than an element has,
 * within 2 ULP; a part of real.h. Powers and logarithms that an element can hold come out exact. */

// clang-format off
#if TH_REAL_BITS == 32
static const float sinh_terms[] = {0.166666627F, 0.00833352096F, 0.000198155001F, 2.89398463e-06F};
static const float expm1_terms[] = {
    0.5F, 0.166666657F, 0.0416663699F, 0.0083333822F, 0.00139401352F, 0.000198498281F};
static const float fine_log_terms[] = {0.666666687F, 0.400001228F, 0.285506517F, 0.233347207F};
static const float log2_of_e[] = {0x1.715476p+0F, 0x1.4ae0cp-26F};
static const float log10_of_e[] = {0x1.bcb7b2p-2F, -0x1.5b235ep-27F};
#else
static const double sinh_terms[] = {
    0.16666666666666666, 0.008333333333333394, 0.00019841269841239546, 2.755731923134123e-06,
    2.5052107400905504e-08, 1.6059120403636682e-10, 7.643719793947354e-13, 2.8944128190618187e-15};
static const double expm1_terms[] = {
    0.5, 0.16666666666666677, 0.04166666666666654, 0.008333333333322136, 0.0013888888888951474,
    0.00019841269885016323, 2.480158719109234e-05, 2.7557245191324436e-06, 2.755738823538856e-07,
    2.51087339805231e-08, 2.0879518781208244e-09};
static const double fine_log_terms[] = {
    0.6666666666666666, 0.400000000000009, 0.28571428570790336, 0.22222222394601215,
    0.18181795342244458, 0.15386255423264036, 0.13268363076804754, 0.1309081616206288};
static const double log2_of_e[] = {0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56};
static const double log10_of_e[] = {0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57};
#endif
// clang-format on

/* exp(a) = scale (1 + r + tail), where the scale is a power of two. */
typedef struct exponential {
  th_vector scale, r, tail;
} exponential;

TH_INLINE exponential split_exp(two_parts a) {
  const th_vector rounded = th_fma(a.high, CONSTANT(M_LOG2E), ROUNDER);
  const th_vector n = rounded - ROUNDER;
  const th_vector r = th_fma(n, th_splat(-log_of_2[0]), a.high);
  const th_vector r_low = th_fma(n, th_splat(-log_of_2[1]), a.low);
  const th_vector curve = r * r * LONG_POLYNOMIAL(r, expm1_terms);
  return (exponential){(th_vector)((th_mask)CONSTANT(1) + ((th_mask)rounded << FRACTION_BITS)), r,
                       curve + th_fma(r_low, r + curve, r_low)};
}

/* The method of corrected_log. The tail is the only part whose rounding shows. */
TH_INLINE two_parts split_log(th_vector a, th_vector *tail) {
  th_vector n;
  const th_vector f = fraction_of(a, &n);
  const th_vector inverse = 2 / (2 + f);
  const th_vector twice_s = f * inverse;
  const th_vector s = twice_s * (th_element)0.5;
  const th_vector low = th_fma(-s, f, f - twice_s) * inverse;
  const th_vector z = s * s;
  *tail = th_fma(s * z, POLYNOMIAL(z, fine_log_terms), th_fma(low, z, low));
  const two_parts whole = product_of((two_parts){th_splat(log_of_2[0]), th_splat(log_of_2[1])}, n);
  const two_parts sum = exact_sum(whole.high, twice_s);
  return exact_sum(sum.high, *tail + (sum.low + whole.low));
}

TH_INLINE th_vector scaled_log(th_vector a, const th_element *factor) {
  th_vector tail;
  const two_parts log = split_log(a, &tail);
  return th_fma(log.high, th_splat(factor[0]),
                th_fma(log.high, th_splat(factor[1]), log.low * factor[0]));
}

TH_INLINE th_vector quick_log2(th_vector a) { return scaled_log(a, log2_of_e); }
TH_INLINE th_vector quick_log10(th_vector a) { return scaled_log(a, log10_of_e); }
WITH_RARE_LANES(log2, (a >= least_normal) & (a < TH_HIGHEST), SLEEF(log2))
WITH_RARE_LANES(log10, (a >= least_normal) & (a < TH_HIGHEST), SLEEF(log10))

TH_INLINE th_vector quick_expm1(th_vector a) {
  const exponential e = split_exp((two_parts){a, {0}});
  return th_blend(a == 0, a, th_fma(e.scale, e.tail, th_fma(e.scale, e.r, e.scale - 1)));
}

static inline th_vector far_expm1(th_vector a) { return careful_exp(a) - 1; }
WITH_RARE_LANES(expm1, th_abs(a) < EXP_LIMIT, far_expm1)

/* (exp |a| + sign / exp |a|) / 2 */
TH_INLINE th_vector hyperbolic(th_vector a, th_element sign) {
  const exponential e = split_exp((two_parts){th_abs(a), {0}});
  const th_vector half = e.scale * (th_element)0.5;
  const th_vector rest = e.r + e.tail;
  return half + th_fma(half, rest, sign / 4 / th_fma(half, rest, half));
}

TH_INLINE th_vector quick_cosh(th_vector a) { return hyperbolic(a, 1); }

TH_INLINE th_vector quick_sinh(th_vector a) {
  const th_vector z = a * a;
  return th_blend(z < (th_element)(1.5 * 1.5), th_fma(a * z, POLYNOMIAL(z, sinh_terms), a),
                  flipped(hyperbolic(a, -1), (th_mask)a));
}
WITH_RARE_LANES(cosh, th_abs(a) < EXP_LIMIT, careful_cosh)
WITH_RARE_LANES(sinh, th_abs(a) < EXP_LIMIT, careful_sinh)

/* Mends `result`, which is |a|^b where `usual`, for the other lanes and for negative bases. */
static __attribute__((noinline, unused)) th_vector rare_powers(th_vector a, th_vector b,
                                                               th_vector result, th_mask usual) {
  const th_mask whole = b == th_trunc(b);
  const th_mask odd = whole & (b / 2 != th_trunc(b / 2));
  const th_mask vanishes = (a == 0) & (b > 0);
  usual = (usual & ((a > 0) | whole)) | vanishes;
  result = flipped(th_where(vanishes, 0, result), (th_mask)a & odd);
  return th_all(usual) ? result : th_blend(usual, result, careful_pow(a, b));
}

TH_INLINE th_vector th_pow(th_vector a, th_vector b) {
  th_vector tail;
  const two_parts power = product_of(split_log(th_abs(a), &tail), b);
  const exponential e = split_exp(power);
  const two_parts sum = exact_sum(CONSTANT(1), e.r);
  const th_vector result = (sum.high + (sum.low + e.tail)) * e.scale;
  const th_mask usual = (th_abs(a) >= least_normal) & (th_abs(a) < TH_HIGHEST) &
                        (th_abs(power.high) < EXP_LIMIT) & (th_abs(b * tail) < (th_element)0.1);
  return __builtin_expect(th_all(usual & (a > 0)), true) ? result
                                                         : rare_powers(a, b, result, usual);
}
