/* What the operations of transformers share. */
#ifndef TH_OPS_TRANSFORMER_H
#define TH_OPS_TRANSFORMER_H

#include "core/transformer.h"
#include "ops/layers/layers.h"

static inline int64_t th_last_size(const th_tensor *tensor) {
  return tensor->size[tensor->rank - 1];
}

static inline const th_transformer_kernels *th_transformer_of(const th_tensor *tensor) {
  return th_kernels_of(tensor)->transformer;
}

th_status th_expect_fused_layers(const th_tensor *tensor);
/* A weight or a bias that may meet `input`. */
th_status th_expect_parameter(const char *name, const th_tensor *parameter, const th_tensor *input);
/* NULL, or such a parameter that is a vector of `length`. */
th_status th_expect_parameter_vector(const char *name, const th_tensor *parameter, int64_t length,
                                     const th_tensor *input);

#endif
