/* Reading elements, in text or binary. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "io/elements.h"

/* Longer than any double that is written out in full. */
enum { LONGEST_NUMBER = 1100 };
/* A storage for a count that comes from outside grows from this size as the elements arrive. */
enum { FIRST_HELPING = 65536 };

static void skip(th_file *file) {
  char byte = 0;
  (void)file->medium->read(file, &byte, 1);
}

/* Whether `next` can follow the first `length` characters of a number. */
static bool continues_number(const char *text, size_t length, int next, bool integer) {
  const int last = length > 0 ? text[length - 1] : 0;
  if (next == '+' || next == '-') {
    return length == 0 || last == 'e';
  }
  if (integer || next == EOF) {
    return isdigit(next);
  }
  const char *body = text + (length > 0 && (text[0] == '+' || text[0] == '-'));
  const size_t spelled = length - (size_t)(body - text);
  static const char *const words[] = {"infinity", "nan"};
  for (int i = 0; i < 2; i++) {
    if (strncmp(body, words[i], spelled) == 0 && (spelled > 0 || next == words[i][0])) {
      return next != 0 && next == words[i][spelled];
    }
  }
  const bool has_exponent = memchr(text, 'e', length) != NULL;
  return isdigit(next) || (next == 'e' && spelled > 0 && !has_exponent) ||
         (next == '.' && !has_exponent && memchr(text, '.', length) == NULL);
}

static bool parse(th_file *file, th_type type, void *element) {
  while (isspace(file->medium->peek(file))) {
    skip(file);
  }
  char text[LONGEST_NUMBER + 1] = "";
  size_t length = 0;
  int next = tolower(file->medium->peek(file));
  for (; continues_number(text, length, next, th_is_integer(type));
       next = tolower(file->medium->peek(file))) {
    if (length == LONGEST_NUMBER) {
      return false;
    }
    text[length++] = (char)next;
    skip(file);
  }
  char *end = NULL;
  bool fits = true;
  if (th_is_integer(type)) {
    errno = 0;
    const int64_t value = strtoll(text, &end, 10);
    th_store_integer(type, element, value);
    fits = errno == 0 && th_load_integer(type, element) == value;
  } else {
    th_store(type, element, type == TH_FLOAT ? strtof(text, &end) : strtod(text, &end));
  }
  const bool strict = (file->options & TH_STRICT_ENDS) && th_is_spaced(file);
  return fits && length > 0 && end == text + length && (!strict || (isspace(next) && next != '\r'));
}

static bool decode(th_file *file, th_type type, void *element) {
  const th_type stored = th_stored_type(file, type);
  const size_t count = (size_t)th_bytes(stored);
  th_scalar bytes = {0};
  if (file->medium->read(file, &bytes, count) != count) {
    return false;
  }
  th_order_bytes(file, &bytes, stored);
  if (stored == type) {
    memcpy(element, &bytes, count);
  } else {
    th_convert(type, element, stored, &bytes);
  }
  return true;
}

/* Returns how many elements there were. */
static int64_t read_elements(th_file *file, th_type type, char *elements, int64_t count) {
  if (th_is_stored_as_is(file, type)) {
    return (int64_t)file->medium->read(file, elements, (size_t)(count * th_bytes(type))) /
           th_bytes(type);
  }
  const locale_t before = th_enter_plain_locale();
  int64_t done = 0;
  for (th_scalar element; done < count; done++) {
    if (!(th_is_spelled_out(file, type) ? parse : decode)(file, type, &element)) {
      break;
    }
    memcpy(elements + done * th_bytes(type), &element, (size_t)th_bytes(type));
  }
  th_leave_plain_locale(before);
  return done;
}

static th_status end_call(th_file *file, th_type type, int64_t done, int64_t count) {
  const bool spaced = count > 0 && th_is_spaced(file);
  /* An editor may have left spaces, which must not become the start of a text that follows. */
  while (spaced && (file->options & TH_STRICT_ENDS) && th_is_spelled_out(file, type) &&
         isblank(file->medium->peek(file))) {
    skip(file);
  }
  const int next = spaced || done < count ? file->medium->peek(file) : EOF;
  if (spaced && next == '\n') {
    skip(file);
  }
  if (done == count) {
    return TH_OK;
  }
  return th_fail(TH_IO_ERROR,
                 "%.800s: expected %" PRId64 " %s element%s, got %" PRId64 " and then %s",
                 file->name, count, th_type_name(type), count == 1 ? "" : "s", done,
                 next == EOF    ? "the end"
                 : next == '\r' ? "a Windows line ending"
                                : "something else");
}

