/* Selection by mask. */
#include "ops/ops.h"

/* Checks the mask, gives it the shape of `tensor`, and counts its ones. */
static th_status prepare_mask(int64_t *marked, const th_tensor **mask, th_tensor *spare,
                              const th_tensor *tensor) {
  TH_TRY(th_usable(tensor));
  TH_TRY(th_expect_within("mask", *mask, 0, 1));
  TH_TRY(th_conform(mask, spare, "mask", tensor));
  *marked = tensor->rank > 0 ? th_total(TH_REDUCTION_sum, *mask, NULL, 0).integer : 0;
  return TH_OK;
}

static void masked_move(const th_tensor *tensor, const th_tensor *mask, const th_tensor *packed,
                        bool to_packed) {
  if (packed->rank > 0 && tensor->rank > 0) {
    th_plan plan;
    th_plan_build(&plan, TH_OPERANDS(tensor, mask), TH_NO_AXIS, TH_ROW_MAJOR);
    th_kernels_of(tensor)->masked_move(&plan, th_first(packed), to_packed);
  }
}

th_status th_masked_select(th_tensor *result, const th_tensor *source, const th_tensor *mask) {
  int64_t marked = 0;
  TH_SELECTOR(mask, TH_BYTE, source);
  TH_TEMPORARY(conformed, mask);
  TH_TRY(th_expect_like("source", source, result));
  TH_TRY(prepare_mask(&marked, &mask, conformed, source));
  TH_OUTPUT(output, result);
  TH_TRY(th_output_open(output, TH_SHAPE(marked), TH_OPERANDS(source, mask), TH_APART));
  TH_TRY(th_output_pack(output, source->type));
  masked_move(source, mask, output->work, true);
  th_output_commit(output);
  return TH_OK;
}

th_status th_masked_copy(th_tensor *tensor, const th_tensor *mask, const th_tensor *source) {
  int64_t marked = 0;
  TH_SELECTOR(mask, TH_BYTE, tensor);
  TH_TEMPORARY(own_mask, mask);
  TH_TEMPORARY(own_source, source);
  TH_TRY(th_expect_like("source", source, tensor));
  TH_TRY(prepare_mask(&marked, &mask, own_mask, tensor));
  if (source->count < marked) {
    return th_fail(TH_BAD_SHAPE,
                   "source: expected at least %" PRId64 " elements for the mask, got %s", marked,
                   th_describe(source));
  }
  TH_TRY(th_detach(&mask, own_mask, tensor));
  TH_TRY(th_pack_as(&source, own_source));
  TH_TRY(th_detach(&source, own_source, tensor));
  th_note_write(tensor);
  masked_move(tensor, mask, source, false);
  return TH_OK;
}

th_status th_masked_fill(th_tensor *tensor, const th_tensor *mask, double value) {
  int64_t marked = 0;
  TH_SELECTOR(mask, TH_BYTE, tensor);
  TH_TEMPORARY(conformed, mask);
  TH_TYPED_TEMPORARY(screened, TH_LONG, mask);
  if (th_checks_indices_later(tensor) && mask->rank > 0) {
    /* Counting the ones would wait for the GPU. */
    TH_TRY(th_usable(tensor));
    TH_TRY(th_screen(&mask, screened, &(th_index_rule){"mask", 0, 1, NAN, false}));
    TH_TRY(th_conform(&mask, conformed, "mask", tensor));
    marked = 1;
  } else {
    TH_TRY(prepare_mask(&marked, &mask, conformed, tensor));
  }
  return marked == 0 ? TH_OK
                     : th_map(TH_FORMULA_masked_fill, tensor, TH_OPERANDS(tensor, mask), value, 0);
}

th_status th_nonzero(th_tensor *indices, const th_tensor *source) {
  TH_TRY(th_usable(source));
  TH_TRY(th_expect_type("indices", indices, TH_LONG, source->device));
  TH_TYPED_TEMPORARY(mask, TH_BYTE, source);
  TH_TRY(th_map(TH_FORMULA_ne_number, mask, TH_OPERANDS(source), 0, 0));
  const int64_t marked = mask->rank > 0 ? th_total(TH_REDUCTION_sum, mask, NULL, 0).integer : 0;
  TH_OUTPUT(output, indices);
  TH_TRY(th_output_size(output, TH_SHAPE(marked, source->rank), NULL));
  TH_TRY(th_output_detour(output, TH_LONG));
  TH_TEMPORARY(packed, indices);
  TH_TRY(th_allocate(packed, TH_SHAPE(marked)));
  for (int axis = 0; marked > 0 && axis < source->rank; axis++) {
    TH_TEMPORARY(positions, indices);
    TH_TEMPORARY(view, indices);
    TH_TRY(th_range(positions, 1, (double)source->size[axis], 1));
    TH_TRY(th_spread(view, positions, th_shape_of(mask), axis));
    masked_move(view, mask, packed, true);
    TH_TRY(th_select(view, output->work, 2, axis + 1));
    th_copy_apart(view, packed);
  }
  th_output_commit(output);
  return TH_OK;
}
