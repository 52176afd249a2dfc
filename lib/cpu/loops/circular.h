/* tan and the inverse circular functions as inlined polynomials, within 2 ULP; a part of real.h.
 * Each table holds the terms of P in f(x) = x + x^3 P(x^2). */

// clang-format off
#if TH_REAL_BITS == 32
static const float atan_terms[] = {
    -0.333331525F, 0.199937746F, -0.142110646F, 0.106660344F, -0.0755226836F, 0.0432124138F,
    -0.0163682308F, 0.00292076077F};
static const float asin_terms[] = {
    0.166667521F, 0.0749529824F, 0.0454703383F, 0.0241797157F, 0.0421659462F};
static const float tan_terms[] = {
    0.333333492F, 0.133326381F, 0.0540628657F, 0.0212664958F, 0.0108776633F, 3.50505361e-05F,
    0.00440383097F};
#else
static const double atan_terms[] = {
    -0.3333333333333307, 0.19999999999951523, -0.14285714282578266, 0.11111111007108045,
    -0.090909070042929, 0.07692279853169921, -0.06666404162685434, 0.05880528402015723,
    -0.05253521037765293, 0.0472233031085234, -0.04219199473720013, 0.036642317842785155,
    -0.029904490081369823, 0.021985616658538015, -0.013901270200519828, 0.007197001481677798,
    -0.0028851733829406913, 0.0008314115262849989, -0.00015218024995118293, 1.3227015718104016e-05};
static const double asin_terms[] = {
    0.16666666666665408, 0.07500000000336968, 0.044642856828338684, 0.03038195913708661,
    0.02237175804153982, 0.01735970492693782, 0.01388523392890786, 0.012169219753186012,
    0.0065279523091941885, 0.019528289828793774, -0.01622422799472038, 0.031912208755363304};
static const double tan_terms[] = {
    0.3333333333333273, 0.13333333333420877, 0.05396825392369132, 0.021869489680172244,
    0.008863218163519879, 0.003592298094239691, 0.0014547032576037791, 0.0005952947783012923,
    0.00022170163419350453, 0.00013792303147162872, -2.83573347124622e-05, 9.126552713605775e-05,
    -4.585634815572624e-05, 2.109913941608697e-05};
#endif
// clang-format on

/* The rounding of the reduced angle, and then of its tangent, is carried along in the low parts. */
TH_INLINE th_vector quick_tan(th_vector a) {
  const th_vector rounded = th_fma(th_abs(a), CONSTANT(M_2_PI), ROUNDER);
  const th_vector n = rounded - ROUNDER;
  const th_vector rough = th_fma(n, th_splat(-quarter_turn[0]), th_abs(a));
  const two_parts rest =
      product_of((two_parts){th_splat(-quarter_turn[1]), th_splat(-quarter_turn[2])}, n);
  const two_parts reduced = exact_sum(rough, rest.high);
  const th_vector r = reduced.high;
  const th_vector r_low = reduced.low + rest.low;
  const th_vector z = r * r;
  const th_vector tail = th_fma(r * z, LONG_POLYNOMIAL(z, tan_terms), th_fma(r_low, z, r_low));
  const two_parts tangent = exact_sum(r, tail);
  const th_vector turned = -1 / tangent.high;
  const th_vector error = th_fma(turned, tangent.low, th_fma(turned, tangent.high, CONSTANT(1)));
  return flipped(th_blend(((th_mask)rounded & 1) != 0, th_fma(turned, error, turned), tangent.high),
                 (th_mask)a);
}
WITH_RARE_LANES(tan, th_abs(a) < ANGLE_LIMIT, SLEEF(tan))

/* So many quarter turns, plus `head` and `tail`. The small parts are added first. */
TH_INLINE th_vector turned_angle(th_vector quarters, th_vector head, th_vector tail) {
  return th_fma(quarters, th_splat(quarter_turn[0]), head) +
         th_fma(quarters, th_splat(quarter_turn[1]), tail);
}

/* The arctangent of `ratio`, from 0 to 1, is taken from a quarter turn where `steep`, and that from
 * a half turn where `behind`. */
TH_INLINE th_vector angle_of(th_vector ratio, th_mask steep, th_mask behind) {
  const th_vector r = flipped(ratio, steep ^ behind);
  const th_vector z = r * r;
  return turned_angle(th_where(steep, 1, th_where(behind, 2, 0)), r,
                      r * z * LONG_POLYNOMIAL(z, atan_terms));
}

TH_INLINE th_vector th_atan(th_vector a) {
  const th_mask steep = th_abs(a) > 1;
  return flipped(angle_of(th_blend(steep, 1 / th_abs(a), th_abs(a)), steep, (th_mask){0}),
                 (th_mask)a);
}

TH_INLINE th_vector th_atan2(th_vector y, th_vector x) {
  const th_mask steep = th_abs(y) > th_abs(x);
  const th_vector ratio = th_abs(th_blend(steep, x, y) / th_blend(steep, y, x));
  const th_vector result = flipped(angle_of(ratio, steep, (th_mask)x < 0), (th_mask)y);
  const th_mask usual = ratio <= 1;
  return __builtin_expect(th_all(usual), true)
             ? result
             : th_blend(usual, result, plain_nan(SLEEF(atan2)(y, x)));
}

/* Past 1/2, acos |a| = 2 asin sqrt((1 - |a|) / 2). This gives that or else asin |a|, in two parts.
 */
TH_INLINE th_vector arc_of(th_vector *tail, th_vector a, th_mask far) {
  const th_vector z = th_blend(far, th_fma(th_abs(a), CONSTANT(-0.5), CONSTANT(0.5)), a * a);
  const th_vector head = th_blend(far, 2 * th_sqrt(z), th_abs(a));
  *tail = head * z * LONG_POLYNOMIAL(z, asin_terms);
  return head;
}

TH_INLINE th_vector th_asin(th_vector a) {
  const th_mask far = th_abs(a) > (th_element)0.5;
  th_vector tail;
  const th_vector head = arc_of(&tail, a, far);
  return flipped(turned_angle(th_flag(far), flipped(head, far), flipped(tail, far)), (th_mask)a);
}

TH_INLINE th_vector th_acos(th_vector a) {
  const th_mask far = th_abs(a) > (th_element)0.5;
  const th_mask sign = ~((th_mask)a ^ far);
  th_vector tail;
  const th_vector head = arc_of(&tail, a, far);
  return turned_angle(th_where(far, th_where(a < 0, 2, 0), 1), flipped(head, sign),
                      flipped(tail, sign));
}
