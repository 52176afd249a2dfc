/* A file is a medium of bytes, and the options by which elements become bytes. */
#ifndef TH_IO_FILE_H
#define TH_IO_FILE_H

#include <stdio.h>

#include "core/storage.h"
#include "th/file.h"

typedef struct th_medium {
  /* Returns the bytes read: fewer only at the end or after an error. */
  size_t (*read)(th_file *file, void *bytes, size_t count);
  /* The next byte, which stays unread, or EOF. */
  int (*peek)(th_file *file);
  th_status (*write)(th_file *file, const void *bytes, size_t count);
  /* These two return -1 if the medium cannot tell. Offsets count from 0. */
  int64_t (*offset)(th_file *file);
  int64_t (*length)(th_file *file);
  th_status (*seek)(th_file *file, int64_t offset);
  th_status (*flush)(th_file *file);
  /* Releases the medium whatever happens. Without `keep`, a replacement is abandoned. */
  th_status (*close)(th_file *file, bool keep);
} th_medium;

struct th_file {
  const th_medium *medium; /* NULL once closed. */
  th_access access;
  int options;
  bool unbuffered;
  union {
    struct {
      th_storage *storage;
      int64_t offset;
    } memory;
    struct {
      FILE *stream;
      bool regular, piped;
      bool writing;                       /* Whether the last transfer was a write. */
      struct th_replacement *replacement; /* NULL for a file that is written in place. */
    } disk;
    void *state; /* Of a medium that a Lua package supplies. */
  };
  char name[]; /* For messages. */
};

/* A file with default options, whose medium is yet to be filled in. */
TH_API th_status th_file_new(th_file **file, const char *name, th_access access);
/* Fails unless the file is open, for `access` if that is not 0. */
th_status th_file_expect(const th_file *file, int access);

#endif
