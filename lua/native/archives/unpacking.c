#include "unpacking.h"

#include <stdlib.h>

size_t unpacking_damaged(unpacking *self, const char *problem) {
  (void)snprintf(self->damage, sizeof self->damage, "%s", problem);
  return 0;
}

static size_t read_bytes(th_file *file, void *bytes, size_t count) {
  enum { LARGEST_HELPING = 1 << 30 };
  unpacking *self = file->state;
  size_t done = 0;
  if (count > 0 && self->ahead != EOF) {
    *(unsigned char *)bytes = (unsigned char)self->ahead;
    self->ahead = EOF;
    done = 1;
  }
  for (size_t got = 1; done < count && got > 0 && self->damage[0] == 0; done += got) {
    const size_t left = count - done;
    got = self->fill(self, (char *)bytes + done, left < LARGEST_HELPING ? left : LARGEST_HELPING);
  }
  self->offset += (int64_t)done;
  return done;
}

static int peek(th_file *file) {
  unpacking *self = file->state;
  unsigned char byte = 0;
  if (read_bytes(file, &byte, 1) == 1) {
    self->ahead = byte;
    self->offset--;
  }
  return self->ahead;
}

static int64_t offset(th_file *file) { return ((unpacking *)file->state)->offset; }

static int64_t length(th_file *file) { return ((unpacking *)file->state)->length; }

th_status unpacking_seek(th_file *file, __attribute__((unused)) int64_t to) {
  return th_fail(TH_UNSUPPORTED, "cannot seek in '%.800s'", file->name);
}

th_status unpacking_flush(__attribute__((unused)) th_file *file) { return TH_OK; }

static th_status finish(th_file *file, bool keep) {
  unpacking *self = file->state;
  th_status status = self->finish(self, keep);
  if (keep && self->damage[0] != 0) {
    status = th_fail(TH_IO_ERROR, "%.700s: expected whole compressed data, got %s", file->name,
                     self->damage);
  }
  free(self);
  return status;
}

th_status unpacking_new(th_file **file, const char *name, size_t bytes, unpacking initial) {
  static const th_medium medium = {read_bytes,      peek,  NULL, offset, length, unpacking_seek,
                                   unpacking_flush, finish};
  unpacking *self = calloc(1, bytes);
  const th_status status = self != NULL ? th_file_new(file, name, TH_READ)
                                        : th_fail(TH_EXHAUSTED, "not enough memory for a file");
  if (status != TH_OK) {
    free(self);
    return status;
  }
  *self = initial;
  self->ahead = EOF;
  (*file)->state = self;
  (*file)->medium = &medium;
  return TH_OK;
}
