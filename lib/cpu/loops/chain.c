/* The links of a chain, for one level and one floating-point type. Each ends by calling the next.
 */
#include "cpu/loops/chain.h"

#include "cpu/loops/formulas.h"

#define LINK_PARAMETERS                                                                            \
  const th_link *link, char *const *slots, th_vector v0, th_vector v1, th_vector v2, th_vector v3, \
      th_vector v4, th_vector v5, th_vector v6, th_vector v7
typedef void link_code(LINK_PARAMETERS);
typedef th_vector held[TH_CHAIN_VECTORS];

TH_INLINE void pass_on(const th_link *link, char *const *slots, held v) {
  ((link_code *)link[1].code)(link + 1, slots, v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]);
}

/* Defines a link whose statements work on the array `v`. */
#define LINK(name, ...)                        \
  static void name(LINK_PARAMETERS) {          \
    held v = {v0, v1, v2, v3, v4, v5, v6, v7}; \
    __VA_ARGS__;                               \
    pass_on(link, slots, v);                   \
  }

TH_INLINE void apply(held v, const th_link *link, char *const *slots, th_vector_formula *formula,
                     int tensors, int held_input) {
  const th_vector s = th_number_in_every_lane(&link->numbers[0]);
  const th_vector t = th_number_in_every_lane(&link->numbers[1]);
#pragma GCC unroll 8
  for (int64_t i = 0; i < TH_CHAIN_VECTORS; i++) {
    th_vector inputs[] = {v[i], v[i], v[i]};
#pragma GCC unroll 3
    for (int input = 0; input < tensors; input++) {
      if (input != held_input) {
        inputs[input] =
            th_load_lanes(slots[link->slots[input + 1]] + i * TH_VECTOR_BYTES, TH_LANES);
      }
    }
    v[i] = formula(inputs[0], inputs[1], inputs[2], s, t);
  }
}

/* The formula of the power 2, which th_pow_uniform then need not look for in every vector. */
TH_INLINE th_vector squared(th_vector a, th_vector b, th_vector c, th_vector s, th_vector t) {
  (void)s;
  return th_formula_power_number(a, b, c, th_splat((th_element)2), t);
}

typedef enum direction { LOADING, STORING, STREAMING } direction;

TH_INLINE void move(held v, char *memory, direction way) {
#pragma GCC unroll 8
  for (int64_t i = 0; i < TH_CHAIN_VECTORS; i++) {
    char *at = memory + i * TH_VECTOR_BYTES;
    if (way == LOADING) {
      v[i] = th_load_lanes(at, TH_LANES);
    } else if (way == STORING) {
      th_store_lanes(at, TH_LANES, v[i]);
    } else {
      th_stream(at, v[i]);
    }
  }
}

static __attribute__((noinline)) void call_loop(const th_link *link, char *const *slots) {
  const void *inputs[] = {slots[link->slots[1]], slots[link->slots[2]], slots[link->slots[3]]};
  link->loop(slots[link->slots[0]], inputs, (int64_t)TH_CHAIN_VECTORS * TH_LANES, link->numbers, 0);
}

LINK(square, apply(v, link, slots, squared, 1, 0))
LINK(load, move(v, slots[link->slots[0]], LOADING))
LINK(store, move(v, slots[link->slots[0]], STORING))
LINK(stream, move(v, slots[link->slots[0]], STREAMING))
LINK(call, call_loop(link, slots); memset(v, 0, sizeof v))

static void end(LINK_PARAMETERS) {
  (void)link, (void)slots, (void)v0, (void)v1, (void)v2, (void)v3, (void)v4, (void)v5, (void)v6,
      (void)v7;
}

static void run(const th_link *links, char *const *slots) {
  const th_vector none = {0};
  ((link_code *)links->code)(links, slots, none, none, none, none, none, none, none, none);
}

// clang-format off
#define EACH_LINK(X)                                                                             \
  X(add, 0) X(add, 1) X(subtract, 0) X(subtract, 1) X(multiply, 0) X(multiply, 1) X(divide, 0)   \
  X(divide, 1) X(max, 0) X(max, 1) X(min, 0) X(min, 1) X(addcmul, 0) X(addcmul, 1) X(addcmul, 2) \
  X(addcdiv, 0) X(addcdiv, 1) X(addcdiv, 2) X(add_number, 0) X(subtract_number, 0)               \
  X(subtract_from, 0) X(multiply_number, 0) X(divide_number, 0) X(number_divide, 0)              \
  X(max_number, 0) X(min_number, 0) X(clamp, 0) X(neg, 0) X(abs, 0) X(cinv, 0) X(sqrt, 0) X(rsqrt, 0) \
  X(tanh, 0) X(sigmoid, 0) X(exp, 0)
#define FORMULA_LINK(name, input) \
  LINK(name##_##input, apply(v, link, slots, th_formula_##name, TH_TENSORS_##name, input))
#define FORMULA_ENTRY(name, input) [TH_FORMULA_##name][input] = (th_link_code *)name##_##input,
EACH_LINK(FORMULA_LINK)
static th_link_code *const formulas[TH_FORMULA_COUNT][TH_FORMULA_OPERANDS - 1] = {EACH_LINK(FORMULA_ENTRY)};
// clang-format on

const th_chain_loops TH_TABLE(th_chain_loops, TH_TYPE) = {
    .length = (int64_t)TH_CHAIN_VECTORS * TH_LANES,
    .run = run,
    .formulas = formulas,
    .square = (th_link_code *)square,
    .load = (th_link_code *)load,
    .store = (th_link_code *)store,
    .stream = (th_link_code *)stream,
    .call = (th_link_code *)call,
    .end = (th_link_code *)end,
};
