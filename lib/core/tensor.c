/* The life of a tensor, and what it says about itself. */
#include "core/tensor.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/pool.h"

th_status th_tensor_new(th_tensor **tensor, th_type type, const th_device *device) {
  th_tensor *made = th_pool_take(TH_FOR_TENSORS, sizeof *made);
  if (made == NULL) {
    return th_fail(TH_EXHAUSTED, "not enough memory for a tensor");
  }
  *tensor = th_tensor_init(made, type, device);
  return TH_OK;
}

void th_tensor_destroy(th_tensor *tensor) {
  if (tensor->storage != NULL) {
    th_storage_release(tensor->storage);
  }
  if (tensor->size != tensor->inline_geometry) {
    free(tensor->size);
  }
}

void th_tensor_retain(th_tensor *tensor) {
  __atomic_fetch_add(&tensor->refcount, 1, __ATOMIC_RELAXED);
}

void th_tensor_release(th_tensor *tensor) {
  /* The only holder needs no atomic write: nobody else can retain the tensor. */
  if (tensor != NULL && (__atomic_load_n(&tensor->refcount, __ATOMIC_ACQUIRE) == 1 ||
                         __atomic_sub_fetch(&tensor->refcount, 1, __ATOMIC_ACQ_REL) == 0)) {
    th_tensor_destroy(tensor);
    th_pool_give(TH_FOR_TENSORS, tensor, sizeof *tensor);
  }
}

void th_tensor_freeze(th_tensor *tensor) { tensor->frozen = true; }

int th_tensor_rank(const th_tensor *tensor) { return tensor->rank; }

int64_t th_tensor_count(const th_tensor *tensor) { return tensor->count; }

int64_t th_tensor_size(const th_tensor *tensor, int64_t dim) {
  const int axis = th_axis_among(tensor->rank, dim);
  return axis != TH_NO_AXIS ? tensor->size[axis] : 0;
}

int64_t th_tensor_stride(const th_tensor *tensor, int64_t dim) {
  const int axis = th_axis_among(tensor->rank, dim);
  return axis != TH_NO_AXIS ? tensor->stride[axis] : 0;
}

th_status th_tensor_storage(th_storage **storage, const th_tensor *tensor) {
  if (tensor->storage == NULL) {
    return th_fail(TH_BAD_ARGUMENT, "tensor: expected one with a storage, got one without");
  }
  th_storage_retain(tensor->storage);
  *storage = tensor->storage;
  return TH_OK;
}

int64_t th_tensor_writes(const th_tensor *tensor) {
  return tensor->storage != NULL ? th_storage_writes(tensor->storage) : 0;
}

int64_t th_tensor_serial(const th_tensor *tensor) {
  return tensor->storage != NULL ? th_storage_serial(tensor->storage) : 0;
}

void *th_tensor_data(const th_tensor *tensor) {
  th_note_write(tensor);
  return tensor->storage != NULL && tensor->offset < tensor->storage->size ? th_first(tensor)
                                                                           : NULL;
}

bool th_is_contiguous(const th_tensor *tensor) { return tensor->contiguous; }

bool th_is_same_size(const th_tensor *one, const th_tensor *other) {
  return th_has_shape(one, th_shape_of(other));
}

bool th_is_set_to(const th_tensor *one, const th_tensor *other) {
  return one->storage != NULL && one->storage == other->storage && one->offset == other->offset &&
         th_is_same_size(one, other) &&
         memcmp(one->stride, other->stride, (size_t)one->rank * sizeof(int64_t)) == 0;
}

th_text th_describe_shape(th_shape shape) {
  enum { ROOM_FOR_ONE_MORE = 28 };
  th_text words = {"empty"};
  size_t length = 0;
  for (int axis = 0; axis < shape.rank; axis++) {
    if (length + ROOM_FOR_ONE_MORE > sizeof words.text) {
      memcpy(words.text + length, "x...", sizeof "x...");
      break;
    }
    length += (size_t)snprintf(words.text + length, sizeof words.text - length, "%s%" PRId64,
                               axis > 0 ? "x" : "", th_shape_size(shape, axis));
  }
  return words;
}

th_status th_check_dim(const th_tensor *tensor, int64_t dim) {
  if (th_axis_among(tensor->rank, dim) != TH_NO_AXIS) {
    return TH_OK;
  }
  if (tensor->rank == 0) {
    return th_fail(TH_OUT_OF_RANGE, "dim: expected none for an empty tensor, got %" PRId64, dim);
  }
  return th_fail(TH_OUT_OF_RANGE, "dim: expected 1 to %d for a tensor of size %s, got %" PRId64,
                 tensor->rank, th_describe(tensor), dim);
}

th_status th_check_storage(const th_tensor *tensor) {
  if (th_fits_storage(tensor)) {
    return TH_OK;
  }
  return th_fail(TH_OUT_OF_RANGE,
                 "storage: expected at least %" PRId64
                 " elements under a tensor of size %s, got %" PRId64,
                 tensor->extent, th_describe(tensor), tensor->storage->size);
}

th_status th_expect_type(const char *name, const th_tensor *tensor, th_type type,
                         const th_device *device) {
  if (tensor->type != type) {
    return th_fail(TH_BAD_TYPE, "%s: expected %sTensor, got %sTensor", name, th_type_name(type),
                   th_type_name(tensor->type));
  }
  if (tensor->device != device) {
    return th_fail(TH_BAD_TYPE, "%s: expected a tensor on %s, got one on %s", name, device->name,
                   tensor->device->name);
  }
  return TH_OK;
}

th_status th_expect_changeable(const th_tensor *tensor) {
  return tensor->frozen ? th_fail(TH_BAD_ARGUMENT,
                                  "result: expected a tensor that may change, got a frozen one")
                        : TH_OK;
}
