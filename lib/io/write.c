/* Writing elements, in text or binary. */
#include "io/elements.h"

enum { LONGEST_ELEMENT = 32, BUFFER_BYTES = 4096 };

static int spell(char *to, th_type type, const void *element) {
  if (th_is_integer(type)) {
    return snprintf(to, LONGEST_ELEMENT, "%" PRId64, th_load_integer(type, element));
  }
  return snprintf(to, LONGEST_ELEMENT, "%.*g", type == TH_DOUBLE ? 17 : 9, th_load(type, element));
}

static int encode(char *to, const th_file *file, th_type type, const void *element) {
  const th_type stored = th_stored_type(file, type);
  th_scalar bytes = {0};
  if (stored == type) {
    memcpy(&bytes, element, (size_t)th_bytes(type));
  } else {
    th_convert(stored, &bytes, type, element);
  }
  th_order_bytes(file, &bytes, stored);
  memcpy(to, &bytes, sizeof bytes);
  return (int)th_bytes(stored);
}

static th_status write_one_by_one(th_file *file, th_type type, const char *elements,
                                  int64_t count) {
  char buffer[BUFFER_BYTES + LONGEST_ELEMENT + 1];
  size_t used = 0;
  for (int64_t i = 0; i < count; i++) {
    const char *element = elements + i * th_bytes(type);
    if (i > 0 && th_is_spaced(file)) {
      buffer[used++] = ' ';
    }
    used += (size_t)(th_is_spelled_out(file, type) ? spell(buffer + used, type, element)
                                                   : encode(buffer + used, file, type, element));
    if (used >= BUFFER_BYTES || i + 1 == count) {
      TH_TRY(file->medium->write(file, buffer, used));
      used = 0;
    }
  }
  return TH_OK;
}

static th_status check_short_longs(const int64_t *elements, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    if (elements[i] < INT32_MIN || elements[i] > INT32_MAX) {
      return th_fail(TH_OUT_OF_RANGE, "value: expected a Long that fits in 4 bytes, got %" PRId64,
                     elements[i]);
    }
  }
  return TH_OK;
}

th_status th_file_write(th_file *file, th_type type, const void *elements, int64_t count) {
  TH_TRY(th_file_expect(file, TH_WRITE));
  if (count <= 0) {
    return TH_OK;
  }
  if (!th_is_spelled_out(file, type) && th_stored_type(file, type) != type) {
    TH_TRY(check_short_longs(elements, count));
  }
  if (th_is_stored_as_is(file, type)) {
    TH_TRY(file->medium->write(file, elements, (size_t)(count * th_bytes(type))));
  } else {
    const locale_t before = th_enter_plain_locale();
    const th_status status = write_one_by_one(file, type, elements, count);
    th_leave_plain_locale(before);
    TH_TRY(status);
  }
  return th_is_spaced(file) ? file->medium->write(file, "\n", 1) : TH_OK;
}

th_status th_file_write_number(th_file *file, th_type type, double value) {
  th_scalar element;
  th_store(type, &element, value);
  return th_file_write(file, type, &element, 1);
}

th_status th_file_write_storage(th_file *file, const th_storage *storage) {
  TH_TRY(th_expect_host("storage", storage->device));
  return th_file_write(file, storage->type, storage->data, storage->size);
}

th_status th_file_write_text(th_file *file, const char *text, int64_t length) {
  TH_TRY(th_file_expect(file, TH_WRITE));
  return length > 0 ? file->medium->write(file, text, (size_t)length) : TH_OK;
}
