/* OpenBLAS, loaded on first use: start-up stays quick, and its kernels can be chosen first. */
#ifndef TH_CPU_OPENBLAS_H
#define TH_CPU_OPENBLAS_H

#include "core/status.h"

typedef void th_routine(void);

/* Finds a Fortran routine for Float or Double by its name without the letter, such as "gemm". */
th_status th_openblas_routine(th_routine **routine, const char *name, th_type type);

/* Every call of a routine stands between these two. Entering sets the most threads that it may use,
 * and fails if OpenBLAS would not find its working memory, which it would wait for without end. */
typedef struct th_openblas_call {
  int threads, threads_before;
} th_openblas_call;
th_status th_openblas_enter(th_openblas_call *call, int threads);
void th_openblas_leave(const th_openblas_call *call);

#endif
