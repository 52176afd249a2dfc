/* Loading kernels, and running their threads one at a time: backwards if STANDIN_BACKWARDS is set,
 * since a missing barrier may show in only one order. With STANDIN_REFUSE set, launches fail. */
#undef _FORTIFY_SOURCE /* Its longjmp refuses to change stacks. */
#include <dlfcn.h>
#include <stdalign.h>
#include <stdio.h>
#include <ucontext.h>
#include <unistd.h>

#include "dialect.h"
#include "standin.h"

enum { MAX_THREADS = 1024, MAX_ARGUMENT_BYTES = 4096, STACK_BYTES = 64 << 10 };

struct CUmod_st {
  void *library;
  int device;
};

struct CUfunc_st {
  const standin_kernel *kernel;
  int device;
  const char *name;
};

/* An image is a count of bytes, and then a shared library. */
CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  if (!standin_has_room()) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  size_t bytes = 0;
  memcpy(&bytes, image, sizeof bytes);
  char path[] = P_tmpdir "/standin-XXXXXX";
  const int file = mkstemp(path);
  REQUIRE(file >= 0 && write(file, (const char *)image + sizeof bytes, bytes) == (ssize_t)bytes &&
          close(file) == 0);
  *module = malloc(sizeof **module);
  REQUIRE(*module != NULL);
  **module = (struct CUmod_st){dlopen(path, RTLD_NOW), standin_device()};
  REQUIRE(unlink(path) == 0);
  return (*module)->library != NULL ? CUDA_SUCCESS : CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  char symbol[64];
  (void)snprintf(symbol, sizeof symbol, "kernel_%s", name);
  *function = malloc(sizeof **function);
  REQUIRE(*function != NULL);
  **function = (struct CUfunc_st){dlsym(module->library, symbol), module->device, name};
  return (*function)->kernel != NULL ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

typedef struct launch {
  const standin_kernel *kernel;
  int64_t blocks;
  int threads;
  alignas(16) char arguments[MAX_ARGUMENT_BYTES];
} launch;

/* Each thread of a block is a fiber, which gives way at a barrier and at its end. */
static struct fiber {
  void *resume[5];
  char *stack;
  bool ended;
} fibers[MAX_THREADS], *running;
static void *scheduler[5];
static const launch *now;

static __attribute__((noinline)) void jump(void **to) { __builtin_longjmp(to, 1); }

static __attribute__((noinline)) void give_way(void) {
  if (__builtin_setjmp(running->resume) == 0) {
    jump(scheduler);
  }
}

static void live(void) {
  for (;;) {
    now->kernel->run(now->arguments);
    running->ended = true;
    give_way();
  }
}

static __attribute__((noinline)) void start(struct fiber *fiber) {
  static ucontext_t context;
  fiber->stack = malloc(STACK_BYTES);
  REQUIRE(fiber->stack != NULL && getcontext(&context) == 0);
  context.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = STACK_BYTES};
  makecontext(&context, live, 0);
  setcontext(&context);
}

static __attribute__((noinline)) void resume(struct fiber *fiber) {
  running = fiber;
  running->ended = false;
  if (__builtin_setjmp(scheduler) == 0) {
    running->stack == NULL ? start(running) : jump(running->resume);
  }
}

static void refuse_barrier(void) { standin_abort("a barrier only in a COOPERATIVE kernel"); }

static void run_launch(void *arguments) {
  const bool backwards = getenv("STANDIN_BACKWARDS") != NULL;
  now = arguments;
  standin_place *place = now->kernel->place;
  *place = (standin_place){0, now->threads, 0, now->blocks,
                           now->kernel->cooperative ? give_way : refuse_barrier};
  for (int64_t block = 0; block < now->blocks; block++) {
    place->block = backwards ? now->blocks - 1 - block : block;
    for (int ended = 0; ended == 0;) {
      for (int thread = 0; thread < now->threads; thread++) {
        place->thread = backwards ? now->threads - 1 - thread : thread;
        now->kernel->cooperative ? resume(&fibers[thread]) : now->kernel->run(now->arguments);
        ended += !now->kernel->cooperative || fibers[thread].ended;
      }
      REQUIRE(ended == 0 || ended == now->threads); /* Every thread meets every barrier. */
    }
  }
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned grid_y, unsigned grid_z,
                        unsigned threads, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **parameters, void **extra) {
  const standin_kernel *kernel = function->kernel;
  REQUIRE(function->device == standin_device() && grid_y * grid_z * block_y * block_z == 1 &&
          shared_bytes == 0 && extra == NULL);
  REQUIRE(blocks >= 1 && blocks <= INT32_MAX && threads >= 1 && threads <= MAX_THREADS &&
          kernel->argument_bytes <= MAX_ARGUMENT_BYTES);
  if (getenv("STANDIN_REFUSE") != NULL) {
    return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
  }
  standin_note("launch %s %u %u", function->name, blocks, threads);
  static launch job;
  job.kernel = kernel;
  job.blocks = blocks;
  job.threads = (int)threads;
  memcpy(job.arguments, parameters[0], kernel->argument_bytes);
  standin_queue(stream, run_launch, &job, offsetof(launch, arguments) + kernel->argument_bytes,
                true);
  return CUDA_SUCCESS;
}
