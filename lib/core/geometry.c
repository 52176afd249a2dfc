/* Giving a tensor its storage, offset, sizes and strides.
 *
 * A change is worked out on a temporary, and moved in only when nothing more can fail. */
#include <stdlib.h>

#include "core/tensor.h"

th_status th_reserve_rank(th_tensor *tensor, int64_t rank) {
  if (rank <= tensor->capacity) {
    return TH_OK;
  }
  if (rank > TH_MAX_RANK) {
    return th_fail(TH_BAD_SHAPE, "sizes: expected at most %d dimensions, got %" PRId64, TH_MAX_RANK,
                   rank);
  }
  int64_t *geometry = malloc(2 * (size_t)rank * sizeof *geometry);
  if (geometry == NULL) {
    return th_fail(TH_EXHAUSTED, "not enough memory for %" PRId64 " dimensions", rank);
  }
  memcpy(geometry, tensor->size, (size_t)tensor->rank * sizeof *geometry);
  memcpy(geometry + rank, tensor->stride, (size_t)tensor->rank * sizeof *geometry);
  if (tensor->size != tensor->inline_geometry) {
    free(tensor->size);
  }
  tensor->size = geometry;
  tensor->stride = geometry + rank;
  tensor->capacity = (int)rank;
  return TH_OK;
}

/* Returns false if the count or the extent overflows. */
static inline bool measure(th_tensor *tensor) {
  int64_t count = 1;
  int64_t extent = 0;
  bool contiguous = true;
  bool overflow = __builtin_add_overflow(tensor->offset, 1, &extent);
  for (int axis = tensor->rank - 1; axis >= 0; axis--) {
    int64_t reach = 0;
    contiguous = contiguous && (tensor->size[axis] == 1 || tensor->stride[axis] == count);
    overflow |= __builtin_mul_overflow(count, tensor->size[axis], &count);
    overflow |= __builtin_mul_overflow(tensor->size[axis] - 1, tensor->stride[axis], &reach);
    overflow |= __builtin_add_overflow(extent, reach, &extent);
  }
  tensor->count = tensor->rank > 0 ? count : 0;
  tensor->extent = tensor->rank > 0 ? extent : 0;
  tensor->contiguous = contiguous;
  return !overflow;
}

void th_measure(th_tensor *tensor) { (void)measure(tensor); }

th_status th_arrange(th_tensor *temporary, th_shape shape, const int64_t *strides) {
  const int rank = th_rank_of(shape);
  TH_TRY(th_reserve_rank(temporary, rank));
  temporary->rank = rank;
  int64_t packed = 1;
  for (int axis = rank - 1; axis >= 0; axis--) {
    temporary->size[axis] = th_shape_size(shape, axis);
    temporary->stride[axis] = strides != NULL && strides[axis] >= 0 ? strides[axis] : packed;
    if (__builtin_mul_overflow(temporary->size[axis], temporary->stride[axis], &packed)) {
      packed = INT64_MAX;
    }
  }
  if (!measure(temporary)) {
    return th_fail(TH_OUT_OF_RANGE,
                   "sizes: expected a tensor that spans under 2^63 elements, got %s",
                   th_describe(temporary));
  }
  return TH_OK;
}

static void hold_storage(th_tensor *tensor, th_storage *storage) {
  if (tensor->storage != storage) {
    if (storage != NULL) {
      th_storage_retain(storage);
    }
    th_storage_release(tensor->storage);
    tensor->storage = storage;
  }
}

void th_share_storage(th_tensor *temporary, const th_tensor *source) {
  hold_storage(temporary, source->storage);
  temporary->offset = source->offset;
}

th_status th_back(th_tensor *tensor) {
  if (tensor->rank > 0 && tensor->storage == NULL) {
    return th_storage_new(&tensor->storage, tensor->type, tensor->device, tensor->extent, NULL);
  }
  return th_fits_storage(tensor) ? TH_OK : th_storage_resize(tensor->storage, tensor->extent);
}

