#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "core/status.h"
#include "text.h"

/* The bytes of the character at the start, or a negative number if it is broken. */
static int64_t decode(int32_t *code, const char *bytes, int64_t length) {
  return utf8proc_iterate((const uint8_t *)bytes, length, code);
}

static th_status resize(th_tensor *result, int64_t length) {
  return th_resize(result, length > 0, &length, NULL);
}

static int compare(const void *one, const void *other) {
  return (*(const uint64_t *)one > *(const uint64_t *)other) -
         (*(const uint64_t *)one < *(const uint64_t *)other);
}

static uint64_t class_of(int32_t code) {
  return (uint64_t)utf8proc_get_property(code)->combining_class;
}

/* Sorts each run of combining marks, stably. utf8proc's own sort takes quadratic time. */
static th_status order_marks(int32_t *codes, int64_t count) {
  enum { CODE_BITS = 21, CLASS_SHIFT = 55 };
  for (int64_t first = 0, end = 0; first < count; first = ++end) {
    while (end < count && class_of(codes[end]) > 0) {
      end++;
    }
    if (end - first < 2) {
      continue;
    }
    const size_t length = (size_t)(end - first);
    int32_t *run = codes + first;
    uint64_t *keys = malloc(length * sizeof *keys);
    if (keys == NULL) {
      return th_fail(TH_EXHAUSTED, "not enough memory for the text");
    }
    for (size_t i = 0; i < length; i++) {
      keys[i] = class_of(run[i]) << CLASS_SHIFT | i << CODE_BITS | (uint64_t)run[i];
    }
    qsort(keys, length, sizeof *keys, compare);
    for (size_t i = 0; i < length; i++) {
      run[i] = (int32_t)(keys[i] % (1U << CODE_BITS));
    }
    free(keys);
  }
  return TH_OK;
}

/* Gives the count of code points, and writes as many as there is room for. */
static int64_t decompose(int32_t *codes, int64_t room, const char *text, int64_t length,
                         utf8proc_option_t options) {
  int64_t count = 0;
  int32_t code = 0;
  int32_t unused = 0;
  for (int64_t at = 0; at < length;) {
    at += decode(&code, text + at, length - at);
    count += utf8proc_decompose_char(code, count < room ? codes + count : &unused,
                                     count < room ? room - count : 0, options, NULL);
  }
  return count;
}

th_status th_text_normalize(th_tensor *result, const char *text, int64_t length, bool composes,
                            bool is_compatible) {
  const utf8proc_option_t options = UTF8PROC_STABLE | (is_compatible ? UTF8PROC_COMPAT : 0) |
                                    (composes ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE);
  const int64_t count = decompose(NULL, 0, text, length, options);
  int32_t *codes = calloc((size_t)count + 1, sizeof *codes);
  if (codes == NULL) {
    return th_fail(TH_EXHAUSTED, "not enough memory for the text");
  }
  decompose(codes, count, text, length, options);
  th_status status = order_marks(codes, count);
  status = status == TH_OK ? resize(result, utf8proc_reencode(codes, count, options)) : status;
  if (status == TH_OK && result->count > 0) {
    memcpy(th_tensor_data(result), codes, (size_t)result->count);
  }
  free(codes);
  return status;
}

th_status th_text_lower(th_tensor *result, const char *text, int64_t length) {
  enum { CAPITAL_I_WITH_DOT = 0x130, DOT_ABOVE = 0x307 };
  TH_TRY(resize(result, 2 * length));
  uint8_t *bytes = th_tensor_data(result);
  int64_t filled = 0;
  int32_t code = 0;
  for (int64_t at = 0; at < length;) {
    at += decode(&code, text + at, length - at);
    filled += utf8proc_encode_char(utf8proc_tolower(code), bytes + filled);
    /* The one letter whose lower case is two characters. */
    filled += code == CAPITAL_I_WITH_DOT ? utf8proc_encode_char(DOT_ABOVE, bytes + filled) : 0;
  }
  return resize(result, filled);
}

int64_t th_text_valid(const char *bytes, int64_t length) {
  int64_t at = 0;
  int32_t code = 0;
  for (int64_t size = 0; at < length && (size = decode(&code, bytes + at, length - at)) > 0;) {
    at += size;
  }
  return at;
}

/* Whether up to three bytes are the start of a longer character. */
static bool is_unfinished(const char *bytes, int64_t length) {
  char lowest[] = "\x80\x80\x80\x80";
  char highest[] = "\xBF\xBF\xBF\xBF";
  memcpy(lowest, bytes, (size_t)length);
  memcpy(highest, bytes, (size_t)length);
  int32_t code = 0;
  return decode(&code, lowest, 4) > length || decode(&code, highest, 4) > length;
}

int64_t th_text_unfinished(const char *bytes, int64_t length) {
  int64_t count = length < 3 ? length : 3;
  while (count > 0 && !is_unfinished(bytes + length - count, count)) {
    count--;
  }
  return count;
}

th_status th_text_repair(th_tensor *result, const char *bytes, int64_t length) {
  enum { REPLACEMENT = 0xFFFD };
  TH_TRY(resize(result, 3 * length));
  uint8_t *repaired = th_tensor_data(result);
  int64_t filled = 0;
  for (int64_t at = 0; at < length;) {
    int32_t code = 0;
    int64_t size = decode(&code, bytes + at, length - at);
    if (size < 0) {
      code = REPLACEMENT;
      for (size = length - at < 3 ? length - at : 3;
           size > 1 && !is_unfinished(bytes + at, size);) {
        size--;
      }
    }
    filled += utf8proc_encode_char(code, repaired + filled);
    at += size;
  }
  return resize(result, filled);
}
