/* The inner loops of transformers, for one level and one real type. */
#include "cpu/loops/transformer.h"

#include "cpu/loops/along_row.h"
#include "cpu/loops/loops.h"

#define LANES(array) th_load_lanes((array) + at, lanes)
#define STORE(array, vector) th_store_lanes((array) + at, lanes, vector)

/* exp of a score less the highest one. What is far too small to count beside 1 becomes zero, which
 * keeps hidden scores off exp's slow path, and subnormal numbers out of the products that follow.
 */
TH_INLINE th_vector weight_of(th_vector difference) {
  const th_mask negligible = difference < BY_WIDTH(-64, -600);
  return th_where(negligible, 0, th_exp(th_where(negligible, 0, difference)));
}

/* Normalisation */

/* A normalised element is (x - centre) * factor. */
typedef struct moments {
  th_element centre, factor;
} moments;

TH_INLINE moments moments_of(const th_row_norm_task *task, const th_element *x) {
  const int64_t length = task->length;
  sum total = {0};
  sum squares = {0};
  th_element centre = 0;
  if (task->centred) {
    TH_EACH_VECTOR(length, add(&total, lanes, LANES(x)));
    centre = (th_element)(total_of(&total) / (double)length);
  }
  TH_EACH_VECTOR(length, add(&squares, lanes, th_square(LANES(x) - centre)));
  return (moments){centre,
                   (th_element)(1 / sqrt(total_of(&squares) / (double)length + task->epsilon))};
}

static void normalise(const th_row_norm_task *task, int64_t row) {
  const int64_t length = task->length;
  const th_element *x = (const th_element *)task->input + row * length;
  const th_element *weight = task->weight;
  const th_element *bias = task->bias;
  th_element *y = (th_element *)task->result + row * length;
  const moments m = moments_of(task, x);
  TH_EACH_VECTOR(length, th_vector value = (LANES(x) - m.centre) * m.factor;
                 value = weight != NULL ? value * LANES(weight) : value;
                 STORE(y, bias != NULL ? value + LANES(bias) : value));
}

static void normalise_gradient(const th_row_norm_task *task, int64_t part) {
  const int64_t length = task->length;
  const th_element *weight = task->weight;
  th_element *of_weight = (th_element *)task->sums + part * 2 * length;
  th_element *of_bias = of_weight + length;
  memset(of_weight, 0, 2 * (size_t)length * sizeof(th_element));
  const int64_t end = th_smaller(task->rows, (part + 1) * TH_SUMMED_ROWS);
  for (int64_t row = part * TH_SUMMED_ROWS; row < end; row++) {
    const th_element *x = (const th_element *)task->input + row * length;
    const th_element *g = (const th_element *)task->gradient + row * length;
    th_element *y = (th_element *)task->result + row * length;
    const moments m = moments_of(task, x);
    sum plain = {0};
    sum along = {0};
    TH_EACH_VECTOR(length, const th_vector unit = (LANES(x) - m.centre) * m.factor;
                   const th_vector given = LANES(g);
                   const th_vector weighted = weight != NULL ? given * LANES(weight) : given;
                   STORE(of_weight, th_fma(given, unit, LANES(of_weight)));
                   STORE(of_bias, LANES(of_bias) + given); STORE(y, weighted);
                   add(&plain, lanes, weighted); add(&along, lanes, weighted * unit));
    const th_element shift = task->centred ? (th_element)(total_of(&plain) / (double)length) : 0;
    const th_element slope = (th_element)(total_of(&along) / (double)length) * m.factor;
    TH_EACH_VECTOR(length, STORE(y, (LANES(y) - shift - (LANES(x) - m.centre) * slope) * m.factor));
  }
}

/* Rotary positions */

static void rotate(void *result, const void *source, const void *table, int64_t half) {
  th_element *y = result;
  const th_element *x = source;
  const th_element *cosines = table;
  TH_EACH_VECTOR(half, const th_vector low = LANES(x); const th_vector high = LANES(x + half);
                 const th_vector cosine = LANES(cosines);
                 const th_vector sine = LANES(cosines + half); STORE(y, low * cosine - high * sine);
                 STORE(y + half, high * cosine + low * sine));
}

/* Cross-entropy */

/* Writes `scale` times the softmax of `x`, and returns the sum of exp(x - highest). */
TH_INLINE double write_softmax(th_element *y, const th_element *x, int64_t length,
                               th_element highest, double scale) {
  sum total = {0};
  TH_EACH_VECTOR(length, const th_vector weights = weight_of(LANES(x) - highest); STORE(y, weights);
                 add(&total, lanes, weights));
  const double all = total_of(&total);
  const th_element share = all != 0 ? (th_element)(scale / all) : 0;
  TH_EACH_VECTOR(length, STORE(y, LANES(y) * share));
  return all;
}

static void cross_entropy(const th_entropy_task *task, int64_t row) {
  const int64_t classes = task->classes;
  const int64_t label = task->labels[row];
  const th_element *x = (const th_element *)task->scores + row * classes;
  th_element *y = task->result != NULL ? (th_element *)task->result + row * classes : NULL;
  if (y != NULL && label == task->ignored) {
    memset(y, 0, (size_t)classes * sizeof *y);
  } else if (y != NULL) {
    write_softmax(y, x, classes, greatest(x, classes), task->scale);
    y[label - 1] -= (th_element)task->scale;
  } else if (label == task->ignored) {
    task->losses[row] = 0;
  } else {
    const th_element highest = greatest(x, classes);
    sum total = {0};
    TH_EACH_VECTOR(classes, add(&total, lanes, weight_of(LANES(x) - highest)));
    task->losses[row] = log(total_of(&total)) + ((double)highest - x[label - 1]);
  }
}

