/* exp, log, log1p, tanh, sin, cos and erf as inlined polynomials, within 2 ULP, and remainders; a
 * part of real.h.
 *
 * They need fused multiplication. The terms are minimax fits, lowest power first. */

// clang-format off
#if TH_REAL_BITS == 32
enum { FRACTION_BITS = 23, EXP_LIMIT = 87, ANGLE_LIMIT = 1 << 14 };
static const float least_normal = 0x1p-126F;
static const float log_of_2[] = {0x1.62e43p-1F, -0x1.05c61p-29F};
static const float quarter_turn[] = {0x1.921fb6p0F, -0x1.777a5cp-25F, -0x1.ee59dap-50F};
static const float exp_terms[] = {1, 1, 0.499999934F, 0.166665205F, 0.0416683901F, 0.00836873675F, 0.00138145473F};
static const float decay_terms[] = {1.00000008F, -2, 1.99995441F, -1.33332032F, 0.670696225F, -0.267817349F}; /* exp(-2x) */
static const float log_terms[] = {0.666667765F, 0.399775207F, 0.298723317F};
static const float tanh_terms[] = {-0.333332839F, 0.133314911F, -0.0537434818F, 0.0206505396F, -0.00571699632F};
static const float sin_terms[] = {-0.166666548F, 0.00833216869F, -0.000195159805F};
static const float cos_terms[] = {1, -0.5F, 0.0416666228F, -0.00138867464F, 2.43887792e-05F};
#else
enum { FRACTION_BITS = 52, EXP_LIMIT = 708, ANGLE_LIMIT = 1 << 28 };
static const double least_normal = 0x1p-1022;
static const double log_of_2[] = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
static const double quarter_turn[] = {0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110};
static const double exp_terms[] = {
    1, 1, 0.5000000000000011, 0.16666666666666413, 0.041666666666529836, 0.008333333333494801,
    0.0013888888943725149, 0.0001984126950608723, 2.480149299131085e-05, 2.7557586598797056e-06,
    2.7630289626655013e-07, 2.5000057370607656e-08};
static const double decay_terms[] = {
    1, -2, 2.0000000000000075, -1.3333333333333346, 0.6666666666637635, -0.26666666666622013,
    0.08888888929971309, -0.02539682546001368, 0.0063491800741515385, -0.0014109307028380294,
    0.0002829613219509173, -5.1425832559361584e-05};
static const double log_terms[] = {
    0.6666666666666735, 0.3999999999941308, 0.2857142874277506, 0.22222198530329965,
    0.181835667063321, 0.1531398591366512, 0.14796632395963752};
static const double tanh_terms[] = {
    -0.33333333333332876, 0.13333333333264905, -0.053968253932477527, 0.021869487601869273,
    -0.008863221318144734, 0.0035919915625514847, -0.0014549704379458496, 0.0005863523697025151,
    -0.00022863302755658072, 7.721895325953258e-05, -1.6107442507588904e-05};
static const double sin_terms[] = {
    -0.16666666666666632, 0.0083333333333222, -0.00019841269829628494, 2.7557313627206715e-06,
    -2.50507476188252e-08, 1.5896167460808845e-10};
static const double cos_terms[] = {
    1, -0.5, 0.041666666666666484, -0.0013888888888863398, 2.4801587284738397e-05,
    -2.7557313267160724e-07, 2.0875599279431344e-09, -1.1354048086956156e-11};
#endif
// clang-format on

#define CONSTANT(number) th_splat((th_element)(number))
/* Added to a small real, this rounds it to an integer and leaves that in the low bits. */
#define ROUNDER CONSTANT(INT64_C(3) << (FRACTION_BITS - 1))

TH_INLINE th_vector horner(th_vector x, const th_element *terms, int count) {
  th_vector sum = th_splat(terms[count - 1]);
#pragma GCC unroll 16
  for (int i = count - 2; i >= 0; i--) {
    sum = th_fma(sum, x, th_splat(terms[i]));
  }
  return sum;
}
#define POLYNOMIAL(x, terms) horner(x, terms, sizeof(terms) / sizeof *(terms))

/* The odd and even terms in two chains, which halves the wait. The first is still added last. */
TH_INLINE th_vector paired_horner(th_vector x, const th_element *terms, int count) {
  const th_vector square = x * x;
  th_vector sums[2] = {{0}};
#pragma GCC unroll 24
  for (int i = count - 1; i > 0; i--) {
    sums[i % 2] =
        i + 2 < count ? th_fma(sums[i % 2], square, th_splat(terms[i])) : th_splat(terms[i]);
  }
  return th_fma(th_fma(sums[0], x, sums[1]), x, th_splat(terms[0]));
}
#define LONG_POLYNOMIAL(x, terms) paired_horner(x, terms, sizeof(terms) / sizeof *(terms))

/* `a`, negated where `sign` has its top bit set. */
TH_INLINE th_vector flipped(th_vector a, th_mask sign) {
  return (th_vector)((th_mask)a ^ (sign & (th_mask)CONSTANT(-0.0)));
}

