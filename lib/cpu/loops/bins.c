/* Counting values into the bins of a histogram, for one level. */
#include "core/scalar.h"
#include "cpu/loops/loops.h"

enum { PIECE = 256 };

/* With a constant type, the compiler vectorises this. A value outside the bins gets -1. */
TH_INLINE void find_places(double *places, const double *values, int64_t count, th_bins bins,
                           th_type type) {
  for (int64_t i = 0; i < count; i++) {
    const double place = th_place_among_bins(values[i], type, bins.low, bins.high, bins.count);
    places[i] = (values[i] >= bins.low) & (values[i] <= bins.high) ? place : -1;
  }
}

th_bins_loop TH_TABLE(th_bins, TH_TYPE);
void TH_TABLE(th_bins, TH_TYPE)(th_rows counts, const double *values, int64_t count, th_bins bins) {
  double places[PIECE];
  for (int64_t done = 0; done < count; done += PIECE) {
    const int64_t length = th_smaller(PIECE, count - done);
    if (bins.type == TH_FLOAT) {
      find_places(places, values + done, length, bins, TH_FLOAT);
    } else {
      find_places(places, values + done, length, bins, TH_DOUBLE);
    }
    for (int64_t i = 0; i < length; i++) {
      const int64_t bin = (int64_t)places[i];
      *(int64_t *)(counts.data + (bin < 0 ? 0 : bin) * counts.step) += bin >= 0;
    }
  }
}
