/* Transposing as many vectors as each has lanes, in registers. */
#ifndef TH_CPU_LOOPS_SQUARE_H
#define TH_CPU_LOOPS_SQUARE_H

#include "cpu/loops/vector.h"

/* Swaps the lanes of `upper` whose number has `bit` with those of `lower` whose number lacks it. */
TH_INLINE void th_exchange_lanes(th_vector *upper, th_vector *lower, int bit) {
  const th_mask lane = th_lane_positions();
  const th_mask low = lane + (((lane & bit) != 0) & (TH_LANES - bit));
  const th_vector before = *upper;
  *upper = th_shuffle(before, *lower, low);
  *lower = th_shuffle(before, *lower, low + bit);
}

/* Each round exchanges one bit of the row number with that bit of the column number. The highest
 * goes first, so that the compiler can drop most of the work on rows that nobody reads. */
TH_INLINE void th_transpose_square(th_vector *rows) {
#pragma GCC unroll 4
  for (int bit = TH_LANES / 2; bit > 0; bit /= 2) {
#pragma GCC unroll 16
    for (int row = 0; row < TH_LANES; row++) {
      if ((row & bit) == 0) {
        th_exchange_lanes(&rows[row], &rows[row + bit], bit);
      }
    }
  }
}

#endif