/* A number as the sum of its leading digits and a much smaller rest. */
typedef struct two_parts {
  th_vector high, low;
} two_parts;

/* `larger` has no digit below the last one of `smaller`. */
TH_INLINE two_parts exact_sum(th_vector larger, th_vector smaller) {
  const th_vector sum = larger + smaller;
  return (two_parts){sum, (larger - sum) + smaller};
}

TH_INLINE two_parts product_of(two_parts a, th_vector factor) {
  const th_vector high = a.high * factor;
  return (two_parts){high, th_fma(a.low, factor, th_fma(a.high, factor, -high))};
}

/* 2^n exp(r), where a = n log(2) + r. */
TH_INLINE th_vector quick_exp(th_vector a) {
  const th_vector rounded = th_fma(a, CONSTANT(M_LOG2E), ROUNDER);
  const th_vector n = rounded - ROUNDER;
  const th_vector r = th_fma(n, th_splat(-log_of_2[1]), th_fma(n, th_splat(-log_of_2[0]), a));
  return (th_vector)((th_mask)POLYNOMIAL(r, exp_terms) + ((th_mask)rounded << FRACTION_BITS));
}

/* The f of a = 2^n (1 + f), where 1 + f lies within a factor of the root of 2 from 1. */
TH_INLINE th_vector fraction_of(th_vector a, th_vector *n) {
  const th_mask above = (th_mask)a - (th_mask)CONSTANT(M_SQRT1_2);
  const th_mask exponent = above >> FRACTION_BITS;
  *n = (th_vector)((th_mask)ROUNDER + exponent) - ROUNDER;
  return (th_vector)((th_mask)a - (exponent << FRACTION_BITS)) - 1;
}

/* n log(2) + log(1 + f), where log(1 + f) = 2 atanh(s) for s = f / (2 + f). */
TH_INLINE th_vector corrected_log(th_vector a, th_vector correction) {
  th_vector n;
  const th_vector f = fraction_of(a, &n);
  const th_vector s = f / (2 + f);
  const th_vector z = s * s;
  const th_vector rest = th_fma(s, th_fma(z, POLYNOMIAL(z, log_terms), -f),
                                th_fma(n, th_splat(log_of_2[1]), correction));
  return th_fma(n, th_splat(log_of_2[0]), f + rest);
}

TH_INLINE th_vector quick_log(th_vector a) { return corrected_log(a, CONSTANT(0)); }

/* What the sum loses to rounding comes back through the derivative. Zero keeps its sign. */
TH_INLINE th_vector quick_log1p(th_vector a) {
  const th_vector sum = 1 + a;
  return th_blend(sum == 1, a, corrected_log(sum, (a - (sum - 1)) / sum));
}

/* The sine of an angle that is not negative, plus so many quarter turns. */
TH_INLINE th_vector turned_sine(th_vector a, int quarters) {
  const th_vector rounded = th_fma(a, CONSTANT(M_2_PI), ROUNDER);
  const th_vector n = rounded - ROUNDER;
#pragma GCC unroll 3
  for (int i = 0; i < 3; i++) {
    a = th_fma(n, th_splat(-quarter_turn[i]), a);
  }
  const th_vector z = a * a;
  const th_mask quadrant = (th_mask)rounded + quarters;
  return flipped(th_blend((quadrant & 1) != 0, POLYNOMIAL(z, cos_terms),
                          th_fma(a * z, POLYNOMIAL(z, sin_terms), a)),
                 quadrant << (TH_REAL_BITS - 2));
}

TH_INLINE th_vector quick_sin(th_vector a) {
  return flipped(turned_sine(th_abs(a), 0), (th_mask)a);
}
TH_INLINE th_vector quick_cos(th_vector a) { return turned_sine(th_abs(a), 1); }

/* `rare` takes the lanes that are not `usual`, so no element depends on its neighbours. */
#define WITH_RARE_LANES(name, usual, rare)                                          \
  static __attribute__((noinline, cold, unused))                                    \
  th_vector rare_##name(th_vector a, th_vector result) {                            \
    return th_blend(usual, result, plain_nan(rare(a)));                             \
  }                                                                                 \
  TH_INLINE th_vector th_##name(th_vector a) {                                      \
    const th_vector result = quick_##name(a);                                       \
    return __builtin_expect(th_all(usual), true) ? result : rare_##name(a, result); \
  }
WITH_RARE_LANES(exp, th_abs(a) < EXP_LIMIT, careful_exp)
WITH_RARE_LANES(log, (a >= least_normal) & (a < TH_HIGHEST), SLEEF(log))
WITH_RARE_LANES(log1p, (a > -1) & (a < TH_HIGHEST), careful_log1p)
WITH_RARE_LANES(sin, th_abs(a) < ANGLE_LIMIT, SLEEF(sin))
WITH_RARE_LANES(cos, th_abs(a) < ANGLE_LIMIT, SLEEF(cos))

