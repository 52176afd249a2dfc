/* libzip works on one of our files, so an archive is replaced as safely as any other. */
#include <zip.h>

#include "archives.h"
#include "unpacking.h"

typedef struct archive_state {
  unpacking base;
  th_file *container;
  bool writing;
  th_status failure; /* Of a write to the container. */
  zip_error_t error;
  zip_t *zip;
  zip_file_t *entry;
} archive_state;

static zip_int64_t put(archive_state *self, const void *bytes, zip_uint64_t count) {
  self->failure = self->container->medium->write(self->container, bytes, count);
  return self->failure == TH_OK ? (zip_int64_t)count : -1;
}

static zip_int64_t move(archive_state *self, void *data, zip_uint64_t count) {
  th_file *file = self->container;
  const zip_int64_t to = zip_source_seek_compute_offset((zip_uint64_t)file->medium->offset(file),
                                                        (zip_uint64_t)file->medium->length(file),
                                                        data, count, &self->error);
  return to >= 0 && file->medium->seek(file, to) == TH_OK ? 0 : -1;
}

static zip_int64_t serve(void *state, void *data, zip_uint64_t count, zip_source_cmd_t command) {
  static const char empty_archive[22] = "PK\5\6";
  archive_state *self = state;
  th_file *file = self->container;
  switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_READ:
      return self->writing ? 0 : (zip_int64_t)file->medium->read(file, data, count);
    case ZIP_SOURCE_WRITE: return put(self, data, count);
    /* libzip would have no file rather than one with no entry. */
    case ZIP_SOURCE_REMOVE: return put(self, empty_archive, sizeof empty_archive) < 0 ? -1 : 0;
    case ZIP_SOURCE_SEEK:
    case ZIP_SOURCE_SEEK_WRITE: return move(self, data, count);
    case ZIP_SOURCE_TELL:
    case ZIP_SOURCE_TELL_WRITE: return file->medium->offset(file);
    case ZIP_SOURCE_ERROR: return zip_error_to_data(&self->error, data, count);
    case ZIP_SOURCE_STAT:
      *(zip_stat_t *)data =
          (zip_stat_t){.valid = ZIP_STAT_SIZE, .size = (zip_uint64_t)file->medium->length(file)};
      return sizeof(zip_stat_t);
    default: return 0;
  }
}

static th_status refuse(const archive_state *self, zip_error_t *error) {
  const char *name = self->container->name;
  return self->writing
             ? th_fail(TH_IO_ERROR, "cannot write '%.700s': %s", name, zip_error_strerror(error))
             : th_fail(TH_IO_ERROR, "%.700s: expected a whole zip archive, got an error: %s", name,
                       zip_error_strerror(error));
}

static size_t fill(unpacking *base, void *bytes, size_t count) {
  zip_file_t *entry = ((archive_state *)base)->entry;
  const zip_int64_t got = entry != NULL ? zip_fread(entry, bytes, count) : 0;
  return got >= 0 ? (size_t)got : unpacking_damaged(base, zip_file_strerror(entry));
}

static void leave_entry(archive_state *self) {
  if (self->entry != NULL) {
    (void)zip_fclose(self->entry);
    self->entry = NULL;
  }
}

static th_status finish(unpacking *base, bool keep) {
  archive_state *self = (archive_state *)base;
  leave_entry(self);
  th_status status = TH_OK;
  if (keep && self->writing) {
    if (zip_close(self->zip) == 0) {
      return TH_OK;
    }
    status = self->failure != TH_OK ? TH_IO_ERROR : refuse(self, zip_get_error(self->zip));
  }
  zip_discard(self->zip);
  return status;
}

