/* Scaled dot-product attention. */
#include "ops/layers/transformer.h"

/* The last three dimensions, counted from the end. */
enum { HEADS = 3, LENGTH = 2, SIZE = 1 };

static int64_t size_of(const th_tensor *tensor, int dim) {
  return tensor->size[tensor->rank - dim];
}

static th_status check_cache(const char *name, const th_tensor *tensor, const th_tensor *q) {
  TH_TRY(th_expect_input(name, tensor, q));
  bool fits = tensor->rank >= HEADS && tensor->rank <= q->rank;
  for (int dim = HEADS + 1; fits && dim <= tensor->rank; dim++) {
    fits = size_of(tensor, dim) == 1 || size_of(tensor, dim) == size_of(q, dim);
  }
  if (!fits) {
    return th_fail(TH_BAD_SHAPE,
                   "%s: expected ... x heads x length x size, with the leading dimensions of %s, "
                   "got %s",
                   name, th_describe(q), th_describe(tensor));
  }
  return size_of(q, HEADS) % size_of(tensor, HEADS) == 0
             ? TH_OK
             : th_fail(TH_BAD_SHAPE,
                       "%s: expected a number of heads that divides %" PRId64 ", got %s", name,
                       size_of(q, HEADS), th_describe(tensor));
}

static th_shape scores_shape(const th_tensor *q, const th_tensor *k) {
  return th_shape_with(q, q->rank - SIZE, size_of(k, LENGTH));
}

th_status th_check_attention(const th_tensor *q, const th_tensor *k, const th_tensor *v,
                             const th_tensor *mask) {
  TH_TRY(th_expect_input("q", q, q));
  if (q->rank < HEADS) {
    return th_fail(TH_BAD_SHAPE, "q: expected ... x heads x length x size, got %s", th_describe(q));
  }
  TH_TRY(check_cache("k", k, q));
  TH_TRY(check_cache("v", v, q));
  if (size_of(k, SIZE) != size_of(q, SIZE)) {
    return th_fail(TH_BAD_SHAPE, "k: expected a last dimension of %" PRId64 " as in q, got %s",
                   size_of(q, SIZE), th_describe(k));
  }
  if (size_of(v, HEADS) != size_of(k, HEADS) || size_of(v, LENGTH) != size_of(k, LENGTH)) {
    return th_fail(TH_BAD_SHAPE, "v: expected the heads and length of k, which is %s, got %s",
                   th_describe(k), th_describe(v));
  }
  if (mask != NULL && !th_broadcasts_to(mask, scores_shape(q, k))) {
    return th_fail(TH_BAD_SHAPE, "mask: expected a size that broadcasts to %s, got %s",
                   th_describe_shape(scores_shape(q, k)).text, th_describe(mask));
  }
  return mask != NULL ? th_usable(mask) : TH_OK;
}

/* Makes `view`, in its own type, show `source` with the leading dimensions of `q`. Matrices whose
 * rows are packed stay where they lie, as those of a cache or of transposed heads do. */
static th_status take_matrices(th_tensor *view, const th_tensor *source, const th_tensor *q) {
  const int last = source->rank - 1;
  const bool suits =
      source->type == view->type && (source->size[last] == 1 || source->stride[last] == 1) &&
      (source->size[last - 1] == 1 || source->stride[last - 1] >= source->size[last]);
  TH_TEMPORARY(packed, view);
  TH_TRY(suits ? TH_OK : th_pack_as(&source, packed));
  TH_TEMPORARY(draft, q);
  TH_TRY(th_arrange(draft, th_shape_of(q), NULL));
  for (int dim = SIZE; dim <= HEADS; dim++) {
    draft->size[q->rank - dim] = size_of(source, dim);
  }
  return th_expand(view, source, q->rank, draft->size);
}

static th_status take_mask(th_tensor *view, const th_tensor *mask, const th_tensor *q,
                           const th_tensor *k) {
  TH_SELECTOR(mask, TH_BYTE, q);
  TH_TEMPORARY(sized, q);
  TH_TRY(th_arrange(sized, scores_shape(q, k), NULL));
  return th_expand(view, mask, sized->rank, sized->size);
}