th_status th_allocate(th_tensor *temporary, th_shape shape) {
  TH_TRY(th_arrange(temporary, shape, NULL));
  return th_back(temporary);
}

/* The result has room for the rank of the source. */
static inline void copy_geometry(th_tensor *result, const th_tensor *source) {
  for (int axis = 0; axis < source->rank; axis++) {
    result->size[axis] = source->size[axis];
    result->stride[axis] = source->stride[axis];
  }
  result->rank = source->rank;
  result->offset = source->offset;
  result->count = source->count;
  result->extent = source->extent;
  result->contiguous = source->contiguous;
}

void th_move(th_tensor *result, th_tensor *temporary) {
  th_tensor_destroy(result);
  const bool on_heap = temporary->size != temporary->inline_geometry;
  result->capacity = temporary->capacity;
  result->size = on_heap ? temporary->size : result->inline_geometry;
  result->stride = result->size + result->capacity;
  result->storage = temporary->storage;
  copy_geometry(result, temporary);
  th_tensor_init(temporary, temporary->type, temporary->device);
}

th_status th_set(th_tensor *result, const th_tensor *source) {
  TH_TRY(th_expect_changeable(result));
  if (result != source) {
    TH_TRY(th_expect_type("source", source, result->type, result->device));
    TH_TRY(th_reserve_rank(result, source->rank));
    hold_storage(result, source->storage);
    copy_geometry(result, source);
  }
  return TH_OK;
}

static th_status arrange_over(th_tensor *temporary, th_storage *storage, int64_t first,
                              th_shape shape, const int64_t *strides) {
  if (storage != NULL &&
      (storage->type != temporary->type || storage->device != temporary->device)) {
    return th_fail(TH_BAD_TYPE, "storage: expected %sStorage on %s, got %sStorage on %s",
                   th_type_name(temporary->type), temporary->device->name,
                   th_type_name(storage->type), storage->device->name);
  }
  if (first < 1) {
    return th_fail(TH_OUT_OF_RANGE, "offset: expected 1 or more, got %" PRId64, first);
  }
  hold_storage(temporary, storage);
  temporary->offset = first - 1;
  return th_arrange(temporary, shape, strides);
}

th_status th_set_storage(th_tensor *result, th_storage *storage, int64_t first, int rank,
                         const int64_t *sizes, const int64_t *strides) {
  TH_TRY(th_expect_changeable(result));
  TH_TEMPORARY(view, result);
  TH_TRY(arrange_over(view, storage, first, th_shape_from(rank, sizes), strides));
  TH_TRY(th_back(view));
  th_move(result, view);
  return TH_OK;
}

th_status th_set_within(th_tensor *result, th_storage *storage, int64_t first, int rank,
                        const int64_t *sizes, const int64_t *strides) {
  TH_TRY(th_expect_changeable(result));
  TH_TEMPORARY(view, result);
  TH_TRY(arrange_over(view, storage, first, th_shape_from(rank, sizes), strides));
  if (view->rank > 0 && storage == NULL) {
    return th_fail(TH_OUT_OF_RANGE, "storage: expected one under a tensor of size %s, got none",
                   th_describe(view));
  }
  TH_TRY(th_usable(view));
  th_move(result, view);
  return TH_OK;
}

static bool has_strides(const th_tensor *tensor, const int64_t *strides) {
  for (int axis = 0; strides != NULL && axis < tensor->rank; axis++) {
    if (strides[axis] >= 0 && strides[axis] != tensor->stride[axis]) {
      return false;
    }
  }
  return true;
}

th_status th_resize(th_tensor *tensor, int rank, const int64_t *sizes, const int64_t *strides) {
  const int used = th_rank_of(th_shape_from(rank, sizes));
  if (th_has_shape(tensor, th_shape_from(used, sizes)) && has_strides(tensor, strides)) {
    return th_back(tensor);
  }
  return th_set_storage(tensor, tensor->storage, tensor->offset + 1, used, sizes, strides);
}

th_status th_resize_as(th_tensor *tensor, const th_tensor *like) {
  return th_resize(tensor, like->rank, like->size, NULL);
}
