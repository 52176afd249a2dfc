/* The inner loops of neural networks, for one level and one real type. */
#include "cpu/loops/along_row.h"
#include "cpu/loops/loops.h"

static void softmax(const th_softmax_task *task, int64_t row) {
  const int64_t length = task->length;
  th_element *y = (th_element *)task->result + row * length;
  const th_element *x = (const th_element *)task->source + row * length;
  const th_element *g = task->gradient ? (const th_element *)task->gradient + row * length : NULL;
  sum total = {0};
  if (g != NULL && task->logarithm) {
    TH_EACH_VECTOR(length, add(&total, lanes, th_load_lanes(g + at, lanes)));
    const th_element all = (th_element)total_of(&total);
    TH_EACH_VECTOR(length, th_store_lanes(y + at, lanes,
                                          th_load_lanes(g + at, lanes) -
                                              th_exp(th_load_lanes(x + at, lanes)) * all));
  } else if (g != NULL) {
    TH_EACH_VECTOR(length,
                   add(&total, lanes, th_load_lanes(g + at, lanes) * th_load_lanes(x + at, lanes)));
    const th_element all = (th_element)total_of(&total);
    TH_EACH_VECTOR(length, th_store_lanes(y + at, lanes,
                                          th_load_lanes(x + at, lanes) *
                                              (th_load_lanes(g + at, lanes) - all)));
  } else if (task->logarithm) {
    const th_element most = greatest(x, length);
    TH_EACH_VECTOR(length, add(&total, lanes, th_exp(th_load_lanes(x + at, lanes) - most)));
    const th_element rest = (th_element)log(total_of(&total));
    TH_EACH_VECTOR(length,
                   th_store_lanes(y + at, lanes, th_load_lanes(x + at, lanes) - most - rest));
  } else {
    const th_element most = greatest(x, length);
    TH_EACH_VECTOR(length, const th_vector raised = th_exp(th_load_lanes(x + at, lanes) - most);
                   th_store_lanes(y + at, lanes, raised); add(&total, lanes, raised));
    const th_element share = (th_element)(1 / total_of(&total));
    TH_EACH_VECTOR(length, th_store_lanes(y + at, lanes, th_load_lanes(y + at, lanes) * share));
  }
}

/* TH_EACH_VECTOR over the planes of one channel. `i` is where the vector starts in the whole array.
 */
#define EACH_IN_CHANNEL(task, channel, ...)                                           \
  for (int64_t sample = 0, inner = (task)->inner; sample < (task)->batch; sample++) { \
    const int64_t plane = (sample * (task)->channels + (channel)) * inner;            \
    TH_EACH_VECTOR(inner, const int64_t i = plane + at; __VA_ARGS__);                 \
  }

TH_INLINE double element_or(const void *vector, int64_t at, double otherwise) {
  return vector != NULL ? ((const th_element *)vector)[at] : otherwise;
}

/* A channel's planes lie far apart, and the processor's own prefetching starts anew in each. This
 * is the distance in elements to the plane that is best asked for meanwhile. */
TH_INLINE int64_t distance_ahead(const th_normalise_task *task) {
  enum { AHEAD_ELEMENTS = 512 };
  return task->batch == 1 ? 0 : (AHEAD_ELEMENTS / task->inner + 1) * task->channels * task->inner;
}

TH_INLINE th_vector load_and_fetch(const th_element *from, int64_t lanes, int64_t ahead) {
  __builtin_prefetch(from + ahead, 0, 2);
  return th_load_lanes(from, lanes);
}

TH_INLINE void store_and_fetch(th_element *to, int64_t lanes, int64_t ahead, th_vector values) {
  __builtin_prefetch(to + ahead, 0, 2);
  th_store_lanes(to, lanes, values);
}

