/* Files of typed elements, in text or binary, on disk, in memory or through a pipe.
 *
 * TH_IO_ERROR reports what the medium or its content did: a short read, a word where a number
 * should be, a full disk. Any other status is misuse. */
#ifndef TH_FILE_H
#define TH_FILE_H

#include "th/storage.h"

typedef struct th_file th_file;

typedef enum th_access {
  TH_READ = 1,
  TH_WRITE = 2,      /* Truncates a file on disk. */
  TH_READ_WRITE = 3, /* Keeps or creates it. */
} th_access;

typedef enum th_file_option {
  TH_BINARY = 1,
  TH_AUTO_SPACING =
      2, /* Text: spaces between numbers, and a newline after each call. Initially on. */
  TH_SWAP_BYTES = 4,   /* Binary: the other byte order. */
  TH_SHORT_LONGS = 8,  /* Binary: a Long takes 4 bytes. */
  TH_STRICT_ENDS = 16, /* Spaced text: a space or a plain newline must end each number. */
} th_file_option;

TH_API th_status th_file_open(th_file **file, const char *path, th_access access);
/* Writes beside `path`, and takes its place only when th_file_close succeeds. A device, a pipe
 * or an inherited descriptor such as /dev/stdout is written in place. */
TH_API th_status th_file_open_replacement(th_file **file, const char *path);
/* Whether discarding the file would leave its destination untouched. */
TH_API bool th_file_is_replacement(const th_file *file);
/* Runs `command` in the shell, and reads its output or writes its input. */
TH_API th_status th_file_open_pipe(th_file **file, const char *command, th_access access);
/* Works directly on a Char storage, which holds the content and then one zero. */
TH_API th_status th_file_open_memory(th_file **file, th_storage *storage, th_access access);
/* Reports the errors of the last writes. Every later use of the file is an error; the functions
 * below take NULL for a closed file. */
TH_API th_status th_file_close(th_file *file);
/* Closes a file that is still open without reporting errors, and abandons a replacement. */
TH_API void th_file_discard(th_file *file);
/* Discards and frees. Accepts NULL. */
TH_API void th_file_free(th_file *file);

TH_API bool th_file_is_open(const th_file *file);
TH_API bool th_file_has_option(const th_file *file, th_file_option option);
TH_API th_status th_file_set_option(th_file *file, th_file_option option, bool on);

TH_API th_status th_file_write(th_file *file, th_type type, const void *elements, int64_t count);
TH_API th_status th_file_write_number(th_file *file, th_type type, double value);
TH_API th_status th_file_write_storage(th_file *file, const th_storage *storage);
/* Writes bytes with no spacing. */
TH_API th_status th_file_write_text(th_file *file, const char *text, int64_t length);

TH_API th_status th_file_read_number(double *value, th_file *file, th_type type);
/* Fills a storage, and sets `*count` to the elements read, also after a short read. */
TH_API th_status th_file_read_into(double *count, th_file *file, th_storage *storage);
/* Reads `count` elements, and resizes the storage to as many as there were. It never allocates
 * much more than the file can hold, whatever the count. */
TH_API th_status th_file_read_storage(th_file *file, th_storage *storage, int64_t count);
/* Reads a line without its newline, or all that is left, into a Char storage. */
TH_API th_status th_file_read_text(th_file *file, th_storage *storage, bool one_line);

/* The bytes left to read, or -1 if the medium cannot tell. */
TH_API int64_t th_file_remaining(th_file *file);
TH_API th_status th_file_position(double *position, th_file *file);
TH_API th_status th_file_seek(th_file *file, int64_t position);
TH_API th_status th_file_seek_end(th_file *file);
TH_API th_status th_file_flush(th_file *file);
/* Flushes after every write from now on. */
TH_API th_status th_file_unbuffer(th_file *file);

#endif
