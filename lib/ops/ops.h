/* What operations share. Each checks, then allocates, and only then writes.
 *
 * Inside this layer operands may differ in element type: the kernels convert. */
#ifndef TH_OPS_H
#define TH_OPS_H

#include "core/kernels.h"
#include "core/overlap.h"
#include "ops/output.h"
#include "th.h"

/* Checks. Each names the argument in its message. */

/* A usable tensor with the element type and device of `like`. */
static inline th_status th_expect_like(const char *name, const th_tensor *tensor,
                                       const th_tensor *like) {
  return tensor->type == like->type && tensor->device == like->device
             ? th_usable(tensor)
             : th_expect_type(name, tensor, like->type, like->device);
}
th_status th_expect_rank(const char *name, const th_tensor *tensor, int rank);
th_status th_expect_real(const char *name, const th_tensor *tensor);
th_status th_expect_elements(const char *name, const th_tensor *tensor);
/* Every element from `low` to `high`; NaN is outside. */
th_status th_expect_within(const char *name, const th_tensor *tensor, double low, double high);
/* For integers that are about to be computed on as doubles. */
th_status th_expect_exact_in_double(const char *name, const th_tensor *tensor);

/* Shapes */

bool th_broadcasts_to(const th_tensor *operand, th_shape shape);
/* Whether the two could pair up, but also broadcast to something larger, as 3x1 and 1x3 do. */
bool th_has_two_readings(const th_tensor *one, const th_tensor *other);
/* Points `*like` at a tensor with the shape of the result. `spare` has the first input's type. */
th_status th_common_shape(const th_tensor **like, th_tensor *spare, const th_tensor *result,
                          th_operands inputs);

/* Operands. Each function points `*operand` at `spare` only if it has to make something. */

/* The shape of `like`: by pairing in row-major order for an equal count, else by broadcasting. */
th_status th_conform(const th_tensor **operand, th_tensor *spare, const char *name,
                     const th_tensor *like);
/* Memory of its own, if `written` could overlap it. */
th_status th_detach(const th_tensor **operand, th_tensor *spare, const th_tensor *written);
/* Indices or a mask of the type and device of `spare`. A GPU also takes the host's, and floats. */
th_status th_take_selector(const th_tensor **operand, th_tensor *spare, const char *name);
#define TH_SELECTOR(operand, type, like)           \
  TH_TYPED_TEMPORARY(operand##_taken, type, like); \
  TH_TRY(th_take_selector(&(operand), operand##_taken, #operand))
/* Long indices from `low` to `high`. A GPU reports a bad one at its next wait. */
th_status th_take_indices(const th_tensor **indices, th_tensor *spare, int64_t low, int64_t high);
/* Packed Longs, as th_remote's `screen` makes them, from a tensor on the device of `spare`. */
th_status th_screen(const th_tensor **indices, th_tensor *spare, const th_index_rule *rule);
/* Contiguous, and of the type and device of `spare`. */
th_status th_pack_as(const th_tensor **operand, th_tensor *spare);
/* Makes `view` show `operand` in the shape that it and `other` broadcast to. */
th_status th_broadcast(th_tensor *view, const th_tensor *operand, const th_tensor *other);
/* Makes `view` show the elements of `vector` along `axis` of a shape, repeated over the others. */
th_status th_spread(th_tensor *view, const th_tensor *vector, th_shape shape, int axis);
/* Makes `view` show `source` with `axis` first, and the others in their order. */
th_status th_axis_first(th_tensor *view, const th_tensor *source, int axis);

/* Building blocks */

/* th_copy where nothing can fail: the shapes are equal, and the memory is apart. */
void th_copy_apart(const th_tensor *result, const th_tensor *source);
/* The task of a formula whose first input has this type. */
void th_prepare_map(th_map_task *task, const th_formula *formula, th_type type, double s, double t);
/* Whether the task computes on integers of this type as doubles, because of its number. */
bool th_cuts_result(const th_map_task *task, th_type type);
/* th_pointwise without the checks of type. It computes in the type of the first input. */
th_status th_map(th_formula_id id, th_tensor *result, th_operands inputs, double s, double t);
/* A reduction of usable operands of one shape that are not empty; `b` may be NULL. */
th_scalar th_total(th_reduction reduction, const th_tensor *a, const th_tensor *b, double number);
/* For integers, the bounds are whole. */
bool th_is_within(const th_tensor *a, double low, double high);
double th_total_value(th_reduction reduction, const th_tensor *a, const th_tensor *b);
/* The same along `axis`, into a result of the reduced shape that overlaps neither. */
void th_total_along(const th_tensor *result, th_reduction reduction, const th_tensor *a,
                    const th_tensor *b, int axis, double number);
/* Totals, or with `running` a scan, into an open output. Integers that do not fit are an error. */
th_status th_total_into(th_output *output, th_reduction reduction, const th_tensor *source,
                        int axis, double number, bool running);
/* Makes `rows` a contiguous matrix, of its own type, with a row for each slice along `axis`. */
th_status th_slices_as_rows(th_tensor *rows, const th_tensor *source, int axis);

#endif
