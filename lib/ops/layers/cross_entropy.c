/* The loss of scores against labels, with no tensor of probabilities between them. */
#include "ops/layers/transformer.h"

th_status th_check_cross_entropy(const th_tensor *scores, const th_tensor *labels) {
  TH_TRY(th_expect_input("scores", scores, scores));
  const th_shape rows =
      scores->rank > 1 ? th_shape_from(scores->rank - 1, scores->size) : TH_SHAPE(1);
  /* Other sizes of the right count may be a transposition, unless they are one long column. */
  const bool flat = labels->rank > 0 && labels->size[0] == labels->count;
  if (!th_has_shape(labels, rows) &&
      !(flat && labels->count == scores->count / th_last_size(scores))) {
    return th_fail(TH_BAD_SHAPE, "labels: expected size %s for scores of size %s, got %s",
                   th_describe_shape(rows).text, th_describe(scores), th_describe(labels));
  }
  return th_usable(labels);
}

/* Writes the mean loss to `value`, or else its gradient times `scale` to `result`. */
static th_status cross_entropy(double *value, th_tensor *result, const th_tensor *scores,
                               const th_tensor *labels, int64_t ignored, double scale) {
  TH_TRY(th_check_cross_entropy(scores, labels));
  TH_TRY(th_expect_like("result", result, scores));
  TH_TRY(th_expect_fused_layers(scores));
  const th_type type = th_compute_type(scores->type);
  TH_PACK(scores, type, scores);
  TH_PACK(labels, labels->type, scores);
  TH_TYPED_TEMPORARY(checked, TH_LONG, scores);
  TH_TRY(th_take_labels("labels", &labels, checked,
                        (th_class_loss_task){.batch = labels->count,
                                             .classes = th_last_size(scores),
                                             .inner = 1,
                                             .ignored = ignored}));
  TH_TYPED_TEMPORARY(counts, TH_LONG, scores);
  TH_TRY(th_map(TH_FORMULA_ne_number, counts, TH_OPERANDS(labels), (double)ignored, 0));
  const double counted = th_total_value(TH_REDUCTION_sum, counts, NULL);

  TH_TYPED_TEMPORARY(losses, TH_DOUBLE, scores);
  TH_OUTPUT(output, result);
  TH_TRY(value != NULL ? th_allocate(losses, TH_SHAPE(labels->count))
                       : th_output_open_packed(output, th_shape_of(scores), TH_OPERANDS(scores)));
  th_transformer_of(scores)->cross_entropy(
      &(th_entropy_task){.type = type,
                         .rows = labels->count,
                         .classes = th_last_size(scores),
                         .ignored = ignored,
                         .scores = th_first(scores),
                         .labels = (const int64_t *)th_first(labels),
                         .losses = value != NULL ? (double *)th_first(losses) : NULL,
                         .result = value != NULL ? NULL : th_first(output->work),
                         .scale = scale / counted});
  if (value != NULL) {
    *value = th_total_value(TH_REDUCTION_sum, losses, NULL) / counted;
  } else {
    th_output_commit(output);
  }
  return TH_OK;
}

th_status th_cross_entropy(double *value, const th_tensor *scores, const th_tensor *labels,
                           int64_t ignored) {
  TH_TEMPORARY(unused, scores);
  return cross_entropy(value, unused, scores, labels, ignored, 1);
}

th_status th_cross_entropy_gradient(th_tensor *result, const th_tensor *scores,
                                    const th_tensor *labels, int64_t ignored, double scale) {
  return cross_entropy(NULL, result, scores, labels, ignored, scale);
}
