#include "core/type.h"

const char *th_type_name(th_type type) {
  static const char *const names[TH_TYPE_COUNT] = {"Byte", "Char", "Short", "Int",
                                                   "Long", "Half", "Float", "Double"};
  return names[type];
}

int th_type_size(th_type type) { return (int)th_bytes(type); }

double th_round_to(th_type type, double value) {
  th_scalar element;
  th_store(type, &element, value);
  return th_load(type, &element);
}

void th_store_saturated(th_type type, void *element, double value) {
  static const int64_t highest[] = {UINT8_MAX, INT8_MAX, INT16_MAX, INT32_MAX, INT64_MAX};
  const int64_t lowest = type == TH_BYTE ? 0 : -highest[type] - 1;
  if (value >= (double)highest[type]) {
    th_store_integer(type, element, highest[type]);
  } else {
    th_store_integer(type, element, value > (double)lowest ? (int64_t)value : lowest);
  }
}
