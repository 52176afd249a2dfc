/* The sum and the maximum of a floating-point row, for the loops of neural networks. */
#ifndef TH_CPU_LOOPS_ALONG_ROW_H
#define TH_CPU_LOOPS_ALONG_ROW_H

#include "cpu/loops/vector.h"

/* A sum that moves into a double before the element type would lose digits. */
typedef struct sum {
  th_vector recent;
  int terms;
  double earlier;
} sum;

TH_INLINE double total_of(sum *total) {
  double lanes[TH_LANES];
  for (int i = 0; i < TH_LANES; i++) {
    lanes[i] = total->recent[i];
  }
#pragma GCC unroll 4
  for (int half = TH_LANES / 2; half > 0; half /= 2) {
    for (int i = 0; i < half; i++) {
      lanes[i] += lanes[i + half];
    }
  }
  *total = (sum){.earlier = total->earlier + lanes[0]};
  return total->earlier;
}

TH_INLINE void add(sum *total, int64_t lanes, th_vector terms) {
  enum { RECENT_TERMS = 64 };
  total->recent += th_only(lanes, terms, 0);
  if (++total->terms == RECENT_TERMS) {
    total_of(total);
  }
}

/* A NaN is passed over here, and reaches every result through the sum. */
TH_INLINE th_element greatest(const th_element *x, int64_t length) {
  enum { CHAINS = 4, STRIDE = CHAINS * TH_LANES };
  th_vector most = th_splat(TH_LOWEST);
  th_vector chains[CHAINS] = {most, most, most, most};
  int64_t done = 0;
  for (; done + STRIDE <= length; done += STRIDE) {
#pragma GCC unroll 4
    for (int64_t c = 0; c < CHAINS; c++) {
      chains[c] = th_higher(th_load_lanes(x + done + c * TH_LANES, TH_LANES), chains[c]);
    }
  }
  TH_EACH_VECTOR(
      length - done,
      most = th_higher(th_only(lanes, th_load_lanes(x + done + at, lanes), TH_LOWEST), most));
  most =
      th_higher(th_higher(chains[0], chains[1]), th_higher(th_higher(chains[2], chains[3]), most));
  return th_highest_everywhere(most)[0];
}

#endif
