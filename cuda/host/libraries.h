/* NVIDIA's libraries, loaded at first use, and their failures. A failure is deferred to th_settle,
 * and later work of the same call is skipped. */
#ifndef TH_CUDA_LIBRARIES_H
#define TH_CUDA_LIBRARIES_H

#include <cuda.h>
#include <pthread.h>

#include "cards.h"

typedef struct th_library {
  const char *title;
  const char *files[2];     /* The names of its newer and its older version, or of the only one. */
  bool follows_toolkit;     /* Whether those are for CUDA 13 and 12, so that the driver decides. */
  const char *companions;   /* NULL, or a pattern of the files beside it that it loads by name. */
  const char *const *names; /* Of the functions, in the order of the table, and then NULL. */
  void *table;
  bool tried;
  const char *path; /* Where it was found. */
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
/* Fails if it is not there. It also gives false if the call has failed already. */
bool th_library_is_ready(th_library *library);

// clang-format off
#define TH_DRIVER_FUNCTIONS(X) \
  X(cuInit) X(cuGetErrorString) X(cuDriverGetVersion) X(cuDeviceGetCount) X(cuDeviceGet) \
  X(cuDeviceGetAttribute) X(cuDeviceGetName) X(cuDeviceCanAccessPeer) X(cuDevicePrimaryCtxRetain) \
  X(cuCtxSetCurrent) X(cuCtxSynchronize) X(cuCtxEnablePeerAccess) X(cuCtxDisablePeerAccess) \
  X(cuMemGetInfo) X(cuMemAlloc) X(cuMemAllocManaged) X(cuMemFree) X(cuMemHostAlloc) X(cuMemFreeHost) \
  X(cuMemcpyAsync) X(cuMemcpyPeerAsync) X(cuMemsetD8Async) X(cuPointerGetAttributes) \
  X(cuStreamCreate) X(cuStreamSynchronize) X(cuStreamWaitEvent) \
  X(cuEventCreate) X(cuEventRecord) X(cuEventQuery) X(cuEventDestroy) \
  X(cuModuleLoadData) X(cuModuleGetFunction) X(cuLaunchKernel)
// clang-format on

extern struct th_driver { TH_DRIVER_FUNCTIONS(TH_FUNCTION_FIELD) } th_driver;
extern th_library th_driver_library;

/* Fails with a message that names this version of the toolkit, and the driver's. */
void th_cuda_refuse_toolkit(int version);

bool th_driver_succeeded(CUresult result, const char *call);
/* Calls the driver, and gives whether that succeeded. */
#define CU(name, ...) th_driver_succeeded(th_driver.name(__VA_ARGS__), #name)

#endif