/* What normalises one channel: (x - centre) * gain + shift. */
TH_INLINE th_element gain_of(const th_normalise_task *task, int64_t channel) {
  const double spread = ((const th_element *)task->spread)[channel] + task->epsilon;
  return (th_element)(spread == 0 ? 0 : element_or(task->weight, channel, 1) / sqrt(spread));
}

/* Neighbouring channels of a batch of vectors. Each takes one lane. */
typedef struct columns {
  int64_t first, width;
} columns;

TH_INLINE columns columns_of(const th_normalise_task *task, int64_t block) {
  const int64_t first = block * TH_CHANNEL_BLOCK;
  return (columns){first, th_smaller(TH_CHANNEL_BLOCK, task->channels - first)};
}

/* Runs the statements on each vector of those columns. `i` is where it starts in the whole array.
 */
#define EACH_IN_ROWS(task, part, from, to, ...)                                                \
  for (int64_t row = (from); row < (to); row++) {                                              \
    TH_EACH_VECTOR((part).width, const int64_t i = row * (task)->channels + (part).first + at; \
                   __VA_ARGS__);                                                               \
  }
#define LANES(array) th_load_lanes((array), lanes)

/* Sums (a - a_centres) * (b - b_centres) down each column. `b` and any centres may be NULL. */
TH_INLINE void sum_columns(double *totals, const th_normalise_task *task, columns part,
                           const th_element *a, const th_element *a_centres, const th_element *b,
                           const th_element *b_centres) {
  enum { RECENT_ROWS = 32 };
  memset(totals, 0, (size_t)part.width * sizeof *totals);
  for (int64_t start = 0; start < task->batch; start += RECENT_ROWS) {
    th_element recent[TH_CHANNEL_BLOCK] = {0};
    EACH_IN_ROWS(
        task, part, start, th_smaller(start + RECENT_ROWS, task->batch),
        th_vector term = a_centres != NULL ? LANES(a + i) - LANES(a_centres + at) : LANES(a + i);
        term = b != NULL ? term * (LANES(b + i) - LANES(b_centres + at)) : term;
        th_store_lanes(recent + at, lanes, LANES(recent + at) + term));
    for (int64_t k = 0; k < part.width; k++) {
      totals[k] += recent[k];
    }
  }
}

static void normalise_columns(const th_normalise_task *task, columns part) {
  const th_element *x = task->input;
  th_element *y = task->result;
  th_element *means = (th_element *)task->mean + part.first;
  if (task->measured) {
    double totals[TH_CHANNEL_BLOCK];
    sum_columns(totals, task, part, x, NULL, NULL, NULL);
    for (int64_t k = 0; k < part.width; k++) {
      means[k] = (th_element)(totals[k] / (double)task->batch);
    }
    sum_columns(totals, task, part, x, means, x, means);
    for (int64_t k = 0; k < part.width; k++) {
      ((th_element *)task->spread)[part.first + k] = (th_element)(totals[k] / (double)task->batch);
    }
  }
  th_element gains[TH_CHANNEL_BLOCK] = {0};
  th_element shifts[TH_CHANNEL_BLOCK] = {0};
  for (int64_t k = 0; k < part.width; k++) {
    gains[k] = gain_of(task, part.first + k);
    shifts[k] = (th_element)element_or(task->bias, part.first + k, 0);
  }
  EACH_IN_ROWS(
      task, part, 0, task->batch,
      th_store_lanes(y + i, lanes,
                     (LANES(x + i) - LANES(means + at)) * LANES(gains + at) + LANES(shifts + at)));
}

