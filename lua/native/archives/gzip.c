#include <stdlib.h>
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

typedef struct packing {
  z_stream stream;
  th_file *container;
} packing;

static th_status pack(packing *self, int flush) {
  unsigned char piece[1 << 16];
  do {
    self->stream.next_out = piece;
    self->stream.avail_out = sizeof piece;
    (void)deflate(&self->stream, flush);
    TH_TRY(self->container->medium->write(self->container, piece,
                                          sizeof piece - self->stream.avail_out));
  } while (self->stream.avail_out == 0);
  return TH_OK;
}

static th_status write_packed(th_file *file, const void *bytes, size_t count) {
  enum { LARGEST_HELPING = 1 << 30 };
  packing *self = file->state;
  for (size_t done = 0; done < count; done += LARGEST_HELPING) {
    self->stream.next_in = (Bytef *)bytes + done;
    self->stream.avail_in = (uInt)(count - done < LARGEST_HELPING ? count - done : LARGEST_HELPING);
    TH_TRY(pack(self, Z_NO_FLUSH));
  }
  return TH_OK;
}

static int64_t unknown(__attribute__((unused)) th_file *file) { return -1; }

static th_status close_packed(th_file *file, bool keep) {
  packing *self = file->state;
  const th_status status = keep ? pack(self, Z_FINISH) : TH_OK;
  (void)deflateEnd(&self->stream);
  free(self);
  return status;
}

th_status th_gzip_create(th_file **file, th_file *container) {
  enum { WINDOW_WITH_GZIP_HEADER = 15 + 16, MEMORY_LEVEL = 8 };
  static const th_medium medium = {.write = write_packed,
                                   .offset = unknown,
                                   .length = unknown,
                                   .seek = unpacking_seek,
                                   .flush = unpacking_flush,
                                   .close = close_packed};
  packing *self = calloc(1, sizeof *self);
  if (self == NULL ||
      deflateInit2(&self->stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, WINDOW_WITH_GZIP_HEADER,
                   MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
    free(self);
    return th_fail(TH_EXHAUSTED, "not enough memory for a compressor");
  }
  const th_status status = th_file_new(file, container->name, TH_WRITE);
  if (status != TH_OK) {
    (void)deflateEnd(&self->stream);
    free(self);
    return status;
  }
  self->container = container;
  (*file)->state = self;
  (*file)->medium = &medium;
  return TH_OK;
}
