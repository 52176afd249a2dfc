#include "cpu/openblas.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *library;
static char load_error[512];

static th_routine *symbol(const char *name) {
  void *address = dlsym(library, name);
  th_routine *routine = NULL;
  memcpy(&routine, &address, sizeof routine);
  return routine;
}

/* OpenBLAS goes by processor model, and gives one newer than itself kernels five times slower. */
static const char *kernels_for_level(void) {
  const char *level = th_cpu_level();
  return strcmp(level, "avx512") == 0 ? "SkylakeX" : strcmp(level, "avx2") == 0 ? "Haswell" : NULL;
}

static void load(void) {
  static const char variable[] = "OPENBLAS_CORETYPE";
  const char *kernels = getenv(variable) == NULL ? kernels_for_level() : NULL;
  if (kernels != NULL) {
    setenv(variable, kernels, 0);
  }
  library = dlopen(TH_OPENBLAS_PATH, RTLD_NOW | RTLD_NODELETE);
  library = library != NULL ? library : dlopen("libopenblas.so.0", RTLD_NOW | RTLD_NODELETE);
  if (kernels != NULL) {
    unsetenv(variable);
  }
  if (library == NULL) {
    (void)snprintf(load_error, sizeof load_error, "%s", dlerror());
    return;
  }
  /* A build with a thread pool of its own would fight OpenMP for the cores. */
  enum { OWN_THREAD_POOL = 1 };
  th_routine *kind = symbol("openblas_get_parallel");
  if (kind != NULL && ((int (*)(void))kind)() == OWN_THREAD_POOL) {
    ((void (*)(int))symbol("openblas_set_num_threads"))(1);
  }
}

th_status th_openblas_routine(th_routine **routine, const char *name, th_type type) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  if (library == NULL) {
    return th_fail(TH_UNSUPPORTED, "cannot load OpenBLAS: %s", load_error);
  }
  char full_name[16];
  (void)snprintf(full_name, sizeof full_name, "%c%s_", type == TH_FLOAT ? 's' : 'd', name);
  *routine = symbol(full_name);
  return *routine != NULL ? TH_OK : th_fail(TH_UNSUPPORTED, "OpenBLAS lacks %s", full_name);
}
