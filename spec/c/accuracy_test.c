/* Holds the elementary functions to 2 ULP of the C library's long double ones, and prints each that
 * fails. With the argument "all" it takes every float, which needs some minutes, and prints all. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <th.h>

enum { BATCH = 1 << 15, SAMPLED_BATCHES = 4, FLOAT_BATCHES = 1 << 17 };

static const struct {
  const char *name;
  long double (*exact)(long double);
  double (*exact_for_floats)(double);
  long double (*of_two)(long double, long double);
} functions[] = {
    {"exp", expl, exp, NULL},       {"log", logl, log, NULL},       {"log1p", log1pl, log1p, NULL},
    {"tanh", tanhl, tanh, NULL},    {"sin", sinl, sin, NULL},       {"cos", cosl, cos, NULL},
    {"erf", erfl, erf, NULL},       {"tan", tanl, tan, NULL},       {"asin", asinl, asin, NULL},
    {"acos", acosl, acos, NULL},    {"atan", atanl, atan, NULL},    {"sinh", sinhl, sinh, NULL},
    {"cosh", coshl, cosh, NULL},    {"expm1", expm1l, expm1, NULL}, {"log2", log2l, log2, NULL},
    {"log10", log10l, log10, NULL}, {"round", roundl, round, NULL}, {"atan2", NULL, NULL, atan2l},
    {"power", NULL, NULL, powl}};

/* Where a function changes its method, or leaves the range. Both signs and neighbours are tried. */
static const double edges[] = {0.5,
                               1.5,
                               6,
                               0,
                               1,
                               0.625,
                               M_SQRT1_2,
                               M_SQRT2,
                               M_PI_4,
                               M_PI_2,
                               M_PI,
                               20,
                               87,
                               88.7228391,
                               103.972,
                               708,
                               709.782712893384,
                               745.133,
                               16384,
                               268435456,
                               FLT_MIN,
                               FLT_MAX,
                               0x1p-149,
                               DBL_MIN,
                               DBL_MAX,
                               1e37,
                               0x1p-1074,
                               INFINITY,
                               NAN};

static uint64_t next_bits(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return state ^ (state >> 29U);
}

static double from_bits(uint64_t bits, bool single) {
  const union {
    uint32_t bits;
    float real;
  } narrow = {(uint32_t)bits};
  const union {
    uint64_t bits;
    double real;
  } wide = {bits};
  return single ? narrow.real : wide.real;
}

static double stepped(double value, int steps, bool single) {
  for (int i = 0; i < abs(steps); i++) {
    value = single ? nextafterf((float)value, (float)steps * INFINITY)
                   : nextafter(value, (double)steps * INFINITY);
  }
  return value;
}

/* The edges, and then in turn any bits, an everyday size, and a near multiple of a quarter turn. */
static double sample(int64_t number, bool single) {
  enum { NEIGHBOURS = 9 };
  const int64_t edge = number / 2 / NEIGHBOURS;
  const double sign = number % 2 == 0 ? 1 : -1;
  const double unit = (double)(next_bits() >> 11U) * 0x1p-53;
  if (edge < (int64_t)(sizeof edges / sizeof *edges)) {
    const double base = single && edges[edge] > FLT_MAX ? INFINITY : edges[edge];
    return sign * stepped(base, (int)(number / 2 % NEIGHBOURS) - NEIGHBOURS / 2, single);
  }
  switch (number % 3) {
    case 0: return from_bits(next_bits(), single);
    case 1: return sign * ldexp(unit, (int)(next_bits() % 14) - 3);
    default: return sign * M_PI_2 * floor(ldexp(unit, (int)(next_bits() % 30)));
  }
}

static double error_of(double given, long double exact, bool single) {
  const double rounded = single ? (float)exact : (double)exact;
  if (!isfinite(rounded) || !isfinite(given) || exact == 0) {
    const bool same =
        isnan(rounded) ? isnan(given) : given == rounded && !signbit(given) == !signbit(rounded);
    return same ? 0 : INFINITY;
  }
  const int lowest = single ? FLT_MIN_EXP - 1 : DBL_MIN_EXP - 1;
  const int exponent = rounded == 0 || ilogbl(exact) < lowest ? lowest : ilogbl(exact);
  return (double)ldexpl(fabsl(given - exact),
                        (single ? FLT_MANT_DIG : DBL_MANT_DIG) - 1 - exponent);
}

static th_tensor *new_batch(th_type type) {
  th_tensor *batch = NULL;
  if (th_tensor_new(&batch, type, th_cpu()) != TH_OK ||
      th_resize(batch, 1, (int64_t[]){BATCH}, NULL) != TH_OK) {
    abort();
  }
  return batch;
}

static double get(const void *batch, int64_t i, bool single) {
  return single ? ((const float *)batch)[i] : ((const double *)batch)[i];
}

static void set(void *batch, int64_t i, double value, bool single) {
  if (single) {
    ((float *)batch)[i] = (float)value;
  } else {
    ((double *)batch)[i] = value;
  }
}

static long double exact_value(int function, double a, double b, bool single) {
  return functions[function].of_two != NULL ? functions[function].of_two(a, b)
         : single                           ? functions[function].exact_for_floats(a)
                                            : functions[function].exact(a);
}

/* A second operand: an edge, any sample, or a whole number. */
static double partner(bool single) {
  const double value = sample((int64_t)(next_bits() % 4000), single);
  return next_bits() % 4 == 0 ? round(value) : value;
}

static bool passes(int function, th_type type, bool all) {
  const bool single = type == TH_FLOAT;
  const bool of_two = functions[function].of_two != NULL;
  const bool every = all && single && !of_two;
  th_tensor *x = new_batch(type);
  th_tensor *other = new_batch(type);
  th_tensor *y = new_batch(type);
  void *firsts = th_tensor_data(x);
  void *seconds = th_tensor_data(other);
  double worst = 0;
  double worst_at = 0;
  const int64_t batches = !all ? SAMPLED_BATCHES : every ? FLOAT_BATCHES : FLOAT_BATCHES / 64;
  for (int64_t first = 0; first < batches * BATCH; first += BATCH) {
    for (int64_t i = 0; i < BATCH; i++) {
      const int64_t number = of_two ? (first + i) % 4000 : first + i;
      set(firsts, i, every ? from_bits((uint64_t)number, true) : sample(number, single), single);
      set(seconds, i, of_two ? partner(single) : 0, single);
    }
    if (th_pointwise(th_formula_named(functions[function].name), y, x, of_two ? other : NULL, NULL,
                     0, 0) != TH_OK) {
      abort();
    }
    const void *results = th_tensor_data(y);
    for (int64_t i = 0; i < BATCH; i++) {
      const double a = get(firsts, i, single);
      const double error =
          error_of(get(results, i, single),
                   exact_value(function, a, get(seconds, i, single), single), single);
      worst_at = error <= worst ? worst_at : a;
      worst = error <= worst ? worst : error;
    }
  }
  if (all || !(worst <= 2)) {
    printf("%s of %s: %.2f ULP at %a\n", functions[function].name, th_type_name(type), worst,
           worst_at);
  }
  th_tensor_release(x);
  th_tensor_release(other);
  th_tensor_release(y);
  return worst <= 2;
}

int main(int count, char **arguments) {
  const bool all = count > 1 && strcmp(arguments[1], "all") == 0;
  int failures = 0;
  for (int i = 0; i < (int)(sizeof functions / sizeof *functions); i++) {
    failures += !passes(i, TH_FLOAT, all) + !passes(i, TH_DOUBLE, all);
  }
  return failures > 0;
}
