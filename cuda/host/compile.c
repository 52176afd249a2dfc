#include "compile.h"

#include <limits.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libraries.h"

// clang-format off
#define EACH_FUNCTION(X) \
  X(nvrtcVersion) X(nvrtcGetNumSupportedArchs) X(nvrtcGetSupportedArchs) X(nvrtcGetErrorString) \
  X(nvrtcCreateProgram) X(nvrtcCompileProgram) X(nvrtcDestroyProgram) X(nvrtcGetProgramLogSize) \
  X(nvrtcGetProgramLog) X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN) X(nvrtcGetPTXSize) X(nvrtcGetPTX)
// clang-format on

static struct { EACH_FUNCTION(TH_FUNCTION_FIELD) } nvrtc;
static th_library library = {.title = "the CUDA Toolkit's NVRTC",
                             .files = {"libnvrtc.so.13", "libnvrtc.so.12"},
                             .follows_toolkit = true,
                             .companions = "libnvrtc-builtins.so.*.*",
                             .names = TH_FUNCTION_NAMES(EACH_FUNCTION),
                             .table = &nvrtc};

int th_cuda_toolkit_version(void) {
  int major = 0;
  int minor = 0;
  (void)(th_library_is_there(&library) && nvrtc.nvrtcVersion(&major, &minor));
  return 1000 * major + 10 * minor;
}

/* The newest architecture that NVRTC knows and the card can run, or 0. */
static int architecture_for(int capability) {
  int known[64] = {0};
  int count = 0;
  int best = 0;
  if (nvrtc.nvrtcGetNumSupportedArchs(&count) == NVRTC_SUCCESS && count <= 64 &&
      nvrtc.nvrtcGetSupportedArchs(known) == NVRTC_SUCCESS) {
    for (int i = 0; i < count; i++) {
      best = known[i] <= capability && known[i] > best ? known[i] : best;
    }
  }
  return best;
}

static void report(nvrtcProgram program, nvrtcResult result) {
  size_t bytes = 0;
  char *log =
      nvrtc.nvrtcGetProgramLogSize(program, &bytes) == NVRTC_SUCCESS ? calloc(bytes + 1, 1) : NULL;
  (void)(log != NULL && nvrtc.nvrtcGetProgramLog(program, log));
  th_cuda_fail(TH_UNSUPPORTED, "NVRTC cannot compile a kernel: %s\n%.800s",
               nvrtc.nvrtcGetErrorString(result), log != NULL ? log : "");
  free(log);
}

/* For a card that is newer than NVRTC it gives PTX, which the driver finishes. */
static char *compile(size_t *bytes, const char *source, int capability) {
  const int architecture = architecture_for(capability);
  if (architecture == 0) {
    th_cuda_fail(TH_UNSUPPORTED,
                 "this CUDA Toolkit no longer supports cards of compute capability %d.%d",
                 capability / 10, capability % 10);
    return NULL;
  }
  const bool exact = architecture == capability;
  char target[48];
  (void)snprintf(target, sizeof target, "--gpu-architecture=%s_%d", exact ? "sm" : "compute",
                 architecture);
  /* Nothing is fused, so that formulas round as on the CPU. */
  const char *const options[] = {target, "--device-as-default-execution-space", "--fmad=false",
                                 "--std=c++17", "--disable-warnings"};
  nvrtcProgram program = NULL;
  nvrtcResult result = nvrtc.nvrtcCreateProgram(&program, source, "kernel.cu", th_header_count,
                                                th_header_texts, th_header_names);
  result = result != NVRTC_SUCCESS
               ? result
               : nvrtc.nvrtcCompileProgram(program, sizeof options / sizeof *options, options);
  result = result != NVRTC_SUCCESS
               ? result
               : (exact ? nvrtc.nvrtcGetCUBINSize : nvrtc.nvrtcGetPTXSize)(program, bytes);
  char *image = result == NVRTC_SUCCESS ? malloc(*bytes) : NULL;
  if (result == NVRTC_SUCCESS) {
    result = image == NULL ? NVRTC_ERROR_OUT_OF_MEMORY
                           : (exact ? nvrtc.nvrtcGetCUBIN : nvrtc.nvrtcGetPTX)(program, image);
  }
  if (result != NVRTC_SUCCESS) {
    report(program, result);
    free(image);
    image = NULL;
  }
  (void)(program != NULL && nvrtc.nvrtcDestroyProgram(&program));
  return image;
}

/* FNV-1a. */
static uint64_t hash(uint64_t state, const void *bytes, size_t count) {
  for (size_t i = 0; i < count; i++) {
    state = (state ^ ((const unsigned char *)bytes)[i]) * 0x100000001B3U;
  }
  return state;
}

/* Makes the folder if need be. Gives false where there is no place for a cache. */
static bool find_cached(char *path, const char *source, int capability) {
  const char *base = getenv("XDG_CACHE_HOME");
  const bool given = base != NULL && base[0] == '/';
  base = given ? base : getenv("HOME");
  uint64_t key = hash(0xCBF29CE484222325U, source, strlen(source));
  const int length = base == NULL
                         ? PATH_MAX
                         : snprintf(path, PATH_MAX, "%s%s/relight/kernels/%.16s-%d-%d/%016" PRIx64,
                                    base, given ? "" : "/.cache", TH_KERNELS_FINGERPRINT,
                                    th_cuda_toolkit_version(), capability, key);
  if (length >= PATH_MAX - 8) {
    return false;
  }
  for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    (void)mkdir(path, 0700);
    *slash = '/';
  }
  return true;
}

/* A file is the image and a hash of the source and the image, so a damaged one is made again. */
static uint64_t seal_of(const char *source, const char *image, size_t bytes) {
  return hash(hash(1, source, strlen(source)), image, bytes);
}

static char *read_cached(const char *path, const char *source) {
  enum { MOST_BYTES = 1 << 28 };
  FILE *file = fopen(path, "rbe");
  struct stat about;
  uint64_t seal = 0;
  const bool plausible = file != NULL && fstat(fileno(file), &about) == 0 &&
                         about.st_size > (off_t)sizeof seal && about.st_size < MOST_BYTES;
  const size_t bytes = plausible ? (size_t)about.st_size - sizeof seal : 0;
  char *image = plausible ? malloc(bytes) : NULL;
  if (image != NULL &&
      (fread(image, bytes, 1, file) != 1 || fread(&seal, sizeof seal, 1, file) != 1 ||
       seal != seal_of(source, image, bytes))) {
    free(image);
    image = NULL;
  }
  (void)(file != NULL && fclose(file));
  return image;
}

static void write_cached(const char *path, const char *source, const char *image, size_t bytes) {
  char draft[PATH_MAX + 8];
  (void)snprintf(draft, sizeof draft, "%s.XXXXXX", path);
  const int file = mkstemp(draft);
  if (file >= 0) {
    const uint64_t seal = seal_of(source, image, bytes);
    const bool whole = write(file, image, bytes) == (ssize_t)bytes &&
                       write(file, &seal, sizeof seal) == sizeof seal;
    if (close(file) != 0 || !whole || rename(draft, path) != 0) {
      (void)unlink(draft);
    }
  }
}

char *th_cuda_compile(const char *source, int capability) {
  if (!th_library_is_ready(&library)) {
    return NULL;
  }
  char path[PATH_MAX];
  const bool cached = find_cached(path, source, capability);
  char *image = cached ? read_cached(path, source) : NULL;
  size_t bytes = 0;
  if (image == NULL && (image = compile(&bytes, source, capability)) != NULL && cached) {
    write_cached(path, source, image, bytes);
  }
  return image;
}
