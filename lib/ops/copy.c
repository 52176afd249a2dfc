/* Copies and conversions. */
#include "ops/ops.h"

void th_copy_apart(const th_tensor *result, const th_tensor *source) {
  if (result->rank > 0) {
    th_note_write(result);
    th_plan plan;
    th_plan_build(&plan, TH_OPERANDS(result, source), TH_NO_AXIS,
                  th_overlaps_itself(result) ? TH_ROW_MAJOR : TH_ANY_ORDER);
    th_kernels_of(result)->copy(&plan);
  }
}

/* For equal shapes and separate memory. To or from a remote device the elements travel packed, and
 * change their type where they land. */
static th_status copy_anywhere(const th_tensor *result, const th_tensor *source, bool waits) {
  const bool on_host = result->device->remote == NULL && source->device->remote == NULL;
  if (on_host || result->device == source->device || result->rank == 0) {
    th_copy_apart(result, source);
    return TH_OK;
  }
  th_note_write(result);
  TH_TEMPORARY(packed, source);
  TH_TYPED_TEMPORARY(landed, source->type, result);
  const bool direct = result->contiguous && result->type == source->type;
  TH_TRY(source->contiguous ? TH_OK : th_allocate(packed, th_shape_of(source)));
  TH_TRY(direct ? TH_OK : th_allocate(landed, th_shape_of(source)));
  th_copy_apart(packed, source);
  /* A temporary of the host's would be gone, or read, too soon. */
  waits = waits ||
          (result->device->remote == NULL ? !direct
                                          : source->device->remote == NULL && !source->contiguous);
  TH_TRY(th_transfer(result->device, th_first(direct ? result : landed), source->device,
                     th_first(source->contiguous ? source : packed),
                     (size_t)(source->count * th_bytes(source->type)), waits));
  if (!direct) {
    th_copy_apart(result, landed);
  }
  return TH_OK;
}

th_status th_clone(th_tensor *result, const th_tensor *source) {
  TH_TRY(th_expect_changeable(result));
  TH_TRY(th_usable(source));
  TH_TEMPORARY(fresh, result);
  TH_TRY(th_allocate(fresh, th_shape_of(source)));
  TH_TRY(copy_anywhere(fresh, source, true));
  th_move(result, fresh);
  return TH_OK;
}

static th_status copy(th_tensor *result, const th_tensor *source, bool waits) {
  TH_TRY(th_usable(result));
  TH_TRY(th_usable(source));
  if (th_same_elements(result, source)) {
    return TH_OK;
  }
  TH_TEMPORARY(detached, source);
  TH_TRY(th_detach(&source, detached, result));
  waits = waits || source == detached;
  /* A contiguous result takes any shape for nothing, where the source might need a copy. */
  const th_tensor *target = result;
  TH_TEMPORARY(reshaped, result);
  TH_TEMPORARY(conformed, source);
  if (result->contiguous && result->count == source->count) {
    TH_TRY(th_conform(&target, reshaped, "result", source));
  } else {
    TH_TRY(th_conform(&source, conformed, "source", result));
    waits = waits || conformed->storage != NULL;
  }
  return copy_anywhere(target, source, waits);
}

th_status th_copy(th_tensor *result, const th_tensor *source) { return copy(result, source, true); }

th_status th_copy_async(th_tensor *result, const th_tensor *source) {
  return copy(result, source, false);
}

th_status th_reshape(th_tensor *result, const th_tensor *source, int rank, const int64_t *sizes) {
  TH_TRY(th_expect_like("source", source, result));
  TH_TEMPORARY(wanted, source);
  TH_TRY(th_arrange(wanted, th_shape_from(rank, sizes), NULL));
  if (wanted->count != source->count) {
    return th_fail(TH_BAD_SHAPE, "sizes: expected %" PRId64 " elements as in %s, got %s",
                   source->count, th_describe(source),
                   th_describe_shape(th_shape_from(rank, sizes)).text);
  }
  TH_OUTPUT(output, result);
  TH_TRY(th_output_open(output, th_shape_of(wanted), TH_OPERANDS(source), TH_IN_PLACE));
  TH_TRY(th_copy(output->work, source));
  th_output_commit(output);
  return TH_OK;
}

th_status th_fill(th_tensor *tensor, double value) {
  TH_TRY(th_usable(tensor));
  return th_map(TH_FORMULA_fill, tensor, (const th_tensor *[]){NULL}, value, 0);
}

th_status th_storage_fill(th_storage *storage, double value) {
  TH_TEMPORARY(whole, storage);
  TH_TRY(th_set_within(whole, storage, 1, 1, &storage->size, NULL));
  return th_fill(whole, value);
}

th_status th_storage_copy(th_storage *storage, th_storage *source) {
  if (storage->size != source->size) {
    return th_fail(TH_BAD_SHAPE, "source: expected a storage of size %" PRId64 ", got %" PRId64,
                   storage->size, source->size);
  }
  TH_TEMPORARY(to, storage);
  TH_TEMPORARY(from, source);
  TH_TRY(th_set_within(to, storage, 1, 1, &storage->size, NULL));
  TH_TRY(th_set_within(from, source, 1, 1, &source->size, NULL));
  return th_copy(to, from);
}
