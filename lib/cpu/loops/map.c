/* The loop of each element-wise formula, for one level and one element type. */
#include "cpu/loops/loops.h"
#include "cpu/loops/vector.h"

typedef th_vector vector_formula(th_vector a, th_vector b, th_vector c, th_vector s, th_vector t);

typedef struct arguments {
  char *result;
  const char *a, *b, *c;
  th_vector s, t;
} arguments;

TH_INLINE void evaluate(vector_formula *formula, int tensors, const arguments *with, int64_t at,
                        int64_t bytes) {
  const th_vector none = {0};
  const th_vector a = tensors > 0 ? th_read(with->a + at, bytes) : none;
  const th_vector b = tensors > 1 ? th_read(with->b + at, bytes) : none;
  const th_vector c = tensors > 2 ? th_read(with->c + at, bytes) : none;
  th_write(with->result + at, formula(a, b, c, with->s, with->t), bytes);
}

/* The tail goes through the same vector code, so an element rounds alike wherever it stands. */
TH_INLINE void map(vector_formula *formula, int tensors, void *result, const void *const *inputs,
                   int64_t count, const th_scalar *numbers) {
  th_element s = 0;
  th_element t = 0;
  memcpy(&s, &numbers[0], sizeof s);
  memcpy(&t, &numbers[1], sizeof t);
  const arguments with = {result, inputs[0], inputs[1], inputs[2], th_splat(s), th_splat(t)};
  const int64_t bytes = count * (int64_t)sizeof(th_element);
  int64_t at = 0;
  for (; at + TH_VECTOR_BYTES <= bytes; at += TH_VECTOR_BYTES) {
    evaluate(formula, tensors, &with, at, TH_VECTOR_BYTES);
  }
  if (at < bytes) {
    evaluate(formula, tensors, &with, at, bytes - at);
  }
}

#define MAP_LOOP(name, tensors, formula)                                                 \
  TH_INLINE th_vector formula_##name(th_vector a, th_vector b, th_vector c, th_vector s, \
                                     th_vector t) {                                      \
    (void)a, (void)b, (void)c, (void)s, (void)t;                                         \
    return formula;                                                                      \
  }                                                                                      \
  static void map_##name(void *result, const void *const *inputs, int64_t count,         \
                         const th_scalar *numbers) {                                     \
    map(formula_##name, tensors, result, inputs, count, numbers);                        \
  }
#define TH_POINTWISE(name, types, tensors, rules, formula) \
  TH_IF_##types(MAP_LOOP(name, tensors, formula))
#include "core/formulas.def"
#undef TH_POINTWISE

th_map_loop *const TH_TABLE(th_map_loops, TH_TYPE)[TH_FORMULA_COUNT] = {
#define TH_POINTWISE(name, types, ...) TH_IF_##types([TH_FORMULA_##name] = map_##name, )
#include "core/formulas.def"
};
