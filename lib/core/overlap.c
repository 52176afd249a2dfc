#include "core/overlap.h"

static int64_t span_bytes(const th_tensor *tensor) {
  return (tensor->extent - tensor->offset) * th_bytes(tensor->type);
}

/* The bytes that the tensor covers within each stretch of `period` bytes. */
static int64_t width_within(const th_tensor *tensor, int64_t period) {
  const int64_t bytes = th_bytes(tensor->type);
  int64_t width = bytes;
  for (int axis = 0; axis < tensor->rank; axis++) {
    if (tensor->size[axis] > 1 && tensor->stride[axis] * bytes % period != 0) {
      width += (tensor->size[axis] - 1) * tensor->stride[axis] * bytes;
    }
  }
  return width;
}

/* Blocks of columns of one matrix interleave without touching. `other` starts `gap` bytes later. */
static bool interleaved(const th_tensor *one, const th_tensor *other, int64_t gap) {
  for (int axis = 0; axis < one->rank; axis++) {
    if (one->size[axis] > 1 && one->stride[axis] > 1) {
      const int64_t period = one->stride[axis] * th_bytes(one->type);
      const int64_t shift = (gap % period + period) % period;
      if (shift >= width_within(one, period) && shift + width_within(other, period) <= period) {
        return true;
      }
    }
  }
  return false;
}

bool th_overlaps(const th_tensor *one, const th_tensor *other) {
  if (one->rank == 0 || other->rank == 0) {
    return false;
  }
  const int64_t gap = (intptr_t)th_first(other) - (intptr_t)th_first(one);
  return gap < span_bytes(one) && -gap < span_bytes(other) && !interleaved(one, other, gap);
}

bool th_overlaps_itself(const th_tensor *tensor) {
  /* Each dimension must step past everything that those with shorter strides reach. */
  for (int axis = 0; !tensor->contiguous && axis < tensor->rank; axis++) {
    if (tensor->size[axis] == 1) {
      continue;
    }
    int64_t reach = 0;
    for (int other = 0; other < tensor->rank; other++) {
      if (other != axis && tensor->stride[other] <= tensor->stride[axis]) {
        reach += (tensor->size[other] - 1) * tensor->stride[other];
      }
    }
    if (tensor->stride[axis] <= reach) {
      return true;
    }
  }
  return false;
}

bool th_same_elements(const th_tensor *one, const th_tensor *other) {
  if (one->rank == 0 || one->count != other->count || one->type != other->type ||
      th_first(one) != th_first(other)) {
    return false;
  }
  if (one->contiguous && other->contiguous) {
    return true;
  }
  bool same = th_is_same_size(one, other);
  for (int axis = 0; same && axis < one->rank; axis++) {
    same = one->size[axis] == 1 || one->stride[axis] == other->stride[axis];
  }
  return same;
}

bool th_would_clobber(const th_tensor *result, const th_tensor *input) {
  return th_fits_storage(result) && th_fits_storage(input) && th_overlaps(result, input) &&
         (!th_same_elements(result, input) || th_overlaps_itself(result));
}
