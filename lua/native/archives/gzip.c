#include <zlib.h>

#include "archives.h"
#include "unpacking.h"

typedef struct gzip {
  unpacking base;
  gzFile stream;
} gzip;

static size_t fill(unpacking *self, void *bytes, size_t count) {
  gzFile stream = ((gzip *)self)->stream;
  const int got = gzread(stream, bytes, (unsigned)count);
  int code = Z_OK;
  const char *problem = gzerror(stream, &code);
  if (got > 0 || code == Z_OK) {
    return (size_t)got;
  }
  /* zlib starts with the path, which the message has already. */
  const char *colon = strrchr(problem, ':');
  return unpacking_damaged(self, colon != NULL ? colon + 2 : problem);
}

static th_status finish(unpacking *self, __attribute__((unused)) bool keep) {
  (void)gzclose(((gzip *)self)->stream);
  return TH_OK;
}

th_status th_gzip_open(th_file **file, const char *path) {
  gzFile stream = gzopen(path, "rbe");
  if (stream == NULL) {
    return th_fail_errno("cannot open", path);
  }
  const unpacking initial = {.fill = fill, .finish = finish, .length = -1};
  const th_status status = unpacking_new(file, path, sizeof(gzip), initial);
  if (status != TH_OK) {
    (void)gzclose(stream);
    return status;
  }
  ((gzip *)(*file)->state)->stream = stream;
  return TH_OK;
}
