/* Winograd's transforms, for one level and one real type. Each is a map of short vectors, which is
 * applied down the columns of a square and then along its rows. */
#include "cpu/loops/winograd.h"

#include "cpu/loops/vector.h"

enum { LONGEST = 6, BYTES = sizeof(th_element) };

typedef th_vector square[LONGEST][LONGEST];
typedef void line_map(th_vector *to, const th_vector *from);

typedef struct method {
  th_winograd_sides sides;
  line_map *of_input, *of_filter, *to_output;
  line_map *of_gradient, *to_filter; /* The transposes of to_output and of_filter. */
} method;

TH_INLINE void of_four_pixels(th_vector *to, const th_vector *d) {
  to[0] = d[0] - d[2], to[1] = d[1] + d[2], to[2] = d[2] - d[1], to[3] = d[1] - d[3];
}

TH_INLINE void of_three_taps(th_vector *to, const th_vector *g) {
  const th_vector ends = g[0] + g[2];
  to[0] = g[0], to[1] = (ends + g[1]) / 2, to[2] = (ends - g[1]) / 2, to[3] = g[2];
}

TH_INLINE void to_two_pixels(th_vector *to, const th_vector *m) {
  to[0] = m[0] + (m[1] + m[2]), to[1] = (m[1] - m[2]) - m[3];
}

TH_INLINE void of_two_pixels(th_vector *to, const th_vector *y) {
  to[0] = y[0], to[1] = y[0] + y[1], to[2] = y[0] - y[1], to[3] = -y[1];
}

TH_INLINE void to_three_taps(th_vector *to, const th_vector *u) {
  const th_vector middle = (u[1] + u[2]) / 2;
  to[0] = u[0] + middle, to[1] = (u[1] - u[2]) / 2, to[2] = middle + u[3];
}

/* In steps of 2, the even taps meet only the even pixels, and the odd taps the odd. The first three
 * terms are those of the even. */

TH_INLINE void of_alternate_pixels(th_vector *to, const th_vector *d) {
  to[0] = d[0] - d[2], to[1] = d[2], to[2] = d[4] - d[2];
  to[3] = d[1] - d[3], to[4] = d[3], to[5] = d[5] - d[3];
}

TH_INLINE void of_alternate_taps(th_vector *to, const th_vector *g) {
  to[0] = g[0], to[1] = g[0] + g[2], to[2] = g[2];
  to[3] = g[1], to[4] = g[1] + g[3], to[5] = g[3];
}

TH_INLINE void to_alternate(th_vector *to, const th_vector *m) {
  to[0] = m[0] + m[1], to[1] = m[3] + m[4], to[2] = m[1] + m[2], to[3] = m[4] + m[5];
}

TH_INLINE void to_summed_pixels(th_vector *to, const th_vector *m) {
  const th_vector middle = m[1] + m[4];
  to[0] = (m[0] + m[3]) + middle, to[1] = middle + (m[2] + m[5]);
}

TH_INLINE void of_summed_pixels(th_vector *to, const th_vector *y) {
  of_alternate_taps(to, (th_vector[]){y[0], y[0], y[1], y[1]});
}

TH_INLINE void of_doubled_pixels(th_vector *to, const th_vector *d) {
  of_alternate_pixels(to, (th_vector[]){d[0], d[1], d[1], d[2], d[2], d[3]});
}

// clang-format off
static const method three_taps = {{4, 2, 3, 4, 2}, of_four_pixels, of_three_taps, to_two_pixels, of_two_pixels, to_three_taps};
static const method halving = {{6, 2, 4, 6, 4}, of_alternate_pixels, of_alternate_taps, to_summed_pixels, of_summed_pixels, to_alternate};
static const method doubling = {{4, 4, 4, 6, 2}, of_doubled_pixels, of_alternate_taps, to_alternate, NULL, NULL};
// clang-format on

