/* The inner loops of transformers. */
#ifndef TH_CPU_LOOPS_TRANSFORMER_H
#define TH_CPU_LOOPS_TRANSFORMER_H

#include "core/transformer.h"

/* Attention's tiles have a column for each query, so that a softmax runs down the lanes of a vector
 * and never across them. Their rows are packed, and `width` is a whole number of cache lines. */
typedef struct th_score_tile {
  void *scores;
  int64_t keys, width;
} th_score_tile;

/* Which of a tile's keys its queries may see. Both count from 0. */
typedef struct th_sight {
  int64_t queries;
  int64_t ahead;       /* Query i sees no key past i + ahead. */
  const uint8_t *mask; /* May be NULL. */
  int64_t query_step, key_step;
} th_sight;

/* For each query, over the keys so far: the highest score, the sum of exp(score - highest), and
 * `size` rows of the values times those weights. */
typedef struct th_running_softmax {
  void *highest, *total, *output;
  int64_t size;
} th_running_softmax;

typedef struct th_transformer_loops {
  void (*normalise)(const th_row_norm_task *task, int64_t row);
  /* Does TH_SUMMED_ROWS rows. */
  void (*normalise_gradient)(const th_row_norm_task *task, int64_t part);
  void (*rotate)(void *result, const void *source, const void *table, int64_t half);
  void (*cross_entropy)(const th_entropy_task *task, int64_t row);

  /* Sets the scores that are out of sight to minus infinity. The width may be 1. */
  void (*hide)(const th_score_tile *tile, const th_sight *sight);
  /* Turns the scores of a single query into their softmax, and returns its divisor's logarithm. */
  double (*weigh_all)(void *scores, int64_t keys);
  /* Turns the scores into weights, and scales what has been summed so far to match them. */
  void (*weigh)(const th_score_tile *tile, const th_running_softmax *running, bool first);
  /* Divides the output by the total, and puts the divisor's logarithm in place of the highest. */
  void (*finish)(const th_running_softmax *running, int64_t width);
  /* The dot product of each pair of packed rows. */
  void (*dot_rows)(void *dots, const void *a, const void *b, int64_t rows, int64_t length);
  /* Turns the scores into their softmax, and the softmax's gradient into that of the scores. `dots`
   * has, for each query, the dot product of the output with its gradient. */
  void (*weigh_gradient)(const th_score_tile *tile, void *gradient, const void *logs,
                         const void *dots);
} th_transformer_loops;

#endif
