/* Sequentially consistent operations on counters that several threads share. */
#ifndef TH_COMPAT_ATOMIC_H
#define TH_COMPAT_ATOMIC_H

#include "THGeneral.h"

/* The suffixes of the functions' names, and the counters' types. */
#define TH_EACH_COUNTER(X) X(, int) X(Long, long) X(Ptrdiff, ptrdiff_t)

/* Add returns the value before the addition, and CompareAndSwap returns whether it swapped. */
#define TH_DECLARE_ATOMICS(Suffix, type)                           \
  TH_API type THAtomicGet##Suffix(type volatile *counter);         \
  TH_API void THAtomicSet##Suffix(type volatile *counter, type n); \
  TH_API type THAtomicAdd##Suffix(type volatile *counter, type n); \
  TH_API type THAtomicCompareAndSwap##Suffix(type volatile *counter, type expected, type n);
TH_EACH_COUNTER(TH_DECLARE_ATOMICS)

TH_API void THAtomicIncrementRef(int volatile *counter);
/* Returns true when the count reaches 0. */
TH_API int THAtomicDecrementRef(int volatile *counter);

#endif
