/* Element types, and the one rule by which a value of any type becomes any other.
 *
 * Integers wrap. Reals are cut towards zero; one that a 32-bit integer (64-bit for Long) cannot
 * hold, NaN included, becomes the lowest such integer before it wraps, as on x86. */
#ifndef TH_CORE_TYPE_H
#define TH_CORE_TYPE_H

#include "core/half.h"
#include "th/base.h"

/* Inlined with constant types, these functions become plain conversions. */
#define TH_INLINE static inline __attribute__((always_inline))

/* Room for one element of any type. */
typedef union th_scalar {
  int64_t integer;
  double real;
} th_scalar;

static inline int64_t th_smaller(int64_t a, int64_t b) { return a < b ? a : b; }

TH_INLINE bool th_is_integer(th_type type) { return type <= TH_LONG; }

TH_INLINE int64_t th_bytes(th_type type) {
  static const int8_t bytes[TH_TYPE_COUNT] = {1, 1, 2, 4, 8, 2, 4, 8};
  return bytes[type];
}

/* The type in which arithmetic on `type` is done. */
TH_INLINE th_type th_compute_type(th_type type) { return type == TH_HALF ? TH_FLOAT : type; }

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
  switch (type) {
    case TH_DOUBLE: return *(const double *)element;
    case TH_FLOAT: return *(const float *)element;
    case TH_HALF: return th_half_to_float(*(const uint16_t *)element);
    default: return (double)th_load_integer(type, element);
  }
}

TH_INLINE void th_store_integer(th_type type, void *element, int64_t value) {
  switch (type) {
    case TH_BYTE:
    case TH_CHAR: *(uint8_t *)element = (uint8_t)value; break;
    case TH_SHORT: *(uint16_t *)element = (uint16_t)value; break;
    case TH_INT: *(uint32_t *)element = (uint32_t)value; break;
    case TH_LONG: *(int64_t *)element = value; break;
    case TH_HALF: *(uint16_t *)element = th_half_from_double((double)value); break;
    case TH_FLOAT: *(float *)element = (float)value; break;
    default: *(double *)element = (double)value; break;
  }
}

TH_INLINE void th_store(th_type type, void *element, double value) {
  switch (type) {
    case TH_DOUBLE: *(double *)element = value; break;
    case TH_FLOAT: *(float *)element = (float)value; break;
    case TH_HALF: *(uint16_t *)element = th_half_from_double(value); break;
    case TH_LONG: *(int64_t *)element = (int64_t)(fabs(value) < 0x1p63 ? value : -0x1p63); break;
    default: th_store_integer(type, element, (int32_t)(fabs(value) < 0x1p31 ? value : -0x1p31));
  }
}

TH_INLINE void th_convert(th_type to_type, void *to, th_type from_type, const void *from) {
  if (from_type <= TH_INT && to_type == TH_FLOAT) {
    /* Compilers would widen to 64 bits on the way, at several times the cost. */
    *(float *)to = (float)(int32_t)th_load_integer(from_type, from);
  } else if (th_is_integer(from_type)) {
    th_store_integer(to_type, to, th_load_integer(from_type, from));
  } else if (to_type == TH_HALF && from_type == TH_HALF) {
    *(uint16_t *)to = *(const uint16_t *)from;
  } else {
    th_store(to_type, to, th_load(from_type, from));
  }
}

/* The value that an element of `type` holds after it is given `value`. */
double th_round_to(th_type type, double value);
/* Like th_store for an integer type, but what is out of range becomes the nearest end. */
void th_store_saturated(th_type type, void *element, double value);

#endif
