/* What the reader and the writer of elements share. */
#ifndef TH_IO_ELEMENTS_H
#define TH_IO_ELEMENTS_H

#include <locale.h>

#include "io/file.h"

/* Byte and Char are raw bytes in text too. */
static inline bool th_is_spelled_out(const th_file *file, th_type type) {
  return !(file->options & TH_BINARY) && th_bytes(type) > 1;
}

static inline bool th_is_spaced(const th_file *file) {
  return (file->options & (TH_BINARY | TH_AUTO_SPACING)) == TH_AUTO_SPACING;
}

/* The type whose bytes stand for `type` in a binary file. */
static inline th_type th_stored_type(const th_file *file, th_type type) {
  return type == TH_LONG && (file->options & TH_SHORT_LONGS) ? TH_INT : type;
}

static inline bool th_is_stored_as_is(const th_file *file, th_type type) {
  return th_bytes(type) == 1 ||
         (!th_is_spelled_out(file, type) && th_stored_type(file, type) == type &&
          !(file->options & TH_SWAP_BYTES));
}

/* Puts one stored element into the file's byte order, or back. */
static inline void th_order_bytes(const th_file *file, th_scalar *element, th_type type) {
  if (file->options & TH_SWAP_BYTES) {
    unsigned char *bytes = (unsigned char *)element;
    for (int64_t low = 0, high = th_bytes(type) - 1; low < high; low++, high--) {
      const unsigned char held = bytes[low];
      bytes[low] = bytes[high];
      bytes[high] = held;
    }
  }
}

/* Numbers have a decimal point whatever the program's locale. glibc allocates nothing for "C". */
static inline locale_t th_enter_plain_locale(void) {
  return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static inline void th_leave_plain_locale(locale_t before) { freelocale(uselocale(before)); }

#endif
