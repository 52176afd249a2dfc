/* The fused kernels of transformers; an optional part of a device's table.
 *
 * Every array is packed, has the task's type, Float or Double, unless it is declared with another,
 * and overlaps no result. */
#ifndef TH_CORE_TRANSFORMER_H
#define TH_CORE_TRANSFORMER_H

#include "core/plan.h"

/* The gradients of a weight and a bias are summed over this many rows at a time. */
enum { TH_SUMMED_ROWS = 32 };

/* With a gradient, the result is the input's gradient. */
typedef struct th_row_norm_task {
  th_type type;
  int64_t rows, length;
  double epsilon;
  bool centred;
  void *result;
  const void *input, *gradient, *weight, *bias;
  void *sums; /* For each TH_SUMMED_ROWS rows: the weight's gradient, and then the bias's. */
} th_row_norm_task;

typedef struct th_entropy_task {
  th_type type;
  int64_t rows, classes, ignored;
  const void *scores;
  const int64_t *labels;
  double *losses; /* One for each row, and 0 if it is ignored. Wanted if there is no result. */
  void *result;   /* The gradient of `scale` times the sum of the losses. */
  double scale;
} th_entropy_task;

/* The tensors have the same leading dimensions. The rows of q, k and v are packed and do not
 * overlap, the mask has any strides, and the others are contiguous. */
typedef struct th_attention_task {
  th_type type;
  double scale;
  bool causal;
  const th_tensor *q, *k, *v, *mask;
  const th_tensor *output, *logs;
  /* NULL on the way forwards. The gradients of k and v are added to. */
  const th_tensor *gradient, *q_gradient, *k_gradient, *v_gradient;
} th_attention_task;

typedef struct th_transformer_kernels {
  void (*normalise_rows)(const th_row_norm_task *task);
  /* packed lanes of result, source, and cosines followed by sines */
  void (*rotate)(const th_plan *plan);
  void (*cross_entropy)(const th_entropy_task *task);
  th_status (*attend)(const th_attention_task *task);
} th_transformer_kernels;

#endif
