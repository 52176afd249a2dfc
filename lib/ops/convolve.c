/* Convolution as a sum of shifted, scaled copies of the input: one for each kernel element. */
#include "ops/ops.h"

enum { SPACE = 3 }; /* Two dimensions are three, of which the first has size 1. */

typedef struct convolution {
  int64_t outputs; /* The planes of the result. */
  int64_t summed;  /* The input planes that each adds up. */
  bool paired;     /* Whether each reads its own input plane. */
  bool flip, full;
  int64_t input[SPACE], kernel[SPACE], result[SPACE];
} convolution;

static int64_t volume(const int64_t *sizes) { return sizes[0] * sizes[1] * sizes[2]; }

static th_status describe(convolution *plan, const th_tensor *input, const th_tensor *kernel,
                          int dimensions) {
  const int planes = input->rank - dimensions;
  const int banks = kernel->rank - input->rank;
  if (dimensions < 2 || dimensions > SPACE || planes < 0 || planes > 1 || banks < 0 ||
      banks > planes || (planes == 1 && kernel->size[banks] != input->size[0])) {
    return th_fail(TH_BAD_SHAPE,
                   "kernel: expected one of %d dimensions for each plane of %s, or a bank, got %s",
                   dimensions, th_describe(input), th_describe(kernel));
  }
  plan->outputs = planes == 1 ? kernel->size[0] : 1;
  plan->summed = banks == 1 ? input->size[0] : 1;
  plan->paired = banks == 0;
  for (int d = 0; d < SPACE; d++) {
    const int back = SPACE - d;
    plan->input[d] = back > dimensions ? 1 : input->size[input->rank - back];
    plan->kernel[d] = back > dimensions ? 1 : kernel->size[kernel->rank - back];
    plan->result[d] = plan->input[d] + (plan->full ? 1 : -1) * (plan->kernel[d] - 1);
    if (plan->result[d] < 1) {
      return th_fail(TH_BAD_SHAPE, "kernel: expected one that fits in %s, got %s",
                     th_describe(input), th_describe(kernel));
    }
  }
  return TH_OK;
}

/* Views a window of each packed plane of `whole`, moved by the kernel position `tap`. */
static th_status view_window(th_tensor *view, const th_tensor *tensor, const convolution *plan,
                             const int64_t *whole, int64_t first_plane, int64_t plane_step,
                             int64_t tap) {
  const int64_t *window = plan->full ? plan->input : plan->result;
  const int64_t strides[] = {plane_step * volume(whole), whole[1] * whole[2], whole[2], 1};
  int64_t skipped = first_plane * volume(whole);
  for (int d = SPACE - 1; d >= 0; d--) {
    skipped += tap % plan->kernel[d] * strides[d + 1];
    tap /= plan->kernel[d];
  }
  return th_restride(view, tensor, skipped,
                     TH_SHAPE(plan->outputs, window[0], window[1], window[2]), strides);
}

static th_status accumulate(th_tensor *sums, const th_tensor *input, const th_tensor *kernel,
                            const convolution *plan) {
  const int64_t taps = volume(plan->kernel);
  TH_TEMPORARY(to, sums);
  TH_TEMPORARY(from, sums);
  TH_TEMPORARY(weights, sums);
  for (int64_t plane = 0; plane < plan->summed; plane++) {
    for (int64_t tap = 0; tap < taps; tap++) {
      /* A full convolution shifts the result, and a valid one the input, which mirrors the kernel.
       */
      const int64_t weight = plan->flip == plan->full ? tap : taps - 1 - tap;
      TH_TRY(view_window(to, sums, plan, plan->result, 0, 1, plan->full ? tap : 0));
      TH_TRY(
          view_window(from, input, plan, plan->input, plane, plan->paired, plan->full ? 0 : tap));
      TH_TRY(th_restride(weights, kernel, plane * taps + weight, th_shape_of(to),
                         (int64_t[]){plan->summed * taps, 0, 0, 0}));
      TH_TRY(th_map(TH_FORMULA_addcmul, to, TH_OPERANDS(to, weights, from), 1, 0));
    }
  }
  return TH_OK;
}

th_status th_convolve(th_tensor *result, const th_tensor *input, const th_tensor *kernel,
                      int dimensions, bool flip, bool full) {
  convolution plan = {.flip = flip, .full = full};
  TH_TRY(th_expect_like("input", input, result));
  TH_TRY(th_expect_like("kernel", kernel, result));
  TH_TRY(describe(&plan, input, kernel, dimensions));
  int64_t sizes[] = {plan.outputs, plan.result[0], plan.result[1], plan.result[2]};
  sizes[SPACE - dimensions] = plan.outputs;
  const th_shape shape = th_shape_from(input->rank, sizes + SPACE + 1 - input->rank);
  const th_type type = th_wide_type(result->type);
  TH_TYPED_TEMPORARY(wide_input, type, input);
  TH_TYPED_TEMPORARY(wide_kernel, type, kernel);
  TH_TRY(th_pack_as(&input, wide_input));
  TH_TRY(th_pack_as(&kernel, wide_kernel));
  TH_OUTPUT(output, result);
  TH_TRY(th_output_size(output, shape, NULL));
  TH_TRY(th_output_detour(output, type));
  TH_TRY(th_fill(output->work, 0));
  TH_TRY(accumulate(output->work, input, kernel, &plan));
  th_output_commit(output);
  return TH_OK;
}
