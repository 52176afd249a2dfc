/* Finding NVIDIA's libraries, which are often not on the loader's path. */
#ifndef TH_CUDA_SEARCH_H
#define TH_CUDA_SEARCH_H

#include <stddef.h>

/* Looks where the system does, then in CUDA's toolkits, and then among Python's packages, where
 * PyTorch's installation puts them. It gives dlopen's handle, or NULL. */
void *th_open_library(const char *file);
/* Loads every file that matches a pattern in a folder, whose name has `length` bytes. */
void *th_open_beside(const char *folder, size_t length, const char *pattern);

#endif
