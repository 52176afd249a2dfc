/* Each program is compiled twice. The real NVRTC must accept it, and spill no register. What runs
 * is the same source as C for this CPU, or with STANDIN_PTX=1 NVRTC's own PTX, translated to C. */
#include <dlfcn.h>
#include <ftw.h>
#include <limits.h>
#include <nvrtc.h>
#include <stdio.h>
#include <sys/stat.h>

#include "standin.h"

static void *real_function(const char *name) {
  static void *library;
  library = library != NULL ? library : dlopen(REAL_NVRTC, RTLD_NOW | RTLD_LOCAL);
  REQUIRE(library != NULL);
  return dlsym(library, name);
}
#define REAL(name)           \
  ((union {                  \
     void *found;            \
     __typeof__(name) *call; \
   }){real_function(#name)}  \
       .call)

typedef struct program {
  nvrtcProgram real;
  char folder[32];
  size_t bytes;
  char *image;
} program;

static bool runs_ptx(void) { return standin_setting("STANDIN_PTX", 0) != 0; }

/* No real version has these minor numbers, so the cache of kernels keeps each mode's apart. */
nvrtcResult nvrtcVersion(int *major, int *minor) {
  return *major = CUDA_VERSION / 1000, *minor = 98 + runs_ptx(), NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int *count) { return REAL(nvrtcGetNumSupportedArchs)(count); }

nvrtcResult nvrtcGetSupportedArchs(int *known) { return REAL(nvrtcGetSupportedArchs)(known); }

const char *nvrtcGetErrorString(nvrtcResult result) { return REAL(nvrtcGetErrorString)(result); }

static void save(const program *own, const char *name, const char *text) {
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/%s", own->folder, name);
  char *slash = strrchr(path, '/');
  *slash = '\0';
  (void)mkdir(path, 0700);
  *slash = '/';
  FILE *file = fopen(path, "we");
  REQUIRE(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0);
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *made, const char *source, const char *name, int count,
                               const char *const *texts, const char *const *names) {
  program *own = calloc(1, sizeof *own);
  REQUIRE(own != NULL);
  *made = (nvrtcProgram)own;
  (void)snprintf(own->folder, sizeof own->folder, P_tmpdir "/standin-XXXXXX");
  REQUIRE(mkdtemp(own->folder) != NULL);
  save(own, "kernel.c", source);
  for (int i = 0; i < count; i++) {
    save(own, names[i], texts[i]);
  }
  return REAL(nvrtcCreateProgram)(&own->real, source, name, count, texts, names);
}

static nvrtcResult compile_for_card(const program *own, int count, const char *const *options) {
  /* From 12.9 NVRTC keeps a cache through the driver, and would take the stand-in for that. */
  const char *all[16] = {"--ptxas-options=--warn-on-spills", "--ptxas-options=--warning-as-error",
                         "--no-cache"};
  const int added = 2 + (CUDA_VERSION >= 12090);
  REQUIRE(added + count <= 16);
  memcpy(all + added, options, (size_t)count * sizeof *options);
  return REAL(nvrtcCompileProgram)(own->real, count + added, all);
}

static void save_ptx(const program *own) {
  size_t bytes = 0;
  REQUIRE(REAL(nvrtcGetPTXSize)(own->real, &bytes) == NVRTC_SUCCESS);
  char *text = malloc(bytes);
  REQUIRE(text != NULL && REAL(nvrtcGetPTX)(own->real, text) == NVRTC_SUCCESS);
  save(own, "kernel.ptx", text);
  free(text);
}

/* Only quoted names are looked for in the folder, so the C library's own headers are used. A card
 * faults on a misaligned address, and so does this. */
static FILE *start_compiler(const program *own) {
  char command[PATH_MAX];
  /* A preloaded ASan would fail the compiler for its own leaks. */
  (void)snprintf(
      command, sizeof command,
      "unset LD_PRELOAD LUA_INIT && cd %s && %s '" COMPILER
      "' -shared -fPIC -pipe -s -w -fwrapv -fno-strict-aliasing -ffp-contract=off "
      "-DSTANDIN_KERNEL -iquote . -include '" FOLDER
      "/%s kernel.c -o kernel.so -lm && cat kernel.so",
      own->folder,
      runs_ptx() ? "'" LUAJIT "' '" FOLDER "/translate.lua' <kernel.ptx >kernel.c &&" : "",
      runs_ptx() ? "ptx.h' -O0"
                 : "dialect.h' -Og -fsanitize=alignment -fsanitize-undefined-trap-on-error");
  // NOLINTNEXTLINE(cert-env33-c): the command holds nothing from outside.
  return popen(command, "re");
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram handle, int count, const char *const *options) {
  program *own = (program *)handle;
  FILE *compiler = runs_ptx() ? NULL : start_compiler(own);
  const nvrtcResult result = compile_for_card(own, count, options);
  if (runs_ptx() && result != NVRTC_SUCCESS) {
    return result;
  }
  if (runs_ptx()) {
    save_ptx(own);
    compiler = start_compiler(own);
  }
  FILE *image = open_memstream(&own->image, &own->bytes);
  REQUIRE(compiler != NULL && image != NULL &&
          fwrite(&own->bytes, sizeof own->bytes, 1, image) == 1);
  for (int byte = getc(compiler); byte != EOF; byte = getc(compiler)) {
    (void)putc(byte, image);
  }
  REQUIRE(fclose(image) == 0);
  memcpy(own->image, &(size_t){own->bytes - sizeof own->bytes}, sizeof own->bytes);
  return pclose(compiler) != 0 ? NVRTC_ERROR_COMPILATION : result;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram handle, size_t *bytes) {
  return REAL(nvrtcGetProgramLogSize)(((program *)handle)->real, bytes);
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram handle, char *log) {
  return REAL(nvrtcGetProgramLog)(((program *)handle)->real, log);
}

static nvrtcResult size_if_made(nvrtcProgram handle, size_t *bytes,
                                __typeof__(nvrtcGetPTXSize) *real) {
  const program *own = (program *)handle;
  REQUIRE(real(own->real, bytes) == NVRTC_SUCCESS && *bytes > 0);
  *bytes = own->bytes;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram handle, size_t *bytes) {
  return size_if_made(handle, bytes, REAL(nvrtcGetCUBINSize));
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram handle, size_t *bytes) {
  return size_if_made(handle, bytes, REAL(nvrtcGetPTXSize));
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram handle, char *image) {
  const program *own = (program *)handle;
  return memcpy(image, own->image, own->bytes), NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetPTX(nvrtcProgram handle, char *image) { return nvrtcGetCUBIN(handle, image); }

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
  (void)about, (void)kind, (void)place;
  return remove(path);
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *handle) {
  program *own = (program *)*handle;
  REQUIRE(nftw(own->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0);
  const nvrtcResult result = REAL(nvrtcDestroyProgram)(&own->real);
  free(own->image);
  free(own);
  return result;
}
