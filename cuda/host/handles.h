/* The handles of cuBLAS, cuSOLVER and cuDNN. A thread has its own for each GPU, until it ends. */
#ifndef TH_CUDA_HANDLES_H
#define TH_CUDA_HANDLES_H

#include "gpu.h"

/* Each function gives the library's status, which is 0 for success. */
typedef struct th_handle_kind {
  th_library *library;
  int (*create)(void **handle);
  int (*aim)(void *handle, CUstream stream);
  int (*destroy)(void *handle);
} th_handle_kind;

/* Defines `name` for a library whose functions are in `table`, and start with `prefix`. */
#define TH_HANDLE_KIND(name, library, table, prefix)                                          \
  static int create_handle(void **made) { return (int)(table).prefix##Create((void *)made); } \
  static int aim_handle(void *own, CUstream at) {                                             \
    return (int)(table).prefix##SetStream(own, at);                                           \
  }                                                                                           \
  static int destroy_handle(void *own) { return (int)(table).prefix##Destroy(own); }          \
  static const th_handle_kind name = {&(library), create_handle, aim_handle, destroy_handle}

/* This thread's handle for the entered GPU, aimed at the current stream. Without one it gives NULL,
 * and sets `status` to the library's. It does not fail for that. */
void *th_handle_if_any(const th_handle_kind *kind, int *status);
/* For a library that the operation cannot do without: it fails where it gives NULL. */
void *th_handle(const th_handle_kind *kind);

#endif
