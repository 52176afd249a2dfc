/* Bytes become text through the C library's iconv. */
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "cells.h"
#include "io/file.h"

enum { PIECE = 1 << 16, MOST_GROWTH = 12 };

typedef struct decoding {
  iconv_t converter;
  bool is_utf8; /* Then it is only decoded, as a check. Encoding it again takes five times as long.
                 */
  char *bytes;  /* From realloc, which moves a large block without copying it. */
  size_t length, capacity;
} decoding;

static int64_t line_at(const char *bytes, size_t offset) {
  int64_t line = 1;
  for (const char *at = bytes; at < bytes + offset;) {
    line += csv_ends_line(*at);
    at = csv_ends_line(*at) ? csv_after_line_end(at) : at + 1;
  }
  return line;
}

static th_status refuse(decoding *job, const char *encoding, size_t offset, const char *given) {
  job->bytes[offset] = '\0';
  return th_fail(TH_IO_ERROR,
                 "line %" PRId64
                 ": expected text in %.40s, got %s; give the option encoding, such as "
                 "'windows-1252' or 'UTF-16'",
                 line_at(job->bytes, offset), encoding, given);
}

static th_status make_room(decoding *job) {
  const size_t needed = job->length + (size_t)MOST_GROWTH * PIECE;
  char *bytes = needed > job->capacity ? realloc(job->bytes, 2 * needed) : job->bytes;
  if (bytes == NULL) {
    return th_fail(TH_IO_ERROR, "not enough memory for %zu bytes of text", needed);
  }
  job->capacity = needed > job->capacity ? 2 * needed : job->capacity;
  job->bytes = bytes;
  return TH_OK;
}

static th_status convert(decoding *job, th_file *file, const char *encoding, size_t limit) {
  char piece[PIECE];
  size_t left = 0;
  for (size_t got = 1; got > 0;) {
    got = file->medium->read(file, piece + left, sizeof piece - left);
    left += got;
    TH_TRY(make_room(job));
    char *from = piece;
    char *const start = job->bytes + job->length;
    char *to = start;
    size_t room = job->capacity - job->length - 2;
    const bool is_whole =
        iconv(job->converter, got > 0 ? &from : NULL, &left, &to, &room) != SIZE_MAX;
    const bool is_damaged = is_whole ? got == 0 && left > 0 : errno != EINVAL;
    if (job->is_utf8) {
      to = mempcpy(start, piece, (size_t)(from - piece));
    }
    job->length = (size_t)(to - job->bytes);
    const char *zero = memchr(start, '\0', (size_t)(to - start));
    if (zero != NULL || is_damaged) {
      return zero != NULL ? refuse(job, encoding, (size_t)(zero - job->bytes), "a zero byte")
                          : refuse(job, encoding, job->length, "other bytes");
    }
    if (job->length > limit) {
      return th_fail(TH_IO_ERROR, "expected at most %zu GB of text, got more", limit >> 30);
    }
    memmove(piece, from, left);
  }
  memcpy(job->bytes + job->length, "\n", 2);
  job->length += 2;
  return TH_OK;
}

static void release(void *context, void *bytes, size_t count) {
  (void)context, (void)count;
  free(bytes);
}

static th_status hand_over(th_tensor *text, decoding *job) {
  static const th_allocator from_realloc = {.release = release};
  const int64_t mark = strncmp(job->bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
  th_storage *storage = NULL;
  TH_TRY(th_storage_wrap(&storage, TH_CHAR, th_cpu(), job->bytes, (int64_t)job->length,
                         &from_realloc));
  job->bytes = NULL;
  const th_status status =
      th_set_within(text, storage, mark + 1, 1, &(int64_t){(int64_t)job->length - mark}, NULL);
  th_storage_release(storage);
  return status;
}

static bool is_open(iconv_t converter) { return (intptr_t)converter != -1; }

th_status th_csv_decode(th_tensor *text, th_file *file, const char *encoding, int64_t limit) {
  const bool is_utf8 = strcasecmp(encoding, "UTF-8") == 0;
  decoding job = {.converter = iconv_open(is_utf8 ? "WCHAR_T" : "UTF-8", encoding),
                  .is_utf8 = is_utf8};
  if (!is_open(job.converter)) {
    return th_fail(TH_BAD_ARGUMENT, "encoding: expected one that `iconv -l` lists, got '%.40s'",
                   encoding);
  }
  th_status status = convert(&job, file, encoding, (size_t)limit);
  status = status == TH_OK ? hand_over(text, &job) : status;
  iconv_close(job.converter);
  free(job.bytes);
  /* The file has been read, so the call must not be repeated. */
  return status == TH_EXHAUSTED ? TH_IO_ERROR : status;
}

th_status th_csv_recode(th_tensor *text, const char *bytes, int64_t length, const char *encoding) {
  TH_TRY(th_resize(text, 1, &(int64_t){3 * length + 1}, NULL));
  iconv_t converter = iconv_open("UTF-8", encoding);
  char *from = (char *)bytes;
  char *to = th_tensor_data(text);
  size_t left = (size_t)length;
  size_t room = (size_t)text->count;
  if (is_open(converter)) {
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
  }
  return left == 0 ? th_resize(text, 1, &(int64_t){text->count - (int64_t)room}, NULL)
                   : th_fail(TH_BAD_ARGUMENT, "expected text in %.40s, got other bytes", encoding);
}

int64_t th_csv_line(const th_tensor *text, int64_t offset) {
  return line_at(th_tensor_data(text), (size_t)offset);
}

int64_t th_csv_skip(const th_tensor *text, int64_t lines) {
  const char *start = th_tensor_data(text);
  const char *at = start;
  for (int64_t i = 0; i < lines && *at != '\0'; i++) {
    at = csv_after_line_end(csv_line_end(at));
  }
  return at - start;
}
