/* Loading and launching kernels on the entered GPU. After a failure these do nothing. */
#ifndef TH_CUDA_LAUNCH_H
#define TH_CUDA_LAUNCH_H

#include <stdio.h>

#include "cache.h"
#include "transfer.h"

typedef struct th_module th_module;

/* Writes the source that a key stands for. */
typedef void th_source_writer(FILE *source, const void *key);
/* Compiles it at first use. Every byte of the key counts. NULL after a failure. */
th_module *th_module_for(th_source_writer *write, const void *key, size_t bytes);
/* A file of cuda/kernels, for one element type. The name is a literal. */
th_module *th_typed_module(const char *file, th_type type);

/* Such as "TH_FLOAT". */
const char *th_type_constant(th_type type);
/* Source that defines th_element and ELEMENT_TYPE. In formulas, integers wrap on overflow. */
void th_write_element_type(FILE *source, th_type type, bool for_formulas);

/* The threads of a block that shares `count` things. */
int th_threads_sharing(int64_t count);
/* The name is a literal. Kernels loop, so fewer blocks than asked for may be started. */
void th_launch(th_module *module, const char *name, int64_t blocks, int threads,
               const void *arguments);
/* With a thread for each of `count` things. */
void th_launch_each(th_module *module, const char *name, int64_t count, const void *arguments);

/* Takes operand order[i] of the plan as operand i, or with -1 none. NULL keeps the plan's order. It
 * fails if there are too many dimensions. */
void th_make_walk(walk *made, const th_plan *plan, int operands, const int *order);

#endif
