/* Staging a result, which is how every operation meets two rules: a failed call changes nothing,
 * and inputs are as if read before the result is resized or written.
 *
 *   TH_OUTPUT(output, result);
 *   TH_TRY(th_output_open(output, shape, TH_OPERANDS(a, b), TH_APART));
 *   ... write output->work ...
 *   th_output_commit(output);
 */
#ifndef TH_OPS_OUTPUT_H
#define TH_OPS_OUTPUT_H

#include "core/plan.h"

typedef struct th_output {
  th_tensor *result; /* Keeps its geometry until the commit. */
  th_tensor *target; /* The result as it will be. */
  th_tensor *work;   /* Where to compute: the target, or memory that the commit copies from. */
  bool poured;       /* The target is new memory, which the commit pours into the result. */
  th_tensor resized;
  th_tensor spare;
} th_output;

typedef enum th_sharing {
  TH_APART,    /* The work overlaps no input, nor itself. */
  TH_IN_PLACE, /* It may also be an input, element for element. */
} th_sharing;

static inline th_output *th_output_init(th_output *output, th_tensor *result) {
  output->result = output->target = output->work = result;
  output->poured = false;
  th_tensor_init(&output->resized, result->type, result->device);
  th_tensor_init(&output->spare, result->type, result->device);
  return output;
}

void th_output_destroy(th_output *output);

#define TH_OUTPUT(name, result)                                      \
  __attribute__((cleanup(th_output_destroy))) th_output name##_slot; \
  th_output *const name = th_output_init(&name##_slot, result)

/* Finds the target for a shape, and checks nothing else. NULL strides keep those of a result that
 * has the shape already, and are otherwise contiguous. A strided result with the right element
 * count is filled where it lies, and keeps its own shape if its strides allow no other. */
th_status th_output_size(th_output *output, th_shape shape, const int64_t *strides);
/* Checks that the inputs are usable, sizes the target and steers the work clear of the inputs. */
th_status th_output_open(th_output *output, th_shape shape, th_operands inputs, th_sharing sharing);
/* Moves the work to contiguous memory of its own. */
th_status th_output_detour(th_output *output, th_type type);
/* Makes sure that the work is contiguous and has this type. */
th_status th_output_pack(th_output *output, th_type type);
void th_output_commit(th_output *output);

/* Opens the values and the Long indices of `length` elements from each lane of `source`. */
th_status th_output_open_ranked(th_output *values, th_output *indices, const th_tensor *source,
                                int axis, int64_t length);

#endif
