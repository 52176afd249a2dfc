/* A Char storage as a medium. Others can resize it, so its size is read afresh each time. */
#include "io/file.h"

static int64_t length(th_file *file) {
  return file->memory.storage->size > 0 ? file->memory.storage->size - 1 : 0;
}

static int64_t offset(th_file *file) {
  file->memory.offset = file->memory.offset < length(file) ? file->memory.offset : length(file);
  return file->memory.offset;
}

static unsigned char *here(th_file *file) {
  return (unsigned char *)file->memory.storage->data + offset(file);
}

static size_t read_bytes(th_file *file, void *bytes, size_t count) {
  const size_t left = (size_t)(length(file) - offset(file));
  count = count < left ? count : left;
  if (count > 0) {
    memmove(bytes, here(file), count);
    file->memory.offset += (int64_t)count;
  }
  return count;
}

static int peek(th_file *file) { return offset(file) < length(file) ? *here(file) : EOF; }

static th_status write_bytes(th_file *file, const void *bytes, size_t count) {
  th_storage *storage = file->memory.storage;
  const int64_t end = offset(file) + (int64_t)count;
  /* The bytes may be the file's own, which move when the storage grows. */
  const uintptr_t inside = (uintptr_t)bytes - (uintptr_t)storage->data;
  const bool own = inside < (uintptr_t)storage->size;
  const int64_t last = end > length(file) ? end : length(file);
  TH_TRY(th_storage_resize(storage, last + 1));
  th_note_storage_write(storage);
  memmove(here(file), own ? (char *)storage->data + inside : bytes, count);
  ((char *)storage->data)[last] = 0;
  file->memory.offset = end;
  return TH_OK;
}

static th_status seek(th_file *file, int64_t to) {
  if (to > length(file)) {
    return th_fail(TH_IO_ERROR, "position: expected 1 to %" PRId64 ", got %" PRId64,
                   length(file) + 1, to + 1);
  }
  file->memory.offset = to;
  return TH_OK;
}

static th_status flush(th_file *file) {
  (void)file;
  return TH_OK;
}

static th_status release(th_file *file, bool keep) {
  (void)keep;
  th_storage_release(file->memory.storage);
  return TH_OK;
}

th_status th_file_open_memory(th_file **file, th_storage *storage, th_access access) {
  static const th_medium medium = {read_bytes, peek, write_bytes, offset,
                                   length,     seek, flush,       release};
  if (storage->type != TH_CHAR || storage->size == 0 ||
      ((const char *)storage->data)[storage->size - 1] != 0) {
    return th_fail(TH_BAD_ARGUMENT, "storage: expected a Char storage that ends in 0, got another");
  }
  TH_TRY(th_file_new(file, "memory", access));
  th_storage_retain(storage);
  (*file)->medium = &medium;
  (*file)->memory.storage = storage;
  return TH_OK;
}
