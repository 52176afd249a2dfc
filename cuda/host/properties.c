/* What the driver says about a GPU. */
#include "gpu.h"

#define PROPERTY(name, attribute) \
  { #name, CU_DEVICE_ATTRIBUTE_##attribute }
static const struct {
  const char *name;
  CUdevice_attribute attribute;
} properties[] = {
    PROPERTY(major, COMPUTE_CAPABILITY_MAJOR),
    PROPERTY(minor, COMPUTE_CAPABILITY_MINOR),
    PROPERTY(multiProcessorCount, MULTIPROCESSOR_COUNT),
    PROPERTY(warpSize, WARP_SIZE),
    PROPERTY(clockRate, CLOCK_RATE),
    PROPERTY(maxThreadsPerBlock, MAX_THREADS_PER_BLOCK),
    PROPERTY(sharedMemPerBlock, MAX_SHARED_MEMORY_PER_BLOCK),
    PROPERTY(regsPerBlock, MAX_REGISTERS_PER_BLOCK),
    PROPERTY(totalConstMem, TOTAL_CONSTANT_MEMORY),
    PROPERTY(memPitch, MAX_PITCH),
    PROPERTY(textureAlignment, TEXTURE_ALIGNMENT),
    PROPERTY(computeMode, COMPUTE_MODE),
    PROPERTY(integrated, INTEGRATED),
    PROPERTY(canMapHostMemory, CAN_MAP_HOST_MEMORY),
    PROPERTY(deviceOverlap, GPU_OVERLAP),
    PROPERTY(kernelExecTimeoutEnabled, KERNEL_EXEC_TIMEOUT),
    PROPERTY(pciBusID, PCI_BUS_ID),
    PROPERTY(pciDeviceID, PCI_DEVICE_ID),
    PROPERTY(pciDomainID, PCI_DOMAIN_ID),
};

const char *th_cuda_property_name(int number) {
  return number >= 0 && number < (int)(sizeof properties / sizeof *properties)
             ? properties[number].name
             : NULL;
}

th_status th_cuda_property(int *value, int64_t gpu, int number) {
  const th_gpu *found = th_gpu_numbered(gpu);
  if (th_cuda_property_name(number) == NULL) {
    th_cuda_fail(TH_OUT_OF_RANGE, "number: expected that of a property, got %d", number);
  } else if (found != NULL) {
    (void)CU(cuDeviceGetAttribute, value, properties[number].attribute, found->handle);
  }
  return th_settle(TH_OK);
}

th_status th_cuda_name(char *name, int64_t gpu) {
  const th_gpu *found = th_gpu_numbered(gpu);
  (void)(found != NULL && CU(cuDeviceGetName, name, 256, found->handle));
  return th_settle(TH_OK);
}

th_status th_cuda_memory(int64_t *bytes, int64_t gpu) {
  size_t unused = 0;
  size_t total = 0;
  if (th_gpu_enter(th_gpu_numbered(gpu)) && CU(cuMemGetInfo, &unused, &total)) {
    bytes[0] = (int64_t)(unused + th_gpu_cached_bytes(th_gpu_entered()));
    bytes[1] = (int64_t)total;
  }
  return th_settle(TH_OK);
}

int th_cuda_driver_version(void) {
  int version = 0;
  return th_driver.cuDriverGetVersion(&version) == CUDA_SUCCESS ? version : 0;
}
