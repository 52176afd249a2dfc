/* Softmax, and the loss of the scores that it gives. */
#include <math.h>

#include "ops/layers/layers.h"

/* The kernel works along rows, so the dimension changes places with the last. */
static th_status softmax(th_tensor *result, const th_tensor *source, const th_tensor *gradient,
                         int64_t dim, bool logarithm) {
  TH_TRY(th_check_dim(source, dim));
  TH_OUTPUT(output, result);
  TH_TRY(th_output_open(output, th_shape_of(source), TH_OPERANDS(source, gradient), TH_APART));
  TH_TEMPORARY(turned_result, source);
  TH_TEMPORARY(turned_source, source);
  TH_TEMPORARY(turned_gradient, source);
  TH_TRY(th_transpose(turned_result, output->work, dim, source->rank));
  TH_TRY(th_transpose(turned_source, source, dim, source->rank));
  TH_TRY(gradient != NULL ? th_transpose(turned_gradient, gradient, dim, source->rank) : TH_OK);
  source = turned_source;
  gradient = gradient != NULL ? turned_gradient : NULL;

  const th_type type = th_compute_type(source->type);
  const int64_t length = source->size[source->rank - 1];
  TH_PACK(source, type, result);
  TH_PACK(gradient, type, result);
  TH_OUTPUT(rows, turned_result);
  TH_TRY(th_output_pack(rows, type));
  th_layers_of(result)->softmax(&(th_softmax_task){type, source->count / length, length, logarithm,
                                                   th_first(rows->work), th_first(source),
                                                   th_first_if_any(gradient)});
  th_output_commit(rows);
  th_output_commit(output);
  return TH_OK;
}

th_status th_softmax(th_tensor *result, const th_tensor *input, int64_t dim, bool logarithm) {
  TH_TRY(th_expect_input("input", input, result));
  return softmax(result, input, NULL, dim, logarithm);
}

th_status th_softmax_gradient(th_tensor *result, const th_tensor *output, const th_tensor *gradient,
                              int64_t dim, bool logarithm) {
  TH_TRY(th_expect_input("output", output, result));
  TH_TRY(th_expect_count("gradOutput", gradient, output->count, output));
  TH_TEMPORARY(conformed, gradient);
  TH_TRY(th_conform(&gradient, conformed, "gradOutput", output));
  return softmax(result, output, gradient, dim, logarithm);
}

static th_status expect_whole(const char *name, const th_tensor *labels) {
  TH_TRY(th_usable(labels));
  if (th_is_integer(labels->type) || labels->rank == 0) {
    return TH_OK;
  }
  TH_TEMPORARY(fractions, labels);
  TH_TRY(th_allocate(fractions, th_shape_of(labels)));
  TH_TRY(th_map(TH_FORMULA_frac, fractions, TH_OPERANDS(labels), 0, 0));
  const bool whole = th_is_within(fractions, 0, 0);
  for (int64_t position = 1; !whole && position <= labels->count; position++) {
    double label = 0;
    TH_TRY(th_tensor_get_flat(&label, labels, position));
    if (label != floor(label)) {
      return th_fail(TH_OUT_OF_RANGE,
                     "%s: expected whole numbers as labels, got %.14g at position %" PRId64
                     "; round them first, as with %s:floor()",
                     name, label, position, name);
    }
  }
  return TH_OK;
}

th_status th_expect_whole_labels(const th_tensor *labels) { return expect_whole("target", labels); }

th_status th_take_labels(const char *name, const th_tensor **labels, th_tensor *spare,
                         th_class_loss_task task) {
  const th_tensor *given = *labels;
  if (th_checks_indices_later(given)) {
    return th_screen(labels, spare,
                     &(th_index_rule){name, 1, (double)task.classes, (double)task.ignored, true});
  }
  TH_TRY(expect_whole(name, given));
  TH_TRY(th_pack_as(labels, spare));
  task.labels = (const int64_t *)th_first(*labels);
  const int64_t *bad = th_layers_of(*labels)->find_bad_label(&task);
  double label = 0;
  TH_TRY(bad != NULL ? th_tensor_get_flat(&label, given, bad - task.labels + 1) : TH_OK);
  return bad == NULL
             ? TH_OK
             : th_fail(TH_OUT_OF_RANGE,
                       "%s: expected labels from 1 to %" PRId64 ", got %.14g at position %td", name,
                       task.classes, label, bad - task.labels + 1);
}

/* Writes the gradient into `result`, or the totals if that is what it is. */
static th_status class_loss(th_tensor *result, bool is_gradient, const th_tensor *scores,
                            const th_tensor *labels, const th_tensor *weights,
                            th_class_loss_task task) {
  task.type = th_compute_type(scores->type);
  task.batch = scores->rank > 1 ? scores->size[0] : 1;
  task.classes = scores->size[scores->rank > 1];
  task.inner = scores->count / task.batch / task.classes;
  TH_TRY(th_expect_count("weights", weights, task.classes, scores));
  TH_TRY(th_usable(labels));
  if (labels->count != task.batch * task.inner) {
    return th_fail(TH_BAD_SHAPE,
                   "target: expected %" PRId64 " labels for an input of size %s, got %s",
                   task.batch * task.inner, th_describe(scores), th_describe(labels));
  }
  TH_TYPED_TEMPORARY(checked, TH_LONG, labels);
  TH_TRY(th_take_labels("target", &labels, checked, task));
  TH_PACK(scores, task.type, result);
  TH_PACK(labels, TH_LONG, result);
  TH_PACK(weights, task.type, result);
  TH_OUTPUT(output, result);
  TH_TRY(th_output_open_packed(output, is_gradient ? th_shape_of(scores) : TH_SHAPE(2),
                               TH_OPERANDS(scores, labels, weights)));
  task.scores = th_first(scores);
  task.labels = (const int64_t *)th_first(labels);
  task.weights = th_first_if_any(weights);
  if (is_gradient) {
    TH_TRY(th_fill(output->work, 0));
    task.result = th_first(output->work);
  } else {
    task.totals = (double *)th_first(output->work);
  }
  th_layers_of(result)->class_loss(&task);
  th_output_commit(output);
  return TH_OK;
}

th_status th_class_loss(th_tensor *totals, const th_tensor *scores, const th_tensor *labels,
                        const th_tensor *weights, int64_t ignored) {
  TH_TRY(th_expect_input("input", scores, scores));
  TH_TRY(th_expect_type("totals", totals, TH_DOUBLE, scores->device));
  return class_loss(totals, false, scores, labels, weights,
                    (th_class_loss_task){.ignored = ignored});
}

th_status th_class_loss_gradient(th_tensor *result, const th_tensor *scores,
                                 const th_tensor *labels, const th_tensor *weights, int64_t ignored,
                                 bool average) {
  TH_TRY(th_expect_input("input", scores, result));
  return class_loss(result, true, scores, labels, weights,
                    (th_class_loss_task){.ignored = ignored, .average = average});
}