th_status th_file_read_number(double *value, th_file *file, th_type type) {
  *value = 0;
  TH_TRY(th_file_expect(file, TH_READ));
  th_scalar element = {0};
  TH_TRY(end_call(file, type, read_elements(file, type, (char *)&element, 1), 1));
  *value = th_load(type, &element);
  return TH_OK;
}

th_status th_file_read_into(double *count, th_file *file, th_storage *storage) {
  TH_TRY(th_expect_host("storage", storage->device));
  TH_TRY(th_file_expect(file, TH_READ));
  th_note_storage_write(storage);
  const int64_t done =
      storage->size > 0 ? read_elements(file, storage->type, storage->data, storage->size) : 0;
  *count = (double)done;
  return end_call(file, storage->type, done, storage->size);
}

/* How far to grow a storage that has `done` elements, on the way to `count`. */
static int64_t next_size(th_file *file, th_type type, int64_t done, int64_t count) {
  if (count - done <= FIRST_HELPING) {
    return count;
  }
  const int64_t remaining = th_file_remaining(file);
  const int64_t least_bytes =
      th_is_spelled_out(file, type) ? 2 : th_bytes(th_stored_type(file, type));
  const int64_t more = remaining >= 0 ? remaining / least_bytes + 1 : done + FIRST_HELPING;
  return more < count - done ? done + more : count;
}

static th_status read_growing(int64_t *done, th_file *file, th_storage *storage, int64_t count) {
  const th_type type = storage->type;
  for (int64_t size = 0; *done == size && size < count;) {
    size = next_size(file, type, *done, count);
    TH_TRY(th_storage_resize(storage, size));
    *done +=
        read_elements(file, type, (char *)storage->data + *done * th_bytes(type), size - *done);
  }
  return th_storage_resize(storage, *done);
}

/* TH_EXHAUSTED invites the caller to repeat the call, which would skip what was consumed. */
static th_status final_if_consumed(th_status status, int64_t consumed) {
  return status == TH_EXHAUSTED && consumed > 0 ? TH_IO_ERROR : status;
}

th_status th_file_read_storage(th_file *file, th_storage *storage, int64_t count) {
  TH_TRY(th_expect_host("storage", storage->device));
  TH_TRY(th_file_expect(file, TH_READ));
  if (count < 0) {
    return th_fail(TH_OUT_OF_RANGE, "count: expected 0 or more, got %" PRId64, count);
  }
  int64_t done = 0;
  const th_status status = read_growing(&done, file, storage, count);
  TH_TRY(final_if_consumed(status, done));
  return end_call(file, storage->type, done, count);
}

static th_status read_line(int64_t *consumed, th_file *file, th_storage *storage) {
  TH_TRY(th_storage_resize(storage, 0));
  for (char byte = 0; file->medium->read(file, &byte, 1) == 1;) {
    ++*consumed;
    if (byte == '\n') {
      break;
    }
    TH_TRY(th_storage_resize(storage, *consumed));
    ((char *)storage->data)[*consumed - 1] = byte;
  }
  return TH_OK;
}

th_status th_file_read_text(th_file *file, th_storage *storage, bool one_line) {
  TH_TRY(th_expect_host("storage", storage->device));
  TH_TRY(th_file_expect(file, TH_READ));
  if (storage->type != TH_CHAR) {
    return th_fail(TH_BAD_TYPE, "storage: expected a Char storage, got %sStorage",
                   th_type_name(storage->type));
  }
  int64_t consumed = 0;
  const th_status status = one_line ? read_line(&consumed, file, storage)
                                    : read_growing(&consumed, file, storage, INT64_MAX);
  TH_TRY(final_if_consumed(status, consumed));
  return consumed > 0 ? TH_OK
                      : th_fail(TH_IO_ERROR, "%.800s: expected text, got the end", file->name);
}
