/* Inner loops. They see pointers, steps and a count, and are compiled once for each level of
 * instruction set, with TH_LEVEL naming it. */
#ifndef TH_CPU_LOOPS_H
#define TH_CPU_LOOPS_H

#include "core/kernels.h"

enum { TH_LINE_BYTES = 64 };

typedef void th_cast_loop(char *to, int64_t to_step, const char *from, int64_t from_step,
                          int64_t count);

/* The arrays are packed, and the result may be an input. Input i is one element that stands
 * still if bit i of `modes` is set. With TH_STREAMS, the result starts a cache line, and may be
 * written past the cache. */
enum { TH_STREAMS = 1 << (TH_FORMULA_OPERANDS - 1) };
typedef void th_map_loop(void *result, const void *const *inputs, int64_t count,
                         const th_scalar *numbers, unsigned modes);

typedef struct th_element_loops {
  /* Adds each source to the target that its index, from 1, picks. The operands are a scatter's. */
  void (*add_at)(char *const *data, const int64_t *step, int64_t count, int64_t slice_step);
  /* Reductions of packed integers, which need no widened copy. NULL for other types. */
  int64_t (*extreme)(const void *elements, int64_t count, bool least);
  int64_t (*sum)(const void *elements, int64_t count);
  int64_t (*nonzero_count)(const void *elements, int64_t count);
} th_element_loops;

/* The first of some rows, and the bytes from each to the next. */
typedef struct th_rows {
  char *data;
  int64_t step;
} th_rows;

/* Copies `count` rows of `bytes` each. */
typedef void th_rows_loop(th_rows to, th_rows from, int64_t bytes, int64_t count);

typedef struct th_row_loops {
  th_rows_loop *stream; /* Writes past the cache. NULL if the level cannot. */
  th_rows_loop *copy;
  /* Fills packed rows, each with its one element of `size` bytes, and up to a line past the end. */
  void (*spread)(char *to, th_rows from, int64_t size, int64_t bytes, int64_t count);
} th_row_loops;

/* Element j of line i of `from` becomes element i of line j of `to`. The steps are between lines.
 */
typedef void th_transpose_loop(char *to, int64_t to_step, const char *from, int64_t from_step,
                               int64_t lines, int64_t length);

/* Packs the elements whose marks are not zero, and returns where they end. */
typedef char *th_compress_loop(char *to, const char *from, const char *marks, int64_t count);

typedef struct th_product_form {
  /* What the factors hold: the type of their task, or Half or BFloat16 if that is Float. */
  th_type a, b;
  /* Elements whose row is more than this past their column need not be computed. */
  int64_t reach;
} th_product_form;

/* Takes the first matrix of each batch, and aligned room of at least TH_SMALL_ROOM bytes. */
enum { TH_SMALL_ROOM = 32 * 1024, TH_PRODUCT_ROOM = 512 * 1024 };
typedef void th_product_loop(const th_product_task *task, th_product_form form, void *room);

typedef void th_sample_loop(double *values, int64_t count, th_generator *generator,
                            const th_draw_task *task);

/* Copies `count` elements that are `step` apart from each line into a packed row. On the way back
 * it adds the row to them. */
typedef void th_unfold_loop(th_rows packed, th_rows lines, int64_t step, int64_t count,
                            int64_t rows, bool back);

typedef struct th_bins {
  th_type type; /* That of the values before they became doubles. */
  double low, high;
  int64_t count;
} th_bins;

/* Adds to the Long count of each value's bin. */
typedef void th_bins_loop(th_rows counts, const double *values, int64_t count, th_bins bins);

/* They take under 2^31 packed elements. */
typedef struct th_extreme_loops {
  /* Where the extreme stands, from 0. */
  int64_t (*locate)(const void *elements, int64_t count, bool least);
  /* The extreme of each of `count` columns, and its position from 1. `values` and `positions` have
   * room for whole vectors, and the positions are integers as wide as the values. With a `done`
   * above 0, they hold those of that many earlier rows. */
  void (*merge)(void *values, void *positions, th_rows rows, int64_t done, int64_t length,
                int64_t count, bool least);
  /* How many leading elements neither pass the bound nor are NaN. */
  int64_t (*skip)(const void *elements, int64_t count, const void *bound, bool least);
  /* Where each element would stand after a stable sort, from 0. None is NaN, and the ranks are
   * integers as wide as the elements. */
  void (*rank)(void *ranks, const void *elements, int64_t count, bool descending);
  int64_t most_ranked; /* Any more are sorted sooner by radix. */
  /* th_sorting_key of each element, with the bits of `flip` inverted. */
  void (*keys)(uint64_t *keys, const void *elements, int64_t count, uint64_t flip);
} th_extreme_loops;

