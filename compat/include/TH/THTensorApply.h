/* Runs statements for each element of one, two or three tensors, in row-major order. In the
 * statements, `x_data` points at the current element of the tensor named `x`. */
#ifndef TH_COMPAT_TENSOR_APPLY_H
#define TH_COMPAT_TENSOR_APPLY_H

#include "THGeneral.h"

/* The number of elements in each of three tensors of any type, which must agree. */
TH_API ptrdiff_t THTensor_commonCount(const void *a, const void *b, const void *c);
/* The address of the element at a position in row-major order. */
TH_API void *THTensor_elementAt(const void *tensor, ptrdiff_t position);

#define TH_APPLY_LOOP(a, b, c, pointers, ...)                          \
  {                                                                    \
    ptrdiff_t th_position_, th_count_ = THTensor_commonCount(a, b, c); \
    for (th_position_ = 0; th_position_ < th_count_; th_position_++) { \
      pointers { __VA_ARGS__ }                                         \
    }                                                                  \
  }
#define TH_APPLY_POINTER(type, x) type *x##_data = (type *)THTensor_elementAt(x, th_position_);

#define TH_TENSOR_APPLY(A, a, ...) TH_APPLY_LOOP(a, a, a, TH_APPLY_POINTER(A, a), __VA_ARGS__)
#define TH_TENSOR_APPLY2(A, a, B, b, ...) \
  TH_APPLY_LOOP(a, b, b, TH_APPLY_POINTER(A, a) TH_APPLY_POINTER(B, b), __VA_ARGS__)
#define TH_TENSOR_APPLY3(A, a, B, b, C, c, ...)                                                \
  TH_APPLY_LOOP(a, b, c, TH_APPLY_POINTER(A, a) TH_APPLY_POINTER(B, b) TH_APPLY_POINTER(C, c), \
                __VA_ARGS__)

#endif
