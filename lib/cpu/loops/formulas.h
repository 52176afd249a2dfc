/* Each formula of this compilation's type as a function of vectors, th_formula_NAME. */
#ifndef TH_CPU_LOOPS_FORMULAS_H
#define TH_CPU_LOOPS_FORMULAS_H

#include "cpu/loops/loops.h"
#include "cpu/loops/vector.h"

typedef th_vector th_vector_formula(th_vector a, th_vector b, th_vector c, th_vector s,
                                    th_vector t);

#define VECTOR_FORMULA(name, tensors, formula)                                              \
  enum { TH_TENSORS_##name = (tensors) };                                                   \
  TH_INLINE th_vector th_formula_##name(th_vector a, th_vector b, th_vector c, th_vector s, \
                                        th_vector t) {                                      \
    (void)a, (void)b, (void)c, (void)s, (void)t;                                            \
    return formula;                                                                         \
  }
#define TH_POINTWISE(name, types, tensors, rules, formula) \
  TH_IF_##types(VECTOR_FORMULA(name, tensors, formula))
#include "core/formulas.def"
#undef TH_POINTWISE

TH_INLINE th_vector th_number_in_every_lane(const th_scalar *number) {
  th_element value = 0;
  memcpy(&value, number, sizeof value);
  return th_splat(value);
}

#endif
