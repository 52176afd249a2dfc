/* The Fourier kernel for one thread, at two levels of instruction set. False means out of memory.
 */
#ifndef TH_CPU_FOURIER_ROWS_H
#define TH_CPU_FOURIER_ROWS_H

#include "core/fourier.h"

#ifdef __cplusplus
extern "C" {
#endif

bool th_fourier_rows_baseline(const th_fourier_task *task);
bool th_fourier_rows_avx2(const th_fourier_task *task);

#ifdef __cplusplus
}
#endif

#endif
