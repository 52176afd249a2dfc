/* Fused steps as a chain of links, which hand their values on in the processor's registers. */
#ifndef TH_CPU_LOOPS_CHAIN_H
#define TH_CPU_LOOPS_CHAIN_H

#include "cpu/loops/loops.h"

/* A chain takes this many vectors at a time, which is as many as a call can pass in registers. */
enum { TH_CHAIN_VECTORS = 8, TH_CHAIN_BYTES = TH_CHAIN_VECTORS * TH_LINE_BYTES };

/* Only the loops know the true type, which has vectors in it. */
typedef void th_link_code(void);

typedef struct th_link {
  th_link_code *code;
  int slots[TH_FORMULA_OPERANDS];
  const th_scalar *numbers;
  th_map_loop *loop;
} th_link;

typedef struct th_chain_loops {
  int64_t length; /* The elements in one turn of a chain. */
  /* Runs the links once, on the memory that each slot points at. */
  void (*run)(const th_link *links, char *const *slots);
  /* [formula][input]: makes the held values that input, and holds the result. Only the commonest
   * formulas have these. */
  th_link_code *const (*formulas)[TH_FORMULA_OPERANDS - 1];
  th_link_code *square;
  /* These take up the values of the first slot, and write the held ones to it. */
  th_link_code *load, *store, *stream;
  th_link_code *call; /* Runs the link's loop from and to memory, and holds nothing afterwards. */
  th_link_code *end;
} th_chain_loops;

#endif
