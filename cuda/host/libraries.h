/* NVIDIA's libraries, loaded at first use, and their failures. A failure is deferred to th_settle,
 * and later work of the same call is skipped. */
#ifndef TH_CUDA_LIBRARIES_H
#define TH_CUDA_LIBRARIES_H

#include <cuda.h>
#include <pthread.h>

#include "core/status.h"
#include "th_cuda.h"

__attribute__((cold, format(printf, 2, 3))) void th_cuda_fail(th_status status, const char *format,
                                                              ...);

typedef struct th_library {
  const char *title;
  const char *files[4];     /* The first that loads is taken. NULL ends both lists. */
  const char *const *names; /* Of the functions, in the order of the table. */
  void *table;
  bool tried;
  char problem[256];
} th_library;

/* The headers give many functions a versioned name by a macro, which these expand. */
#define TH_FUNCTION_FIELD(name) __typeof__(name) *(name);
#define TH_QUOTED(name) #name,
#define TH_FUNCTION_NAME(name) TH_QUOTED(name)
#define TH_FUNCTION_NAMES(EACH) \
  (const char *const[]) {       \
    EACH(TH_FUNCTION_NAME)      \
      NULL                      \
  }

bool th_library_is_there(th_library *library);
/* The same, but it fails where that is false, or the call has failed already. */
bool th_library_is_ready(th_library *library);

// clang-format off
#define TH_DRIVER_FUNCTIONS(X) \
  X(cuInit) X(cuGetErrorString) X(cuDriverGetVersion) X(cuDeviceGetCount) X(cuDeviceGet) \
  X(cuDeviceGetAttribute) X(cuDeviceGetName) X(cuDeviceCanAccessPeer) X(cuDevicePrimaryCtxRetain) \
  X(cuCtxSetCurrent) X(cuCtxSynchronize) X(cuCtxEnablePeerAccess) X(cuCtxDisablePeerAccess) \
  X(cuMemGetInfo) X(cuMemAlloc) X(cuMemAllocManaged) X(cuMemFree) X(cuMemHostAlloc) X(cuMemFreeHost) \
  X(cuMemcpyAsync) X(cuMemcpyPeerAsync) X(cuMemsetD8Async) \
  X(cuStreamCreate) X(cuStreamSynchronize) X(cuStreamWaitEvent) \
  X(cuEventCreate) X(cuEventRecord) X(cuEventQuery) X(cuEventDestroy) \
  X(cuModuleLoadData) X(cuModuleGetFunction) X(cuLaunchKernel)
// clang-format on

extern struct th_driver { TH_DRIVER_FUNCTIONS(TH_FUNCTION_FIELD) } th_driver;
extern th_library th_driver_library;

bool th_driver_succeeded(CUresult result, const char *call);
/* Calls the driver, and gives whether that succeeded. */
#define CU(name, ...) th_driver_succeeded(th_driver.name(__VA_ARGS__), #name)

#endif
