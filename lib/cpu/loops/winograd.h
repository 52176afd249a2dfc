/* The transforms of Winograd's convolution. A tile is a square of the target's pixels, with the
 * source's that they depend on, and becomes a square of terms. Channels lie side by side in a
 * vector. */
#ifndef TH_CPU_LOOPS_WINOGRAD_H
#define TH_CPU_LOOPS_WINOGRAD_H

#include "cpu/loops/loops.h"

typedef enum th_winograd_method {
  TH_THREE_TAPS, /* F(2x2, 3x3), which multiplies 16 times where a plain convolution does 36. */
  TH_HALVING,    /* 4x4 filters in steps of 2, as four of F(2x2, 2x2): 36 times, and not 64. */
  TH_DOUBLING,   /* The way back from that, if the padding is 1. */
  TH_WINOGRAD_METHODS
} th_winograd_method;

enum { TH_MOST_TAPS = 16 };

/* A picture whose pixels are `step` bytes apart, row after row. Outside it are zeros. */
typedef struct th_pixels {
  char *data;
  int64_t rows, columns, step;
} th_pixels;

/* Tiles along a row. The terms of one each lie in a matrix, in which the tile has a row. The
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

/* The sides of a method's squares, and the source's pixels from one tile to the next. */
typedef struct th_winograd_sides {
  int source, target, filter, terms, step;
} th_winograd_sides;

typedef struct th_winograd_loops {
  const th_winograd_sides *sides;
  int64_t lanes;
  th_tiles_loop *from_inputs, *from_gradients, *to_outputs;
  /* These have a row for each tap, and one for each term. */
  void (*from_filters)(th_rows terms, th_rows taps, int64_t channels);
  /* Sums `parts` sets of terms first. Returns whether every tap is finite. */
  bool (*to_filter_gradients)(th_rows taps, th_rows terms, int64_t channels, int64_t parts,
                              int64_t part_step);
} th_winograd_loops;

#endif
