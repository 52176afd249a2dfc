/* Defines the functions that include/TH/generic/THFunctions.h lists, for every element type. */
#include <th.h>

#include "THGeneral.h"
#include "THTensorApply.h"
#include "THTypes.h"
#include "core/status.h"

/* Callers see the leading fields of these objects under Torch7's names. */
#define AS_OUR_OBJECTS(Name, element)   \
  typedef th_storage TH##Name##Storage; \
  typedef th_tensor TH##Name##Tensor;
TH_EACH_REAL(AS_OUR_OBJECTS)

static void must(const char *function, th_status status) {
  if (status != TH_OK) {
    THError("%s: %s", function, th_last_error());
  }
}

/* The caller can write to any storage that it reaches, without the library seeing it. */
static const th_storage *expose_storage(const th_storage *storage) {
  if (storage != NULL && !__atomic_load_n(&storage->escaped, __ATOMIC_RELAXED)) {
    th_storage_escape((th_storage *)storage);
  }
  return storage;
}

static const th_tensor *expose_tensor(const th_tensor *tensor) {
  expose_storage(tensor->storage);
  return tensor;
}

#define BY_KIND(object, of_storage, of_tensor) \
  _Generic((object), th_storage *: of_storage, const th_storage *: of_storage, default: of_tensor)
#define EXPOSE(object) BY_KIND(object, expose_storage, expose_tensor)(object)
#define RELEASE(object) BY_KIND(object, th_storage_release, th_tensor_release)(object)

/* Storages */

static void *heap_allocate(void *context, size_t bytes) {
  (void)context;
  return malloc(bytes);
}

static void heap_release(void *context, void *data, size_t bytes) {
  (void)context;
  (void)bytes;
  free(data);
}

static const th_allocator heap = {.allocate = heap_allocate, .release = heap_release};

static th_status new_storage(th_storage **storage, th_type type, int64_t size, const void *values) {
  TH_TRY(th_storage_new(storage, type, th_cpu(), size, NULL));
  if (values != NULL && size > 0) {
    memcpy((*storage)->data, values, (size_t)(size * th_type_size(type)));
  }
  return TH_OK;
}

static void *slot(const char *function, const th_storage *storage, ptrdiff_t index) {
  if (index < 0 || index >= storage->size) {
    THError("%s: index: expected 0 to %" PRId64 ", got %td", function, storage->size - 1, index);
  }
  return (char *)expose_storage(storage)->data + index * th_type_size(storage->type);
}

/* Elements */

static int axis(const char *function, const th_tensor *tensor, int dim) {
  if (dim < 0 || dim >= tensor->rank) {
    THError("%s: dim: expected one of %d dimensions, counted from 0, got %d", function,
            tensor->rank, dim);
  }
  return dim;
}

static void *first_element(const char *function, const th_tensor *tensor) {
  must(function, th_check_storage(tensor));
  return th_tensor_data(expose_tensor(tensor));
}

/* The library's own accessors pass doubles, which cannot hold every Long. */
static inline int64_t offset_of(const char *function, const th_tensor *tensor, int rank,
                                const long *indices) {
  if (tensor->rank != rank) {
    THError("%s: tensor: expected %d dimensions, got %d", function, rank, tensor->rank);
  }
  int64_t offset = tensor->offset;
  for (int dim = 0; dim < rank; dim++) {
    if (indices[dim] < 0 || indices[dim] >= tensor->size[dim]) {
      THError("%s: index: expected 0 to %" PRId64 " in dimension %d, got %ld", function,
              tensor->size[dim] - 1, dim, indices[dim]);
    }
    offset += indices[dim] * tensor->stride[dim];
  }
  if (offset >= tensor->storage->size) {
    must(function, th_check_storage(tensor));
  }
  return offset;
}

static inline void *element_at(const th_tensor *tensor, int64_t offset, size_t bytes) {
  return (char *)expose_storage(tensor->storage)->data + offset * (int64_t)bytes;
}

ptrdiff_t THTensor_commonCount(const void *a, const void *b, const void *c) {
  const th_tensor *const tensors[] = {a, b, c};
  for (int i = 0; i < 3; i++) {
    (void)first_element("TH_TENSOR_APPLY", tensors[i]);
    if (tensors[i]->count != tensors[0]->count) {
      THError("TH_TENSOR_APPLY: tensor %d: expected %" PRId64 " elements, got %" PRId64, i + 1,
              tensors[0]->count, tensors[i]->count);
    }
  }
  return tensors[0]->count;
}