static void normalise_columns_gradient(const th_normalise_task *task, columns part) {
  const th_element *x = task->input;
  const th_element *g = task->gradient;
  const th_element *means = (const th_element *)task->mean + part.first;
  th_element *y = task->result;
  double plain[TH_CHANNEL_BLOCK];
  double weighted[TH_CHANNEL_BLOCK];
  sum_columns(plain, task, part, g, NULL, NULL, NULL);
  sum_columns(weighted, task, part, g, NULL, x, means);
  th_element gains[TH_CHANNEL_BLOCK] = {0};
  th_element levels[TH_CHANNEL_BLOCK] = {0};
  th_element slopes[TH_CHANNEL_BLOCK] = {0};
  for (int64_t k = 0, channel = part.first; k < part.width; k++, channel++) {
    const double factor = ((const th_element *)task->spread)[channel];
    ((th_element *)task->sums)[channel] = (th_element)(weighted[k] * factor);
    ((th_element *)task->sums)[task->channels + channel] = (th_element)plain[k];
    gains[k] = (th_element)(element_or(task->weight, channel, 1) * factor);
    levels[k] = (th_element)(plain[k] / (double)task->batch);
    slopes[k] = (th_element)(weighted[k] * factor * factor / (double)task->batch);
  }
  const bool measured = task->measured;
  EACH_IN_ROWS(
      task, part, 0, y != NULL ? task->batch : 0,
      const th_vector own = measured ? LANES(g + i) - LANES(levels + at) -
                                           (LANES(x + i) - LANES(means + at)) * LANES(slopes + at)
                                     : LANES(g + i);
      th_store_lanes(y + i, lanes, own * LANES(gains + at)));
}

/* `channel` numbers a block of them if each has one element in a sample. */
static void normalise(const th_normalise_task *task, int64_t channel) {
  if (task->inner == 1) {
    normalise_columns(task, columns_of(task, channel));
    return;
  }
  const th_element *x = task->input;
  th_element *y = task->result;
  th_element *mean = (th_element *)task->mean + channel;
  th_element *variance = (th_element *)task->spread + channel;
  const int64_t ahead = distance_ahead(task);
  if (task->measured) {
    const double count = (double)(task->batch * task->inner);
    sum total = {0};
    EACH_IN_CHANNEL(task, channel, add(&total, lanes, load_and_fetch(x + i, lanes, ahead)))
      ;
    const th_element centre = *mean = (th_element)(total_of(&total) / count);
    total = (sum){0};
    EACH_IN_CHANNEL(task, channel,
                    add(&total, lanes, th_square(th_load_lanes(x + i, lanes) - centre)))
      ;
    *variance = (th_element)(total_of(&total) / count);
  }
  const th_element centre = *mean;
  const th_element gain = gain_of(task, channel);
  const th_element shift = (th_element)element_or(task->bias, channel, 0);
  EACH_IN_CHANNEL(task, channel,
                  store_and_fetch(y + i, lanes, ahead,
                                  (load_and_fetch(x + i, lanes, ahead) - centre) * gain + shift))
    ;
}

static void normalise_gradient(const th_normalise_task *task, int64_t channel) {
  if (task->inner == 1) {
    normalise_columns_gradient(task, columns_of(task, channel));
    return;
  }
  const th_element *x = task->input;
  const th_element *g = task->gradient;
  th_element *y = task->result;
  const th_element centre = ((const th_element *)task->mean)[channel];
  const double factor = ((const th_element *)task->spread)[channel];
  const int64_t ahead = distance_ahead(task);
  sum plain = {0};
  sum weighted = {0};
  EACH_IN_CHANNEL(task, channel, add(&plain, lanes, load_and_fetch(g + i, lanes, ahead));
                  add(&weighted, lanes,
                      th_load_lanes(g + i, lanes) * (load_and_fetch(x + i, lanes, ahead) - centre)))
    ;
  ((th_element *)task->sums)[channel] = (th_element)(total_of(&weighted) * factor);
  ((th_element *)task->sums)[task->channels + channel] = (th_element)total_of(&plain);
  const th_element gain = (th_element)(element_or(task->weight, channel, 1) * factor);
  if (y != NULL && task->measured) {
    const double count = (double)(task->batch * task->inner);
    const th_element level = (th_element)(plain.earlier / count);
    const th_element slope = (th_element)(weighted.earlier * factor * factor / count);
    EACH_IN_CHANNEL(task, channel,
                    store_and_fetch(y + i, lanes, ahead,
                                    (th_load_lanes(g + i, lanes) - level -
                                     (th_load_lanes(x + i, lanes) - centre) * slope) *
                                        gain))
      ;
  } else if (y != NULL) {
    EACH_IN_CHANNEL(task, channel,
                    store_and_fetch(y + i, lanes, ahead, th_load_lanes(g + i, lanes) * gain))
      ;
  }
}

