/* Softmax and its gradient, along rows. */
#include "parts.h"

#define ROW(array) ((th_element *)with->softmax.array + own.lane * with->length)

/* The greatest element, and the sum of the exponentials below it. A NaN is passed over in the
 * first, and reaches every result through the second. */
TH_INLINE pair softmax_measure(double *held, const statistics_arguments *with, part own) {
  const th_element *x = ROW(source);
  th_element most = TH_LOWEST;
  th_element sum = 0;
  EACH_IN_PART(i) { most = x[i] > most ? x[i] : most; }
  most = (th_element)over_block(held, most, true);
  EACH_IN_PART(i) { sum += th_exp(x[i] - (most > TH_LOWEST ? most : 0)); }
  return make_pair(most, over_block(held, sum, false));
}

TH_INLINE pair join_exponentials(double *held, const pair *partials, int64_t count) {
  double most = TH_LOWEST;
  double sum = 0;
  EACH_IN_BLOCK(i, count) {
    most = partials[i].first > most ? partials[i].first : most;
  }
  most = over_block(held, most, true);
  EACH_IN_BLOCK(i, count) {
    sum += partials[i].second * th_exp(partials[i].first - most);
  }
  return make_pair(most, over_block(held, sum, false));
}

TH_INLINE void softmax_finish(const statistics_arguments *with, part own, pair whole) {
  const th_element *x = ROW(source);
  const th_element most = (th_element)whole.first;
  const th_element sum = (th_element)whole.second;
  const th_element rest = th_log(sum);
  EACH_IN_PART(i) {
    ROW(result)[i] = with->softmax.logarithm ? x[i] - most - rest : th_exp(x[i] - most) / sum;
  }
}
IN_PARTS(softmax, join_exponentials)

TH_INLINE pair softmax_gradient_measure(double *held, const statistics_arguments *with, part own) {
  const th_element *g = ROW(gradient);
  th_element sum = 0;
  EACH_IN_PART(i) { sum += with->softmax.logarithm ? g[i] : g[i] * ROW(source)[i]; }
  return make_pair(over_block(held, sum, false), 0);
}

TH_INLINE void softmax_gradient_finish(const statistics_arguments *with, part own, pair whole) {
  const th_element *x = ROW(source);
  const th_element *g = ROW(gradient);
  const th_element sum = (th_element)whole.first;
  EACH_IN_PART(i) {
    ROW(result)[i] = with->softmax.logarithm ? g[i] - th_exp(x[i]) * sum : x[i] * (g[i] - sum);
  }
}
IN_PARTS(softmax_gradient, join_sums)
