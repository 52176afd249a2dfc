/* What every file does, whatever its medium. */
#include "io/file.h"

#include <stdlib.h>

th_status th_file_new(th_file **file, const char *name, th_access access) {
  const size_t name_bytes = strlen(name) + 1;
  th_file *made = calloc(1, sizeof *made + name_bytes);
  if (made == NULL) {
    return th_fail(TH_EXHAUSTED, "not enough memory for a file");
  }
  made->access = access;
  made->options = TH_AUTO_SPACING;
  memcpy(made->name, name, name_bytes);
  *file = made;
  return TH_OK;
}

th_status th_file_expect(const th_file *file, int access) {
  if (!th_file_is_open(file)) {
    return th_fail(TH_BAD_ARGUMENT, "file: expected an open file, got a closed one");
  }
  if ((file->access & access) != (unsigned)access) {
    return th_fail(TH_BAD_ARGUMENT, "file: expected one opened for %s, got one that is not",
                   access == TH_READ ? "reading" : "writing");
  }
  return TH_OK;
}

static th_status shut(th_file *file, bool keep) {
  const th_medium *medium = file->medium;
  file->medium = NULL;
  return medium->close(file, keep);
}

th_status th_file_close(th_file *file) {
  TH_TRY(th_file_expect(file, 0));
  return shut(file, true);
}

void th_file_discard(th_file *file) {
  if (th_file_is_open(file)) {
    (void)shut(file, false);
  }
}

void th_file_free(th_file *file) {
  th_file_discard(file);
  free(file);
}

bool th_file_is_open(const th_file *file) { return file != NULL && file->medium != NULL; }

bool th_file_has_option(const th_file *file, th_file_option option) {
  return file != NULL && (file->options & option) != 0;
}

th_status th_file_set_option(th_file *file, th_file_option option, bool on) {
  TH_TRY(th_file_expect(file, 0));
  file->options = on ? file->options | (int)option : file->options & ~(int)option;
  return TH_OK;
}

int64_t th_file_remaining(th_file *file) {
  const int64_t length = th_file_is_open(file) ? file->medium->length(file) : -1;
  const int64_t offset = length < 0 ? -1 : file->medium->offset(file);
  return offset < 0 ? -1 : offset > length ? 0 : length - offset;
}

th_status th_file_position(double *position, th_file *file) {
  TH_TRY(th_file_expect(file, 0));
  const int64_t offset = file->medium->offset(file);
  *position = (double)offset + 1;
  return offset >= 0 ? TH_OK : th_fail_errno("cannot tell the position in", file->name);
}

th_status th_file_seek(th_file *file, int64_t position) {
  TH_TRY(th_file_expect(file, 0));
  if (position < 1) {
    return th_fail(TH_OUT_OF_RANGE, "position: expected 1 or more, got %" PRId64, position);
  }
  return file->medium->seek(file, position - 1);
}

th_status th_file_seek_end(th_file *file) {
  TH_TRY(th_file_flush(file));
  const int64_t length = file->medium->length(file);
  return length >= 0 ? file->medium->seek(file, length)
                     : th_fail(TH_IO_ERROR, "cannot find the end of '%.800s'", file->name);
}

th_status th_file_flush(th_file *file) {
  TH_TRY(th_file_expect(file, 0));
  return file->medium->flush(file);
}

th_status th_file_unbuffer(th_file *file) {
  TH_TRY(th_file_flush(file));
  file->unbuffered = true;
  return TH_OK;
}
