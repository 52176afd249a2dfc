/* Finding the object at a path. */
#ifndef TH_H5_OBJECTS_H
#define TH_H5_OBJECTS_H

#include "files.h"

/* Stores a new reference, or -1 if the path names nothing. A dataset becomes the first kept one.
 * Fails with TH_UNSUPPORTED for a link that leads nowhere, and for anything that lies in another
 * file unless that is allowed. */
th_status h5_find(hid_t *object, h5_file *file, const char *path);

/* Declares an object that is released on every way out, and returns if there is none. */
#define H5_FIND(name, file, path)                                                           \
  __attribute__((cleanup(h5_release))) hid_t name = -1;                                     \
  TH_TRY(h5_find(&name, file, path));                                                       \
  if (name < 0) {                                                                           \
    return th_fail(TH_IO_ERROR, "expected a dataset or a group, got nothing of that name"); \
  }

/* The rank and the sizes. A dataspace that is null has one size, 0. */
th_status h5_shape(int *rank, hsize_t *sizes, hid_t space);

#endif
