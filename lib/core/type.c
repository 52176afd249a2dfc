#include "core/type.h"

#define NAME(with, constant, name, ...) #name,
const char *th_type_name(th_type type) {
  static const char *const names[] = {TH_EACH_TYPE(NAME, )};
  return names[type];
}

#define C_NAME(with, constant, name, held, ...) #held,
const char *th_type_c_name(th_type type) {
  static const char *const names[] = {TH_EACH_TYPE(C_NAME, )};
  return names[type];
}

int th_type_size(th_type type) { return (int)th_bytes(type); }

double th_round_to(th_type type, double value) {
  th_scalar element;
  th_store(type, &element, value);
  return th_load(type, &element);
}

void th_store_saturated(th_type type, void *element, double value) {
  const int64_t highest = th_highest_exact(type);
  const int64_t lowest = type == TH_BYTE ? 0 : -highest - 1;
  if (value >= (double)highest) {
    th_store_integer(type, element, highest);
  } else {
    th_store_integer(type, element, value > (double)lowest ? (int64_t)value : lowest);
  }
}
