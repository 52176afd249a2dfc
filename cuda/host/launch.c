#include "launch.h"

#include <stdlib.h>

#include "compile.h"

enum { BUCKETS = 1024, MAX_ENTRIES = 16, MAX_BLOCKS = 1 << 20, WARP = 32 };

struct th_module {
  th_module *next;
  const th_gpu *gpu;
  th_source_writer *write;
  CUmodule handle;
  const char *names[MAX_ENTRIES];
  CUfunction functions[MAX_ENTRIES];
  size_t key_bytes;
  char key[];
};

static th_module *modules[BUCKETS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* A driver cannot read the PTX of a toolkit that is newer than itself, even by a minor version. */
static bool load_image(CUmodule *handle, const char *image) {
  CUresult result = CUDA_SUCCESS;
  TH_WITH_ROOM(result, cuModuleLoadData, handle, image);
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_OUT_OF_MEMORY &&
      th_cuda_toolkit_version() > th_cuda_driver_version()) {
    th_cuda_refuse_toolkit(th_cuda_toolkit_version());
  }
  return th_driver_succeeded(result, "cuModuleLoadData");
}

static th_module *load(th_source_writer *write, const void *key, size_t bytes) {
  char *source = NULL;
  size_t length = 0;
  FILE *out = open_memstream(&source, &length);
  if (out != NULL) {
    (void)fputs("#include \"words.h\"\n", out);
    write(out, key);
  }
  th_module *made = out != NULL && fclose(out) == 0 ? calloc(1, sizeof *made + bytes) : NULL;
  char *image = made != NULL ? th_cuda_compile(source, th_gpu_entered()->capability) : NULL;
  if (image != NULL && load_image(&made->handle, image)) {
    made->gpu = th_gpu_entered();
    made->write = write;
    made->key_bytes = bytes;
    memcpy(made->key, key, bytes);
  } else {
    th_cuda_fail(TH_EXHAUSTED, "not enough memory for a kernel");
    free(made);
    made = NULL;
  }
  free(image);
  free(source);
  return made;
}

th_module *th_module_for(th_source_writer *write, const void *key, size_t bytes) {
  if (th_is_failing()) {
    return NULL;
  }
  size_t hash = 0;
  for (size_t i = 0; i < bytes; i++) {
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): keys have no padding.
    hash = 31 * hash + ((const unsigned char *)key)[i];
  }
  const th_gpu *gpu = th_gpu_entered();
  pthread_mutex_lock(&lock);
  th_module **link = &modules[hash % BUCKETS];
  while (*link != NULL && ((*link)->gpu != gpu || (*link)->write != write ||
                           (*link)->key_bytes != bytes || memcmp((*link)->key, key, bytes) != 0)) {
    link = &(*link)->next;
  }
  th_module *found = *link = *link != NULL ? *link : load(write, key, bytes);
  pthread_mutex_unlock(&lock);
  return found;
}

#define CONSTANT_NAME(with, constant, ...) #constant,
const char *th_type_constant(th_type type) {
  static const char *const names[] = {TH_EACH_TYPE(CONSTANT_NAME, )};
  return names[type];
}

void th_write_element_type(FILE *source, th_type type, bool for_formulas) {
  (void)fprintf(source,
                "typedef %s(%s) th_element;\n#undef ELEMENT_TYPE\n#define ELEMENT_TYPE %s\n",
                for_formulas && th_is_integer(type) ? "WRAPPING" : "PLAIN", th_type_c_name(type),
                th_type_constant(type));
}

typedef struct typed_key {
  const char *file;
  int64_t type;
} typed_key;

static void write_typed(FILE *source, const void *key) {
  const typed_key *own = key;
  th_write_element_type(source, (th_type)own->type, false);
  (void)fprintf(source, "#include \"%s\"\n", own->file);
}

th_module *th_typed_module(const char *file, th_type type) {
  return th_module_for(write_typed, &(typed_key){file, type}, sizeof(typed_key));
}

static CUfunction function_of(th_module *module, const char *name) {
  pthread_mutex_lock(&lock);
  int at = 0;
  while (at + 1 < MAX_ENTRIES && module->names[at] != NULL && module->names[at] != name) {
    at++;
  }
  if (module->names[at] != name) {
    CUresult result = CUDA_SUCCESS;
    TH_WITH_ROOM(result, cuModuleGetFunction, &module->functions[at], module->handle, name);
    module->names[at] = th_driver_succeeded(result, "cuModuleGetFunction") ? name : NULL;
  }
  CUfunction function = module->functions[at];
  pthread_mutex_unlock(&lock);
  return function;
}

int th_threads_sharing(int64_t count) {
  int threads = WARP;
  while (threads < MAX_THREADS && threads < count) {
    threads *= 2;
  }
  return threads;
}

void th_launch(th_module *module, const char *name, int64_t blocks, int threads,
               const void *arguments) {
  CUfunction function = module != NULL ? function_of(module, name) : NULL;
  CUstream stream = th_gpu_stream();
  if (blocks > 0 && !th_is_failing()) {
    CUresult result = CUDA_SUCCESS;
    TH_WITH_ROOM(result, cuLaunchKernel, function, (unsigned)th_smaller(blocks, MAX_BLOCKS), 1, 1,
                 (unsigned)threads, 1, 1, 0, stream, (void *[]){(void *)arguments}, NULL);
    (void)th_driver_succeeded(result, "cuLaunchKernel");
  }
}

void th_launch_each(th_module *module, const char *name, int64_t count, const void *arguments) {
  th_launch(module, name, count > 0 ? (count - 1) / MAX_THREADS + 1 : 0, th_threads_sharing(count),
            arguments);
}

void th_make_walk(walk *made, const th_plan *plan, int operands, const int *order) {
  const int most = (int)th_smaller(WALK_RANK, WALK_STEPS / operands);
  if (plan->rank > most) {
    th_cuda_fail(TH_UNSUPPORTED,
                 "expected operands that come to at most %d dimensions on a GPU, got %d", most,
                 plan->rank);
  }
  made->count = plan->count;
  made->rank = th_smaller(most, plan->rank);
  memcpy(made->size, plan->size, (size_t)made->rank * sizeof *made->size);
  for (int i = 0; i < operands; i++) {
    const int from = order != NULL ? order[i] : i;
    made->data[i] = from >= 0 ? plan->data[from] : NULL;
    for (int d = 0; d < made->rank; d++) {
      made->step[d * operands + i] = from >= 0 ? plan->step[d][from] : 0;
    }
  }
}
