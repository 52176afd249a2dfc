/* The GPU's random numbers, drawn on the CPU. th_kernels describes both functions. */
#ifndef TH_CUDA_CPU_RANDOM_H
#define TH_CUDA_CPU_RANDOM_H

#include "generators.h"

void th_emulated_draw(const th_plan *plan, th_generator *generator, const th_draw_task *task);
th_status th_emulated_multinomial(th_tensor *indices, th_generator *generator,
                                  const th_tensor *weights, bool replace);

#endif
