/* The loop of each element-wise formula, for one level and one element type. */
#include "cpu/loops/formulas.h"

typedef struct arguments {
  th_vector s, t;
  th_element *result;
  const th_element *inputs[3];
  int64_t moving[3]; /* All ones, or zero for an input that stands still. */
  bool streams;
} arguments;

/* Elements of 4 or 8 bytes are compared this many at a time, to make one vector of flags. */
enum { FLAG_GROUP = 32 };

#if TH_VECTOR_BYTES > 16
/* Bit i is lane i, which holds 0 or 1. */
TH_INLINE uint64_t flag_bits(th_vector flags) {
#if TH_VECTOR_BYTES == 64
  const __m512i lanes = (__m512i)flags;
  return sizeof(th_element) == 4 ? _mm512_test_epi32_mask(lanes, lanes)
                                 : _mm512_test_epi64_mask(lanes, lanes);
#else
  return th_lane_bits((th_mask)flags > 0);
#endif
}

/* Bit i becomes byte i. */
TH_INLINE __m256i spread_bits(uint32_t bits) {
#if TH_VECTOR_BYTES == 64
  return _mm256_maskz_set1_epi8(bits, 1);
#else
  const int64_t each = 0x0101010101010101;
  const __m256i bytes = _mm256_shuffle_epi8(_mm256_set1_epi32((int)bits),
                                            _mm256_setr_epi64x(0, each, 2 * each, 3 * each));
  return _mm256_min_epu8(bytes & _mm256_set1_epi64x((int64_t)0x8040201008040201),
                         _mm256_set1_epi8(1));
#endif
}
#endif

TH_INLINE th_vector evaluate(th_vector_formula *formula, int tensors, const arguments *with,
                             int64_t at, int64_t lanes) {
  th_vector values[3] = {{0}};
#pragma GCC unroll 3
  for (int i = 0; i < tensors; i++) {
    values[i] = th_load_lanes(with->inputs[i] + (at & with->moving[i]), lanes);
  }
  return formula(values[0], values[1], values[2], with->s, with->t);
}

TH_INLINE void write_flags(th_vector_formula *formula, int tensors, const arguments *with,
                           int64_t count) {
  typedef int8_t flag_vector __attribute__((vector_size(TH_LANES)));
  char *flags = (char *)with->result;
  int64_t done = 0;
#if TH_VECTOR_BYTES > 16
  for (; sizeof(th_element) >= 4 && done + FLAG_GROUP <= count; done += FLAG_GROUP) {
    uint64_t bits = 0;
#pragma GCC unroll 8
    for (int at = 0; at < FLAG_GROUP; at += TH_LANES) {
      bits |= flag_bits(evaluate(formula, tensors, with, done + at, TH_LANES)) << at;
    }
    _mm256_storeu_si256((void *)(flags + done), spread_bits((uint32_t)bits));
  }
#endif
  TH_EACH_VECTOR(count - done,
                 const th_mask set = evaluate(formula, tensors, with, done + at, lanes) != 0;
                 const flag_vector narrow = __builtin_convertvector(-set, flag_vector);
                 memcpy(flags + done + at, &narrow, (size_t)lanes));
}

TH_INLINE void write_values(th_vector_formula *formula, int tensors, const arguments *with,
                            int64_t count) {
  TH_EACH_VECTOR(count, const th_vector value = evaluate(formula, tensors, with, at, lanes);
                 lanes == TH_LANES && with->streams
                     ? th_stream(with->result + at, value)
                     : th_store_lanes(with->result + at, lanes, value));
}

/* The tail goes through the same vector code, so an element rounds alike wherever it stands. */
TH_INLINE void map(th_vector_formula *formula, int tensors, int common, bool as_flags, void *result,
                   const void *const *inputs, int64_t count, const th_scalar *numbers,
                   unsigned modes) {
  arguments with = {th_number_in_every_lane(&numbers[0]),
                    th_number_in_every_lane(&numbers[1]),
                    result,
                    {NULL},
                    {-1, -1, -1},
                    (modes & TH_STREAMS) != 0};
  th_vector still[TH_FORMULA_OPERANDS - 1];
#pragma GCC unroll 3
  for (int i = 0; i < tensors; i++) {
    with.inputs[i] = inputs[i];
    /* The only input of a formula is never said to stand still. */
    if (tensors > 1 && (modes >> i & 1U) != 0) {
      still[i] = th_splat(*with.inputs[i]);
      with.inputs[i] = (const th_element *)&still[i];
      with.moving[i] = 0;
    }
  }
  if (as_flags) {
    write_flags(formula, tensors, &with, count);
  } else if (common != 0 && with.s[0] == (th_element)common) {
    with.s = th_splat((th_element)common);
    write_values(formula, tensors, &with, count);
  } else {
    write_values(formula, tensors, &with, count);
  }
}

/* A value of `s` that gets a loop of its own, in which the compiler simplifies the formula, or 0.
 * Integers are slow to multiply by 1, and a square is much less work than a power. */
#define COMMON_NUMBER(name, rules) \
  (TH_FORMULA_##name == TH_FORMULA_power_number ? 2 : !TH_REAL_BITS && ((rules)&TH_ACCUMULATES))
#define LOOP(kind, name, tensors, common, as_flags)                                           \
  static void kind##_##name(void *result, const void *const *inputs, int64_t count,           \
                            const th_scalar *numbers, unsigned modes) {                       \
    map(th_formula_##name, tensors, common, as_flags, result, inputs, count, numbers, modes); \
  }
/* The compiler drops the flag loop of a formula that is no comparison. */
#define TH_POINTWISE(name, types, tensors, rules, formula)                  \
  TH_IF_##types(LOOP(map, name, tensors, COMMON_NUMBER(name, rules), false) \
                    LOOP(flag, name, tensors, 0, true))
#include "core/formulas.def"
#undef TH_POINTWISE

th_map_loop *const TH_TABLE(th_map_loops, TH_TYPE)[TH_FORMULA_COUNT] = {
#define TH_POINTWISE(name, types, ...) TH_IF_##types([TH_FORMULA_##name] = map_##name, )
#include "core/formulas.def"
#undef TH_POINTWISE
};

th_map_loop *const TH_TABLE(th_flag_loops, TH_TYPE)[TH_FORMULA_COUNT] = {
#define TH_POINTWISE(name, types, tensors, rules, formula) \
  TH_IF_##types([TH_FORMULA_##name] = ((rules)&TH_COMPARES) ? flag_##name : NULL, )
#include "core/formulas.def"
};
