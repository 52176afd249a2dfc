/* Finding one element. It is inlined, since a call would cost more than the work. */
#ifndef TH_CORE_ELEMENT_H
#define TH_CORE_ELEMENT_H

#include "core/tensor.h"

/* The elements before a position, which counts from 1, or from the end if it is negative. It is at
 * least `size` if the position lies outside. */
static inline uint64_t th_elements_before(int64_t position, int64_t size) {
  return (uint64_t)(position < 0 ? position + size : position - 1);
}

/* The element at `rank` positions, or NULL if there is none. */
TH_INLINE char *th_element_at(const th_tensor *tensor, int rank, const int64_t *positions) {
  if (rank != tensor->rank || rank == 0 || !th_fits_storage(tensor)) {
    return NULL;
  }
  int64_t skipped = 0;
#pragma GCC unroll 4
  for (int axis = 0; axis < rank; axis++) {
    const uint64_t before = th_elements_before(positions[axis], tensor->size[axis]);
    if (before >= (uint64_t)tensor->size[axis]) {
      return NULL;
    }
    skipped += (int64_t)before * tensor->stride[axis];
  }
  return th_first(tensor) + skipped * th_bytes(tensor->type);
}

#endif