/* Attention. A query that sees no key has a total of zero, and the logarithm of its divisor is kept
 * as infinity, so that all its weights are zero on the way back too. */

static void hide(const th_score_tile *tile, const th_sight *sight) {
  const int64_t width = tile->width;
  const int64_t queries = sight->queries;
  const int64_t step = sight->query_step;
  for (int64_t key = sight->ahead < 0 ? 0 : sight->ahead + 1; key < tile->keys; key++) {
    th_element *scores = (th_element *)tile->scores + key * width;
    TH_EACH_VECTOR(th_smaller(queries, key - sight->ahead), STORE(scores, th_splat(TH_LOWEST)));
  }
  for (int64_t key = 0; sight->mask != NULL && key < tile->keys; key++) {
    th_element *scores = (th_element *)tile->scores + key * width;
    const uint8_t *marks = sight->mask + key * sight->key_step;
    for (int64_t i = 0, count = step != 0 || *marks == 0 ? queries : 0; i < count; i++) {
      const th_element choices[] = {TH_LOWEST, scores[i]};
      scores[i] = choices[marks[i * step] != 0];
    }
  }
}

static double weigh_all(void *scores, int64_t keys) {
  const th_element highest = greatest(scores, keys);
  const double total = write_softmax(scores, scores, keys, highest > TH_LOWEST ? highest : 0, 1);
  return total != 0 ? highest + log(total) : INFINITY;
}

TH_INLINE th_vector load(const void *array, int64_t at) {
  return th_load_lanes((const th_element *)array + at, TH_LANES);
}

TH_INLINE void store(void *array, int64_t at, th_vector vector) {
  th_store_lanes((th_element *)array + at, TH_LANES, vector);
}

TH_INLINE void scale_column(void *array, int64_t at, int64_t rows, int64_t width, th_vector by) {
  for (int64_t i = at; i < rows * width; i += width) {
    store(array, i, load(array, i) * by);
  }
}

static void weigh(const th_score_tile *tile, const th_running_softmax *running, bool first) {
  void *scores = tile->scores;
  const int64_t width = tile->width;
  const int64_t end = tile->keys * width;
  for (int64_t at = 0; at < width; at += TH_LANES) {
    const th_vector before = first ? th_splat(TH_LOWEST) : load(running->highest, at);
    th_vector highest = before;
    for (int64_t i = at; i < end; i += width) {
      highest = th_higher(load(scores, i), highest);
    }
    store(running->highest, at, highest);
    const th_vector level = th_where(highest == TH_LOWEST, 0, highest);
    th_vector total = {0};
    for (int64_t i = at; i < end; i += width) {
      const th_vector weights = weight_of(load(scores, i) - level);
      store(scores, i, weights);
      total += weights;
    }
    if (!first) {
      const th_vector kept = weight_of(before - level);
      total = th_fma(load(running->total, at), kept, total);
      scale_column(running->output, at, running->size, width, kept);
    }
    store(running->total, at, total);
  }
}

static void finish(const th_running_softmax *running, int64_t width) {
  for (int64_t at = 0; at < width; at += TH_LANES) {
    const th_vector total = load(running->total, at);
    scale_column(running->output, at, running->size, width, th_where(total == 0, 0, 1 / total));
    store(running->highest, at,
          th_where(total == 0, TH_HIGHEST, load(running->highest, at) + th_log(total)));
  }
}

static void dot_rows(void *dots, const void *a, const void *b, int64_t rows, int64_t length) {
  for (int64_t row = 0; row < rows; row++) {
    const th_element *one = (const th_element *)a + row * length;
    const th_element *other = (const th_element *)b + row * length;
    sum total = {0};
    TH_EACH_VECTOR(length, add(&total, lanes, LANES(one) * LANES(other)));
    ((th_element *)dots)[row] = (th_element)total_of(&total);
  }
}

static void weigh_gradient(const th_score_tile *tile, void *gradient, const void *logs,
                           const void *dots) {
  void *scores = tile->scores;
  const int64_t width = tile->width;
  for (int64_t row = 0, end = tile->keys * width; row < end; row += width) {
    for (int64_t at = 0; at < width; at += TH_LANES) {
      const th_vector weights = weight_of(load(scores, row + at) - load(logs, at));
      store(scores, row + at, weights);
      store(gradient, row + at, weights * (load(gradient, row + at) - load(dots, at)));
    }
  }
}

const th_transformer_loops TH_TABLE(th_transformer_loops, TH_TYPE) = {
    .normalise = normalise,
    .normalise_gradient = normalise_gradient,
    .rotate = rotate,
    .cross_entropy = cross_entropy,
    .hide = hide,
    .weigh_all = weigh_all,
    .weigh = weigh,
    .finish = finish,
    .dot_rows = dot_rows,
    .weigh_gradient = weigh_gradient,
};
