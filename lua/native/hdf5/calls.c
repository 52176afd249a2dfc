#include "calls.h"

#include <pthread.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

int h5_enter(void) {
  pthread_mutex_lock(&lock);
  return H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

void h5_leave(const int *entered) {
  (void)entered;
  pthread_mutex_unlock(&lock);
}

/* The deepest entry says most, unless it is about the search for a plug-in. */
static herr_t describe(unsigned depth, const H5E_error2_t *error, void *context) {
  (void)depth, (void)context;
  if (error->maj_num == H5E_PLUGIN || error->desc == NULL) {
    return 0;
  }
  th_set_error("%.*s", (int)strcspn(error->desc, "\n"), error->desc);
  return 1;
}

th_status h5_failure(void) {
  th_set_error("the HDF5 library failed");
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, describe, NULL);
  return TH_IO_ERROR;
}

void h5_release(const hid_t *id) {
  if (*id >= 0) {
    H5Idec_ref(*id);
  }
}

void h5_sizes(hsize_t *sizes, const int64_t *from, int64_t count) {
  for (int64_t i = 0; i < count && i < H5S_MAX_RANK; i++) {
    sizes[i] = (hsize_t)from[i];
  }
}
