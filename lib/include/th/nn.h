/* The layers of neural networks that are more than element-wise formulas. They take real tensors
 * of one type. Gradients of parameters are added, times `scale`, to what is there. */
#ifndef TH_NN_H
#define TH_NN_H

#include "th/tensor.h"

/* A hold says that a backward pass still needs a storage's elements, so that an in-place layer must
 * not overwrite them. It lasts until the storage is next written. */
typedef enum th_hold_level { TH_NOT_HELD, TH_SIGNS_HELD, TH_VALUES_HELD } th_hold_level;
/* Keeps a stronger hold that is there already. */
TH_API void th_hold(const th_tensor *tensor, int level);
/* A tensor that overlaps itself always counts as TH_VALUES_HELD. */
TH_API int th_held(const th_tensor *tensor);

/* result = input * weight^T + bias, for a vector or for rows. The bias may be NULL. */
TH_API th_status th_linear(th_tensor *result, const th_tensor *input, const th_tensor *weight,
                           const th_tensor *bias);
TH_API th_status th_linear_input_gradient(th_tensor *result, const th_tensor *gradient,
                                          const th_tensor *weight);
TH_API th_status th_linear_weight_gradient(th_tensor *total, double scale, const th_tensor *input,
                                           const th_tensor *gradient);
/* Adds the sum of each slice along `dim` to the element of `total` at its position. */
TH_API th_status th_add_slice_sums(th_tensor *total, double scale, const th_tensor *source,
                                   int64_t dim);

TH_API th_status th_softmax(th_tensor *result, const th_tensor *input, int64_t dim, bool logarithm);
/* From what th_softmax gave. */
TH_API th_status th_softmax_gradient(th_tensor *result, const th_tensor *output,
                                     const th_tensor *gradient, int64_t dim, bool logarithm);

/* Fails for a label with a fraction. */
TH_API th_status th_expect_whole_labels(const th_tensor *labels);
/* Scores have their classes along dimension 2, or are one vector. The labels, of any type, pair up
 * with the other positions. `totals` is a Double tensor that gets the sum of -weight * score over
 * the labels that are not `ignored`, and the sum of those weights. The weights may be NULL. */
TH_API th_status th_class_loss(th_tensor *totals, const th_tensor *scores, const th_tensor *labels,
                               const th_tensor *weights, int64_t ignored);
/* With `average`, that of the first total divided by the second. */
TH_API th_status th_class_loss_gradient(th_tensor *result, const th_tensor *scores,
                                        const th_tensor *labels, const th_tensor *weights,
                                        int64_t ignored, bool average);

/* Normalises each slice along dimension 2, then applies a weight and bias, which may be NULL.
 * `mean` and `variance` have an element a slice. With `measure` they are results, and the variance
 * is the biased one. */
TH_API th_status th_normalise(th_tensor *result, th_tensor *mean, th_tensor *variance,
                              const th_tensor *input, const th_tensor *weight,
                              const th_tensor *bias, double epsilon, bool measure);
/* `factor` is 1 / sqrt(variance + epsilon), and `measured` what th_normalise was told. `sums`
 * becomes two rows: the gradients of the weight and of the bias. The result may be NULL. */
TH_API th_status th_normalise_gradient(th_tensor *result, th_tensor *sums, const th_tensor *input,
                                       const th_tensor *gradient, const th_tensor *weight,
                                       const th_tensor *mean, const th_tensor *factor,
                                       bool measured);

enum { TH_MAX_WINDOW_AXES = 3 };

/* How a window moves along one dimension. Every field is below 2^31. */
typedef struct th_window {
  int64_t extent;    /* The size of the dimension that the window moves over. */
  int64_t positions; /* The places where it stops. */
  int64_t size;      /* Its elements. 0 spreads windows of the least size over the whole extent. */
  int64_t step;
  int64_t padding; /* How far before the first element it starts. */
  int64_t dilation;
} th_window;

/* The functions below work over the last `axes` dimensions, with a window for each.
 *
 * A convolution correlates [batch x] planes x extents with a weight that has, in row-major order,
 * outputs x (planes / groups) x window sizes elements. Each bias may be NULL. */
TH_API th_status th_convolution(th_tensor *result, const th_tensor *input, const th_tensor *weight,
                                const th_tensor *bias, int64_t groups, int axes,
                                const th_window *windows);
/* The transpose, from positions back to extents: the gradient of th_convolution's input. */
TH_API th_status th_convolution_transposed(th_tensor *result, const th_tensor *source,
                                           const th_tensor *weight, const th_tensor *bias,
                                           int64_t groups, int axes, const th_window *windows);
TH_API th_status th_convolution_weight_gradient(th_tensor *total, double scale,
                                                const th_tensor *input, const th_tensor *gradient,
                                                int64_t groups, int axes, const th_window *windows);

/* The first maximum of each window, NaN above all, and its row-major position within the last
 * `axes` dimensions; 0 for a window that holds only padding. `offsets` is NULL, or has a number
 * from 0 to 1 for each plane and axis, which asks for fractional pooling and not for steps. */
TH_API th_status th_max_pool(th_tensor *values, th_tensor *indices, const th_tensor *input,
                             const th_tensor *offsets, int axes, const th_window *windows);
/* Zeros of the extents, to which each element of `source` is added at its index. */
TH_API th_status th_unpool(th_tensor *result, const th_tensor *source, const th_tensor *indices,
                           int axes, const th_window *windows);

/* What each position reads. The last four use the extent and positions alone, and the two borders
 * also the padding, which may be negative. */
typedef enum th_resampling {
  TH_WINDOW_SUM,
  TH_WINDOW_MEAN,
  TH_PADDED_MEAN, /* Counts the padding among the elements. */
  TH_REFLECTED_BORDER,
  TH_REPEATED_BORDER,
  TH_NEAREST,
  TH_INTERPOLATED, /* Linearly, with the ends aligned. */
} th_resampling;

/* A linear map along one dimension, from the extent to the positions, or its transpose. */
TH_API th_status th_resample(th_tensor *result, const th_tensor *source, int64_t dim,
                             th_resampling resampling, const th_window *window, bool transposed);

#endif
