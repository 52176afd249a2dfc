/* What the operations of neural networks share. Their kernels take packed Float or Double arrays.
 */
#ifndef TH_OPS_LAYERS_H
#define TH_OPS_LAYERS_H

#include "ops/ops.h"

/* Makes the variable `operand`, which may be NULL, point at a packed tensor of `type`. */
#define TH_PACK(operand, type, like)                \
  TH_TYPED_TEMPORARY(operand##_packed, type, like); \
  TH_TRY((operand) != NULL ? th_pack_as(&(operand), operand##_packed) : TH_OK)

static inline char *th_first_if_any(const th_tensor *tensor) {
  return tensor != NULL ? th_first(tensor) : NULL;
}

static inline const th_layer_kernels *th_layers_of(const th_tensor *tensor) {
  return th_kernels_of(tensor)->layers;
}

/* The product of the sizes from `first` up to `end`. */
static inline int64_t th_count_between(const th_tensor *tensor, int first, int end) {
  int64_t count = 1;
  for (int axis = first; axis < end; axis++) {
    count *= tensor->size[axis];
  }
  return count;
}

/* A real tensor with elements, of the type and device of `like`. */
th_status th_expect_input(const char *name, const th_tensor *tensor, const th_tensor *like);
/* NULL, or `count` elements of the type and device of `like`. */
th_status th_expect_count(const char *name, const th_tensor *tensor, int64_t count,
                          const th_tensor *like);
/* The type, device and sizes of `like`. */
th_status th_expect_same_size(const char *name, const th_tensor *tensor, const th_tensor *like);

/* Checks the labels on their own device, and makes them packed Longs. */
th_status th_take_labels(const char *name, const th_tensor **labels, th_tensor *spare,
                         th_class_loss_task task);

/* th_output_open, with work that is packed and of the type to compute in. Inputs that are NULL come
 * last. */
th_status th_output_open_packed(th_output *output, th_shape shape, th_operands inputs);

/* Checks the fields of `axes` windows, and puts them last among TH_MAX_WINDOW_AXES. */
th_status th_take_windows(th_window *taken, int axes, const th_window *windows);
/* Checks that the last `axes` sizes of `source` are the windows' extents, or their positions if
 * `transposed`. Gives the empty temporary `sized` the other ones in their place, and no storage. */
th_status th_size_through(th_tensor *sized, const char *name, const th_tensor *source, int axes,
                          const th_window *windows, bool transposed);

#endif
