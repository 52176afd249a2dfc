/* The task of the Fourier kernel. It stands alone, so that the kernel's C++ can include it. */
#ifndef TH_CORE_FOURIER_H
#define TH_CORE_FOURIER_H

#include "th/base.h"

/* Transforms packed rows. A complex number is two elements. */
typedef struct th_fourier_task {
  th_type type; /* Float or Double. */
  bool inverse;
  bool real;      /* Whether the signal is. Its spectrum then has length / 2 + 1 numbers. */
  int64_t length; /* Of the signal. */
  int64_t rows;
  int64_t result_step, source_step; /* In elements. A spectrum that is too short ends in zeros. */
  char *result;
  const char *source;
} th_fourier_task;

#endif