void *THTensor_elementAt(const void *tensor, ptrdiff_t position) {
  const th_tensor *x = tensor;
  int64_t offset = x->contiguous ? position : 0;
  for (int dim = x->rank - 1; dim >= 0 && !x->contiguous; dim--) {
    offset += position % x->size[dim] * x->stride[dim];
    position /= x->size[dim];
  }
  return element_at(x, x->offset + offset, (size_t)th_type_size(x->type));
}

/* A Long that no double can hold is copied in from a tensor of one element. */
static th_status fill(th_tensor *tensor, double rounded, long double exact, const void *value) {
  if (tensor->type != TH_LONG || rounded == exact || tensor->count == 0) {
    return th_fill(tensor, rounded);
  }
  th_tensor *one = NULL;
  TH_TRY(th_tensor_new(&one, TH_LONG, th_cpu()));
  th_status status = th_resize(one, 1, (int64_t[]){1}, NULL);
  if (status == TH_OK) {
    memcpy(th_tensor_data(one), value, sizeof(int64_t));
    status = th_copy(tensor, one);
  }
  th_tensor_release(one);
  return status;
}

static void free_copy_to(const char *function, th_tensor *tensor, th_tensor *target) {
  const th_status status = tensor == target ? TH_OK : th_copy(target, tensor);
  th_tensor_release(tensor);
  must(function, status);
}

/* Geometry */

#define SIZES_IN(sizes) (sizes) != NULL ? (int)(sizes)->size : 0, values_in(sizes)

static const int64_t *values_in(const th_storage *list) { return list != NULL ? list->data : NULL; }

static th_status expect_a_stride_each(const th_storage *sizes, const th_storage *strides) {
  if (sizes != NULL && strides != NULL && sizes->size != strides->size) {
    return th_fail(TH_BAD_SHAPE, "strides: expected %" PRId64 ", one for each size, got %" PRId64,
                   sizes->size, strides->size);
  }
  return TH_OK;
}

static th_status resize(th_tensor *tensor, const th_storage *sizes, const th_storage *strides) {
  TH_TRY(expect_a_stride_each(sizes, strides));
  return th_resize(tensor, SIZES_IN(sizes), values_in(strides));
}

static th_status set_storage(th_tensor *tensor, th_storage *storage, ptrdiff_t offset,
                             const th_storage *sizes, const th_storage *strides) {
  TH_TRY(expect_a_stride_each(sizes, strides));
  return th_set_storage(tensor, storage, offset + 1, SIZES_IN(sizes), values_in(strides));
}

static th_status select_slice(th_tensor *result, const th_tensor *source, int dim, long index) {
  if (source->rank == 1) {
    return th_fail(TH_BAD_SHAPE, "source: expected 2 or more dimensions, got a vector");
  }
  return th_select(result, source, dim + 1L, index + 1);
}

/* Reductions */

static double reduce(const char *function, const th_tensor *tensor, th_statistic statistic) {
  double value = 0;
  must(function, th_reduce(&value, tensor, statistic, 0));
  return value;
}

static double dot(const char *function, const th_tensor *a, const th_tensor *b) {
  double value = 0;
  must(function, th_dot(&value, a, b));
  return value;
}

/* The words of the list */

#define TYPE TH_CONCAT_2(TH_, TH_REAL_CAPITALS)
#define LIST(type, ...) ((const type[]){__VA_ARGS__})
#define NEW(call) (th_tensor_new(&self, TYPE, th_cpu()) == TH_OK ? (call) : TH_EXHAUSTED)
#define MAP(formula, ...) th_pointwise(th_formula_named(formula), self, __VA_ARGS__)
#define ELEMENT(rank, indices) \
  *(real *)element_at(self, offset_of(__func__, self, rank, indices), sizeof(real))

#define DEFINE(signature) \
  TH_API signature;       \
  signature
#define TH_RETURNS(type, name, parameters, value) \
  DEFINE(type name parameters) { return (type)(value); }
#define TH_DOES(name, parameters, action) \
  DEFINE(void name parameters) { action; }
#define TH_CHANGES(name, parameters, call) \
  DEFINE(void name parameters) {           \
    must(__func__, call);                  \
    EXPOSE(self);                          \
  }
#define TH_MAKES(type, name, parameters, call) \
  DEFINE(type *name parameters) {              \
    type *self = NULL;                         \
    const th_status status = call;             \
    if (status != TH_OK) {                     \
      RELEASE(self);                           \
      must(__func__, status);                  \
    }                                          \
    return (type *)EXPOSE(self);               \
  }

// NOLINTBEGIN(bugprone-narrowing-conversions): the library takes its numbers as doubles.
#define TH_GENERIC_FILE "generic/THFunctions.h"
#include "THGenerateAllTypes.h"
// NOLINTEND(bugprone-narrowing-conversions)
