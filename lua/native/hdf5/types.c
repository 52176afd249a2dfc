#include "types.h"

#include <string.h>

#include "heap.h"

/* A float of 16 bits. */
static hid_t short_float(size_t exponent_bits) {
  const hid_t type = H5Tcopy(H5T_NATIVE_FLOAT);
  H5Tset_fields(type, 15, 15 - exponent_bits, exponent_bits, 0, 15 - exponent_bits);
  H5Tset_size(type, 2);
  H5Tset_ebias(type, ((size_t)1 << (exponent_bits - 1)) - 1);
  return type;
}

hid_t h5_type(th_type type) {
  switch (type) {
    case TH_BYTE: return H5Tcopy(H5T_NATIVE_UINT8);
    case TH_CHAR: return H5Tcopy(H5T_NATIVE_INT8);
    case TH_SHORT: return H5Tcopy(H5T_NATIVE_INT16);
    case TH_INT: return H5Tcopy(H5T_NATIVE_INT32);
    case TH_LONG: return H5Tcopy(H5T_NATIVE_INT64);
    case TH_HALF: return short_float(5);
    case TH_BFLOAT16: return short_float(8);
    case TH_FLOAT: return H5Tcopy(H5T_NATIVE_FLOAT);
    case TH_DOUBLE: return H5Tcopy(H5T_NATIVE_DOUBLE);
    case TH_TYPE_COUNT: break;
  }
  return -1;
}

static th_status refuse(h5_element *element, const char *problem) {
  element->kind = TH_H5_UNREADABLE;
  element->problem = problem;
  return TH_OK;
}

static th_status examine_integer(h5_element *element, hid_t *memory, hid_t stored) {
  const size_t size = H5Tget_size(stored);
  const bool is_bits = H5Tget_class(stored) == H5T_BITFIELD;
  const bool is_signed = !is_bits && H5Tget_sign(stored) != H5T_SGN_NONE;
  if (size > 8) {
    return refuse(element, "integers of more than 64 bits");
  }
  element->kind = size == 1                ? (is_signed ? TH_CHAR : TH_BYTE)
                  : size == 2 && is_signed ? TH_SHORT
                  : size <= 4              ? TH_INT
                                           : TH_LONG;
  element->is_unsigned = !is_signed && size > 2;
  if (is_bits) {
    *memory = H5Tcopy(size == 1 ? H5T_NATIVE_B8 : size <= 4 ? H5T_NATIVE_B32 : H5T_NATIVE_B64);
  } else if (element->is_unsigned) {
    *memory = H5Tcopy(size <= 4 ? H5T_NATIVE_UINT32 : H5T_NATIVE_UINT64);
  } else {
    *memory = h5_type(element->kind);
  }
  return TH_OK;
}

static th_status examine_float(h5_element *element, hid_t *memory, hid_t stored) {
  size_t sign = 0, exponent_at = 0, exponent = 0, fraction_at = 0, fraction = 0;
  H5_TRY(H5Tget_fields(stored, &sign, &exponent_at, &exponent, &fraction_at, &fraction));
  const size_t bits = 8 * H5Tget_size(stored);
  H5_EXPECT(sign < bits && exponent > 0 && exponent_at + exponent <= bits && fraction > 0 &&
                fraction_at + fraction <= bits,
            "a floating-point type");
  if (bits > 128 || exponent > 15 || H5Tget_ebias(stored) >> exponent != 0) {
    return refuse(element, "floating-point numbers of an unknown layout");
  }
  const bool is_ieee = H5Tget_ebias(stored) == ((size_t)1 << (exponent - 1)) - 1;
  element->kind = !is_ieee                          ? TH_DOUBLE
                  : exponent == 5 && fraction == 10 ? TH_HALF
                  : exponent == 8 && fraction == 7  ? TH_BFLOAT16
                  : exponent <= 8 && fraction <= 23 ? TH_FLOAT
                                                    : TH_DOUBLE;
  const bool fits = is_ieee && exponent <= 11 && fraction <= 52;
  *memory = fits ? h5_type(element->kind) : H5Tcopy(H5T_NATIVE_LDOUBLE);
  return TH_OK;
}

