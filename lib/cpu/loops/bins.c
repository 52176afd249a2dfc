/* Counting values into the bins of a histogram, for one level. */
#include "core/scalar.h"
#include "cpu/loops/loops.h"

enum { PIECE = 256 };

/* With a constant type, the compiler vectorises this. It gives the distance from the first count to
 * that of each value, or `outside`. */
TH_INLINE void find_counts(int64_t *distances, const double *values, int64_t count, th_bins bins,
                           th_type type, double step, int64_t outside) {
  const th_scalar shift = {
      .real = 0x1p52}; /* Added to a whole number, it leaves that in the low bits. */
  for (int64_t i = 0; i < count; i++) {
    const double place = th_place_among_bins(values[i], type, bins.low, bins.high, bins.count);
    const th_scalar shifted = {.real = trunc(place) * step + shift.real};
    const bool inside = (values[i] >= bins.low) & (values[i] <= bins.high);
    distances[i] = inside ? shifted.integer - shift.integer : outside;
  }
}

th_bins_loop TH_TABLE(th_bins, TH_TYPE);
void TH_TABLE(th_bins, TH_TYPE)(th_rows counts, const double *values, int64_t count, th_bins bins) {
  int64_t distances[PIECE];
  int64_t ignored = 0;
  const int64_t outside = (intptr_t)&ignored - (intptr_t)counts.data;
  for (int64_t done = 0; done < count; done += PIECE) {
    const int64_t length = th_smaller(PIECE, count - done);
    if (bins.type == TH_FLOAT) {
      find_counts(distances, values + done, length, bins, TH_FLOAT, (double)counts.step, outside);
    } else {
      find_counts(distances, values + done, length, bins, TH_DOUBLE, (double)counts.step, outside);
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < length; i++) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): `ignored` is no part of the counts.
      ++*(int64_t *)((intptr_t)counts.data + distances[i]);
    }
  }
}
