/* The ways in which the CPU convolves. All but the first give TH_UNSUPPORTED, and write nothing, if
 * the build or the task does not suit them. */
#ifndef TH_CPU_CONVOLUTION_H
#define TH_CPU_CONVOLUTION_H

#include "cpu/cpu.h"

/* Sets `count` elements to an output plane's bias. */
static inline void th_fill_with_bias(const th_convolution_task *task, char *to, int64_t plane,
                                     int64_t count) {
  const int64_t bytes = th_bytes(task->type);
  th_cpu_loops->cast[task->type][task->type](to, bytes, task->bias + plane * bytes, 0, count);
}

/* By unfolding the windows into a matrix, and multiplying. */
th_status th_convolve_unfolded(const th_convolution_task *task);
th_status th_convolve_depthwise(const th_convolution_task *task);
th_status th_convolve_singles(const th_convolution_task *task);
/* Gives TH_NUMERICAL_ERROR if a result is not finite: it may have turned an infinity into NaN. */
th_status th_convolve_by_winograd(const th_convolution_task *task);
/* For floats. */
th_status th_convolve_by_onednn(const th_convolution_task *task);

typedef struct th_kept_filters {
  char *data;   /* NULL if the task's filters are not worth keeping, or cannot be kept. */
  bool *filled; /* The caller sets it once `data` holds them. */
} th_kept_filters;

/* Room for the task's reordered filters, which lasts while the weight stays as it is. */
th_kept_filters th_find_kept_filters(const th_convolution_task *task, int64_t bytes);

#endif
