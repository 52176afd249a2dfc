/* Fourier transforms along the last dimension. */
#include "core/fourier.h"
#include "ops/ops.h"

static th_status check_source(const th_tensor *source, bool is_complex) {
  TH_TRY(th_expect_real("x", source));
  TH_TRY(th_expect_elements("x", source));
  if (is_complex && (source->rank < 2 || source->size[source->rank - 1] != 2)) {
    return th_fail(TH_BAD_SHAPE,
                   "x: expected complex numbers, which are a last dimension of size 2, got %s",
                   th_describe(source));
  }
  return th_kernels_of(source)->fourier != NULL
             ? TH_OK
             : th_fail(TH_UNSUPPORTED,
                       "x: expected a tensor on the CPU, got one on %s, where Fourier transforms "
                       "would need another library",
                       source->device->name);
}

th_status th_fourier(th_tensor *result, const th_tensor *source, bool inverse, bool real,
                     int64_t length) {
  const bool takes_complex = inverse || !real;
  const bool gives_real = inverse && real;
  TH_TRY(th_expect_like("x", source, result));
  TH_TRY(check_source(source, takes_complex));
  const int axis = source->rank - 1 - takes_complex;
  length = gives_real ? length : source->size[axis];
  if (length < 1 || length > INT32_MAX) {
    return th_fail(TH_OUT_OF_RANGE, "n: expected a length of 1 to 2^31 - 1, got %" PRId64, length);
  }
  TH_TEMPORARY(sized, source);
  TH_TRY(th_reserve_rank(sized, axis + 2));
  memcpy(sized->size, source->size, (size_t)axis * sizeof *sized->size);
  sized->size[axis] = real && !inverse ? length / 2 + 1 : length;
  sized->size[axis + 1] = 2;

  const th_type type = th_compute_type(source->type);
  TH_TYPED_TEMPORARY(packed, type, source);
  TH_TRY(th_pack_as(&source, packed));
  TH_OUTPUT(output, result);
  TH_TRY(th_output_open(output, th_shape_from(axis + 2 - gives_real, sized->size),
                        TH_OPERANDS(source), TH_APART));
  /* One thread can run out of memory after another has written. */
  TH_TRY(result->count > 0 ? th_output_detour(output, type) : th_output_pack(output, type));
  const int64_t source_step = source->size[axis] * (1 + takes_complex);
  const int64_t rows = source->count / source_step;
  TH_TRY(th_kernels_of(source)->fourier(
      &(th_fourier_task){type, inverse, real, length, rows, output->work->count / rows, source_step,
                         th_first(output->work), th_first(source)}));
  th_output_commit(output);
  return TH_OK;
}
