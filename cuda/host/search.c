#include "search.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char in_toolkit[] = "{lib64,lib,targets/*/lib}";
static const char in_python[] = "lib/python3*/{site,dist}-packages/nvidia/*/lib";

/* Gives the last match that loads, and stops at the first unless it is to load `all`. */
static void *open_matches(const char *folder, size_t length, const char *below, const char *file,
                          bool all) {
  char pattern[2 * PATH_MAX];
  if (folder == NULL || folder[0] != '/' || length >= PATH_MAX / 2) {
    return NULL;
  }
  size_t used = 0;
  for (size_t i = 0; i < length; i++) {
    pattern[used] = '\\';
    used += strchr("*?[{}\\", folder[i]) != NULL;
    pattern[used++] = folder[i];
  }
  (void)snprintf(pattern + used, sizeof pattern - used, "/%s/%s", below, file);
  glob_t found = {0};
  void *handle = NULL;
  if (glob(pattern, GLOB_BRACE, NULL, &found) == 0) {
    for (size_t i = 0; i < found.gl_pathc && (all || handle == NULL); i++) {
      handle = dlopen(found.gl_pathv[i], RTLD_NOW | RTLD_NODELETE);
    }
  }
  globfree(&found);
  return handle;
}

void *th_open_beside(const char *folder, size_t length, const char *pattern) {
  return open_matches(folder, length, ".", pattern, true);
}

/* Each folder of PATH may be the `bin` of a Python: the system's, conda's or a virtual one. */
static void *open_in_pythons(const char *file) {
  char below[sizeof in_python + 3];
  (void)snprintf(below, sizeof below, "../%s", in_python);
  void *handle = NULL;
  for (const char *rest = getenv("PATH"); handle == NULL && rest != NULL && *rest != '\0';) {
    const size_t length = strcspn(rest, ":");
    handle = open_matches(rest, length, below, file, false);
    rest += length + (rest[length] == ':');
  }
  return handle;
}

void *th_open_library(const char *file) {
  const char *const places[][2] = {
      {getenv("CUDA_HOME"), in_toolkit},
      {getenv("CUDA_PATH"), in_toolkit},
      {TH_TOOLKIT_LIBRARIES, "."},
      {getenv("CONDA_PREFIX"), in_toolkit},
      {"/usr/local/cuda", in_toolkit},
      {getenv("HOME"), ".local/lib/python3*/site-packages/nvidia/*/lib"}};
  void *handle = dlopen(file, RTLD_NOW | RTLD_NODELETE);
  for (size_t i = 0; handle == NULL && i < sizeof places / sizeof *places; i++) {
    const char *folder = places[i][0];
    handle = open_matches(folder, folder != NULL ? strlen(folder) : 0, places[i][1], file, false);
  }
  return handle != NULL ? handle : open_in_pythons(file);
}
