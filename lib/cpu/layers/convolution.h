/* The two ways in which the CPU convolves. */
#ifndef TH_CPU_CONVOLUTION_H
#define TH_CPU_CONVOLUTION_H

#include "cpu/cpu.h"

/* By unfolding the windows into a matrix, and multiplying. */
th_status th_convolve_unfolded(const th_convolution_task *task);
/* For floats. Gives TH_UNSUPPORTED, and writes nothing, if the build or the task does not suit. */
th_status th_convolve_by_onednn(const th_convolution_task *task);

#endif
