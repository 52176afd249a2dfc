/* The loss of scores against class labels, and its gradient. */
#include "parts.h"

/* Where the score of label i is, or -1. A label of 0 was a bad one, which has been reported. */
TH_INLINE int64_t labelled(const th_class_loss_task *task, int64_t i) {
  const int64_t label = task->labels[i];
  return label == task->ignored || label == 0
             ? -1
             : (i / task->inner * task->classes + label - 1) * task->inner + i % task->inner;
}

/* The loss, and the sum of the weights. */
TH_INLINE pair class_loss_measure(double *held, const statistics_arguments *with, part own) {
  const th_class_loss_task *task = &with->loss;
  double loss = 0;
  double weights = 0;
  EACH_IN_PART(i) {
    const int64_t at = labelled(task, i);
    if (at >= 0) {
      const double weight = element_or(task->weights, task->labels[i] - 1, 1);
      loss -= task->result == 0 ? weight * ((const th_element *)task->scores)[at] : 0;
      weights += weight;
    }
  }
  return sums_over_block(held, loss, weights);
}

TH_INLINE void class_loss_finish(const statistics_arguments *with, part own, pair whole) {
  const th_class_loss_task *task = &with->loss;
  const double divisor = task->average && whole.second != 0 ? whole.second : 1;
  if (task->result != 0) {
    EACH_IN_PART(i) {
      const int64_t at = labelled(task, i);
      if (at >= 0) {
        ((th_element *)task->result)[at] =
            (th_element)(-element_or(task->weights, task->labels[i] - 1, 1) / divisor);
      }
    }
  } else if (own.begin + THREAD == 0) {
    task->totals[0] = whole.first;
    task->totals[1] = whole.second;
  }
}
IN_PARTS(class_loss, join_sums)
