/* Checking operands, and bringing them into the shape and memory that a kernel needs. */
#include "ops/ops.h"

th_status th_expect_rank(const char *name, const th_tensor *tensor, int rank) {
  return tensor->rank == rank ? TH_OK
                              : th_fail(TH_BAD_SHAPE, "%s: expected a %dD tensor, got %s", name,
                                        rank, th_describe(tensor));
}

th_status th_expect_real(const char *name, const th_tensor *tensor) {
  return th_is_integer(tensor->type)
             ? th_fail(TH_BAD_TYPE, "%s: expected a floating-point tensor, got %sTensor", name,
                       th_type_name(tensor->type))
             : th_usable(tensor);
}

th_status th_expect_elements(const char *name, const th_tensor *tensor) {
  return tensor->rank == 0
             ? th_fail(TH_BAD_SHAPE, "%s: expected a tensor with elements, got an empty one", name)
             : th_usable(tensor);
}

th_status th_expect_within(const char *name, const th_tensor *tensor, double low, double high) {
  TH_TRY(th_usable(tensor));
  if (tensor->rank == 0 || th_is_within(tensor, low, high)) {
    return TH_OK;
  }
  const double least = th_total_value(TH_REDUCTION_min, tensor, NULL);
  const double most = th_total_value(TH_REDUCTION_max, tensor, NULL);
  return th_fail(TH_OUT_OF_RANGE, "%s: expected values from %.14g to %.14g, got %.14g", name, low,
                 high, least >= low ? most : least);
}

th_status th_screen(const th_tensor **indices, th_tensor *spare, const th_index_rule *rule) {
  TH_TEMPORARY(screened, spare);
  TH_TRY(th_usable(*indices));
  TH_TRY(th_allocate(screened, th_shape_of(*indices)));
  if (screened->rank > 0) {
    th_plan plan;
    th_plan_build(&plan, TH_OPERANDS(screened, *indices), TH_NO_AXIS, TH_ROW_MAJOR);
    (void)th_kernels_of(screened);
    screened->device->remote->screen(&plan, rule);
  }
  th_move(spare, screened);
  *indices = spare;
  return TH_OK;
}

bool th_checks_indices_later(const th_tensor *tensor) {
  return tensor->device->remote != NULL && tensor->device->remote->screen != NULL;
}

th_status th_screen_indices(th_tensor *result, const th_tensor *source, const char *name,
                            double low, double high, double spared, bool whole) {
  if (!th_checks_indices_later(source)) {
    return th_fail(TH_UNSUPPORTED, "source: expected a tensor on a GPU, got one on %s",
                   source->device->name);
  }
  TH_TYPED_TEMPORARY(screened, TH_LONG, source);
  TH_TRY(th_screen(&source, screened, &(th_index_rule){name, low, high, spared, whole}));
  if (result->type != TH_LONG || result->device != source->device) {
    return th_clone(result, screened);
  }
  TH_TRY(th_expect_changeable(result));
  th_move(result, screened);
  return TH_OK;
}

th_status th_take_indices(const th_tensor **indices, th_tensor *spare, int64_t low, int64_t high) {
  const th_index_rule rule = {"indices", (double)low, (double)high, NAN, false};
  return th_checks_indices_later(spare)
             ? th_screen(indices, spare, &rule)
             : th_expect_within(rule.name, *indices, rule.low, rule.high);
}

/* The size that a tensor has `back` dimensions before its last, or 1 beyond its first. */
static int64_t size_from_end(const th_tensor *tensor, int back) {
  return back < tensor->rank ? tensor->size[tensor->rank - 1 - back] : 1;
}

bool th_broadcasts_to(const th_tensor *operand, th_shape shape) {
  bool fits = operand->rank > 0 && operand->rank <= shape.rank;
  for (int back = 0; fits && back < operand->rank; back++) {
    const int64_t size = size_from_end(operand, back);
    fits = size == 1 || size == th_shape_size(shape, shape.rank - 1 - back);
  }
  return fits;
}

th_status th_conform(const th_tensor **operand, th_tensor *spare, const char *name,
                     const th_tensor *like) {
  const th_tensor *source = *operand;
  if (th_is_same_size(source, like)) {
    return TH_OK;
  }
  *operand = spare;
  if (source->count == like->count) {
    bool viewed = false;
    TH_TRY(th_try_view(&viewed, spare, source, th_shape_of(like)));
    if (!viewed) {
      TH_TRY(th_clone(spare, source));
      TH_TRY(th_arrange(spare, th_shape_of(like), NULL));
    }
    return TH_OK;
  }
  if (!th_broadcasts_to(source, th_shape_of(like))) {
    return th_fail(TH_BAD_SHAPE,
                   "%s: expected %" PRId64 " elements or a size that broadcasts to %s, got %s",
                   name, like->count, th_describe(like), th_describe(source));
  }
  return th_expand(spare, source, like->rank, like->size);
}

th_status th_broadcast(th_tensor *view, const th_tensor *operand, const th_tensor *other) {
  const int rank = operand->rank > other->rank ? operand->rank : other->rank;
  TH_TEMPORARY(draft, operand);
  TH_TRY(th_reserve_rank(draft, rank));
  bool fits = operand->rank > 0 && other->rank > 0;
  for (int back = 0; back < rank; back++) {
    const int64_t one = size_from_end(operand, back);
    const int64_t another = size_from_end(other, back);
    fits = fits && (one == another || one == 1 || another == 1);
    draft->size[rank - 1 - back] = one > another ? one : another;
  }
  if (!fits) {
    return th_fail(TH_BAD_SHAPE,
                   "operands: expected sizes that pair up or broadcast, got %s and %s",
                   th_describe(operand), th_describe(other));
  }
  return th_expand(view, operand, rank, draft->size);
}

th_status th_detach(const th_tensor **operand, th_tensor *spare, const th_tensor *written) {
  if (th_overlaps(*operand, written)) {
    TH_TRY(th_clone(spare, *operand));
    *operand = spare;
  }
  return TH_OK;
}

th_status th_pack_as(const th_tensor **operand, th_tensor *spare) {
  if (!(*operand)->contiguous || (*operand)->type != spare->type ||
      (*operand)->device != spare->device) {
    TH_TRY(th_clone(spare, *operand));
    *operand = spare;
  }
  return TH_OK;
}

th_status th_take_selector(const th_tensor **operand, th_tensor *spare, const char *name) {
  const th_tensor *given = *operand;
  const bool on_host = given->device->kind == NULL;
  if (spare->device->kind != NULL &&
      (on_host ? given->type == spare->type : given->type == TH_FLOAT)) {
    TH_TRY(th_clone(spare, given));
    *operand = spare;
  }
  return th_expect_type(name, *operand, spare->type, spare->device);
}

th_status th_spread(th_tensor *view, const th_tensor *vector, th_shape shape, int axis) {
  TH_TEMPORARY(draft, vector);
  TH_TRY(th_reserve_rank(draft, shape.rank));
  memset(draft->stride, 0, (size_t)shape.rank * sizeof *draft->stride);
  draft->stride[axis] = vector->stride[0];
  return th_restride(view, vector, 0, shape, draft->stride);
}

th_status th_axis_first(th_tensor *view, const th_tensor *source, int axis) {
  TH_TRY(th_set(view, source));
  for (int moved = axis; moved >= 0; moved--) {
    view->size[moved] = source->size[moved > 0 ? moved - 1 : axis];
    view->stride[moved] = source->stride[moved > 0 ? moved - 1 : axis];
  }
  th_measure(view);
  return TH_OK;
}
