/* The little that kernels use of CUDA. They are otherwise C, so that the specs can run them on a
 * CPU by defining these words otherwise. */
#ifndef TH_CUDA_DIALECT_H
#define TH_CUDA_DIALECT_H

#ifdef __CUDACC_RTC__
/* A COOPERATIVE kernel may use barriers and shared memory. */
#define KERNEL(name, type) extern "C" __global__ void __launch_bounds__(256) name(const type with)
#define COOPERATIVE KERNEL
#define SHARED __shared__
#define BARRIER() __syncthreads()
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define THREAD ((int)threadIdx.x)
#define THREADS ((int)blockDim.x)
#define BLOCK ((int64_t)blockIdx.x)
#define BLOCKS ((int64_t)gridDim.x)
#define swap_if_32(at, expected, value) atomicCAS((unsigned *)(at), expected, value)
#define swap_if_64(at, expected, value) \
  atomicCAS((unsigned long long *)(at), (unsigned long long)(expected), (unsigned long long)(value))
#define add_64(at, value) atomicAdd((unsigned long long *)(at), (unsigned long long)(value))
#define add_float(at, value) atomicAdd((float *)(at), value)
#define raise_64(at, value) atomicMax((unsigned long long *)(at), (unsigned long long)(value))

/* NVRTC has no switch that makes signed overflow wrap, so formulas compute on this in place of an
 * integer. */
template <typename T>
struct wrapping {
  T value;
  wrapping() = default;
  template <typename U>
  wrapping(U other) : value((T)other) {}
  template <typename U>
  explicit operator U() const {
    return (U)value;
  }
#define ARITHMETIC(op)                                                 \
  friend wrapping operator op(wrapping a, wrapping b) {                \
    return (unsigned long long)a.value op(unsigned long long) b.value; \
  }
#define COMPARISON(op) \
  friend bool operator op(wrapping a, wrapping b) { return a.value op b.value; }
  // clang-format off
  ARITHMETIC(+) ARITHMETIC(-) ARITHMETIC(*) ARITHMETIC(&) ARITHMETIC(|) ARITHMETIC(^)
  COMPARISON(<) COMPARISON(<=) COMPARISON(>) COMPARISON(>=) COMPARISON(==) COMPARISON(!=)
  friend wrapping operator-(wrapping a) { return 0 - a; }
  // clang-format on
};
#define WRAPPING(type) wrapping<type>
#endif

#define PLAIN(type) type

#include "arguments.h"
#include "core/scalar.h"

/* Shares the numbers below `count` among all the threads, or among those of this block. Most
 * threads take one, and unrolling would only slow the compiler. */
#define EACH(i, count) \
  ROLLED               \
  for (int64_t i = BLOCK * THREADS + THREAD; i < (count); i += BLOCKS * THREADS)
#define EACH_IN_BLOCK(i, count) for (int64_t i = THREAD; i < (count); i += THREADS)
/* Shares them among the blocks. */
#define EACH_BLOCK(i, count) \
  ROLLED                     \
  for (int64_t i = BLOCK; i < (count); i += BLOCKS)

/* Finds each operand's element at a position of the walk. Dividing in 32 bits is much quicker. */
TH_INLINE void locate(char **at, const walk *plan, int operands, int64_t position) {
  UNROLLED
  for (int i = 0; i < operands; i++) {
    at[i] = plan->data[i];
  }
  ROLLED
  for (int d = 0; d < plan->rank; d++) {
    int64_t rest = 0;
    if (d + 1 < plan->rank) {
      rest = plan->count <= UINT32_MAX ? (int64_t)((uint32_t)position / (uint32_t)plan->size[d])
                                       : position / plan->size[d];
    }
    const int64_t own = position - rest * plan->size[d];
    UNROLLED
    for (int i = 0; i < operands; i++) {
      at[i] += own * plan->step[d * operands + i];
    }
    position = rest;
  }
}

TH_INLINE void add_to(th_type type, void *element, const void *term) {
  if (th_is_integer(type)) {
    th_store_integer(type, element,
                     (int64_t)((uint64_t)th_load_integer(type, element) +
                               (uint64_t)th_load_integer(type, term)));
  } else {
    th_store(type, element, th_load(type, element) + th_load(type, term));
  }
}

/* Adds to an element that other threads may add to. A narrow one is changed inside its word. */
TH_INLINE void add_atomically(th_type type, char *element, const void *term) {
  if (type == TH_FLOAT) {
    add_float(element, *(const float *)term);
  } else if (type == TH_LONG) {
    add_64(element, *(const int64_t *)term);
  } else {
    const uint64_t skipped = (uint64_t)element % (type == TH_DOUBLE ? 8 : 4);
    char *word = element - skipped;
    for (uint64_t seen = 0, expected = 1; seen != expected;) {
      expected = seen;
      uint64_t changed = expected;
      th_scalar sum;
      memcpy(&sum, (char *)&changed + skipped, (size_t)th_bytes(type));
      add_to(type, &sum, term);
      memcpy((char *)&changed + skipped, &sum, (size_t)th_bytes(type));
      seen = type == TH_DOUBLE ? swap_if_64(word, expected, changed)
                               : swap_if_32(word, (uint32_t)expected, (uint32_t)changed);
    }
  }
}

#endif