/* Memory answers this many streams faster than one. */
enum { TH_MANY_ROWS = 4 };

/* Packed elements that a reduction takes in. */
typedef struct th_terms {
  const void *a;
  const void *b;
  int64_t count;
  const double *numbers;
  /* For `fold`, 1 or a multiple of TH_MANY_ROWS. */
  int64_t rows;
  /* In bytes, between the rows of `a`, of `b` and of the running totals. */
  int64_t row_steps[2], running_step;
} th_terms;

typedef struct th_reduction_loops {
  void (*start)(th_scalar *totals, int64_t count);
  void (*join)(th_scalar *total, th_scalar part);
  /* Takes each row into a total of its own. */
  void (*fold)(th_scalar *total, const th_terms *terms);
  /* Takes each column into a total of its own. The totals have room for whole vectors. */
  void (*merge)(th_scalar *totals, const th_terms *terms);
  /* For sums and products: like fold, and writes the total after each term, in the terms' type. */
  void (*prefix)(th_scalar *total, const th_terms *terms, void *running);
} th_reduction_loops;

/* Each does one row, channel, plane or slice of its task. */
typedef struct th_layer_loops {
  void (*softmax)(const th_softmax_task *task, int64_t row);
  void (*normalise)(const th_normalise_task *task, int64_t channel);
  void (*normalise_gradient)(const th_normalise_task *task, int64_t channel);
  /* The spans are those of every position along each axis. The room has a cache line for each
   * element of a plane and three for each position, or for one plane an element for each position.
   */
  void (*max_pool)(const th_pool_task *task, int64_t first, int64_t planes,
                   const th_span *const *spans, void *room, th_transpose_loop *transpose);
  void (*unpool)(const th_pool_task *task, int64_t plane);
  void (*resample)(const th_resample_task *task, int64_t slice, const th_taps *taps);
  /* result[i] = start + the sum of weights[k] * source[i + distances[k]] */
  void (*correlate)(void *result, const void *source, int64_t count, const void *weights,
                    const int64_t *distances, int64_t taps, double start);
} th_layer_loops;

typedef struct th_loops {
  const char *level;
  const th_row_loops *rows;
  th_cast_loop *const (*cast)[TH_TYPE_COUNT];      /* [to][from] */
  th_map_loop *const *map[TH_TYPE_COUNT];          /* [compute type][formula] */
  th_map_loop *const *flag[TH_TYPE_COUNT];         /* The same for comparisons into bytes. */
  const th_element_loops *elements[TH_TYPE_COUNT]; /* NULL for Half. */
  th_transpose_loop *transpose[TH_TYPE_COUNT];     /* NULL for types of under 4 bytes. */
  th_compress_loop *compress[TH_TYPE_COUNT];       /* Likewise. */
  /* [Float, Double or Long]. The rows of the result are packed. The room holds `b` in rows of whole
   * cache lines, or else has TH_PRODUCT_ROOM bytes. None is needed for a `b` of that type whose
   * packed rows are whole vectors, and at most 512 bytes apart. */
  th_product_loop *product[TH_TYPE_COUNT];
  th_product_loop *thin_product[TH_TYPE_COUNT]; /* [Float or Double], for a `b` of few columns. */
  const th_extreme_loops *extremes[TH_TYPE_COUNT];   /* [Float, Double or Long] */
  const struct th_chain_loops *chain[TH_TYPE_COUNT]; /* [Float or Double] */
  th_unfold_loop *unfold[TH_TYPE_COUNT];             /* [Float or Double] */
  th_sample_loop *sample;
  th_bins_loop *bins;
  const th_reduction_loops *reduce[TH_TYPE_COUNT]; /* [Float, Double or Long][reduction] */
  /* [reduction]: a quicker fold and merge for some reductions of Float, and NULL for the others. */
  const th_reduction_loops *float_sums;
  const th_layer_loops *layers[TH_TYPE_COUNT];                   /* [Float or Double] */
  const struct th_transformer_loops *transformer[TH_TYPE_COUNT]; /* [Float or Double] */
  const struct th_winograd_loops *winograd[TH_TYPE_COUNT];       /* [Float or Double][method] */
} th_loops;

#define TH_PASTE_(a, b, c) a##_##b##_##c
#define TH_PASTE(a, b, c) TH_PASTE_(a, b, c)
/* The tables of each compilation are told apart as in th_map_loops_avx2_FLOAT. */
#define TH_TABLE(name, type) TH_PASTE(name, TH_LEVEL, type)

#ifdef TH_LEVEL
/* The table of the level that is being compiled. */
#define TH_OWN_LOOPS TH_TABLE(th_loops, ALL)
extern const th_loops TH_OWN_LOOPS;
#endif

#endif
