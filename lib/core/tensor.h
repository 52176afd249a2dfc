/* Tensors from the inside: temporaries, shapes, and changes of geometry in steps.
 *
 * A `dim` comes from a caller, and counts from 1, or from the end if it is negative. An `axis`
 * counts from 0 and has been checked. */
#ifndef TH_CORE_TENSOR_H
#define TH_CORE_TENSOR_H

#include "core/storage.h"
#include "th/tensor.h"

enum { TH_NO_AXIS = -1 };

static inline th_tensor *th_tensor_init(th_tensor *tensor, th_type type, const th_device *device) {
  tensor->size = tensor->inline_geometry;
  tensor->stride = tensor->inline_geometry + TH_INLINE_RANK;
  tensor->capacity = TH_INLINE_RANK;
  tensor->rank = 0;
  tensor->storage = NULL;
  tensor->offset = tensor->count = tensor->extent = 0;
  tensor->refcount = 1;
  tensor->type = type;
  tensor->device = device;
  tensor->contiguous = true;
  tensor->frozen = false;
  return tensor;
}

void th_tensor_destroy(th_tensor *tensor);

/* Declares `name`, an empty tensor on the stack that is released on every way out of the block. */
#define TH_TYPED_TEMPORARY(name, element_type, like)                 \
  __attribute__((cleanup(th_tensor_destroy))) th_tensor name##_slot; \
  th_tensor *const name = th_tensor_init(&name##_slot, element_type, (like)->device)
#define TH_TEMPORARY(name, like) TH_TYPED_TEMPORARY(name, (like)->type, like)

/* Borrowed sizes, of which the one at `axis` may be replaced by `length`. */
typedef struct th_shape {
  const int64_t *size;
  int rank;
  int axis;
  int64_t length;
} th_shape;

static inline th_shape th_shape_from(int rank, const int64_t *sizes) {
  return (th_shape){sizes, rank, TH_NO_AXIS, 0};
}

static inline th_shape th_shape_with(const th_tensor *tensor, int axis, int64_t length) {
  return (th_shape){tensor->size, tensor->rank, axis, length};
}

static inline th_shape th_shape_of(const th_tensor *tensor) {
  return th_shape_from(tensor->rank, tensor->size);
}

#define TH_SHAPE(...) \
  th_shape_from(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), (int64_t[]){__VA_ARGS__})

static inline int64_t th_shape_size(th_shape shape, int axis) {
  return axis == shape.axis ? shape.length : shape.size[axis];
}

static inline bool th_has_shape(const th_tensor *tensor, th_shape shape) {
  if (tensor->rank != shape.rank) {
    return false;
  }
  for (int axis = 0; axis < shape.rank; axis++) {
    if (tensor->size[axis] != th_shape_size(shape, axis)) {
      return false;
    }
  }
  return true;
}

/* A shape in words, for messages: "2x3" or "empty". */
typedef struct th_text {
  char text[128];
} th_text;
__attribute__((cold)) th_text th_describe_shape(th_shape shape);
#define th_describe(tensor) (th_describe_shape(th_shape_of(tensor)).text)

static inline bool th_fits_storage(const th_tensor *tensor) {
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): dimensions come with a storage.
  return tensor->rank == 0 || tensor->extent <= tensor->storage->size;
}

/* th_check_storage, inlined for the usual case. */
static inline th_status th_usable(const th_tensor *tensor) {
  return th_fits_storage(tensor) ? TH_OK : th_check_storage(tensor);
}

/* The first element of a usable tensor that is not empty. */
static inline char *th_first(const th_tensor *tensor) {
  return (char *)tensor->storage->data + tensor->offset * th_bytes(tensor->type);
}

static inline void th_note_write(const th_tensor *tensor) {
  if (tensor->storage != NULL) {
    th_note_storage_write(tensor->storage);
  }
}

/* The axis of a dimension among `rank`, or TH_NO_AXIS. */
static inline int th_axis_among(int rank, int64_t dim) {
  return dim >= -rank && dim <= rank ? (int)(dim < 0 ? dim + rank : dim - 1) : TH_NO_AXIS;
}

static inline th_status th_axis_of(int *axis, const th_tensor *tensor, int64_t dim) {
  *axis = th_axis_among(tensor->rank, dim);
  return *axis != TH_NO_AXIS ? TH_OK : th_check_dim(tensor, dim);
}

/* The dimensions that a list of sizes gives: none if one is 0, else those before a negative one. */
static inline int th_rank_of(th_shape shape) {
  int rank = shape.rank;
  for (int axis = shape.rank - 1; axis >= 0; axis--) {
    if (th_shape_size(shape, axis) == 0) {
      return 0;
    }
    rank = th_shape_size(shape, axis) < 0 ? axis : rank;
  }
  return rank;
}

/* Fails unless `tensor` has this element type and device. */
th_status th_expect_type(const char *name, const th_tensor *tensor, th_type type,
                         const th_device *device);
th_status th_expect_changeable(const th_tensor *tensor);

/* Makes room for `rank` dimensions, and keeps those that there are. */
th_status th_reserve_rank(th_tensor *tensor, int64_t rank);
/* Works out the count, extent and contiguity, which the caller knows not to overflow. */
void th_measure(th_tensor *tensor);
/* Gives a temporary its sizes and strides (NULL or negative: contiguous), checking for overflow.
 * Neither may point into the temporary. */
th_status th_arrange(th_tensor *temporary, th_shape shape, const int64_t *strides);
/* Makes a temporary show the storage of `source` from the same offset. */
void th_share_storage(th_tensor *temporary, const th_tensor *source);
/* Creates or grows the storage to the extent that the tensor needs. */
th_status th_back(th_tensor *tensor);
/* th_arrange and th_back: uninitialised, contiguous elements for an empty temporary. */
th_status th_allocate(th_tensor *temporary, th_shape shape);
/* Hands the storage and geometry of a temporary to `result`, and leaves it empty. */
void th_move(th_tensor *result, th_tensor *temporary);

/* Views with other sizes in the same row-major order, if the strides allow that. */
th_status th_try_view(bool *viewed, th_tensor *temporary, const th_tensor *source, th_shape shape);
/* Views with sizes and strides that the caller knows to lie inside `source`. */
th_status th_restride(th_tensor *temporary, const th_tensor *source, int64_t skipped,
                      th_shape shape, const int64_t *strides);

#endif
