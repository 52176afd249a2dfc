/* The loop of each element-wise formula, for one level and one element type. */
#include "cpu/loops/loops.h"
#include "cpu/loops/vector.h"

typedef th_vector vector_formula(th_vector a, th_vector b, th_vector c, th_vector s, th_vector t);

typedef struct arguments {
  th_vector s, t;
  th_element *result;
  const th_element *a, *b, *c;
  int64_t moving[3]; /* All ones, or zero for an input that stands still. */
} arguments;

typedef uint8_t flag_vector __attribute__((vector_size(TH_LANES)));

TH_INLINE void write_flags(char *to, th_mask set, int64_t lanes) {
#if TH_VECTOR_BYTES == 64
  if (sizeof(th_element) >= 4) {
    _mm_mask_storeu_epi8(to, (__mmask16)((1U << lanes) - 1),
                         _mm_maskz_set1_epi8((__mmask16)th_lane_bits(set), 1));
    return;
  }
#elif TH_VECTOR_BYTES == 32
  if (sizeof(th_element) >= 4) {
    /* Puts bit i into byte i. */
    const uint64_t spread = (th_lane_bits(set) * 0x0101010101010101U) & 0x8040201008040201U;
    const uint64_t flags = ((spread + 0x7F7F7F7F7F7F7F7FU) >> 7U) & 0x0101010101010101U;
    memcpy(to, &flags, (size_t)lanes);
    return;
  }
#endif
  const flag_vector flags = __builtin_convertvector(-set, flag_vector);
  memcpy(to, &flags, (size_t)lanes);
}

TH_INLINE void evaluate(vector_formula *formula, int tensors, bool as_flags, const arguments *with,
                        int64_t at, int64_t lanes) {
  const th_vector none = {0};
  const th_vector a = tensors > 0 ? th_load_lanes(with->a + (at & with->moving[0]), lanes) : none;
  const th_vector b = tensors > 1 ? th_load_lanes(with->b + (at & with->moving[1]), lanes) : none;
  const th_vector c = tensors > 2 ? th_load_lanes(with->c + (at & with->moving[2]), lanes) : none;
  const th_vector result = formula(a, b, c, with->s, with->t);
  if (as_flags) {
    write_flags((char *)with->result + at, result != 0, lanes);
  } else {
    th_store_lanes(with->result + at, lanes, result);
  }
}

/* The tail goes through the same vector code, so an element rounds alike wherever it stands. */
TH_INLINE void map(vector_formula *formula, int tensors, bool as_flags, void *result,
                   const void *const *inputs, int64_t count, const th_scalar *numbers,
                   unsigned still) {
  th_element s = 0;
  th_element t = 0;
  memcpy(&s, &numbers[0], sizeof s);
  memcpy(&t, &numbers[1], sizeof t);
  arguments with = {th_splat(s),
                    th_splat(t),
                    result,
                    tensors > 0 ? inputs[0] : NULL,
                    tensors > 1 ? inputs[1] : NULL,
                    tensors > 2 ? inputs[2] : NULL,
                    {-1, -1, -1}};
  /* The only input of a formula is never said to stand still. */
  for (int i = 0; tensors > 1 && i < tensors; i++) {
    with.moving[i] = (int64_t)((still >> i) & 1U) - 1;
  }
  TH_EACH_VECTOR(count, evaluate(formula, tensors, as_flags, &with, at, lanes));
}

#define LOOP(kind, name, tensors, as_flags)                                         \
  static void kind##_##name(void *result, const void *const *inputs, int64_t count, \
                            const th_scalar *numbers, unsigned still) {             \
    map(formula_##name, tensors, as_flags, result, inputs, count, numbers, still);  \
  }
/* The compiler drops the flag loop of a formula that is no comparison. */
#define LOOPS(name, tensors, formula)                                                    \
  TH_INLINE th_vector formula_##name(th_vector a, th_vector b, th_vector c, th_vector s, \
                                     th_vector t) {                                      \
    (void)a, (void)b, (void)c, (void)s, (void)t;                                         \
    return formula;                                                                      \
  }                                                                                      \
  LOOP(map, name, tensors, false) LOOP(flag, name, tensors, true)
#define TH_POINTWISE(name, types, tensors, rules, formula) \
  TH_IF_##types(LOOPS(name, tensors, formula))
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
