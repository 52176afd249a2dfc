/* The conversions between types, and the table of all the loops of one level. */
#include "cpu/loops/chain.h"
#include "cpu/loops/loops.h"
#include "cpu/loops/transformer.h"
#include "cpu/loops/winograd.h"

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

TH_INLINE void cast_each(th_type to_type, char *to, int64_t to_step, th_type from_type,
                         const char *from, int64_t from_step, int64_t count) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) {
    th_convert(to_type, to + i * to_step, from_type, from + i * from_step);
  }
}

/* The channels of a picture and the parts of complex numbers lie a few elements apart. With a step
 * that it knows, the compiler takes them out of whole vectors. Returns whether the step was such.
 */
TH_INLINE bool take_interleaved(th_type type, char *restrict to, const char *restrict from,
                                int64_t from_step, int64_t count) {
  const int64_t bytes = th_bytes(type);
  if (from_step == 2 * bytes) {
    cast_each(type, to, bytes, type, from, 2 * bytes, count);
  } else if (from_step == 3 * bytes) {
    cast_each(type, to, bytes, type, from, 3 * bytes, count);
  } else if (from_step == 4 * bytes) {
    cast_each(type, to, bytes, type, from, 4 * bytes, count);
  } else {
    return false;
  }
  return true;
}

TH_INLINE void cast(th_type to_type, char *to, int64_t to_step, th_type from_type, const char *from,
                    int64_t from_step, int64_t count) {
  const int64_t to_bytes = th_bytes(to_type);
  const int64_t from_bytes = th_bytes(from_type);
  if (to_step != to_bytes || (from_step != from_bytes && from_step != 0)) {
    if (to_type != from_type || to_step != to_bytes ||
        !take_interleaved(to_type, to, from, from_step, count)) {
      cast_each(to_type, to, to_step, from_type, from, from_step, count);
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

/* A macro cannot expand inside itself, so the inner list is put off until a second scan. */
#define NOTHING
#define LATER() TH_EACH_TYPE
#define SCAN_AGAIN(...) __VA_ARGS__
#define EACH_SOURCE(X, to_type, ...) LATER NOTHING()(X, to_type)
#define EACH_PAIR(X) SCAN_AGAIN(TH_EACH_TYPE(EACH_SOURCE, X))

#define CAST_LOOP(to_type, from_type, ...)                                              \
  static void cast_##to_type##_##from_type(char *to, int64_t to_step, const char *from, \
                                           int64_t from_step, int64_t count) {          \
    cast(to_type, to, to_step, from_type, from, from_step, count);                      \
  }
EACH_PAIR(CAST_LOOP)

#define CAST_ENTRY(to_type, from_type, ...) [to_type][from_type] = cast_##to_type##_##from_type,
static th_cast_loop *const casts[TH_TYPE_COUNT][TH_TYPE_COUNT] = {EACH_PAIR(CAST_ENTRY)};

#define OF(name, type) TH_TABLE(th_##name, type)
#define EVERY_TYPE(name)                                                                           \
  OF(name, BYTE), OF(name, CHAR), OF(name, SHORT), OF(name, INT), OF(name, LONG), OF(name, FLOAT), \
      OF(name, DOUBLE)
#define BY_TYPE(name)                                                                     \
  {                                                                                       \
    OF(name, BYTE), OF(name, CHAR), OF(name, SHORT), OF(name, INT), OF(name, LONG), NULL, \
        OF(name, FLOAT), OF(name, DOUBLE)                                                 \
  }
#define EXACT_TYPES(name) OF(name, LONG), OF(name, FLOAT), OF(name, DOUBLE)
#define BY_EXACT_TYPE(name) \
  { [TH_LONG] = OF(name, LONG), [TH_FLOAT] = OF(name, FLOAT), [TH_DOUBLE] = OF(name, DOUBLE) }
#define BY_WIDTH(name)                                                                \
  {                                                                                   \
    [TH_INT] = OF(name, INT), [TH_FLOAT] = OF(name, INT), [TH_LONG] = OF(name, LONG), \
    [TH_DOUBLE] = OF(name, LONG)                                                      \
  }

typedef th_map_loop *const map_table[];
typedef const th_reduction_loops reduction_table[];
typedef const th_element_loops element_table[];
typedef const th_extreme_loops extreme_table[];
extern map_table EVERY_TYPE(map_loops), EVERY_TYPE(flag_loops);
extern element_table EVERY_TYPE(element_loops);
extern reduction_table EXACT_TYPES(reduction_loops);
extern extreme_table EXACT_TYPES(extreme_loops);
extern const th_layer_loops OF(layer_loops, FLOAT), OF(layer_loops, DOUBLE);
extern const th_transformer_loops OF(transformer_loops, FLOAT), OF(transformer_loops, DOUBLE);
extern const th_winograd_loops OF(winograd_loops, FLOAT)[], OF(winograd_loops, DOUBLE)[];
extern reduction_table OF(float_sums, FLOAT);
extern const th_chain_loops OF(chain_loops, FLOAT), OF(chain_loops, DOUBLE);
extern const th_row_loops OF(row_loops, LONG);
th_product_loop EXACT_TYPES(product), OF(thin_product, FLOAT), OF(thin_product, DOUBLE);
th_transpose_loop OF(transpose, INT), OF(transpose, LONG);
th_compress_loop OF(compress, INT), OF(compress, LONG);
th_unfold_loop OF(unfold, FLOAT), OF(unfold, DOUBLE);
th_sample_loop OF(sample, DOUBLE);
th_bins_loop OF(bins, DOUBLE);

const th_loops TH_TABLE(th_loops, ALL) = {
    .level = TH_LEVEL_NAME,
    .rows = &OF(row_loops, LONG),
    .cast = casts,
    .map = BY_TYPE(map_loops),
    .flag = BY_TYPE(flag_loops),
    .elements = BY_TYPE(element_loops),
    .transpose = BY_WIDTH(transpose),
    .compress = BY_WIDTH(compress),
    .product = BY_EXACT_TYPE(product),
    .thin_product = {[TH_FLOAT] = OF(thin_product, FLOAT), [TH_DOUBLE] = OF(thin_product, DOUBLE)},
    .float_sums = OF(float_sums, FLOAT),
    .extremes = BY_EXACT_TYPE(extreme_loops),
    .chain = {[TH_FLOAT] = &OF(chain_loops, FLOAT), [TH_DOUBLE] = &OF(chain_loops, DOUBLE)},
    .unfold = {[TH_FLOAT] = OF(unfold, FLOAT), [TH_DOUBLE] = OF(unfold, DOUBLE)},
    .sample = OF(sample, DOUBLE),
    .bins = OF(bins, DOUBLE),
    .reduce = BY_EXACT_TYPE(reduction_loops),
    .layers = {[TH_FLOAT] = &OF(layer_loops, FLOAT), [TH_DOUBLE] = &OF(layer_loops, DOUBLE)},
    .transformer =
        {[TH_FLOAT] = &OF(transformer_loops, FLOAT), [TH_DOUBLE] = &OF(transformer_loops, DOUBLE)},
    .winograd = {[TH_FLOAT] = OF(winograd_loops, FLOAT), [TH_DOUBLE] = OF(winograd_loops, DOUBLE)},
};
