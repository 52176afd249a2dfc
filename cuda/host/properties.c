/* What the driver says about a GPU. */
#include "cache.h"

th_status th_cuda_property(double *value, int64_t gpu, int which) {
  static const CUdevice_attribute attributes[] = {
#define TH_PROPERTY(name, attribute, on_cpu) CU_DEVICE_ATTRIBUTE_##attribute,
#include "properties.def"
  };
  const th_gpu *found = th_gpu_numbered(gpu);
  int answer = 0;
  (void)(found != NULL && th_is_property(which) &&
         CU(cuDeviceGetAttribute, &answer, attributes[which], found->handle));
  *value = answer;
  return th_settle(TH_OK);
}

th_status th_cuda_memory(double *bytes, int64_t gpu, bool total) {
  size_t unused = 0;
  size_t all = 0;
  if (th_gpu_enter(th_gpu_numbered(gpu)) && CU(cuMemGetInfo, &unused, &all)) {
    *bytes = (double)(total ? all : unused + th_gpu_cached_bytes(th_gpu_entered()));
  }
  return th_settle(TH_OK);
}
