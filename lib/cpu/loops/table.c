/* The conversions between types, and the table of all the loops of one level. */
#include "cpu/loops/loops.h"

#ifdef __F16C__
#include <immintrin.h>
#endif

/* Converts the leading elements with the processor's own instructions, and returns how many. */
TH_INLINE int64_t cast_halves(th_type to_type, char *to, th_type from_type, const char *from,
                              int64_t count) {
  int64_t done = 0;
#ifdef __F16C__
  for (; to_type == TH_FLOAT && from_type == TH_HALF && done + 8 <= count; done += 8) {
    _mm256_storeu_ps((float *)to + done,
                     _mm256_cvtph_ps(_mm_loadu_si128((const void *)(from + 2 * done))));
  }
  for (; to_type == TH_HALF && from_type == TH_FLOAT && done + 8 <= count; done += 8) {
    _mm_storeu_si128((void *)(to + 2 * done),
                     _mm256_cvtps_ph(_mm256_loadu_ps((const float *)from + done), 0));
  }
#else
  (void)to_type, (void)to, (void)from_type, (void)from, (void)count;
#endif
  return done;
}

TH_INLINE void cast(th_type to_type, char *to, int64_t to_step, th_type from_type, const char *from,
                    int64_t from_step, int64_t count) {
  const int64_t to_bytes = th_bytes(to_type);
  const int64_t from_bytes = th_bytes(from_type);
  if (to_step != to_bytes || (from_step != from_bytes && from_step != 0)) {
    for (int64_t i = 0; i < count; i++) {
      th_convert(to_type, to + i * to_step, from_type, from + i * from_step);
    }
  } else if (from_step == 0) {
    th_scalar value;
    th_convert(to_type, &value, from_type, from);
    for (int64_t i = 0; i < count; i++) {
      th_convert(to_type, to + i * to_bytes, to_type, &value);
    }
  } else if (to_type == from_type) {
    memmove(to, from, (size_t)(count * to_bytes));
  } else {
    for (int64_t i = cast_halves(to_type, to, from_type, from, count); i < count; i++) {
      th_convert(to_type, to + i * to_bytes, from_type, from + i * from_bytes);
    }
  }
}

// clang-format off
#define EACH_SOURCE(X, to) X(to, TH_BYTE) X(to, TH_CHAR) X(to, TH_SHORT) X(to, TH_INT) \
                           X(to, TH_LONG) X(to, TH_HALF) X(to, TH_FLOAT) X(to, TH_DOUBLE)
#define EACH_PAIR(X) EACH_SOURCE(X, TH_BYTE) EACH_SOURCE(X, TH_CHAR) EACH_SOURCE(X, TH_SHORT) \
                     EACH_SOURCE(X, TH_INT) EACH_SOURCE(X, TH_LONG) EACH_SOURCE(X, TH_HALF) \
                     EACH_SOURCE(X, TH_FLOAT) EACH_SOURCE(X, TH_DOUBLE)
// clang-format on

#define CAST_LOOP(to_type, from_type)                                                   \
  static void cast_##to_type##_##from_type(char *to, int64_t to_step, const char *from, \
                                           int64_t from_step, int64_t count) {          \
    cast(to_type, to, to_step, from_type, from, from_step, count);                      \
  }
EACH_PAIR(CAST_LOOP)

#define CAST_ENTRY(to_type, from_type) [to_type][from_type] = cast_##to_type##_##from_type,
static th_cast_loop *const casts[TH_TYPE_COUNT][TH_TYPE_COUNT] = {EACH_PAIR(CAST_ENTRY)};

#ifdef __AVX2__
static void stream(char *to, const char *from, int64_t bytes) {
  for (int64_t at = 0; at < bytes; at += 32) {
    _mm256_stream_si256((void *)(to + at), _mm256_loadu_si256((const void *)(from + at)));
  }
}
#endif

#define MAP(type) TH_TABLE(th_map_loops, type)
#define REDUCE(type) TH_TABLE(th_reduction_loops, type)
#define LAYERS(type) TH_TABLE(th_layer_loops, type)
typedef th_map_loop *const map_table[];
extern map_table MAP(BYTE), MAP(CHAR), MAP(SHORT), MAP(INT), MAP(LONG), MAP(FLOAT), MAP(DOUBLE);
extern const th_layer_loops LAYERS(FLOAT), LAYERS(DOUBLE);
extern const th_reduction_loops REDUCE(LONG)[], REDUCE(FLOAT)[], REDUCE(DOUBLE)[];

const th_loops TH_TABLE(th_loops, ALL) = {
    .level = TH_LEVEL_NAME,
#ifdef __AVX2__
    .stream = stream,
#endif
    .cast = casts,
    .map = {MAP(BYTE), MAP(CHAR), MAP(SHORT), MAP(INT), MAP(LONG), NULL, MAP(FLOAT), MAP(DOUBLE)},
    .reduce = {[TH_LONG] = REDUCE(LONG), [TH_FLOAT] = REDUCE(FLOAT), [TH_DOUBLE] = REDUCE(DOUBLE)},
    .layers = {[TH_FLOAT] = &LAYERS(FLOAT), [TH_DOUBLE] = &LAYERS(DOUBLE)},
};
