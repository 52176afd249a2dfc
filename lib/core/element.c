/* Reading and writing single elements. */
#include "core/element.h"

static th_status locate(char **element, const th_tensor *tensor, int rank,
                        const int64_t *positions) {
  *element = th_element_at(tensor, rank, positions);
  if (*element != NULL) {
    return TH_OK;
  }
  if (rank != tensor->rank || rank == 0) {
    return th_fail(TH_BAD_SHAPE, "index: expected %d positions for a tensor of size %s, got %d",
                   tensor->rank, th_describe(tensor), rank);
  }
  TH_TRY(th_usable(tensor));
  int axis = 0;
  while (axis + 1 < rank &&
         th_elements_before(positions[axis], tensor->size[axis]) < (uint64_t)tensor->size[axis]) {
    axis++;
  }
  return th_fail(TH_OUT_OF_RANGE,
                 "index: expected 1 to %" PRId64 " in dimension %d of %s, got %" PRId64,
                 tensor->size[axis], axis + 1, th_describe(tensor), positions[axis]);
}

static inline th_status locate_flat(char **element, const th_tensor *tensor, int64_t position) {
  if (position < 1 || position > tensor->count) {
    return th_fail(TH_OUT_OF_RANGE, "index: expected 1 to %" PRId64 ", got %" PRId64, tensor->count,
                   position);
  }
  TH_TRY(th_usable(tensor));
  int64_t skipped = position - 1;
  if (!tensor->contiguous) {
    int64_t rest = skipped;
    skipped = 0;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
      skipped += rest % tensor->size[axis] * tensor->stride[axis];
      rest /= tensor->size[axis];
    }
  }
  *element = th_first(tensor) + skipped * th_bytes(tensor->type);
  return TH_OK;
}

th_status th_tensor_get(double *value, const th_tensor *tensor, int rank,
                        const int64_t *positions) {
  char *element = NULL;
  TH_TRY(locate(&element, tensor, rank, positions));
  return th_read_element(value, tensor->device, tensor->type, element);
}

th_status th_tensor_put(th_tensor *tensor, int rank, const int64_t *positions, double value) {
  char *element = NULL;
  TH_TRY(locate(&element, tensor, rank, positions));
  th_note_write(tensor);
  return th_write_element(tensor->device, tensor->type, element, value);
}

th_status th_tensor_get_flat(double *value, const th_tensor *tensor, int64_t position) {
  char *element = NULL;
  TH_TRY(locate_flat(&element, tensor, position));
  return th_read_element(value, tensor->device, tensor->type, element);
}

th_status th_tensor_put_flat(th_tensor *tensor, int64_t position, double value) {
  char *element = NULL;
  TH_TRY(locate_flat(&element, tensor, position));
  th_note_write(tensor);
  return th_write_element(tensor->device, tensor->type, element, value);
}
