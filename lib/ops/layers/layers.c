#include "ops/layers/layers.h"

th_status th_expect_input(const char *name, const th_tensor *tensor, const th_tensor *like) {
  TH_TRY(th_expect_like(name, tensor, like));
  TH_TRY(th_expect_real(name, tensor));
  return th_expect_elements(name, tensor);
}

th_status th_expect_count(const char *name, const th_tensor *tensor, int64_t count,
                          const th_tensor *like) {
  if (tensor != NULL && tensor->count != count) {
    return th_fail(TH_BAD_SHAPE, "%s: expected %" PRId64 " elements, got %s", name, count,
                   th_describe(tensor));
  }
  return tensor != NULL ? th_expect_like(name, tensor, like) : TH_OK;
}

th_status th_expect_same_size(const char *name, const th_tensor *tensor, const th_tensor *like) {
  if (!th_is_same_size(tensor, like)) {
    return th_fail(TH_BAD_SHAPE, "%s: expected size %s, got %s", name, th_describe(like),
                   th_describe(tensor));
  }
  return th_expect_like(name, tensor, like);
}

th_status th_output_open_packed(th_output *output, th_shape shape, th_operands inputs) {
  TH_TRY(th_output_open(output, shape, inputs, TH_APART));
  return th_output_pack(output, th_compute_type(output->result->type));
}

static th_status expect_field(const char *name, int64_t value, int64_t least) {
  return value >= least && value <= INT32_MAX
             ? TH_OK
             : th_fail(TH_OUT_OF_RANGE,
                       "window: expected %s from %" PRId64 " to 2^31 - 1, got %" PRId64, name,
                       least, value);
}

th_status th_take_windows(th_window *taken, int axes, const th_window *windows) {
  if (axes < 1 || axes > TH_MAX_WINDOW_AXES) {
    return th_fail(TH_OUT_OF_RANGE, "axes: expected 1 to %d, got %d", TH_MAX_WINDOW_AXES, axes);
  }
  for (int i = 0, unused = TH_MAX_WINDOW_AXES - axes; i < TH_MAX_WINDOW_AXES; i++) {
    taken[i] = i < unused ? (th_window){1, 1, 1, 1, 0, 1} : windows[i - unused];
    TH_TRY(expect_field("an extent", taken[i].extent, 1));
    TH_TRY(expect_field("positions", taken[i].positions, 1));
    TH_TRY(expect_field("a size", taken[i].size, 0));
    TH_TRY(expect_field("a step", taken[i].step, 1));
    TH_TRY(expect_field("a padding", taken[i].padding, -INT32_MAX));
    TH_TRY(expect_field("a dilation", taken[i].dilation, 1));
    if (taken[i].size == 0) {
      taken[i].dilation = 1;
    }
  }
  return TH_OK;
}

th_status th_size_through(th_tensor *sized, const char *name, const th_tensor *source, int axes,
                          const th_window *windows, bool transposed) {
  const int leading = source->rank - axes;
  if (leading < 0) {
    return th_fail(TH_BAD_SHAPE, "%s: expected at least %d dimensions, got %s", name, axes,
                   th_describe(source));
  }
  TH_TEMPORARY(draft, source);
  TH_TRY(th_arrange(draft, th_shape_of(source), NULL));
  for (int i = 0; i < axes; i++) {
    const int64_t expected = transposed ? windows[i].positions : windows[i].extent;
    if (source->size[leading + i] != expected) {
      return th_fail(TH_BAD_SHAPE, "%s: expected size %" PRId64 " in dimension %d, got %s", name,
                     expected, leading + i + 1, th_describe(source));
    }
    draft->size[leading + i] = transposed ? windows[i].extent : windows[i].positions;
  }
  return th_arrange(sized, th_shape_of(draft), NULL);
}
