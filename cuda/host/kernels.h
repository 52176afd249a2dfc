/* The GPU's kernels. th_kernels describes each. */
#ifndef TH_CUDA_KERNELS_H
#define TH_CUDA_KERNELS_H

#include "generators.h"
#include "launch.h"

extern const th_kernels th_cuda_kernels;
extern const th_factorisations th_cuda_factorisations;
extern const th_layer_kernels th_cuda_layers;

void th_cuda_copy(const th_plan *plan);
void th_cuda_map(const th_plan *plan, const th_map_task *task);
th_status th_cuda_fuse(const th_plan *plan, const th_fused_task *task);
void th_cuda_reduce_all(const th_plan *plan, const th_reduce_task *task, th_scalar *total);
void th_cuda_reduce(const th_plan *plan, const th_reduce_task *task);
void th_cuda_scan(const th_plan *plan, const th_reduce_task *task);
void th_cuda_extremes(const th_plan *plan, bool least);
/* The running sum of a plan's operand, in the plan's order, into packed Longs. */
void th_cuda_count_up(int64_t *sums, const th_plan *plan, int operand);
void th_cuda_histogram(const th_plan *plan, double low, double high);
th_status th_cuda_sort(const th_plan *plan, const th_order_task *task);
void th_cuda_gather(const th_plan *plan, int64_t step);
void th_cuda_scatter(const th_plan *plan, int64_t step, bool accumulate);
void th_cuda_masked_move(const th_plan *plan, char *packed, bool to_packed);
/* th_remote describes it. */
void th_cuda_screen(const th_plan *plan, const th_index_rule *rule);
th_status th_cuda_multiply(const th_product_task *task);
/* With `tf32`, the tensor cores may keep only 10 bits of each float factor's fraction. */
th_status th_cuda_multiply_as(const th_product_task *task, bool tf32);
bool th_cuda_multiplies_narrow(th_type type);
th_status th_cuda_convolve(const th_convolution_task *task);
/* Solves a * x = b in the place of `b`, for the first `size` rows and columns of a triangle. */
void th_cuda_solve_triangle(const th_tensor *a, int64_t size, th_tensor *b, bool upper,
                            bool transposed, bool unit_diagonal);
void th_cuda_sequence(const th_plan *plan, double first, double span, double parts);
void th_cuda_draw(const th_plan *plan, th_generator *generator, const th_draw_task *task);
th_status th_cuda_multinomial(th_tensor *indices, th_generator *generator, const th_tensor *weights,
                              bool replace);
/* Without the bias. False if cuDNN is not there, or does not take the task. */
bool th_cuda_convolve_by_cudnn(const th_convolution_task *task);

/* For what has no kernel. */
th_status th_cuda_refuse(const char *what);

#endif
