/* Element types, and the one rule by which a value of any type becomes any other.
 *
 * Integers wrap. A float is truncated; one that a 32-bit integer (64-bit for Long) cannot
 * hold, NaN included, becomes the lowest such integer before it wraps, as on x86. */
#ifndef TH_CORE_TYPE_H
#define TH_CORE_TYPE_H

#include "core/half.h"
#include "th/base.h"

/* Inlined with constant types, these functions become plain conversions. That is most of the time
 * of compiling, so builds that are only for testing leave it to the compiler. */
#ifdef TH_QUICK_BUILD
#define TH_INLINE static inline
#else
#define TH_INLINE static inline __attribute__((always_inline))
#endif

/* Room for one element of any type. */
typedef union th_scalar {
  int64_t integer;
  double real;
} th_scalar;

static inline int64_t th_smaller(int64_t a, int64_t b) { return a < b ? a : b; }

TH_INLINE bool th_is_integer(th_type type) { return type <= TH_LONG; }

TH_INLINE int64_t th_bytes(th_type type) {
#define TH_COLUMN(with, constant, name, held, ...) sizeof(held),
  static const int8_t bytes[] = {TH_EACH_TYPE(TH_COLUMN, )};
#undef TH_COLUMN
  return bytes[type];
}

/* The type in which arithmetic on `type` is done. */
TH_INLINE th_type th_compute_type(th_type type) {
#define TH_COLUMN(with, constant, name, held, computed, ...) computed,
  static const int8_t types[] = {TH_EACH_TYPE(TH_COLUMN, )};
#undef TH_COLUMN
  return (th_type)types[type];
}

/* The bits of an integer's magnitude, or of a floating-point type's significand. */
TH_INLINE int th_digits(th_type type) {
#define TH_COLUMN(with, constant, name, held, computed, digits, ...) digits,
  static const int8_t counts[] = {TH_EACH_TYPE(TH_COLUMN, )};
#undef TH_COLUMN
  return counts[type];
}

/* The type holds every whole number from 0 to this. */
TH_INLINE int64_t th_highest_exact(th_type type) {
  return (int64_t)(((uint64_t)1 << (unsigned)th_digits(type)) - th_is_integer(type));
}

/* Float, Double or Long, whichever holds every element of `type` exactly. */
TH_INLINE th_type th_exact_type(th_type type) {
  return th_is_integer(type) ? TH_LONG : th_compute_type(type);
}

/* The type in which many elements of `type` are accumulated. */
TH_INLINE th_type th_wide_type(th_type type) { return th_is_integer(type) ? TH_LONG : TH_DOUBLE; }

TH_INLINE int64_t th_load_integer(th_type type, const void *element) {
  switch (type) {
    case TH_BYTE: return *(const uint8_t *)element;
    case TH_CHAR: return *(const int8_t *)element;
    case TH_SHORT: return *(const int16_t *)element;
    case TH_INT: return *(const int32_t *)element;
    default: return *(const int64_t *)element;
  }
}

TH_INLINE double th_load(th_type type, const void *element) {
#define TH_CASE(with, constant, name, held, computed, digits, code, read, write) \
  case constant: return (double)read(*(const held *)element);
  switch (type) {
    TH_EACH_TYPE(TH_CASE, )
    default: return 0;
  }
#undef TH_CASE
}

TH_INLINE int32_t th_cut_to_32_bits(double value) {
  return (int32_t)(fabs(value) < 0x1p31 ? value : -0x1p31);
}

TH_INLINE int64_t th_cut_to_64_bits(double value) {
  return (int64_t)(fabs(value) < 0x1p63 ? value : -0x1p63);
}

TH_INLINE void th_store(th_type type, void *element, double value) {
#define TH_CASE(with, constant, name, held, computed, digits, code, read, write) \
  case constant: *(held *)element = (held)write(value); break;
  switch (type) {
    TH_EACH_TYPE(TH_CASE, )
    default: break;
  }
#undef TH_CASE
}

TH_INLINE void th_store_integer(th_type type, void *element, int64_t value) {
  switch (type) {
    case TH_BYTE:
    case TH_CHAR: *(uint8_t *)element = (uint8_t)value; break;
    case TH_SHORT: *(uint16_t *)element = (uint16_t)value; break;
    case TH_INT: *(uint32_t *)element = (uint32_t)value; break;
    case TH_LONG: *(int64_t *)element = value; break;
    case TH_FLOAT: *(float *)element = (float)value; break;
    default: th_store(type, element, (double)value); break;
  }
}

TH_INLINE void th_convert(th_type to_type, void *to, th_type from_type, const void *from) {
  if (from_type <= TH_INT && to_type == TH_FLOAT) {
    /* Compilers would widen to 64 bits on the way, at several times the cost. */
    *(float *)to = (float)(int32_t)th_load_integer(from_type, from);
  } else if (th_is_integer(from_type)) {
    th_store_integer(to_type, to, th_load_integer(from_type, from));
  } else if (to_type == from_type && th_bytes(to_type) == 2) {
    *(uint16_t *)to = *(const uint16_t *)from;
  } else if (to_type == TH_BFLOAT16 && from_type == TH_FLOAT) {
    *(uint16_t *)to = th_bfloat16_from_float(*(const float *)from);
  } else {
    th_store(to_type, to, th_load(from_type, from));
  }
}

/* The value that an element of `type` holds after it is given `value`. */
double th_round_to(th_type type, double value);
/* Like th_store for an integer type, but what is out of range becomes the nearest end. */
void th_store_saturated(th_type type, void *element, double value);

#endif