/* The greatest of a window in each of `width` interleaved planes, and its position from 1. */
typedef struct maximum {
  th_vector value;
  th_mask at;
} maximum;

/* `line` is where a row of the plane starts. */
TH_INLINE void take_row(maximum *best, const th_element *planes, int64_t width, int64_t line,
                        th_span span, int64_t dilation) {
  for (int64_t k = 0, at = line + span.first; k < span.count; k++, at += dilation) {
    const th_vector next = th_load_lanes(planes + at * width, width);
    const th_mask wins = (best->at == 0) | (~(next <= best->value) & ~th_is_nan(best->value));
    best->value = th_blend(wins, next, best->value);
    best->at =
        (th_mask)th_blend(wins, (th_vector)((th_mask){0} + (th_lane)(at + 1)), (th_vector)best->at);
  }
}

TH_INLINE void pool_interleaved(th_element *y, th_lane *positions, const th_element *x,
                                int64_t width, const th_window *windows,
                                const th_span *const *spans) {
  const th_window w[] = {windows[0], windows[1], windows[2]};
  const th_span *across = spans[2];
  for (int64_t row = 0; row < w[0].positions * w[1].positions; row++) {
    const th_span depth = spans[0][row / w[1].positions];
    const th_span height = spans[1][row % w[1].positions];
    for (int64_t column = 0; column < w[2].positions; column++, y += width, positions += width) {
      maximum best = {th_splat(TH_LOWEST), {0}};
      for (int64_t t = 0; t < depth.count; t++) {
        const int64_t sheet = (depth.first + t * w[0].dilation) * w[1].extent;
        for (int64_t h = 0; h < height.count; h++) {
          take_row(&best, x, width, (sheet + height.first + h * w[1].dilation) * w[2].extent,
                   across[column], w[2].dilation);
        }
      }
      th_store_lanes(y, width, best.value);
      th_store_lanes(positions, width, (th_vector)best.at);
    }
  }
}

/* Planes have their windows in the same places, so each takes one lane of the vectors. */
static void max_pool(const th_pool_task *task, int64_t first, int64_t planes,
                     const th_span *const *spans, void *room, th_transpose_loop *transpose) {
  const int64_t bytes = sizeof(th_element);
  const int64_t count = task->positions;
  for (int64_t plane = first; plane < first + planes; plane += TH_LANES) {
    const int64_t lanes = th_smaller(TH_LANES, first + planes - plane);
    const th_element *x = (const th_element *)task->source + plane * task->extent;
    th_element *y = (th_element *)task->result + plane * count;
    th_lane *positions = room;
    if (planes == 1) {
      pool_interleaved(y, positions, x, 1, task->windows, spans);
    } else {
      th_lane *mixed_positions = positions + count * TH_LANES;
      th_element *mixed_y = (th_element *)mixed_positions + count * TH_LANES;
      th_element *mixed_x = mixed_y + count * TH_LANES;
      memset(mixed_x, 0, lanes < TH_LANES ? (size_t)task->extent * TH_VECTOR_BYTES : 0);
      transpose((char *)mixed_x, TH_VECTOR_BYTES, (const char *)x, task->extent * bytes, lanes,
                task->extent);
      pool_interleaved(mixed_y, mixed_positions, mixed_x, TH_LANES, task->windows, spans);
      transpose((char *)y, count * bytes, (char *)mixed_y, TH_VECTOR_BYTES, count, lanes);
      transpose((char *)positions, count * bytes, (char *)mixed_positions, TH_VECTOR_BYTES, count,
                lanes);
    }
    int64_t *indices = task->indices + plane * count;
    for (int64_t i = 0; i < lanes * count; i++) {
      indices[i] = positions[i];
    }
  }
}

