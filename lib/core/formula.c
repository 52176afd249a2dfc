#include "core/formula.h"

const th_formula th_formulas[TH_FORMULA_COUNT] = {
#define TH_POINTWISE(name, types, tensors, rules, formula) \
  {#name, TH_FORMULA_##name, types, tensors, rules},
#include "core/formulas.def"
#undef TH_POINTWISE
};

const th_formula *th_formula_named(const char *name) {
  for (int id = 0; id < TH_FORMULA_COUNT; id++) {
    if (strcmp(th_formulas[id].name, name) == 0) {
      return &th_formulas[id];
    }
  }
  return NULL;
}
