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
#define EACH_IN_SQUARE(side, ...)                                \
  _Pragma("GCC unroll 4") for (int64_t i = 0; i < (side); i++) {   \
    _Pragma("GCC unroll 4") for (int64_t j = 0; j < (side); j++) { \
      __VA_ARGS__;                                               \
    }                                                            \
  }

/* Turns the corner of `from` lines into one of `to` lines. */
TH_INLINE void transform(square s, line_map *map, int from, int to) {
  square turned;
#pragma GCC unroll 4
  for (int j = 0; j < from; j++) {
    map(turned[j], (th_vector[]){s[0][j], s[1][j], s[2][j], s[3][j]});
  }
#pragma GCC unroll 4
  for (int i = 0; i < to; i++) {
    map(s[i], (th_vector[]){turned[0][i], turned[1][i], turned[from > 2 ? 2 : 0][i], turned[from - 1][i]});
  }
}

/* The pixel, or NULL if it is outside the picture. */
TH_INLINE char *pixel_at(th_pixels pixels, int64_t row, int64_t column) {
  return (uint64_t)row < (uint64_t)pixels.rows && (uint64_t)column < (uint64_t)pixels.columns
             ? pixels.data + (row * pixels.columns + column) * pixels.step
             : NULL;
}

TH_INLINE void take_tile(th_tiles t, line_map *map, int side, int64_t tile, bool inside) {
  const int64_t left = t.left + 2 * tile;
  const int64_t row_step = t.pixels.columns * t.pixels.step;
  const int64_t first = t.top * row_step + left * t.pixels.step;
  char *terms = t.terms.data + tile * t.terms.step;
  TH_EACH_VECTOR(t.channels, square s = {{{0}}};
    EACH_IN_SQUARE(side, if (inside || pixel_at(t.pixels, t.top + i, left + j) != NULL) {
      s[i][j] = th_load_lanes(t.pixels.data + (first + i * row_step + j * t.pixels.step + at * BYTES), lanes);
    });
    transform(s, map, side, SIDE);
    EACH_IN_SQUARE(SIDE, th_store_lanes(terms + (i * SIDE + j) * t.matrix_step + at * BYTES, TH_LANES, s[i][j])));
}

TH_INLINE bool take_tiles(th_tiles t, line_map *map, int side) {
  for (int64_t tile = 0; tile < t.count; tile++) {
    const int64_t left = t.left + 2 * tile;
    if (t.top >= 0 && left >= 0 && t.top + side <= t.pixels.rows && left + side <= t.pixels.columns) {
      take_tile(t, map, side, tile, true);
    } else {
      take_tile(t, map, side, tile, false);
    }
  }
  return true;
}

static bool from_inputs(const th_tiles *tiles) { return take_tiles(*tiles, of_input, SIDE); }

static bool from_gradients(const th_tiles *tiles) { return take_tiles(*tiles, of_gradient, 2); }

/* A sum that has met an infinity or a NaN stays one. */
TH_INLINE bool is_finite(th_vector sum) { return th_all(th_abs(sum) < TH_HIGHEST); }

static bool to_outputs(const th_tiles *tiles) {
  const th_tiles t = *tiles;
  th_vector all = {0};
  for (int64_t tile = 0; tile < t.count; tile++) {
    const char *terms = t.terms.data + tile * t.terms.step;
    char *targets[2][2];
    EACH_IN_SQUARE(2, targets[i][j] = pixel_at(t.pixels, t.top + i, t.left + 2 * tile + j));
    TH_EACH_VECTOR(t.channels, square s;
      EACH_IN_SQUARE(SIDE, s[i][j] = th_load_lanes(terms + (i * SIDE + j) * t.matrix_step + at * BYTES, lanes));
      transform(s, to_output, SIDE, 2);
      all += (s[0][0] + s[0][1]) + (s[1][0] + s[1][1]);
      const th_vector bias = t.bias != NULL ? th_load_lanes(t.bias + at * BYTES, lanes) : (th_vector){0};
      EACH_IN_SQUARE(2, if (targets[i][j] != NULL) {
        th_store_lanes(targets[i][j] + at * BYTES, lanes, s[i][j] + bias);
      }));
  }
  return is_finite(all);
}

static void from_filters(th_rows terms, th_rows taps, int64_t channels) {
  TH_EACH_VECTOR(channels, square s = {{{0}}};
    EACH_IN_SQUARE(3, s[i][j] = th_load_lanes(taps.data + (i * 3 + j) * taps.step + at * BYTES, lanes));
    transform(s, of_filter, 3, SIDE);
    EACH_IN_SQUARE(SIDE, th_store_lanes(terms.data + (i * SIDE + j) * terms.step + at * BYTES, TH_LANES, s[i][j])));
}

static bool to_filter_gradients(th_rows taps, th_rows terms, int64_t channels, int64_t parts,
                                int64_t part_step) {
  th_vector all = {0};
  TH_EACH_VECTOR(channels, square s = {{{0}}};
    for (int64_t part = 0; part < parts; part++) {
      const char *first = terms.data + part * part_step + at * BYTES;
      EACH_IN_SQUARE(SIDE, s[i][j] += th_load_lanes(first + (i * SIDE + j) * terms.step, lanes));
    }
    transform(s, to_filter, SIDE, 3);
    EACH_IN_SQUARE(3, all += s[i][j]; th_store_lanes(taps.data + (i * 3 + j) * taps.step + at * BYTES, lanes, s[i][j])));
  return is_finite(all);
}

const th_winograd_loops TH_TABLE(th_winograd_loops, TH_TYPE) = {
    TH_LANES, from_inputs, from_gradients, to_outputs, from_filters, to_filter_gradients};
