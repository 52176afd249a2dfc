#include "libraries.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#include "search.h"

struct th_driver th_driver;
th_library th_driver_library = {.title = "the NVIDIA driver",
                                .files = {"libcuda.so.1"},
                                .names = TH_FUNCTION_NAMES(TH_DRIVER_FUNCTIONS),
                                .table = &th_driver};

int th_cuda_driver_version(void) {
  int version = 0;
  return th_driver.cuDriverGetVersion(&version) == CUDA_SUCCESS ? version : 0;
}

void th_cuda_refuse_toolkit(int version) {
  const int driver = th_cuda_driver_version();
  th_cuda_fail(
      TH_UNSUPPORTED,
      "the CUDA Toolkit is version %d.%d, but the NVIDIA driver supports only up to %d.%d: "
      "update the driver, or install an older toolkit",
      version / 1000, version % 1000 / 10, driver / 1000, driver % 1000 / 10);
}

bool th_driver_succeeded(CUresult result, const char *call) {
  if (result != CUDA_SUCCESS) {
    const char *text = NULL;
    (void)th_driver.cuGetErrorString(result, &text);
    th_cuda_fail(result == CUDA_ERROR_OUT_OF_MEMORY ? TH_EXHAUSTED : TH_IO_ERROR,
                 "CUDA's %s failed: %s (error %d)", call, text != NULL ? text : "unknown",
                 (int)result);
  }
  return result == CUDA_SUCCESS;
}

static void load_companions(const th_library *library) {
  const char *slash = strrchr(library->path, '/');
  if (slash != NULL && library->companions != NULL) {
    (void)th_open_beside(library->path, (size_t)(slash - library->path), library->companions);
  }
}

static void load(th_library *library) {
  const int first = library->follows_toolkit && th_cuda_driver_version() < 13000;
  void *handle = th_open_library(library->files[first]);
  if (handle == NULL && library->files[!first] != NULL) {
    handle = th_open_library(library->files[!first]);
  }
  struct link_map *loaded = NULL;
  if (handle == NULL || dlinfo(handle, RTLD_DI_LINKMAP, (void *)&loaded) != 0) {
    (void)snprintf(library->problem, sizeof library->problem, "%s is not installed: cannot load %s",
                   library->title, library->files[first]);
    return;
  }
  library->path = loaded->l_name;
  load_companions(library);
  for (size_t i = 0; library->names[i] != NULL; i++) {
    void *address = dlsym(handle, library->names[i]);
    memcpy((char *)library->table + i * sizeof address, &address, sizeof address);
    if (address == NULL) {
      (void)snprintf(library->problem, sizeof library->problem, "%s is too old: it lacks %s",
                     library->title, library->names[i]);
    }
  }
}

bool th_library_is_there(th_library *library) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  if (!__atomic_load_n(&library->tried, __ATOMIC_ACQUIRE)) {
    pthread_mutex_lock(&lock);
    if (!library->tried) {
      load(library);
      __atomic_store_n(&library->tried, true, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&lock);
  }
  return library->problem[0] == '\0';
}

bool th_library_is_ready(th_library *library) {
  if (!th_library_is_there(library)) {
    th_cuda_fail(TH_UNSUPPORTED, "%s", library->problem);
  }
  return !th_is_failing();
}
