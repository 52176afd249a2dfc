/* Batch normalisation and its gradient. */
#include "parts.h"

/* Where element i of a channel is in the whole array. */
TH_INLINE int64_t in_channel(const th_normalise_task *task, int64_t channel, int64_t i) {
  return (i / task->inner * (task->channels - 1) + channel) * task->inner + i;
}

/* The sums of the distances from the channel's first element, and of their squares. From there they
 * do not cancel, however far the channel is from zero. */
TH_INLINE pair normalise_measure(double *held, const statistics_arguments *with, part own) {
  const th_element *x = (const th_element *)with->norm.input;
  const double origin = x[in_channel(&with->norm, own.lane, 0)];
  double sum = 0;
  double squares = 0;
  EACH_IN_PART(i) {
    const double distance = x[in_channel(&with->norm, own.lane, i)] - origin;
    sum += distance;
    squares += distance * distance;
  }
  return sums_over_block(held, sum, squares);
}

TH_INLINE void normalise_finish(const statistics_arguments *with, part own, pair whole) {
  const th_normalise_task *task = &with->norm;
  const th_element *x = (const th_element *)task->input;
  th_element *mean = (th_element *)task->mean + own.lane;
  th_element *spread = (th_element *)task->spread + own.lane;
  const double offset = whole.first / (double)with->length;
  const double moment = whole.second / (double)with->length - offset * offset;
  const th_element centre =
      task->measured ? (th_element)(x[in_channel(task, own.lane, 0)] + offset) : *mean;
  const th_element variance = task->measured ? (th_element)(moment < 0 ? 0 : moment) : *spread;
  if (task->measured && own.begin + THREAD == 0) {
    *mean = centre;
    *spread = variance;
  }
  const double padded = variance + task->epsilon;
  const th_element gain =
      (th_element)(padded == 0 ? 0 : element_or(task->weight, own.lane, 1) / sqrt(padded));
  const th_element shift = (th_element)element_or(task->bias, own.lane, 0);
  EACH_IN_PART(i) {
    const int64_t at = in_channel(task, own.lane, i);
    ((th_element *)task->result)[at] = (x[at] - centre) * gain + shift;
  }
}
IN_PARTS(normalise, join_sums)

/* The sum of the gradient, and that of its product with the centred input. */
TH_INLINE pair normalise_gradient_measure(double *held, const statistics_arguments *with,
                                          part own) {
  const th_normalise_task *task = &with->norm;
  const th_element *g = (const th_element *)task->gradient;
  const th_element centre = ((const th_element *)task->mean)[own.lane];
  double plain = 0;
  double weighted = 0;
  EACH_IN_PART(i) {
    const int64_t at = in_channel(task, own.lane, i);
    plain += g[at];
    weighted += g[at] * (((const th_element *)task->input)[at] - centre);
  }
  return sums_over_block(held, plain, weighted);
}

TH_INLINE void normalise_gradient_finish(const statistics_arguments *with, part own, pair whole) {
  const th_normalise_task *task = &with->norm;
  const th_element *x = (const th_element *)task->input;
  const th_element *g = (const th_element *)task->gradient;
  const th_element centre = ((const th_element *)task->mean)[own.lane];
  const double factor = ((const th_element *)task->spread)[own.lane];
  if (own.begin + THREAD == 0) {
    ((th_element *)task->sums)[own.lane] = (th_element)(whole.second * factor);
    ((th_element *)task->sums)[task->channels + own.lane] = (th_element)whole.first;
  }
  const th_element gain = (th_element)(element_or(task->weight, own.lane, 1) * factor);
  const th_element level = (th_element)(whole.first / (double)with->length);
  const th_element slope = (th_element)(whole.second * factor * factor / (double)with->length);
  if (task->result != 0) {
    EACH_IN_PART(i) {
      const int64_t at = in_channel(task, own.lane, i);
      ((th_element *)task->result)[at] =
          (task->measured ? g[at] - level - (x[at] - centre) * slope : g[at]) * gain;
    }
  }
}
IN_PARTS(normalise_gradient, join_sums)
