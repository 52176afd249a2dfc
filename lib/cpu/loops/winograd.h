/* The transforms of Winograd's convolution F(2x2, 3x3). A tile is 4x4 pixels of the input, or the
 * 2x2 of the output that they give, and becomes 16 terms. Channels lie side by side in a vector. */
#ifndef TH_CPU_LOOPS_WINOGRAD_H
#define TH_CPU_LOOPS_WINOGRAD_H

#include "cpu/loops/loops.h"

enum { TH_TERMS = 16, TH_TAPS = 9 };

/* A picture whose pixels are `step` bytes apart, row after row. Outside it are zeros. */
typedef struct th_pixels {
  char *data;
  int64_t rows, columns, step;
} th_pixels;

/* Tiles along a row. The terms of one lie in 16 matrices, and each tile has a row in those. The
 * rows have room for whole vectors. */
typedef struct th_tiles {
  th_pixels pixels;
  int64_t top, left; /* The first tile's first pixel. */
  int64_t count, channels;
  th_rows terms;
  int64_t matrix_step;
  const char *bias; /* Only for outputs, and may be NULL. */
} th_tiles;

/* Returns whether every output that it wrote is finite. */
typedef bool th_tiles_loop(const th_tiles *tiles);

typedef struct th_winograd_loops {
  int64_t lanes;
  th_tiles_loop *from_inputs, *from_gradients, *to_outputs;
  /* These have a row for each tap, and one for each term. */
  void (*from_filters)(th_rows terms, th_rows taps, int64_t channels);
  /* Sums `parts` sets of terms first. Returns whether every tap is finite. */
  bool (*to_filter_gradients)(th_rows taps, th_rows terms, int64_t channels, int64_t parts,
                              int64_t part_step);
} th_winograd_loops;

#endif
