#include "libraries.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct th_driver th_driver;
th_library th_driver_library = {.title = "the NVIDIA driver",
                                .files = {"libcuda.so.1"},
                                .names = TH_FUNCTION_NAMES(TH_DRIVER_FUNCTIONS),
                                .table = &th_driver};

void th_cuda_fail(th_status status, const char *format, ...) {
  char message[1024];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  th_defer_failure(status, message);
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

/* Where the system looks, and then in the toolkit that this was built with. */
static void *open_any(const char *const *files) {
  void *handle = NULL;
  for (int place = 0; place < 2; place++) {
    for (const char *const *file = files; handle == NULL && *file != NULL; file++) {
      char path[PATH_MAX];
      (void)snprintf(path, sizeof path, "%s%s", place == 0 ? "" : TH_TOOLKIT_LIBRARIES "/", *file);
      handle = dlopen(path, RTLD_NOW | RTLD_NODELETE);
    }
  }
  return handle;
}

static void load(th_library *library) {
  void *handle = open_any(library->files);
  if (handle == NULL) {
    (void)snprintf(library->problem, sizeof library->problem, "%s is not installed: cannot load %s",
                   library->title, library->files[0]);
  }
  for (size_t i = 0; handle != NULL && library->names[i] != NULL; i++) {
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
