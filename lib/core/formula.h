/* The names of the element-wise formulas and of the reductions, for operations and devices. */
#ifndef TH_CORE_FORMULA_H
#define TH_CORE_FORMULA_H

#include "core/type.h"
#include "th/math.h"

enum { TH_FORMULA_OPERANDS = 4 }; /* The result, a, b and c. */

typedef enum th_type_set { TH_INTEGERS = 1, TH_REALS = 2, TH_ALL = 3 } th_type_set;

typedef enum th_rule {
  /* Into a result that is `a` and overlaps itself, each position works on what is there by then. */
  TH_ACCUMULATES = 1,
  /* The last tensor is a divisor: for integers, zero is an error. */
  TH_DIVIDES = 2,
  /* The numbers are bounds or counts: out of an integer type's range, they go to its nearest end.
   */
  TH_SATURATES = 4,
  /* The result may be Byte, and a number that an integer type cannot hold is compared exactly. */
  TH_COMPARES = 8,
  /* The number is a divisor. */
  TH_DIVIDES_BY_NUMBER = 16,
  /* The numbers become elements of the result as they are, so they are converted like elements. */
  TH_STORES = 32,
  /* `a` is a Byte mask, and the other tensors have the result's type. */
  TH_CHOOSES = 64,
} th_rule;

typedef enum th_formula_id {
#define TH_POINTWISE(name, ...) TH_FORMULA_##name,
#include "core/formulas.def"
#undef TH_POINTWISE
  TH_FORMULA_COUNT
} th_formula_id;

struct th_formula {
  const char *name;
  th_formula_id id;
  th_type_set types;
  int tensors;
  int rules;
};

extern const th_formula th_formulas[TH_FORMULA_COUNT];

typedef enum th_reduction {
#define TH_REDUCTION(name, ...) TH_REDUCTION_##name,
#include "core/reductions.def"
#undef TH_REDUCTION
  TH_REDUCTION_COUNT
} th_reduction;

#endif
