/* What every call into libhdf5 needs. */
#ifndef TH_H5_CALLS_H
#define TH_H5_CALLS_H

#include <hdf5.h>

#include "core/status.h"
#include "datasets.h"

int h5_enter(void);
void h5_leave(const int *entered);
/* The library may not be built for threads. This holds it, and keeps it quiet, for the block. */
#define H5_CALL __attribute__((cleanup(h5_leave), unused)) const int entered = h5_enter()

/* The library's own account of its last failure. */
th_status h5_failure(void);
#define H5_TRY(result)     \
  do {                     \
    if ((result) < 0) {    \
      return h5_failure(); \
    }                      \
  } while (0)

/* For what libhdf5 would take on trust, and then read outside its buffers. */
#define H5_EXPECT(holds, what)                                                                   \
  do {                                                                                           \
    if (!(holds)) {                                                                              \
      return th_fail(TH_IO_ERROR, "expected an intact file, got %s that cannot be right", what); \
    }                                                                                            \
  } while (0)

void h5_release(const hid_t *id);
/* Declares an id that is released on every way out, and returns if making it failed. */
#define H5_OPEN(name, making)                                     \
  __attribute__((cleanup(h5_release))) const hid_t name = making; \
  H5_TRY(name)

void h5_sizes(hsize_t *sizes, const int64_t *from, int64_t count);

#endif
