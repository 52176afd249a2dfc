#include "ops/layers/transformer.h"

bool th_has_fused_layers(const th_tensor *tensor) {
  return tensor->device->kernels->transformer != NULL;
}

th_status th_expect_fused_layers(const th_tensor *tensor) {
  return th_has_fused_layers(tensor)
             ? TH_OK
             : th_fail(TH_UNSUPPORTED, "expected a device with fused layers, got %s",
                       tensor->device->name);
}

th_status th_expect_parameter(const char *name, const th_tensor *parameter,
                              const th_tensor *input) {
  const bool narrower = input->type == TH_FLOAT && th_compute_type(parameter->type) == TH_FLOAT;
  TH_TRY(th_expect_type(name, parameter, narrower ? parameter->type : input->type, input->device));
  return th_expect_elements(name, parameter);
}

th_status th_expect_parameter_vector(const char *name, const th_tensor *parameter, int64_t length,
                                     const th_tensor *input) {
  if (parameter != NULL && !th_has_shape(parameter, TH_SHAPE(length))) {
    return th_fail(TH_BAD_SHAPE, "%s: expected a vector of %" PRId64 " elements, got %s", name,
                   length, th_describe(parameter));
  }
  return parameter != NULL ? th_expect_parameter(name, parameter, input) : TH_OK;
}
