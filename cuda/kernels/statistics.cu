/* The layers in which a block sums over a row or a channel. */

/* The sum, or the greatest, of every thread's value. All the block's threads must call it. */
TH_INLINE double over_block(double *held, double value, bool greatest) {
  held[THREAD] = value;
  BARRIER();
  for (int half = THREADS / 2; half > 0; half /= 2) {
    if (THREAD < half) {
      const double other = held[THREAD + half];
      held[THREAD] = !greatest ? held[THREAD] + other : other > held[THREAD] ? other : held[THREAD];
    }
    BARRIER();
  }
  value = held[0];
  BARRIER();
  return value;
}

COOPERATIVE(softmax, th_softmax_task) {
  SHARED double held[MAX_THREADS];
  EACH_BLOCK(row, with.rows) {
    th_element *y = (th_element *)with.result + row * with.length;
    const th_element *x = (const th_element *)with.source + row * with.length;
    th_element most = TH_LOWEST;
    th_element sum = 0;
    /* A NaN is passed over here, and reaches every result through the sum. */
    EACH_IN_BLOCK(i, with.length) {
      most = x[i] > most ? x[i] : most;
    }
    most = (th_element)over_block(held, most, true);
    EACH_IN_BLOCK(i, with.length) {
      sum += th_exp(x[i] - most);
    }
    sum = (th_element)over_block(held, sum, false);
    const th_element rest = th_log(sum);
    EACH_IN_BLOCK(i, with.length) {
      y[i] = with.logarithm ? x[i] - most - rest : th_exp(x[i] - most) / sum;
    }
  }
}

COOPERATIVE(softmax_gradient, th_softmax_task) {
  SHARED double held[MAX_THREADS];
  EACH_BLOCK(row, with.rows) {
    th_element *y = (th_element *)with.result + row * with.length;
    const th_element *x = (const th_element *)with.source + row * with.length;
    const th_element *g = (const th_element *)with.gradient + row * with.length;
    th_element sum = 0;
    EACH_IN_BLOCK(i, with.length) {
      sum += with.logarithm ? g[i] : g[i] * x[i];
    }
    sum = (th_element)over_block(held, sum, false);
    EACH_IN_BLOCK(i, with.length) {
      y[i] = with.logarithm ? g[i] - th_exp(x[i]) * sum : x[i] * (g[i] - sum);
    }
  }
}

/* In one block. It leaves the negated position from 0, or minus infinity. */
COOPERATIVE(find_bad_label, label_arguments) {
  SHARED double held[MAX_THREADS];
  double first = -INFINITY;
  EACH_IN_BLOCK(i, with.task.batch * with.task.inner) {
    const int64_t label = with.task.labels[i];
    const bool bad = label != with.task.ignored && (label < 1 || label > with.task.classes);
    first = bad && -(double)i > first ? -(double)i : first;
  }
  first = over_block(held, first, true);
  if (THREAD == 0) {
    *with.first_bad = first > -INFINITY ? (uint64_t)-first : UINT64_MAX;
  }
}

TH_INLINE double weight_of(const th_class_loss_task *task, int64_t label) {
  return task->weights != 0 ? ((const th_element *)task->weights)[label - 1] : 1;
}

/* In one block. */
COOPERATIVE(class_loss, th_class_loss_task) {
  SHARED double held[MAX_THREADS];
  const int64_t count = with.batch * with.inner;
  double weights = 0;
  double loss = 0;
  EACH_IN_BLOCK(i, count) {
    weights += with.labels[i] != with.ignored ? weight_of(&with, with.labels[i]) : 0;
  }
  weights = over_block(held, weights, false);
  const double divisor = with.average && weights != 0 ? weights : 1;
  EACH_IN_BLOCK(i, count) {
    const int64_t label = with.labels[i];
    if (label != with.ignored) {
      const int64_t at = (i / with.inner * with.classes + label - 1) * with.inner + i % with.inner;
      if (with.result != 0) {
        ((th_element *)with.result)[at] = (th_element)(-weight_of(&with, label) / divisor);
      } else {
        loss -= weight_of(&with, label) * ((const th_element *)with.scores)[at];
      }
    }
  }
  loss = over_block(held, loss, false);
  if (with.result == 0 && THREAD == 0) {
    with.totals[0] = loss;
    with.totals[1] = weights;
  }
}

/* Shares the elements of one channel among a block's threads. `i` is in the whole array. */
#define EACH_IN_CHANNEL(i, channel)                                                             \
  for (int64_t sample = 0; sample < with.batch; sample++)                                       \
    for (int64_t start = (sample * with.channels + (channel)) * with.inner, i = start + THREAD; \
         i < start + with.inner; i += THREADS)

TH_INLINE double element_or(const void *vector, int64_t at, double otherwise) {
  return vector != 0 ? ((const th_element *)vector)[at] : otherwise;
}

COOPERATIVE(normalise, th_normalise_task) {
  SHARED double held[MAX_THREADS];
  const th_element *x = (const th_element *)with.input;
  const double count = (double)(with.batch * with.inner);
  EACH_BLOCK(channel, with.channels) {
    th_element centre = with.measured ? 0 : ((const th_element *)with.mean)[channel];
    th_element variance = with.measured ? 0 : ((const th_element *)with.spread)[channel];
    if (with.measured) {
      double sum = 0;
      EACH_IN_CHANNEL(i, channel) {
        sum += x[i];
      }
      centre = (th_element)(over_block(held, sum, false) / count);
      sum = 0;
      EACH_IN_CHANNEL(i, channel) {
        sum += th_square(x[i] - centre);
      }
      variance = (th_element)(over_block(held, sum, false) / count);
    }
    if (with.measured && THREAD == 0) {
      ((th_element *)with.mean)[channel] = centre;
      ((th_element *)with.spread)[channel] = variance;
    }
    const double spread = variance + with.epsilon;
    const th_element gain =
        (th_element)(spread == 0 ? 0 : element_or(with.weight, channel, 1) / sqrt(spread));
    const th_element shift = (th_element)element_or(with.bias, channel, 0);
    EACH_IN_CHANNEL(i, channel) {
      ((th_element *)with.result)[i] = (x[i] - centre) * gain + shift;
    }
  }
}

COOPERATIVE(normalise_gradient, th_normalise_task) {
  SHARED double held[MAX_THREADS];
  const th_element *x = (const th_element *)with.input;
  const th_element *g = (const th_element *)with.gradient;
  const double count = (double)(with.batch * with.inner);
  EACH_BLOCK(channel, with.channels) {
    const th_element centre = ((const th_element *)with.mean)[channel];
    const double factor = ((const th_element *)with.spread)[channel];
    double plain = 0;
    double weighted = 0;
    EACH_IN_CHANNEL(i, channel) {
      plain += g[i];
      weighted += g[i] * (x[i] - centre);
    }
    plain = over_block(held, plain, false);
    weighted = over_block(held, weighted, false);
    if (THREAD == 0) {
      ((th_element *)with.sums)[channel] = (th_element)(weighted * factor);
      ((th_element *)with.sums)[with.channels + channel] = (th_element)plain;
    }
    const th_element gain = (th_element)(element_or(with.weight, channel, 1) * factor);
    const th_element level = (th_element)(plain / count);
    const th_element slope = (th_element)(weighted * factor * factor / count);
    if (with.result != 0) {
      EACH_IN_CHANNEL(i, channel) {
        ((th_element *)with.result)[i] =
            (with.measured ? g[i] - level - (x[i] - centre) * slope : g[i]) * gain;
      }
    }
  }
}
