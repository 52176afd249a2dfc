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
const th_element_loops TH_TABLE(th_element_loops, TH_TYPE)[] = {{.add_at = add_at}};
#else
TH_INLINE element better(element a, element b, bool least) {
  return (least ? a < b : a > b) ? a : b;
}

TH_INLINE element extreme_of(const element *x, int64_t count, bool least) {
  /* The two halves, which may share an element, make two chains of comparisons. */
  const element *second = x + count / 2;
  element best[] = {x[0], x[0]};
#pragma GCC unroll 2
  for (int64_t i = 0; i < count - count / 2; i++) {
    best[0] = better(x[i], best[0], least);
    best[1] = better(second[i], best[1], least);
  }
  return better(best[0], best[1], least);
}

static int64_t extreme(const void *elements, int64_t count, bool least) {
  return least ? extreme_of(elements, count, true) : extreme_of(elements, count, false);
}

/* Narrow elements are added in the narrowest type that a piece of them cannot overflow. */
static int64_t sum(const void *elements, int64_t count) {
  enum { PIECE = 256 };
  const element *x = elements;
  int64_t total = 0;
  int64_t done = 0;
  for (; sizeof(element) < 4 && done + PIECE <= count; done += PIECE) {
    __typeof__(_Generic(*x, uint8_t
                        : (uint16_t)0, int8_t
                        : (int16_t)0, default
                        : (int32_t)0)) part = 0;
    for (int i = 0; i < PIECE; i++) {
      part = (__typeof__(part))(part + x[done + i]);
    }
    total += part;
  }
  for (; done < count; done++) {
    total += x[done];
  }
  return total;
}

static int64_t nonzero_count(const void *elements, int64_t count) {
  enum { PIECE = 64 };
  const element *x = elements;
  int64_t total = 0;
  int64_t done = 0;
  for (; sizeof(element) < 4 && done + PIECE <= count; done += PIECE) {
    element part = 0;
    for (int i = 0; i < PIECE; i++) {
      part = (element)(part + (x[done + i] != 0));
    }
    total += part;
  }
  for (; done < count; done++) {
    total += x[done] != 0;
  }
  return total;
}

const th_element_loops TH_TABLE(th_element_loops,
                                TH_TYPE)[] = {{add_at, extreme, sum, nonzero_count}};
#endif