/* Checks the variables q, k, v, mask, scale and causal, and declares `task` from them. */
#define TAKE_TASK()                                             \
  TH_TRY(th_check_attention(q, k, v, mask));                    \
  TH_TRY(th_expect_fused_layers(q));                            \
  TH_TYPED_TEMPORARY(queries, th_compute_type(q->type), q);     \
  TH_TEMPORARY(keys, queries);                                  \
  TH_TEMPORARY(values, queries);                                \
  TH_TYPED_TEMPORARY(sights, TH_BYTE, q);                       \
  TH_TRY(take_matrices(queries, q, q));                         \
  TH_TRY(take_matrices(keys, k, q));                            \
  TH_TRY(take_matrices(values, v, q));                          \
  TH_TRY(mask != NULL ? take_mask(sights, mask, q, k) : TH_OK); \
  th_attention_task task = {.type = queries->type,              \
                            .scale = scale,                     \
                            .causal = causal,                   \
                            .q = queries,                       \
                            .k = keys,                          \
                            .v = values,                        \
                            .mask = mask != NULL ? sights : NULL}

static th_shape output_shape(const th_attention_task *task) {
  return th_shape_with(task->q, task->q->rank - SIZE, size_of(task->v, SIZE));
}

static th_shape logs_shape(const th_tensor *q) { return th_shape_from(q->rank - 1, q->size); }

th_status th_attention(th_tensor *result, th_tensor *logs, const th_tensor *q, const th_tensor *k,
                       const th_tensor *v, const th_tensor *mask, double scale, bool causal) {
  TAKE_TASK();
  TH_TRY(th_expect_like("result", result, q));
  TH_TRY(th_expect_like("logs", logs, queries));
  TH_OUTPUT(output, result);
  TH_OUTPUT(logged, logs);
  TH_TRY(th_output_open_packed(output, output_shape(&task), TH_OPERANDS(q, k, v)));
  TH_TRY(th_output_open_packed(logged, logs_shape(q), TH_OPERANDS(q, k, v, output->work)));
  task.output = output->work;
  task.logs = logged->work;
  TH_TRY(th_transformer_of(q)->attend(&task));
  th_output_commit(output);
  th_output_commit(logged);
  return TH_OK;
}

static th_status expect_shape(const char *name, const th_tensor *tensor, th_shape shape,
                              const th_tensor *like) {
  return th_has_shape(tensor, shape) ? th_expect_like(name, tensor, like)
                                     : th_fail(TH_BAD_SHAPE, "%s: expected size %s, got %s", name,
                                               th_describe_shape(shape).text, th_describe(tensor));
}

th_status th_attention_gradient(th_tensor *q_gradient, th_tensor *k_gradient, th_tensor *v_gradient,
                                const th_tensor *gradient, const th_tensor *output,
                                const th_tensor *logs, const th_tensor *q, const th_tensor *k,
                                const th_tensor *v, const th_tensor *mask, double scale,
                                bool causal) {
  TAKE_TASK();
  TH_TRY(expect_shape("output", output, output_shape(&task), q));
  TH_TRY(expect_shape("gradient", gradient, output_shape(&task), q));
  TH_TRY(expect_shape("logs", logs, logs_shape(q), queries));
  TH_TRY(th_expect_like("q_gradient", q_gradient, q));
  TH_TRY(th_expect_like("k_gradient", k_gradient, q));
  TH_TRY(th_expect_like("v_gradient", v_gradient, q));
  TH_PACK(gradient, task.type, q);
  TH_PACK(output, task.type, q);
  TH_PACK(logs, task.type, q);
  TH_OUTPUT(of_q, q_gradient);
  TH_OUTPUT(of_k, k_gradient);
  TH_OUTPUT(of_v, v_gradient);
#define READ(...) TH_OPERANDS(gradient, output, logs, q, k, v, __VA_ARGS__)
  TH_TRY(th_output_open_packed(of_q, th_shape_of(queries), READ(NULL)));
  TH_TRY(th_output_open_packed(of_k, th_shape_of(keys), READ(of_q->work)));
  TH_TRY(th_output_open_packed(of_v, th_shape_of(values), READ(of_q->work, of_k->work)));
#undef READ
  TH_TRY(th_fill(of_k->work, 0));
  TH_TRY(th_fill(of_v->work, 0));
  task.output = output;
  task.logs = logs;
  task.gradient = gradient;
  task.q_gradient = of_q->work;
  task.k_gradient = of_k->work;
  task.v_gradient = of_v->work;
  TH_TRY(th_transformer_of(q)->attend(&task));
  th_output_commit(of_q);
  th_output_commit(of_k);
  th_output_commit(of_v);
  return TH_OK;
}
