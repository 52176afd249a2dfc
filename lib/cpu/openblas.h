/* OpenBLAS, loaded on first use: start-up stays quick, and its kernels can be chosen first. */
#ifndef TH_CPU_OPENBLAS_H
#define TH_CPU_OPENBLAS_H

#include "core/status.h"

typedef void th_routine(void);

/* Finds a Fortran routine for Float or Double by its name without the letter, such as "gemm". */
th_status th_openblas_routine(th_routine **routine, const char *name, th_type type);

#endif
