/* The kernels of neural networks; a part of a device's table.
 *
 * Every array is packed, has the task's type, Float or Double, unless it is declared with another,
 * and overlaps no result. */
#ifndef TH_CORE_LAYERS_H
#define TH_CORE_LAYERS_H

#include "core/window.h"

/* With a gradient, the source is the softmax's output, and the result its input's gradient. */
typedef struct th_softmax_task {
  th_type type;
  int64_t rows, length;
  bool logarithm;
  void *result;
  const void *source, *gradient;
} th_softmax_task;

/* Scores are batch x classes x inner, and labels batch x inner. */
typedef struct th_class_loss_task {
  th_type type;
  int64_t batch, classes, inner, ignored;
  bool average;
  double *totals; /* Wanted if there is no result. */
  void *result;   /* The gradient, zeroed beforehand. */
  const void *scores, *weights;
  const int64_t *labels;
} th_class_loss_task;

/* The CPU takes this many channels at a time when each has one element in a sample. */
enum { TH_CHANNEL_BLOCK = 256 };

/* Elements are batch x channels x inner. `spread` is the variance forwards, and its factor back. */
typedef struct th_normalise_task {
  th_type type;
  int64_t batch, channels, inner;
  bool measured;
  double epsilon;
  void *result, *mean, *spread, *sums, *weight, *bias;
  const void *input, *gradient;
} th_normalise_task;

/* Tasks always have three windows. The leading ones that are not needed have an extent of 1. */
typedef struct th_pool_task {
  th_type type;
  int64_t planes, extent, positions; /* The last two are those of a whole plane. */
  int axes;
  th_window windows[TH_MAX_WINDOW_AXES];
  void *result;
  int64_t *indices;
  const void *source;
  const double *offsets;
} th_pool_task;

/* Elements are slices x (extent or positions) x inner. */
typedef struct th_resample_task {
  th_type type;
  int64_t slices, inner;
  th_resampling resampling;
  bool transposed;
  th_window window;
  void *result;
  const void *source;
} th_resample_task;

/* Which of a convolution's arrays is written, from the other two. */
typedef enum th_convolution_pass { TH_TO_OUTPUT, TH_TO_INPUT, TH_TO_WEIGHT } th_convolution_pass;

typedef struct th_convolution_task {
  th_type type;
  th_convolution_pass pass;
  int64_t batch, groups, inputs, outputs; /* The planes of all groups together. */
  int64_t extent, positions, size;        /* Over all the axes. */
  int axes;
  th_window windows[TH_MAX_WINDOW_AXES];
  char *input, *weight, *output;
  char *bias; /* Only on the way to the output, and may be NULL. */
  /* NULL, or the caller's th_tensor that `weight` points into, so that reordered filters can be
   * kept. */
  const void *filters;
} th_convolution_task;

typedef struct th_layer_kernels {
  void (*softmax)(const th_softmax_task *task);
  /* Returns the first label that is neither a class nor ignored, before it writes, or else NULL. */
  const int64_t *(*find_bad_label)(const th_class_loss_task *task);
  void (*class_loss)(const th_class_loss_task *task);
  /* Backwards if the task has a gradient. */
  void (*normalise)(const th_normalise_task *task);
  th_status (*max_pool)(const th_pool_task *task);
  void (*unpool)(const th_pool_task *task);
  th_status (*resample)(const th_resample_task *task);
  th_status (*convolve)(const th_convolution_task *task);
} th_layer_kernels;

#endif
