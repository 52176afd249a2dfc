/* Transposing as many vectors as each has lanes, in registers. */
#ifndef TH_CPU_LOOPS_SQUARE_H
#define TH_CPU_LOOPS_SQUARE_H

#include "cpu/loops/vector.h"

/* Each round exchanges one bit of the row number with that bit of the column number. The highest
 * goes first, so that the compiler can drop most of the work on rows that nobody reads. */
TH_INLINE void th_transpose_square(th_vector *rows) {
  const th_mask lane = th_lane_positions();
#pragma GCC unroll 4
  for (int bit = TH_LANES / 2; bit > 0; bit /= 2) {
    const th_mask low = lane + (((lane & bit) != 0) & (TH_LANES - bit));
#pragma GCC unroll 16
    for (int row = 0; row < TH_LANES; row++) {
      if ((row & bit) == 0) {
        const th_vector upper = rows[row];
        rows[row] = th_shuffle(upper, rows[row + bit], low);
        rows[row + bit] = th_shuffle(upper, rows[row + bit], low + bit);
      }
    }
  }
}

#endif