/* Exact while the quotient is small. Rounding may make that one too great. */
TH_INLINE th_vector th_fmod(th_vector a, th_vector b) {
  const th_vector divisor = th_abs(b);
  const th_vector quotient = th_trunc(th_abs(a) / divisor);
  const th_vector rest = th_fma(-quotient, divisor, th_abs(a));
  const th_vector result = flipped(th_blend(rest < 0, rest + divisor, rest), (th_mask)a);
  const th_mask usual = (quotient < CONSTANT(INT64_C(1) << FRACTION_BITS)) & (divisor < TH_HIGHEST);
  return __builtin_expect(th_all(usual), true) ? result : careful_fmod(a, b);
}

/* The usual case of th_real_modulus, which subtracts with one rounding only for floats. */
TH_INLINE th_vector th_remainder(th_vector a, th_vector b) {
  const th_vector quotient = a / b;
  const th_vector rest = BY_WIDTH(th_fma(-b, th_floor(quotient), a), a - b * th_floor(quotient));
  const th_vector along = flipped(rest, (th_mask)b);
  const th_mask usual = (th_abs(quotient) < 65536) & (along >= 0) & (along < th_abs(b));
  return __builtin_expect(th_all(usual), true) ? rest : careful_remainder(a, b);
}

/* Far from zero it is 1 - 2 / (exp(2a) + 1), which forgives a rougher and quicker exp. The rounder
 * also adds the exponent's bias. */
TH_INLINE th_vector th_tanh(th_vector a) {
  enum { SATURATED = 20 };
  const th_mask sign = (th_mask)CONSTANT(-0.0);
  const th_vector rounder = ROUNDER + BY_WIDTH(127, 1023);
  const th_vector below = th_higher((th_vector)((th_mask)a | sign), CONSTANT(-SATURATED));
  const th_vector rounded = th_fma(below, CONSTANT(-2 * M_LOG2E), rounder);
  const th_vector r = th_fma(rounded - rounder, th_splat(log_of_2[0] / 2), below);
  const th_vector scale = (th_vector)((th_mask)rounded << FRACTION_BITS);
  const th_vector power = BY_WIDTH(POLYNOMIAL(r, decay_terms), LONG_POLYNOMIAL(r, decay_terms));
  const th_vector far = 1 - 2 / th_fma(power, scale, CONSTANT(1));
  const th_vector z = a * a;
  const th_vector near = th_fma(a * z, POLYNOMIAL(z, tanh_terms), a);
  return (th_vector)((th_mask)th_blend(z >= (th_element)(0.625 * 0.625), far, near) |
                     ((th_mask)a & sign));
}

#if TH_REAL_BITS == 32
/* From 1 on it is 1 - p(a - 1)^4: the fourth root of erfc is smooth enough to need no exp. */
TH_INLINE th_vector th_erf(th_vector a) {
  // clang-format off
  static const float near_terms[] = {0.128379166F, -0.37612626F, 0.112835854F, -0.0268538091F, 0.00518832263F, -0.000801014481F, 7.85367956e-05F};
  static const float far_terms[] = {0.629769564F, -0.415488183F, 0.00436460227F, 0.0505910181F, -0.00316855893F, -0.0062364433F, 0.00185172795F, -0.000161642529F};
  // clang-format on
  const th_vector z = a * a;
  const th_vector root = POLYNOMIAL(-1 - th_higher(-th_abs(a), CONSTANT(-4)), far_terms);
  const th_vector square = root * root;
  const th_vector far = flipped(th_fma(-square, square, CONSTANT(1)), (th_mask)a);
  return th_blend(z >= 1, far, th_fma(a, POLYNOMIAL(z, near_terms), a));
}
#else
/* From 1 on it is 1 - exp(p(a - 1)). */
TH_INLINE th_vector th_erf(th_vector a) {
  // clang-format off
  static const double near_terms[] = {
      0.12837916709551256, -0.3761263890318355, 0.11283791670945251, -0.026866170643275924,
      0.00522397760742167, -0.0008548325989631987, 0.00012055295319055321, -1.4924744643404392e-05,
      1.6447517510536383e-06, -1.620917513558529e-07, 1.3722974766886183e-08, -7.801189054519927e-10};
  static const double far_terms[] = {
      -1.8496055099332485, -2.638967514234725, -0.8431072563621763, -0.041561097966912985,
      0.010033824552683568, -0.001977897232699802, 0.00023730016632995986, 2.6341369830911596e-05,
      -2.7286557907667035e-05, 9.793746904644469e-06, -2.2564175578349493e-06, 2.9744224838224717e-07,
      7.777829230364088e-09, -1.381822969745127e-08, 3.1959108630939376e-09, -3.622987758173202e-10,
      1.7386503828033454e-11};
  // clang-format on
  const th_vector z = a * a;
  const th_vector past = -1 - th_higher(-th_abs(a), CONSTANT(-6));
  const th_vector far = flipped(1 - quick_exp(LONG_POLYNOMIAL(past, far_terms)), (th_mask)a);
  return th_blend(z >= 1, far, th_fma(a, LONG_POLYNOMIAL(z, near_terms), a));
}
#endif
