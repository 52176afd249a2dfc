#include "cpu/lapack/openblas.h"

#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cpu/cpu.h"
#include "th/linalg.h"

/* OpenBLAS maps a buffer for each of its threads and for each caller, and keeps them for reuse. */
#define BUFFER_BYTES ((size_t)130 << 20U)
#define CODE_BYTES ((size_t)64 << 20U)
enum { MAX_THREADS = 64, MAX_BUFFERS = 1024 };

static _Atomic(void *) library;
/* Guards loading and the three counts. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int callers, reserved_callers, reserved_threads;
/* OpenBLAS has one thread count for the process, so calls that use threads take turns. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static void before_fork(void) {
  pthread_mutex_lock(&turn);
  pthread_mutex_lock(&lock);
}

static void after_fork(void) {
  pthread_mutex_unlock(&lock);
  pthread_mutex_unlock(&turn);
}

static th_routine *symbol(void *handle, const char *name) {
  void *address = dlsym(handle, name);
  th_routine *routine = NULL;
  memcpy(&routine, &address, sizeof routine);
  return routine;
}

static bool can_map(size_t bytes) {
  void *trial =
      mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

static bool has_room(size_t bytes) {
  if (can_map(bytes)) {
    return true;
  }
  th_cpu_empty_cache();
  return can_map(bytes);
}

static th_status no_room(size_t bytes) {
  return th_fail(TH_EXHAUSTED, "out of memory: OpenBLAS needs %zu MB more of address space",
                 bytes >> 20U);
}

/* OpenBLAS goes by processor model, and gives one newer than itself kernels five times slower. */
static const char *kernels_for_level(void) {
  const char *level = th_cpu_level();
  return strcmp(level, "avx512") == 0 ? "SkylakeX" : strcmp(level, "avx2") == 0 ? "Haswell" : NULL;
}

static void *open_with_kernels(void) {
  static const char variable[] = "OPENBLAS_CORETYPE";
  const char *kernels = getenv(variable) == NULL ? kernels_for_level() : NULL;
  if (kernels != NULL) {
    setenv(variable, kernels, 0);
  }
  void *handle = dlopen(TH_OPENBLAS_PATH, RTLD_NOW | RTLD_NODELETE);
  handle = handle != NULL ? handle : dlopen("libopenblas.so.0", RTLD_NOW | RTLD_NODELETE);
  if (kernels != NULL) {
    unsetenv(variable);
  }
  return handle;
}

/* As it loads, OpenBLAS takes a buffer for each core unless this variable names fewer. */
static void *open_for_one_thread(void) {
  static const char variable[] = "OMP_NUM_THREADS";
  const char *given = getenv(variable);
  char before[64];
  (void)snprintf(before, sizeof before, "%s", given != NULL ? given : "");
  setenv(variable, "1", 1);
  void *handle = open_with_kernels();
  if (given != NULL) {
    setenv(variable, before, 1);
  } else {
    unsetenv(variable);
  }
  return handle;
}

static th_status load(void) {
  const size_t least = CODE_BYTES + 2 * BUFFER_BYTES;
  if (!has_room(least)) {
    return no_room(least);
  }
  const bool roomy = can_map(least + (size_t)sysconf(_SC_NPROCESSORS_CONF) * BUFFER_BYTES);
  void *handle = roomy ? open_with_kernels() : open_for_one_thread();
  if (handle == NULL) {
    return th_fail(TH_UNSUPPORTED, "cannot load OpenBLAS: %s", dlerror());
  }
  /* A build with a thread pool of its own would fight OpenMP for the cores. */
  enum { OWN_THREAD_POOL = 1 };
  th_routine *kind = symbol(handle, "openblas_get_parallel");
  if (kind != NULL && ((int (*)(void))kind)() == OWN_THREAD_POOL) {
    ((void (*)(int))symbol(handle, "openblas_set_num_threads"))(1);
  }
  reserved_threads = 1;
  library = handle;
  return TH_OK;
}

static void watch_forks(void) { (void)pthread_atfork(before_fork, after_fork, after_fork); }

th_status th_openblas_routine(th_routine **routine, const char *name, th_type type) {
  if (library == NULL) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&lock);
    const th_status status = library == NULL ? load() : TH_OK;
    pthread_mutex_unlock(&lock);
    TH_TRY(status);
  }
  char full_name[16];
  (void)snprintf(full_name, sizeof full_name, "%c%s_", type == TH_FLOAT ? 's' : 'd', name);
  *routine = symbol(library, full_name);
  return *routine != NULL ? TH_OK : th_fail(TH_UNSUPPORTED, "OpenBLAS lacks %s", full_name);
}

const char *th_blas_description(void) {
  th_routine *routine = NULL;
  if (th_openblas_routine(&routine, "gemm", TH_FLOAT) != TH_OK) {
    return th_last_error();
  }
  routine = symbol(library, "openblas_get_config");
  return routine != NULL ? ((const char *(*)(void))routine)() : TH_OPENBLAS_PATH;
}

/* Makes OpenBLAS map `count` idle buffers now, while there is known to be room for them. */
static bool reserve_buffers(int count) {
  th_routine *take = symbol(library, "blas_memory_alloc");
  th_routine *give = symbol(library, "blas_memory_free");
  if (take == NULL || give == NULL || count > MAX_BUFFERS) {
    return has_room((size_t)count * BUFFER_BYTES);
  }
  void *buffers[MAX_BUFFERS];
  int taken = 0;
  while (taken < count && has_room(BUFFER_BYTES)) {
    buffers[taken++] = ((void *(*)(int))take)(0);
  }
  for (int i = 0; i < taken; i++) {
    ((void (*)(void *))give)(buffers[i]);
  }
  return taken == count;
}

/* Counts a caller in, and lowers its threads to one if there are no buffers for more. */
static th_status admit(int *threads) {
  if (callers + 1 > reserved_callers) {
    /* Callers that are already in may not have taken their buffers yet. */
    if (!reserve_buffers(callers + reserved_threads)) {
      return no_room(BUFFER_BYTES);
    }
    reserved_callers = callers + 1;
  }
  if (*threads > reserved_threads) {
    const bool reserved = reserve_buffers(reserved_callers + *threads - 1);
    reserved_threads = reserved ? *threads : reserved_threads;
    *threads = reserved ? *threads : 1;
  }
  callers++;
  return TH_OK;
}

th_status th_openblas_enter(th_openblas_call *call, int threads) {
  /* Its threads spin while they wait for each other, so each needs a core. */
  call->threads = threads == 1 ? 1
                               : (int)th_smaller(th_smaller(threads, th_team_size()),
                                                 th_smaller(th_core_count(), MAX_THREADS));
  pthread_mutex_lock(&lock);
  const th_status status = admit(&call->threads);
  pthread_mutex_unlock(&lock);
  TH_TRY(status);
  if (call->threads > 1) {
    pthread_mutex_lock(&turn);
  }
  call->threads_before = th_library_threads(call->threads);
  return TH_OK;
}

void th_openblas_leave(const th_openblas_call *call) {
  omp_set_num_threads(call->threads_before);
  if (call->threads > 1) {
    pthread_mutex_unlock(&turn);
  }
  pthread_mutex_lock(&lock);
  callers--;
  pthread_mutex_unlock(&lock);
}
