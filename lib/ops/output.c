#include "ops/ops.h"

void th_output_destroy(th_output *output) {
  th_tensor_destroy(&output->resized);
  th_tensor_destroy(&output->spare);
}

/* For a strided result, which resizing would spread over its neighbours in the storage. */
static th_status aim_in_place(th_output *output, th_shape shape) {
  th_tensor *result = output->result;
  th_tensor *target = output->target;
  bool viewed = false;
  TH_TRY(th_back(result));
  TH_TRY(th_try_view(&viewed, target, result, shape));
  if (viewed) {
    return TH_OK;
  }
  if (result->rank == shape.rank && result->extent - result->offset == result->count) {
    /* It has no gaps, as a transposed matrix has none, so it can take the right shape. */
    return th_restride(target, result, 0, shape, NULL);
  }
  th_tensor_destroy(target);
  TH_TRY(th_reserve_rank(th_tensor_init(target, result->type, result->device), result->rank));
  output->poured = true;
  return th_arrange(target, shape, NULL);
}

th_status th_output_size(th_output *output, th_shape shape, const int64_t *strides) {
  if (strides != NULL || !th_has_shape(output->result, shape)) {
    TH_TRY(th_expect_changeable(output->result));
    output->target = output->work = &output->resized;
    TH_TRY(th_restride(output->target, output->result, 0, shape, strides));
    const th_tensor *result = output->result;
    if (strides == NULL && !result->contiguous && result->count == output->target->count &&
        !th_overlaps_itself(result)) {
      TH_TRY(aim_in_place(output, shape));
    }
  }
  return th_back(output->target);
}

th_status th_output_detour(th_output *output, th_type type) {
  th_tensor_destroy(&output->spare);
  output->work = th_tensor_init(&output->spare, type, output->result->device);
  return th_allocate(output->work, th_shape_of(output->target));
}

th_status th_output_pack(th_output *output, th_type type) {
  return output->work->contiguous && output->work->type == type ? TH_OK
                                                                : th_output_detour(output, type);
}

th_status th_output_open(th_output *output, th_shape shape, th_operands inputs,
                         th_sharing sharing) {
  /* First, because growing the result's storage could hide that it had shrunk under an input. */
  for (th_operands input = inputs; *input != NULL; input++) {
    TH_TRY(th_usable(*input));
  }
  TH_TRY(th_output_size(output, shape, NULL));
  const th_tensor *target = output->target;
  bool hazard = th_overlaps_itself(target);
  for (th_operands input = inputs; !hazard && *input != NULL; input++) {
    hazard =
        sharing == TH_IN_PLACE ? th_would_clobber(target, *input) : th_overlaps(target, *input);
  }
  return hazard ? th_output_detour(output, target->type) : TH_OK;
}

void th_output_commit(th_output *output) {
  th_note_write(output->target);
  if (output->work != output->target) {
    th_copy_apart(output->target, output->work);
  }
  if (output->poured) {
    (void)th_arrange(output->target, th_shape_of(output->result), NULL); /* There is room. */
    th_copy_apart(output->result, output->target);
  } else if (output->target != output->result) {
    th_move(output->result, output->target);
  }
}

th_status th_output_open_ranked(th_output *values, th_output *indices, const th_tensor *source,
                                int axis, int64_t length) {
  TH_TRY(th_expect_type("values", values->result, source->type, source->device));
  TH_TRY(th_expect_type("indices", indices->result, TH_LONG, source->device));
  const th_shape shape = th_shape_with(source, axis, length);
  TH_TRY(th_output_open(values, shape, TH_OPERANDS(source), TH_APART));
  return th_output_open(indices, shape, TH_OPERANDS(source, values->work), TH_APART);
}
