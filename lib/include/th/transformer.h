/* The layers of transformers. They take real tensors with any number of leading dimensions. A
 * weight or a bias has the input's type, or is Half or BFloat16 beside a Float input. */
#ifndef TH_TRANSFORMER_H
#define TH_TRANSFORMER_H

#include "th/tensor.h"

/* result = input * weight^T + bias, along the last dimension. The bias may be NULL. */
TH_API th_status th_project(th_tensor *result, const th_tensor *input, const th_tensor *weight,
                            const th_tensor *bias);

/* Rotary positions. Row n of the last dimension but one, counting from 0, turns its elements i and
 * i + size / 2 by the angle (start + n) * frequencies[i], or back by it if `inverse`. Frequencies
 * may have any type and device. If they are NULL, they are base ^ (-2 * i / size). */
TH_API th_status th_rotate(th_tensor *result, const th_tensor *input, int64_t start, double base,
                           const th_tensor *frequencies, bool inverse);

/* Whether the tensor's device has the fused kernels that the functions below need. Without them
 * they give TH_UNSUPPORTED, though the checks still work. */
TH_API bool th_has_fused_layers(const th_tensor *tensor);

/* Divides each row of the last dimension by its root mean square, after taking away its mean if
 * `centred`, and then applies a weight and a bias. Each may be NULL. */
TH_API th_status th_normalise_rows(th_tensor *result, const th_tensor *input,
                                   const th_tensor *weight, const th_tensor *bias, double epsilon,
                                   bool centred);
TH_API th_status th_check_normalise_rows(const th_tensor *input, const th_tensor *weight,
                                         const th_tensor *bias, double epsilon);
/* `sums` becomes two rows: the gradients of the weight and of the bias. */
TH_API th_status th_normalise_rows_gradient(th_tensor *result, th_tensor *sums,
                                            const th_tensor *input, const th_tensor *gradient,
                                            const th_tensor *weight, double epsilon, bool centred);

/* The mean of -log(softmax(scores)[label]) over the labels that are not `ignored`, or NaN if all
 * are. Classes lie along the last dimension. There is a label, of any type, for each row. */
TH_API th_status th_cross_entropy(double *value, const th_tensor *scores, const th_tensor *labels,
                                  int64_t ignored);
TH_API th_status th_check_cross_entropy(const th_tensor *scores, const th_tensor *labels);
/* The gradient of `scale` times that mean. */
TH_API th_status th_cross_entropy_gradient(th_tensor *result, const th_tensor *scores,
                                           const th_tensor *labels, int64_t ignored, double scale);

/* softmax(scale * q * k^T) * v, for tensors of ... x heads x length x size. `k` and `v` may have
 * fewer heads, each for consecutive heads of `q`, and their leading dimensions are broadcast. The
 * mask is NULL, or is broadcast to ... x heads x queries x keys, and is 1 where a query may look.
 * With `causal`, the last query sees every key, and each earlier query one less. A query that sees
 * no key gives zeros. `logs` gets the logarithm of each softmax's divisor, in Float or Double. */
TH_API th_status th_attention(th_tensor *result, th_tensor *logs, const th_tensor *q,
                              const th_tensor *k, const th_tensor *v, const th_tensor *mask,
                              double scale, bool causal);
TH_API th_status th_check_attention(const th_tensor *q, const th_tensor *k, const th_tensor *v,
                                    const th_tensor *mask);
/* From what th_attention gave. All three gradients have the leading dimensions of `q`. */
TH_API th_status th_attention_gradient(th_tensor *q_gradient, th_tensor *k_gradient,
                                       th_tensor *v_gradient, const th_tensor *gradient,
                                       const th_tensor *output, const th_tensor *logs,
                                       const th_tensor *q, const th_tensor *k, const th_tensor *v,
                                       const th_tensor *mask, double scale, bool causal);

#endif