/* Entries that share their bytes, or claim more than deflate can pack, would fill the memory. */
static th_status check_entries(archive_state *self) {
  enum { BEST_RATIO = 1032 };
  zip_uint64_t left = (zip_uint64_t)self->container->medium->length(self->container);
  for (zip_int64_t i = 0; i < zip_get_num_entries(self->zip, 0); i++) {
    zip_stat_t facts;
    if (zip_stat_index(self->zip, (zip_uint64_t)i, 0, &facts) != 0) {
      return refuse(self, zip_get_error(self->zip));
    }
    const bool deflated = facts.comp_method == ZIP_CM_DEFLATE;
    if ((!deflated && facts.comp_method != ZIP_CM_STORE) || facts.comp_size > left ||
        facts.size > facts.comp_size * (deflated ? BEST_RATIO : 1)) {
      return th_fail(
          TH_IO_ERROR,
          "%.500s: %.200s: expected a stored or deflated entry that fits the archive, got "
          "%" PRIu64 " bytes as %" PRIu64 " by method %d",
          self->container->name, facts.name, facts.size, facts.comp_size, facts.comp_method);
    }
    left -= facts.comp_size;
  }
  return TH_OK;
}

static th_status start(archive_state *self) {
  if (self->container->medium->length(self->container) < 0) {
    return th_fail(TH_IO_ERROR, "%.800s: expected a regular file for an archive, got a stream",
                   self->container->name);
  }
  zip_error_t error;
  zip_error_init(&error);
  zip_source_t *source = zip_source_function_create(serve, self, &error);
  if (source != NULL) {
    self->zip = zip_open_from_source(source, self->writing ? ZIP_TRUNCATE : ZIP_RDONLY, &error);
  }
  const th_status status = self->zip != NULL ? check_entries(self) : refuse(self, &error);
  if (self->zip == NULL) {
    zip_source_free(source);
  }
  zip_error_fini(&error);
  return status;
}

th_status th_zip_open(th_file **archive, th_file *container, bool writing) {
  TH_TRY(unpacking_new(archive, container->name, sizeof(archive_state),
                       (unpacking){.fill = fill, .finish = finish}));
  archive_state *self = (*archive)->state;
  self->container = container;
  self->writing = writing;
  const th_status status = start(self);
  if (status != TH_OK) {
    th_file_free(*archive);
    *archive = NULL;
  }
  return status;
}

int64_t th_zip_count(th_file *archive) {
  return zip_get_num_entries(((archive_state *)archive->state)->zip, 0);
}

const char *th_zip_name(th_file *archive, int64_t position) {
  const char *name =
      zip_get_name(((archive_state *)archive->state)->zip, (zip_uint64_t)position - 1, 0);
  return name != NULL ? name : "";
}

th_status th_zip_enter(th_file *archive, int64_t position) {
  archive_state *self = archive->state;
  leave_entry(self);
  zip_stat_t facts;
  self->entry = zip_fopen_index(self->zip, (zip_uint64_t)position - 1, 0);
  if (self->entry == NULL ||
      zip_stat_index(self->zip, (zip_uint64_t)position - 1, 0, &facts) != 0) {
    return refuse(self, zip_get_error(self->zip));
  }
  self->base.offset = 0;
  self->base.length = (int64_t)facts.size;
  self->base.ahead = EOF;
  return TH_OK;
}

th_status th_zip_add(th_file *archive, const char *name, const char *header, int64_t header_bytes,
                     const th_tensor *elements, bool compress) {
  enum { LEVEL = 6 };
  archive_state *self = archive->state;
  const zip_buffer_fragment_t parts[] = {
      {(zip_uint8_t *)header, (zip_uint64_t)header_bytes},
      {th_tensor_data(elements), (zip_uint64_t)(elements->count * th_type_size(elements->type))}};
  zip_source_t *source = zip_source_buffer_fragment(self->zip, parts, 1 + (elements->count > 0), 0);
  const zip_int64_t at =
      source != NULL ? zip_file_add(self->zip, name, source, ZIP_FL_ENC_UTF_8) : -1;
  if (at < 0) {
    zip_source_free(source);
  }
  return at >= 0 && zip_set_file_compression(self->zip, (zip_uint64_t)at,
                                             compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE, LEVEL) == 0
             ? TH_OK
             : refuse(self, zip_get_error(self->zip));
}
