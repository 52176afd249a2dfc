/* Winograd's transforms, for one level and one real type. Each is a map of short vectors, which is
 * applied down the columns of a square and then along its rows. */
#include "cpu/loops/winograd.h"

#include "cpu/loops/vector.h"

enum { SIDE = 4, BYTES = sizeof(th_element) };

typedef th_vector square[SIDE][SIDE];
typedef void line_map(th_vector *to, const th_vector *from);

TH_INLINE void of_input(th_vector *to, const th_vector *d) {
  to[0] = d[0] - d[2], to[1] = d[1] + d[2], to[2] = d[2] - d[1], to[3] = d[1] - d[3];
}

TH_INLINE void of_filter(th_vector *to, const th_vector *g) {
  const th_vector ends = g[0] + g[2];
  to[0] = g[0], to[1] = (ends + g[1]) / 2, to[2] = (ends - g[1]) / 2, to[3] = g[2];
}

TH_INLINE void to_output(th_vector *to, const th_vector *m) {
  to[0] = m[0] + (m[1] + m[2]), to[1] = (m[1] - m[2]) - m[3];
}

/* The transposes of to_output and of_filter. */

TH_INLINE void of_gradient(th_vector *to, const th_vector *y) {
  to[0] = y[0], to[1] = y[0] + y[1], to[2] = y[0] - y[1], to[3] = -y[1];
}

TH_INLINE void to_filter(th_vector *to, const th_vector *u) {
  const th_vector middle = (u[1] + u[2]) / 2;
  to[0] = u[0] + middle, to[1] = (u[1] - u[2]) / 2, to[2] = middle + u[3];
}

/* Runs the statements for each `i` and `j` of a square. */
#define EACH_IN_SQUARE(side, ...)                                                 \
  _Pragma("GCC unroll 4") for (int64_t i = 0; i < (side); i++) {                  \
    _Pragma("GCC unroll 4") for (int64_t j = 0; j < (side); j++) { __VA_ARGS__; } \
  }

/* Turns the corner of `from` lines into one of `to` lines. */
TH_INLINE void transform(square s, line_map *map, int from, int to) {
  square turned = {{{0}}};
#pragma GCC unroll 4
  for (int j = 0; j < from; j++) {
    map(turned[j], (th_vector[]){s[0][j], s[1][j], s[2][j], s[3][j]});
  }
#pragma GCC unroll 4
  for (int i = 0; i < to; i++) {
    map(s[i], (th_vector[]){turned[0][i], turned[1][i], turned[2][i], turned[3][i]});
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

TH_INLINE bool has_pixel(const th_tiles *t, int64_t tile, int64_t i, int64_t j) {
  return (uint64_t)(t->top + i) < (uint64_t)t->pixels.rows &&
         (uint64_t)(t->left + 2 * tile + j) < (uint64_t)t->pixels.columns;
}

TH_INLINE char *pixel_at(const th_tiles *t, int64_t tile, int64_t i, int64_t j) {
  return t->pixels.data +
         ((t->top + i) * t->pixels.columns + t->left + 2 * tile + j) * t->pixels.step;
}

TH_INLINE th_rows terms_at(const th_tiles *t, int64_t tile) {
  return (th_rows){t->terms.data + tile * t->terms.step, t->matrix_step};
}

TH_INLINE void take_tile(const th_tiles *t, line_map *map, int side, int64_t tile, bool inside,
                         int64_t at, int64_t lanes) {
  square s = {{{0}}};
  EACH_IN_SQUARE(side, s[i][j] = inside || has_pixel(t, tile, i, j)
                                     ? th_load_lanes(pixel_at(t, tile, i, j) + at * BYTES, lanes)
                                     : s[i][j]);
  transform(s, map, side, SIDE);
  store_square(s, SIDE, terms_at(t, tile), at, TH_LANES);
}

TH_INLINE bool take_tiles(th_tiles t, line_map *map, int side) {
  for (int64_t tile = 0; tile < t.count; tile++) {
    if (has_pixel(&t, tile, 0, 0) && has_pixel(&t, tile, side - 1, side - 1)) {
      TH_EACH_VECTOR(t.channels, take_tile(&t, map, side, tile, true, at, lanes));
    } else {
      TH_EACH_VECTOR(t.channels, take_tile(&t, map, side, tile, false, at, lanes));
    }
  }
  return true;
}

static bool from_inputs(const th_tiles *tiles) { return take_tiles(*tiles, of_input, SIDE); }

static bool from_gradients(const th_tiles *tiles) { return take_tiles(*tiles, of_gradient, 2); }

/* A sum that has met an infinity or a NaN stays one. */
TH_INLINE bool is_finite(th_vector sum) { return th_all(th_abs(sum) < TH_HIGHEST); }

/* Returns the sum of the outputs. */
TH_INLINE th_vector give_tile(const th_tiles *t, int64_t tile, int64_t at, int64_t lanes) {
  square s;
  load_square(s, SIDE, terms_at(t, tile), at, lanes);
  transform(s, to_output, SIDE, 2);
  const th_vector bias =
      t->bias != NULL ? th_load_lanes(t->bias + at * BYTES, lanes) : (th_vector){0};
  EACH_IN_SQUARE(2, has_pixel(t, tile, i, j) ? th_store_lanes(pixel_at(t, tile, i, j) + at * BYTES,
                                                              lanes, s[i][j] + bias)
                                             : (void)0);
  return (s[0][0] + s[0][1]) + (s[1][0] + s[1][1]);
}

static bool to_outputs(const th_tiles *tiles) {
  const th_tiles t = *tiles;
  th_vector all = {0};
  for (int64_t tile = 0; tile < t.count; tile++) {
    TH_EACH_VECTOR(t.channels, all += give_tile(&t, tile, at, lanes));
  }
  return is_finite(all);
}

TH_INLINE void take_filter(th_rows terms, th_rows taps, int64_t at, int64_t lanes) {
  square s = {{{0}}};
  load_square(s, 3, taps, at, lanes);
  transform(s, of_filter, 3, SIDE);
  store_square(s, SIDE, terms, at, TH_LANES);
}

static void from_filters(th_rows terms, th_rows taps, int64_t channels) {
  TH_EACH_VECTOR(channels, take_filter(terms, taps, at, lanes));
}

/* Returns the sum of the taps. */
TH_INLINE th_vector give_filter(th_rows taps, th_rows terms, int64_t parts, int64_t part_step,
                                int64_t at, int64_t lanes) {
  square s = {{{0}}};
  for (int64_t part = 0; part < parts; part++) {
    square next;
    load_square(next, SIDE, (th_rows){terms.data + part * part_step, terms.step}, at, lanes);
    EACH_IN_SQUARE(SIDE, s[i][j] += next[i][j]);
  }
  transform(s, to_filter, SIDE, 3);
  store_square(s, 3, taps, at, lanes);
  th_vector all = {0};
  EACH_IN_SQUARE(3, all += s[i][j]);
  return all;
}

static bool to_filter_gradients(th_rows taps, th_rows terms, int64_t channels, int64_t parts,
                                int64_t part_step) {
  th_vector all = {0};
  TH_EACH_VECTOR(channels, all += give_filter(taps, terms, parts, part_step, at, lanes));
  return is_finite(all);
}

const th_winograd_loops TH_TABLE(th_winograd_loops, TH_TYPE) = {
    TH_LANES, from_inputs, from_gradients, to_outputs, from_filters, to_filter_gradients};
