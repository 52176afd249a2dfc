/* Element-wise work, reductions, ordering, selection and constructors.
 *
 * Operands have one element type unless a comment says otherwise. Indices are Long tensors, and
 * masks are Byte tensors of zeros and ones. */
#ifndef TH_MATH_H
#define TH_MATH_H

#include "th/tensor.h"

/* Element-wise work */

typedef struct th_formula th_formula;

/* A formula by its name in lib/core/formulas.def, such as "add" (a + s * b) or "exp", or NULL. */
TH_API const th_formula *th_formula_named(const char *name);
/* Evaluates a formula of the tensors a, b, c and the numbers s, t; those it does not use are
 * ignored. Equal element counts pair up in row-major order and give the shape of `a`; other shapes
 * are broadcast. Shapes with two readings, such as 3x1 and 1x3, are an error unless the result is
 * an operand. A comparison may also have a Byte result. */
TH_API th_status th_pointwise(const th_formula *formula, th_tensor *result, const th_tensor *a,
                              const th_tensor *b, const th_tensor *c, double s, double t);

enum { TH_MAX_FUSED_OPERANDS = 11, TH_MAX_REGISTERS = 24 };

/* A formula, or with NULL a conversion of `a`. The slots are those of the result, a, b and c. */
struct th_step {
  const th_formula *formula;
  int slots[4];
  double s, t;
};

/* Runs steps in one pass over memory. Slots count from 0 through the operands, and then through
 * registers of the given types. Only the first `written` operands may be results. They are not
 * resized, and have one element count; the others pair up with the first, or are broadcast to it.
 * What needs more than one pass, such as a result that overlaps another operand or a check of
 * integer divisors, gives TH_UNSUPPORTED. */
TH_API th_status th_fuse(th_tensor *const *operands, int count, int written,
                         const struct th_step *steps, int step_count, const th_type *registers,
                         int register_count);

/* Reductions */

typedef enum th_statistic {
  TH_SUM,
  TH_PRODUCT,
  TH_MIN,
  TH_MAX,
  TH_NONZERO_COUNT,
  TH_MEAN,
  TH_VARIANCE,  /* Divides by the count less `parameter`. */
  TH_DEVIATION, /* The square root of the variance. */
  TH_NORM,      /* `parameter` is p. */
} th_statistic;

/* The th_statistic of a name such as "mean", or of any reduction of one tensor in
 * lib/core/reductions.def, whose number `s` is then the `parameter`. Unknown names give -1. */
TH_API int th_statistic_named(const char *name);

TH_API th_status th_reduce(double *value, const th_tensor *source, th_statistic statistic,
                           double parameter);
/* The result keeps `dim` with size 1. An integer total that does not fit its type is an error. */
TH_API th_status th_reduce_along(th_tensor *result, const th_tensor *source, int64_t dim,
                                 th_statistic statistic, double parameter);
/* TH_MIN or TH_MAX along `dim`, and the position of the first element that has it. */
TH_API th_status th_extreme(th_tensor *values, th_tensor *indices, const th_tensor *source,
                            int64_t dim, th_statistic statistic);
/* The running TH_SUM or TH_PRODUCT along `dim`. */
TH_API th_status th_scan(th_tensor *result, const th_tensor *source, int64_t dim,
                         th_statistic statistic);
TH_API th_status th_dot(double *value, const th_tensor *a, const th_tensor *b);
/* The p-norm of a - b. */
TH_API th_status th_distance(double *value, const th_tensor *a, const th_tensor *b, double p);
/* 1 for the same sizes and elements, else 0. */
TH_API th_status th_equal(double *value, const th_tensor *a, const th_tensor *b);
TH_API th_status th_trace(double *value, const th_tensor *matrix);
/* Scales down each slice along `dim` whose p-norm exceeds `limit`. */
TH_API th_status th_renorm(th_tensor *result, const th_tensor *source, double p, int64_t dim,
                           double limit);
/* Counts in `bins` equal parts of low..high; equal bounds mean the extremes. With `by_row`, a
 * matrix gives one histogram a row. */
TH_API th_status th_histogram(th_tensor *result, const th_tensor *source, int64_t bins, double low,
                              double high, bool by_row);

/* Ordering. It is stable, and NaN ranks above every number. */

/* The elements of ranks `first` to `first + count - 1` along `dim`, in order. */
TH_API th_status th_order(th_tensor *values, th_tensor *indices, const th_tensor *source,
                          int64_t dim, bool descending, int64_t first, int64_t count);
/* The smallest of the most frequent elements along `dim`, and its last position. */
TH_API th_status th_mode(th_tensor *values, th_tensor *indices, const th_tensor *source,
                         int64_t dim);

/* Selection */

/* The slices along `dim` that a vector of indices names. */
TH_API th_status th_index(th_tensor *result, const th_tensor *source, int64_t dim,
                          const th_tensor *indices);
TH_API th_status th_index_copy(th_tensor *tensor, int64_t dim, const th_tensor *indices,
                               const th_tensor *source);
TH_API th_status th_index_add(th_tensor *tensor, int64_t dim, const th_tensor *indices,
                              const th_tensor *source);
TH_API th_status th_index_fill(th_tensor *tensor, int64_t dim, const th_tensor *indices,
                               double value);
/* result[i][j] = source[i][indices[i][j]] for `dim` 2, and likewise for the others. */
TH_API th_status th_gather(th_tensor *result, const th_tensor *source, int64_t dim,
                           const th_tensor *indices);
/* tensor[i][indices[i][j]] = source[i][j] for `dim` 2. Of repeated indices the last wins. */
TH_API th_status th_scatter(th_tensor *tensor, int64_t dim, const th_tensor *indices,
                            const th_tensor *source);
TH_API th_status th_scatter_fill(th_tensor *tensor, int64_t dim, const th_tensor *indices,
                                 double value);
TH_API th_status th_masked_select(th_tensor *result, const th_tensor *source,
                                  const th_tensor *mask);
/* Takes elements from the start of `source`, one for each 1 in the mask. */
TH_API th_status th_masked_copy(th_tensor *tensor, const th_tensor *mask, const th_tensor *source);
TH_API th_status th_masked_fill(th_tensor *tensor, const th_tensor *mask, double value);
/* One row of positions for each element that is not zero. */
TH_API th_status th_nonzero(th_tensor *indices, const th_tensor *source);

/* Constructors */

TH_API th_status th_full(th_tensor *result, int rank, const int64_t *sizes, double value);
TH_API th_status th_eye(th_tensor *result, int64_t rows, int64_t columns);
/* These three keep the shape of a result that has the right element count. */
TH_API th_status th_range(th_tensor *result, double first, double last, double step);
TH_API th_status th_linspace(th_tensor *result, double first, double last, int64_t count);
TH_API th_status th_logspace(th_tensor *result, double first, double last, int64_t count);
/* Skips empty parts, and takes missing last dimensions as size 1. */
TH_API th_status th_cat(th_tensor *result, const th_tensor *const *parts, int count, int64_t dim);
TH_API th_status th_repeat(th_tensor *result, const th_tensor *source, int rank,
                           const int64_t *counts);
/* A matrix from a vector, or a vector from a matrix. A positive offset is above the diagonal. */
TH_API th_status th_diag(th_tensor *result, const th_tensor *source, int64_t offset);
/* Zeroes what lies outside the upper or lower triangle. */
TH_API th_status th_triangle(th_tensor *result, const th_tensor *matrix, int64_t offset,
                             bool upper);

#endif