/* h5py stores bools as an enum of a signed byte. */
static bool is_bool(hid_t type) {
  char first[8] = "";
  char second[8] = "";
  return H5Tget_size(type) == 1 && H5Tget_nmembers(type) == 2 &&
         H5Tenum_nameof(type, &(int8_t){0}, first, sizeof first) >= 0 &&
         H5Tenum_nameof(type, &(int8_t){1}, second, sizeof second) >= 0 &&
         strcmp(first, "FALSE") == 0 && strcmp(second, "TRUE") == 0;
}

static th_status examine_enum(h5_element *element, hid_t *memory, hid_t stored) {
  H5_OPEN(base, H5Tget_super(stored));
  const size_t size = H5Tget_size(base);
  H5_EXPECT(H5Tget_class(base) == H5T_INTEGER && size == H5Tget_size(stored) &&
                H5Tget_precision(base) > 0 &&
                (size_t)H5Tget_offset(base) + H5Tget_precision(base) <= 8 * size,
            "an enum");
  return examine_integer(element, memory, is_bool(stored) ? H5T_NATIVE_UINT8 : base);
}

static th_status examine_single(h5_element *element, hid_t *memory, hid_t stored) {
  const H5T_class_t class = H5Tget_class(stored);
  if (class == H5T_INTEGER || class == H5T_BITFIELD || class == H5T_FLOAT) {
    const size_t precision = H5Tget_precision(stored);
    H5_EXPECT(precision > 0 && (size_t)H5Tget_offset(stored) + precision <= 8 * H5Tget_size(stored),
              "a type of number");
  }
  switch (class) {
    case H5T_INTEGER:
    case H5T_BITFIELD: return examine_integer(element, memory, stored);
    case H5T_FLOAT: return examine_float(element, memory, stored);
    case H5T_ENUM: return examine_enum(element, memory, stored);
    case H5T_STRING:
      element->kind = TH_H5_STRINGS;
      element->is_in_heap = H5Tis_variable_str(stored) > 0;
      element->padding = H5Tget_strpad(stored);
      *memory = element->is_in_heap ? h5_reference_type() : H5Tcopy(stored);
      return TH_OK;
    case H5T_COMPOUND: element->kind = TH_H5_RECORDS; return TH_OK;
    case H5T_REFERENCE: return refuse(element, "references to objects");
    case H5T_VLEN: return refuse(element, "sequences of variable length");
    case H5T_OPAQUE: return refuse(element, "opaque bytes");
    case H5T_ARRAY: return refuse(element, "arrays of arrays");
    default: return refuse(element, "a type of another class");
  }
}

static th_status examine_array(h5_element *element, hid_t *memory, hid_t stored) {
  element->rank = H5Tget_array_ndims(stored);
  H5_EXPECT(element->rank > 0 && element->rank <= H5S_MAX_RANK, "an array type");
  H5_TRY(H5Tget_array_dims2(stored, element->sizes));
  H5_OPEN(base, H5Tget_super(stored));
  __attribute__((cleanup(h5_release))) hid_t single = -1;
  TH_TRY(examine_single(element, &single, base));
  if (single < 0) {
    return element->kind == TH_H5_RECORDS ? refuse(element, "arrays of compounds") : TH_OK;
  }
  double size = (double)H5Tget_size(base);
  for (int dim = 0; dim < element->rank; dim++) {
    size *= (double)element->sizes[dim];
  }
  H5_EXPECT(size == (double)H5Tget_size(stored), "an array type");
  element->size = H5Tget_size(single);
  *memory = H5Tarray_create2(single, (unsigned)element->rank, element->sizes);
  H5_TRY(*memory);
  return TH_OK;
}

th_status h5_examine(h5_element *element, hid_t *memory, hid_t stored) {
  *element = (h5_element){0};
  H5_EXPECT(H5Tget_size(stored) > 0, "a type");
  if (H5Tget_class(stored) == H5T_ARRAY) {
    return examine_array(element, memory, stored);
  }
  TH_TRY(examine_single(element, memory, stored));
  element->size = *memory >= 0 ? H5Tget_size(*memory) : 0;
  return TH_OK;
}
