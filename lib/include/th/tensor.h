/* Tensors: an offset, sizes and strides over a shared storage.
 *
 * A tensor with no dimension has no elements; there are no scalars and no sizes of 0. A list of
 * sizes stops at the first that is negative, and a 0 anywhere in it gives an empty tensor. A
 * negative dimension counts from the end. */
#ifndef TH_TENSOR_H
#define TH_TENSOR_H

#include "th/storage.h"

enum { TH_INLINE_RANK = 5, TH_MAX_RANK = 65536 };

typedef struct th_tensor th_tensor;

/* The fields may be read. Only the functions below change them. */
struct th_tensor {
  int64_t *size;
  int64_t *stride;
  int rank;
  th_storage *storage; /* NULL until the tensor first has elements. */
  int64_t offset;      /* The elements of the storage before the tensor's first. */
  int refcount;
  th_type type;
  const th_device *device;
  int64_t count;  /* The number of elements. */
  int64_t extent; /* The size of storage that they need. */
  bool contiguous;
  bool frozen;
  int capacity;
  int64_t inline_geometry[2 * TH_INLINE_RANK];
};

/* Stores one reference to an empty tensor in `*tensor`. */
TH_API th_status th_tensor_new(th_tensor **tensor, th_type type, const th_device *device);
TH_API void th_tensor_retain(th_tensor *tensor);
/* Accepts NULL. */
TH_API void th_tensor_release(th_tensor *tensor);
/* Refuses every later change of storage, offset, sizes or strides. */
TH_API void th_tensor_freeze(th_tensor *tensor);

/* Queries */

TH_API int th_tensor_rank(const th_tensor *tensor);
TH_API int64_t th_tensor_count(const th_tensor *tensor);
/* 0 for a dimension that the tensor lacks. */
TH_API int64_t th_tensor_size(const th_tensor *tensor, int64_t dim);
TH_API int64_t th_tensor_stride(const th_tensor *tensor, int64_t dim);
/* Fails unless the tensor has dimension `dim`. */
TH_API th_status th_check_dim(const th_tensor *tensor, int64_t dim);
/* Fails if the storage has shrunk under the tensor. Every operation checks this itself. */
TH_API th_status th_check_storage(const th_tensor *tensor);
/* Stores a new reference in `*storage`. Fails if the tensor has none. */
TH_API th_status th_tensor_storage(th_storage **storage, const th_tensor *tensor);
/* The first element, or NULL if there is no storage. Stale after the storage is resized. Each call
 * counts as a write. */
TH_API void *th_tensor_data(const th_tensor *tensor);
/* th_storage_writes and th_storage_serial of the tensor's storage, or 0 if it has none. */
TH_API int64_t th_tensor_writes(const th_tensor *tensor);
TH_API int64_t th_tensor_serial(const th_tensor *tensor);
TH_API bool th_is_contiguous(const th_tensor *tensor);
TH_API bool th_is_same_size(const th_tensor *one, const th_tensor *other);
/* Whether both show one storage through the same offset, sizes and strides. */
TH_API bool th_is_set_to(const th_tensor *one, const th_tensor *other);
/* Whether writing `result` element by element could change an element of `input` that is yet to
 * be read. It may answer true for interleaved views that share nothing. */
TH_API bool th_would_clobber(const th_tensor *result, const th_tensor *input);

/* Elements. A negative position counts from the end. */

TH_API th_status th_tensor_get(double *value, const th_tensor *tensor, int rank,
                               const int64_t *positions);
TH_API th_status th_tensor_put(th_tensor *tensor, int rank, const int64_t *positions, double value);
/* The same by position in row-major order, from 1 to the element count. */
TH_API th_status th_tensor_get_flat(double *value, const th_tensor *tensor, int64_t position);
TH_API th_status th_tensor_put_flat(th_tensor *tensor, int64_t position, double value);

/* Geometry */

/* Makes `result` show what `source` shows. */
TH_API th_status th_set(th_tensor *result, const th_tensor *source);
/* Makes `result` show `storage` from position `first`, growing the storage if it is too short.
 * NULL asks for a new storage. NULL strides, or a negative one, mean contiguous. */
TH_API th_status th_set_storage(th_tensor *result, th_storage *storage, int64_t first, int rank,
                                const int64_t *sizes, const int64_t *strides);
/* The same, but a view that reaches outside the storage is an error. */
TH_API th_status th_set_within(th_tensor *result, th_storage *storage, int64_t first, int rank,
                               const int64_t *sizes, const int64_t *strides);
/* Keeps the storage and offset, and moves no element. The present sizes keep their strides. */
TH_API th_status th_resize(th_tensor *tensor, int rank, const int64_t *sizes,
                           const int64_t *strides);
TH_API th_status th_resize_as(th_tensor *tensor, const th_tensor *like);

/* Views: `result` shares the storage of `source`, and may be `source`. */

TH_API th_status th_narrow(th_tensor *result, const th_tensor *source, int64_t dim, int64_t first,
                           int64_t size);
/* Narrows to positions `first` to `last`, which count from the end if negative. */
TH_API th_status th_slice(th_tensor *result, const th_tensor *source, int64_t dim, int64_t first,
                          int64_t last);
/* Drops the dimension, except that a vector gives a vector of one element. */
TH_API th_status th_select(th_tensor *result, const th_tensor *source, int64_t dim,
                           int64_t position);
TH_API th_status th_transpose(th_tensor *result, const th_tensor *source, int64_t dim,
                              int64_t other_dim);
TH_API th_status th_permute(th_tensor *result, const th_tensor *source, int rank,
                            const int64_t *dims);
/* Windows of `size` elements, `step` apart, as a new last dimension. */
TH_API th_status th_unfold(th_tensor *result, const th_tensor *source, int64_t dim, int64_t size,
                           int64_t step);
/* Other sizes for a contiguous tensor. One of them may be -1, to be inferred. */
TH_API th_status th_view(th_tensor *result, const th_tensor *source, int rank,
                         const int64_t *sizes);
/* Repeats dimensions of size 1, and adds leading ones, through strides of 0. */
TH_API th_status th_expand(th_tensor *result, const th_tensor *source, int rank,
                           const int64_t *sizes);
/* Drop dimensions of size 1, all of them or one, but never the only one left. */
TH_API th_status th_squeeze(th_tensor *result, const th_tensor *source);
TH_API th_status th_squeeze_dim(th_tensor *result, const th_tensor *source, int64_t dim);
/* Inserts a dimension of size 1, which becomes `dim`. */
TH_API th_status th_unsqueeze(th_tensor *result, const th_tensor *source, int64_t dim);

/* Contents */

/* Converts from any type without resizing. Equal element counts pair up in row-major order;
 * otherwise `source` is broadcast. */
TH_API th_status th_copy(th_tensor *result, const th_tensor *source);
/* Gives `result` a new, contiguous storage with the values of `source`, of any type. */
TH_API th_status th_clone(th_tensor *result, const th_tensor *source);
/* Copies into other sizes of the same element count. */
TH_API th_status th_reshape(th_tensor *result, const th_tensor *source, int rank,
                            const int64_t *sizes);
TH_API th_status th_fill(th_tensor *tensor, double value);

#endif
