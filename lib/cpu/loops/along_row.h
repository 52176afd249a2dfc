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

TH_INLINE th_element greatest(const th_element *x, int64_t length) {
  th_vector most = th_splat(TH_LOWEST);
  /* A NaN is passed over here, and reaches every result through the sum. */
  TH_EACH_VECTOR(length,
                 const th_vector next = th_only(lanes, th_load_lanes(x + at, lanes), TH_LOWEST);
                 most = th_blend(next > most, next, most));
  th_element result = most[0];
  for (int i = 1; i < TH_LANES; i++) {
    result = most[i] > result ? most[i] : result;
  }
  return result;
}

#endif