/* Runs the statements for each `i` and `j` of a square. */
#define EACH_IN_SQUARE(side, ...)                                                 \
  _Pragma("GCC unroll 6") for (int64_t i = 0; i < (side); i++) {                  \
    _Pragma("GCC unroll 6") for (int64_t j = 0; j < (side); j++) { __VA_ARGS__; } \
  }

/* Turns the corner of `from` lines into one of `to` lines. */
TH_INLINE void transform(square s, line_map *map, int from, int to) {
  square turned;
  th_vector line[LONGEST];
  EACH_IN_SQUARE(
      from, line[j] = s[j][i]; if (j + 1 == from) { map(turned[i], line); });
#pragma GCC unroll 6
  for (int i = 0; i < to; i++) {
#pragma GCC unroll 6
    for (int j = 0; j < from; j++) {
      line[j] = turned[j][i];
    }
    map(s[i], line);
  }
}

/* These two have a row for each place in the square, and take the vector `at` so many elements. */
TH_INLINE void load_square(square s, int side, th_rows rows, int64_t at, int64_t lanes) {
  EACH_IN_SQUARE(
      side, s[i][j] = th_load_lanes(rows.data + (i * side + j) * rows.step + at * BYTES, lanes));
}

TH_INLINE void store_square(square s, int side, th_rows rows, int64_t at, int64_t lanes) {
  EACH_IN_SQUARE(
      side, th_store_lanes(rows.data + (i * side + j) * rows.step + at * BYTES, lanes, s[i][j]));
}

/* A sum that has met an infinity or a NaN stays one. */
TH_INLINE th_vector sum_of_square(square s, int side) {
  th_vector sum = {0};
  EACH_IN_SQUARE(side, sum = i + j == 0 ? s[i][j] : sum + s[i][j]);
  return sum;
}

TH_INLINE bool is_finite(th_vector sum) { return th_all(th_abs(sum) < TH_HIGHEST); }

/* These three take the first tile of the row. */
TH_INLINE bool has_pixel(const th_tiles *t, int64_t i, int64_t j) {
  return (uint64_t)(t->top + i) < (uint64_t)t->pixels.rows &&
         (uint64_t)(t->left + j) < (uint64_t)t->pixels.columns;
}

TH_INLINE char *pixel_at(const th_tiles *t, int64_t i, int64_t j) {
  return t->pixels.data + ((t->top + i) * t->pixels.columns + t->left + j) * t->pixels.step;
}

TH_INLINE th_rows terms_of(const th_tiles *t) { return (th_rows){t->terms.data, t->matrix_step}; }

TH_INLINE void drop_tile(th_tiles *t, int step) {
  t->count--;
  t->left += step;
  t->terms.data += t->terms.step;
}

TH_INLINE void take_tile(const th_tiles *t, line_map *map, int side, int terms, bool inside,
                         int64_t at, int64_t lanes) {
  square s;
  EACH_IN_SQUARE(side, s[i][j] = inside || has_pixel(t, i, j)
                                     ? th_load_lanes(pixel_at(t, i, j) + at * BYTES, lanes)
                                     : (th_vector){0});
  transform(s, map, side, terms);
  store_square(s, terms, terms_of(t), at, TH_LANES);
}

TH_INLINE bool take_tiles(th_tiles t, line_map *map, int side, int terms, int step) {
  for (; t.count > 0; drop_tile(&t, step)) {
    if (has_pixel(&t, 0, 0) && has_pixel(&t, side - 1, side - 1)) {
      TH_EACH_VECTOR(t.channels, take_tile(&t, map, side, terms, true, at, lanes));
    } else {
      TH_EACH_VECTOR(t.channels, take_tile(&t, map, side, terms, false, at, lanes));
    }
  }
  return true;
}

/* Returns the sum of the outputs. */
TH_INLINE th_vector give_tile(method by, const th_tiles *t, int64_t at, int64_t lanes) {
  square s;
  load_square(s, by.sides.terms, terms_of(t), at, lanes);
  transform(s, by.to_output, by.sides.terms, by.sides.target);
  const th_vector bias =
      t->bias != NULL ? th_load_lanes(t->bias + at * BYTES, lanes) : (th_vector){0};
  EACH_IN_SQUARE(by.sides.target,
                 has_pixel(t, i, j)
                     ? th_store_lanes(pixel_at(t, i, j) + at * BYTES, lanes, s[i][j] + bias)
                     : (void)0);
  return sum_of_square(s, by.sides.target);
}

