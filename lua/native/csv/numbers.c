#include "numbers.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* The longest exact decimal form of a double has fewer digits. */
enum { MAX_LENGTH = 1100 };

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static size_t starts_with(const char *at, const char *end, const char *prefix) {
  const size_t length = strlen(prefix);
  return (size_t)(end - at) >= length && memcmp(at, prefix, length) == 0 ? length : 0;
}

static bool is_word(const char *at, const char *end, const char *word) {
  return (size_t)(end - at) == strlen(word) && strncasecmp(at, word, strlen(word)) == 0;
}

/* Drops blanks within quotes, and no-break spaces. */
static inline csv_cell trimmed(csv_cell cell) {
  while (cell.start < cell.end &&
         (csv_is_blank(*cell.start) || starts_with(cell.start, cell.end, "\u00A0"))) {
    cell.start += csv_is_blank(*cell.start) ? 1 : 2;
  }
  while (cell.start < cell.end &&
         (csv_is_blank(cell.end[-1]) ||
          (cell.end - cell.start > 1 && starts_with(cell.end - 2, cell.end, "\u00A0")))) {
    cell.end -= csv_is_blank(cell.end[-1]) ? 1 : 2;
  }
  return cell;
}

bool csv_is_missing(csv_cell cell) {
  static const char *const WORDS[] = {"", "na", "n/a", "#n/a", "null", "none", "-", "?"};
  cell = trimmed(cell);
  for (size_t i = 0; cell.end - cell.start <= 4 && i < sizeof WORDS / sizeof *WORDS; i++) {
    if (is_word(cell.start, cell.end, WORDS[i])) {
      return true;
    }
  }
  return false;
}

/* A number's digits, and the power of ten by which to multiply them. */
typedef struct decimal {
  char digits[MAX_LENGTH + 32];
  int count, exponent;
} decimal;

static inline const char *take_digits(decimal *number, const char *at, const char *end) {
  int count = number->count;
  for (; at < end && is_digit(*at); at++) {
    number->digits[count++] = *at;
  }
  number->count = count;
  return at;
}

/* The length of a sign that groups thousands: the other mark, a space or an apostrophe. */
static size_t grouper_at(const char *at, const char *end, char mark) {
  return *at == (mark == '.' ? ',' : '.') || *at == ' ' || *at == '\''
             ? 1
             : starts_with(at, end, "\u00A0") + starts_with(at, end, "\u202F") +
                   starts_with(at, end, "\u2009") + starts_with(at, end, "\u2019");
}

static int mark_flag(char c) { return c == '.' ? CSV_HAS_POINT : c == ',' ? CSV_HAS_COMMA : 0; }

static const char *take_groups(decimal *number, int *flags, const char *at, const char *end,
                               char mark) {
  const bool may_group = number->count >= 1 && number->count <= 3 && number->digits[0] != '0';
  const char first = *at;
  while (may_group && at < end && *at == first && grouper_at(at, end, mark) > 0) {
    const int before = number->count;
    *flags |= mark_flag(*at);
    at = take_digits(number, at + grouper_at(at, end, mark), end);
    if (number->count != before + 3) {
      return NULL;
    }
  }
  return at;
}

static const char *take_exponent(decimal *number, const char *at, const char *end) {
  enum { FAR_OUT_OF_RANGE = 100000 };
  const bool is_negative = at < end && *at == '-';
  at += at < end && (*at == '-' || *at == '+');
  const char *first = at;
  int exponent = 0;
  for (; at < end && is_digit(*at); at++) {
    exponent = exponent < FAR_OUT_OF_RANGE ? 10 * exponent + (*at - '0') : exponent;
  }
  number->exponent += is_negative ? -exponent : exponent;
  return at > first ? at : NULL;
}

/* One operation on exact long doubles is rounded correctly, and rounding it again to a double is
 * right too, unless it lies just halfway. The C library does the rest, several times more slowly.
 */
static double value_of(decimal *number) {
  static const long double POWERS[] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,
                                       1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
                                       1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L, 1e20L,
                                       1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
  int first = 0;
  while (first < number->count && number->digits[first] == '0') {
    first++;
  }
  if (LDBL_MANT_DIG >= 64 && number->count - first <= 19 && abs(number->exponent) <= 27) {
    uint64_t whole = 0;
    for (int i = first; i < number->count; i++) {
      whole = 10 * whole + (uint64_t)(number->digits[i] - '0');
    }
    if (whole < (uint64_t)1 << DBL_MANT_DIG && number->exponent <= 0 && number->exponent >= -22) {
      return (double)whole / (double)POWERS[-number->exponent];
    }
    const long double power = POWERS[abs(number->exponent)];
    const long double precise = number->exponent < 0 ? whole / power : whole * power;
    const double rounded = (double)precise;
    const long double mirrored = precise + (precise - rounded);
    if (precise == rounded || (double)mirrored != mirrored) {
      return rounded;
    }
  }
  /* With no decimal mark in it, the locale does not matter. */
  (void)snprintf(number->digits + number->count, sizeof number->digits - (size_t)number->count,
                 "e%d", number->exponent);
  return strtod(number->digits, NULL);
}

static bool is_exact(decimal *whole) {
  char printed[DBL_MAX_10_EXP + 2];
  const int length = snprintf(printed, sizeof printed, "%.0f", value_of(whole));
  return length <= whole->count &&
         memcmp(printed, whole->digits + whole->count - length, (size_t)length) == 0;
}

static int special_number(double *value, const char *at, const char *end, bool is_negative) {
  const bool is_nan = is_word(at, end, "nan");
  if (!is_nan && !is_word(at, end, "inf") && !is_word(at, end, "infinity")) {
    return 0;
  }
  if (value != NULL) {
    *value = is_nan ? NAN : is_negative ? -INFINITY : INFINITY;
  }
  return CSV_IS_NUMBER;
}

int csv_number(double *value, const char *start, const char *end, char mark) {
  const csv_cell cell = trimmed((csv_cell){.start = start, .end = end});
  const char *at = cell.start;
  end = cell.end;
  if (at == end || end - at > MAX_LENGTH) {
    return 0;
  }
  const size_t minus = *at == '-' ? 1 : starts_with(at, end, "\u2212");
  at += *at == '+' ? 1 : minus;
  int flags = CSV_IS_NUMBER;
  decimal number;
  number.count = number.exponent = 0;
  at = take_digits(&number, at, end);
  if (at < end && *at != mark) {
    if (number.count == 0) {
      return special_number(value, at, end, minus > 0);
    }
    at = take_groups(&number, &flags, at, end, mark);
  }
  const bool is_whole = at == end;
  if (at != NULL && at < end && *at == mark) {
    const int before = number.count;
    flags |= mark_flag(mark);
    at = take_digits(&number, at + 1, end);
    number.exponent = before - number.count;
  }
  if (at != NULL && at < end && (*at == 'e' || *at == 'E')) {
    at = take_exponent(&number, at + 1, end);
  }
  if (at != end || number.count == 0) {
    return 0;
  }
  if (value != NULL) {
    *value = minus > 0 ? -value_of(&number) : value_of(&number);
  }
  return is_whole && number.count > DBL_DIG && !is_exact(&number) ? flags | CSV_IS_INEXACT : flags;
}
