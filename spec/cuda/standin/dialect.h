/* The words of cuda/kernels/dialect.h on a CPU. One thread runs at a time, so nothing is atomic. */
#ifndef STANDIN_DIALECT_H
#define STANDIN_DIALECT_H

#include <stddef.h>
#include <stdint.h>

typedef struct standin_place {
  int thread, threads;
  int64_t block, blocks;
  void (*barrier)(void);
} standin_place;

typedef struct standin_kernel {
  void (*run)(const void *arguments);
  size_t argument_bytes;
  int cooperative;
  standin_place *place;
} standin_kernel;

#ifdef STANDIN_KERNEL
static standin_place here;

#define DEFINE_KERNEL(name, type, cooperative)                                             \
  static void body_##name(type with);                                                      \
  static void run_##name(const void *arguments) { body_##name(*(const type *)arguments); } \
  const standin_kernel kernel_##name = {run_##name, sizeof(type), cooperative, &here};     \
  static void body_##name(const type with)
#define KERNEL(name, type) DEFINE_KERNEL(name, type, 0)
#define COOPERATIVE(name, type) DEFINE_KERNEL(name, type, 1)
#define SHARED static
#define BARRIER() here.barrier()
#define WRAPPING(type) type /* The compiler is told to wrap. */
#define UNROLLED
#define ROLLED
#define THREAD here.thread
#define THREADS here.threads
#define BLOCK here.block
#define BLOCKS here.blocks

#define SWAP_IF(type, at, expected, value) \
  __sync_val_compare_and_swap((type *)(at), expected, value)
#define swap_if_32(at, expected, value) SWAP_IF(uint32_t, at, expected, value)
#define swap_if_64(at, expected, value) SWAP_IF(uint64_t, at, expected, value)
#define add_64(at, value) (*(int64_t *)(at) += (value))
#define raise_64(at, value) (*(at) = *(at) > (value) ? *(at) : (value))
#define add_float(at, value) (*(float *)(at) += (value))
#endif

#endif
