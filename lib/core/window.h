/* Which elements a window covers at each of its positions, for every device. */
#ifndef TH_CORE_WINDOW_H
#define TH_CORE_WINDOW_H

#include "core/type.h"
#include "th/nn.h"

/* `count` elements from `first`, a dilation apart. The padding is left out. */
typedef struct th_span {
  int64_t first, count;
} th_span;

/* NVRTC has no compound literals. */
static inline th_span th_make_span(int64_t first, int64_t count) {
  const th_span span = {first, count};
  return span;
}

static inline th_span th_span_at(const th_window *window, int64_t position) {
  if (window->size == 0) {
    const int64_t first = position * window->extent / window->positions;
    const int64_t end = ((position + 1) * window->extent - 1) / window->positions + 1;
    return th_make_span(first, end - first);
  }
  const int64_t start = position * window->step - window->padding;
  const int64_t skipped = start < 0 ? (-start - 1) / window->dilation + 1 : 0;
  const int64_t first = start + skipped * window->dilation;
  const int64_t room =
      first < window->extent ? (window->extent - first - 1) / window->dilation + 1 : 0;
  const int64_t count = th_smaller(window->size - skipped, room);
  return count > 0 ? th_make_span(first, count) : th_make_span(0, 0);
}

/* Graham's pseudo-random sequence of windows, from an offset between 0 and 1. */
static inline th_span th_fractional_span_at(const th_window *window, int64_t position,
                                            double offset) {
  const int64_t last = window->extent - window->size;
  if (position + 1 == window->positions) {
    return th_make_span(last, window->size);
  }
  const double step = (double)last / (double)(window->positions - 1);
  const int64_t first = (int64_t)(((double)position + offset) * step) - (int64_t)(offset * step);
  return th_make_span(th_smaller(first, last), window->size);
}

/* Neighbouring elements, and their weights in a sum. */
typedef struct th_taps {
  th_span span;
  double first_weight, other_weight;
} th_taps;

static inline th_taps th_make_taps(th_span span, double first_weight, double other_weight) {
  const th_taps taps = {span, first_weight, other_weight};
  return taps;
}

static inline th_taps th_taps_at(const th_window *window, th_resampling resampling,
                                 int64_t position) {
  const int64_t last = window->extent - 1;
  const int64_t shifted = position - window->padding;
  if (resampling == TH_REFLECTED_BORDER) {
    const int64_t phase = last == 0 ? 0 : (shifted < 0 ? -shifted : shifted) % (2 * last);
    return th_make_taps(th_make_span(th_smaller(phase, 2 * last - phase), 1), 1, 0);
  }
  if (resampling == TH_REPEATED_BORDER) {
    return th_make_taps(th_make_span(shifted < 0 ? 0 : th_smaller(shifted, last), 1), 1, 0);
  }
  if (resampling == TH_NEAREST) {
    return th_make_taps(th_make_span(position * window->extent / window->positions, 1), 1, 0);
  }
  if (resampling == TH_INTERPOLATED) {
    const int64_t gaps = window->positions > 1 ? window->positions - 1 : 1;
    const int64_t rest = position * last % gaps;
    const double fraction = (double)rest / (double)gaps;
    return th_make_taps(th_make_span(position * last / gaps, rest > 0 ? 2 : 1), 1 - fraction,
                        fraction);
  }
  const th_span span = th_span_at(window, position);
  const int64_t padded =
      th_smaller(window->size, window->extent + 2 * window->padding - position * window->step);
  const int64_t divisor = resampling == TH_PADDED_MEAN ? padded : span.count;
  const double weight = resampling == TH_WINDOW_SUM || divisor < 1 ? 1 : 1 / (double)divisor;
  return th_make_taps(span, weight, weight);
}

#endif
