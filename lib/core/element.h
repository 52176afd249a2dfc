/* Finding one element. It is inlined, since a call would cost more than the work. */
#ifndef TH_CORE_ELEMENT_H
#define TH_CORE_ELEMENT_H

#include "core/tensor.h"

/* Whether a position, from 1 or from the end if it is negative, lies in a dimension. */
static inline bool th_position_fits(int64_t position, int64_t size) {
  return (uint64_t)(position < 0 ? position + size : position - 1) < (uint64_t)size;
}

/* The element at `rank` positions, or NULL if there is none. */
TH_INLINE char *th_element_at(const th_tensor *tensor, int rank, const int64_t *positions) {
  if (rank != tensor->rank || rank == 0 || !th_fits_storage(tensor)) {
    return NULL;
  }
  int64_t skipped = 0;
#pragma GCC unroll 4
  for (int axis = 0; axis < rank; axis++) {
    const int64_t position = positions[axis];
    if (!th_position_fits(position, tensor->size[axis])) {
      return NULL;
    }
    skipped += (position < 0 ? position + tensor->size[axis] : position - 1) * tensor->stride[axis];
  }
  return th_first(tensor) + skipped * th_bytes(tensor->type);
}

#endif
