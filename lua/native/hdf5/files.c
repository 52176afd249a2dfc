#include <stdlib.h>

#include "calls.h"

void *th_h5_open(const char *path, bool creates, bool writes) {
  H5_CALL;
  hid_t *file = malloc(sizeof *file);
  if (file == NULL) {
    th_set_error("not enough memory for a file");
    return NULL;
  }
  *file = creates ? H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT)
                  : H5Fopen(path, writes ? H5F_ACC_RDWR : H5F_ACC_RDONLY, H5P_DEFAULT);
  if (*file < 0) {
    h5_failure();
    free(file);
    return NULL;
  }
  return file;
}

th_status th_h5_flush(void *file) {
  H5_CALL;
  H5_TRY(H5Fflush(h5_file(file), H5F_SCOPE_LOCAL));
  return TH_OK;
}

th_status th_h5_close(void *file) {
  H5_CALL;
  const hid_t id = h5_file(file);
  free(file);
  H5_TRY(H5Fclose(id));
  return TH_OK;
}
