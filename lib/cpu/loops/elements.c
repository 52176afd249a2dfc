/* Loops on single elements, for one level and one type. */
#include "cpu/loops/loops.h"

typedef TH_ELEMENT element;

static void add_at(char *const *data, const int64_t *step, int64_t count, int64_t slice_step) {
  const char *sources = data[0];
  const char *indices = data[1];
  char *targets = data[2];
  const int64_t steps[] = {step[0], step[1], step[2]};
  for (int64_t i = 0; i < count; i++) {
    const int64_t slice = *(const int64_t *)(indices + i * steps[1]) - 1;
    element *target = (element *)(targets + i * steps[2] + slice * slice_step);
    *target = (element)(*target + *(const element *)(sources + i * steps[0]));
  }
}

#if TH_REAL_BITS
#define extreme NULL
#else
static int64_t extreme(const void *elements, int64_t count, bool least) {
  const element *x = elements;
  element lowest = x[0];
  element highest = x[0];
  for (int64_t i = 0; i < count; i++) {
    lowest = x[i] < lowest ? x[i] : lowest;
    highest = x[i] > highest ? x[i] : highest;
  }
  return least ? lowest : highest;
}
#endif

const th_element_loops TH_TABLE(th_element_loops, TH_TYPE)[] = {{add_at, extreme}};