static void unpool(const th_pool_task *task, int64_t plane) {
  th_element *y = (th_element *)task->result + plane * task->extent;
  const th_element *x = (const th_element *)task->source + plane * task->positions;
  const int64_t *indices = task->indices + plane * task->positions;
  memset(y, 0, (size_t)task->extent * sizeof *y);
  for (int64_t i = 0, count = task->positions; i < count; i++) {
    if (indices[i] > 0) {
      y[indices[i] - 1] += x[i];
    }
  }
}

/* Inlined with an `inner` of 1, the loop over it goes away. */
TH_INLINE void resample_rows(const th_resample_task *task, int64_t slice, const th_taps *taps,
                             int64_t inner) {
  const int64_t positions = task->window.positions;
  const bool transposed = task->transposed;
  const int64_t written = (transposed ? task->window.extent : positions) * inner;
  const int64_t read = (transposed ? positions : task->window.extent) * inner;
  th_element *restrict y = (th_element *)task->result + slice * written;
  const th_element *restrict x = (const th_element *)task->source + slice * read;
  memset(y, 0, (size_t)written * sizeof *y);
  for (int64_t position = 0; position < positions; position++) {
    const th_taps tap = taps[position];
    for (int64_t k = 0; k < tap.span.count; k++) {
      const th_element weight = (th_element)(k == 0 ? tap.first_weight : tap.other_weight);
      th_element *to = y + (transposed ? tap.span.first + k : position) * inner;
      const th_element *from = x + (transposed ? position : tap.span.first + k) * inner;
      if (inner == 1) {
        *to += weight * *from;
      } else {
        TH_EACH_VECTOR(inner, th_store_lanes(to + at, lanes,
                                             th_load_lanes(to + at, lanes) +
                                                 weight * th_load_lanes(from + at, lanes)));
      }
    }
  }
}

static void resample(const th_resample_task *task, int64_t slice, const th_taps *taps) {
  if (task->inner == 1) {
    resample_rows(task, slice, taps, 1);
  } else {
    resample_rows(task, slice, taps, task->inner);
  }
}

TH_INLINE void correlate_vectors(th_element *y, const th_element *x, const th_element *weights,
                                 const int64_t *distances, int64_t taps, th_vector start,
                                 int vectors, int64_t lanes) {
  th_vector sums[] = {start, start, start, start};
  for (int64_t k = 0; k < taps; k++) {
#pragma GCC unroll 4
    for (int64_t v = 0; v < vectors; v++) {
      sums[v] = th_fma(th_splat(weights[k]), th_load_lanes(x + distances[k] + v * TH_LANES, lanes),
                       sums[v]);
    }
  }
#pragma GCC unroll 4
  for (int64_t v = 0; v < vectors; v++) {
    th_store_lanes(y + v * TH_LANES, lanes, sums[v]);
  }
}

static void correlate(void *result, const void *source, int64_t count, const void *weights,
                      const int64_t *distances, int64_t taps, double start) {
  enum { VECTORS = 4, STRIDE = VECTORS * TH_LANES };
  const th_vector first = th_splat((th_element)start);
  th_element *y = result;
  const th_element *x = source;
  for (; count >= STRIDE; count -= STRIDE, x += STRIDE, y += STRIDE) {
    correlate_vectors(y, x, weights, distances, taps, first, VECTORS, TH_LANES);
  }
  TH_EACH_VECTOR(count,
                 correlate_vectors(y + at, x + at, weights, distances, taps, first, 1, lanes));
}

const th_layer_loops TH_TABLE(th_layer_loops, TH_TYPE) = {
    softmax, normalise, normalise_gradient, max_pool, unpool, resample, correlate};
