/* Inner loops. They see pointers, steps and a count, and are compiled once for each level of
 * instruction set, with TH_LEVEL naming it. */
#ifndef TH_CPU_LOOPS_H
#define TH_CPU_LOOPS_H

#include "core/formula.h"
#include "core/layers.h"

typedef void th_cast_loop(char *to, int64_t to_step, const char *from, int64_t from_step,
                          int64_t count);

/* The arrays are packed. The result may be an input. */
typedef void th_map_loop(void *result, const void *const *inputs, int64_t count,
                         const th_scalar *numbers);

/* Packed elements that a reduction takes in. */
typedef struct th_terms {
  const void *a;
  const void *b;
  int64_t count;
  int64_t position; /* Of the first element, from 1. */
  double number;
  const char *upcoming; /* For `merge`: memory that a later call will read, to be fetched now. */
} th_terms;

typedef struct th_reduction_loops {
  void (*start)(th_scalar *totals, int64_t count);
  void (*join)(th_scalar *total, th_scalar part);
  /* Takes all the terms into one total. */
  void (*fold)(th_scalar *total, const th_terms *terms);
  /* Takes each term, all at one position, into a total of its own. */
  void (*merge)(th_scalar *totals, const th_terms *terms);
  /* Like fold, and writes the total after each term. */
  void (*prefix)(th_scalar *total, const th_terms *terms, th_scalar *running);
} th_reduction_loops;

/* Each does one row, channel, plane or slice of its task. */
typedef struct th_layer_loops {
  void (*softmax)(const th_softmax_task *task, int64_t row);
  void (*normalise)(const th_normalise_task *task, int64_t channel);
  void (*normalise_gradient)(const th_normalise_task *task, int64_t channel);
  /* The spans are those of every position along each axis. */
  void (*max_pool)(const th_pool_task *task, int64_t plane, const th_span *const *spans);
  void (*unpool)(const th_pool_task *task, int64_t plane);
  void (*resample)(const th_resample_task *task, int64_t slice, const th_taps *taps);
} th_layer_loops;

typedef struct th_loops {
  const char *level;
  /* Copies whole cache lines past the cache, to an aligned place. NULL if the level cannot. */
  void (*stream)(char *to, const char *from, int64_t bytes);
  th_cast_loop *const (*cast)[TH_TYPE_COUNT];      /* [to][from] */
  th_map_loop *const *map[TH_TYPE_COUNT];          /* [compute type][formula] */
  const th_reduction_loops *reduce[TH_TYPE_COUNT]; /* [Float, Double or Long][reduction] */
  const th_layer_loops *layers[TH_TYPE_COUNT];     /* [Float or Double] */
} th_loops;

#define TH_PASTE_(a, b, c) a##_##b##_##c
#define TH_PASTE(a, b, c) TH_PASTE_(a, b, c)
/* The tables of each compilation are told apart as in th_map_loops_avx2_FLOAT. */
#define TH_TABLE(name, type) TH_PASTE(name, TH_LEVEL, type)

#endif