TH_INLINE bool give_tiles(method by, th_tiles t) {
  th_vector all = {0};
  for (; t.count > 0; drop_tile(&t, by.sides.target)) {
    TH_EACH_VECTOR(t.channels, all += give_tile(by, &t, at, lanes));
  }
  return is_finite(all);
}

TH_INLINE void take_filter(method by, th_rows terms, th_rows taps, int64_t at, int64_t lanes) {
  square s;
  load_square(s, by.sides.filter, taps, at, lanes);
  transform(s, by.of_filter, by.sides.filter, by.sides.terms);
  store_square(s, by.sides.terms, terms, at, TH_LANES);
}

/* Returns the sum of the taps. */
TH_INLINE th_vector give_filter(method by, th_rows taps, th_rows terms, int64_t parts,
                                int64_t part_step, int64_t at, int64_t lanes) {
  square s;
  load_square(s, by.sides.terms, terms, at, lanes);
  for (int64_t part = 1; part < parts; part++) {
    square next;
    load_square(next, by.sides.terms, (th_rows){terms.data + part * part_step, terms.step}, at,
                lanes);
    EACH_IN_SQUARE(by.sides.terms, s[i][j] += next[i][j]);
  }
  transform(s, by.to_filter, by.sides.terms, by.sides.filter);
  store_square(s, by.sides.filter, taps, at, lanes);
  return sum_of_square(s, by.sides.filter);
}

#define FORWARD_LOOPS(by)                                                         \
  static bool by##_from_inputs(const th_tiles *tiles) {                           \
    return take_tiles(*tiles, (by).of_input, (by).sides.source, (by).sides.terms, \
                      (by).sides.step);                                           \
  }                                                                               \
  static bool by##_to_outputs(const th_tiles *tiles) { return give_tiles(by, *tiles); }
#define FILTER_LOOPS(by)                                                                        \
  static void by##_from_filters(th_rows terms, th_rows taps, int64_t channels) {                \
    TH_EACH_VECTOR(channels, take_filter(by, terms, taps, at, lanes));                          \
  }                                                                                             \
  static bool by##_from_gradients(const th_tiles *tiles) {                                      \
    return take_tiles(*tiles, (by).of_gradient, (by).sides.target, (by).sides.terms,            \
                      (by).sides.target);                                                       \
  }                                                                                             \
  static bool by##_to_filters(th_rows taps, th_rows terms, int64_t channels, int64_t parts,     \
                              int64_t part_step) {                                              \
    th_vector all = {0};                                                                        \
    TH_EACH_VECTOR(channels, all += give_filter(by, taps, terms, parts, part_step, at, lanes)); \
    return is_finite(all);                                                                      \
  }
FORWARD_LOOPS(three_taps)
FILTER_LOOPS(three_taps)
FORWARD_LOOPS(halving)
FILTER_LOOPS(halving)
FORWARD_LOOPS(doubling)

const th_winograd_loops TH_TABLE(th_winograd_loops, TH_TYPE)[TH_WINOGRAD_METHODS] = {
    [TH_THREE_TAPS] = {&three_taps.sides, TH_LANES, three_taps_from_inputs,
                       three_taps_from_gradients, three_taps_to_outputs, three_taps_from_filters,
                       three_taps_to_filters},
    [TH_HALVING] = {&halving.sides, TH_LANES, halving_from_inputs, halving_from_gradients,
                    halving_to_outputs, halving_from_filters, halving_to_filters},
    [TH_DOUBLING] = {&doubling.sides, TH_LANES, doubling_from_inputs, NULL, doubling_to_outputs,
                     halving_from_filters, NULL}};
