/* Convolution with filters of one element, which is a product of the arrays as they lie. */
#include "cpu/layers/convolution.h"

/* On small planes oneDNN is faster, as it takes several in one product. */
static bool suits(const th_convolution_task *task) {
  enum { LEAST_POSITIONS = 128 };
  bool fits = task->groups == 1 && task->size == 1 && task->positions >= LEAST_POSITIONS &&
              task->positions <= INT32_MAX;
  for (int i = 0; i < TH_MAX_WINDOW_AXES; i++) {
    fits = fits && task->windows[i].step == 1 && task->windows[i].padding == 0;
  }
  return fits;
}

static th_matrices pictures(const th_convolution_task *task, char *data, int64_t planes) {
  return (th_matrices){
      data, task->batch, planes, task->positions, planes * task->positions, task->positions, 1};
}

static void fill_with_bias(int64_t plane, void *context) {
  const th_convolution_task *task = context;
  th_fill_with_bias(task, task->output + plane * task->positions * th_bytes(task->type),
                    plane % task->outputs, task->positions);
}

th_status th_convolve_singles(const th_convolution_task *task) {
  if (!suits(task)) {
    return TH_UNSUPPORTED;
  }
  const th_matrices input = pictures(task, task->input, task->inputs);
  const th_matrices output = pictures(task, task->output, task->outputs);
  th_matrices weights = {
      task->weight, task->batch, task->outputs, task->inputs, 0, task->inputs, 1};
  if (task->pass == TH_TO_INPUT) {
    return th_cpu_multiply(
        &(th_product_task){task->type, 0, 1, input, th_transposed(weights), output});
  }
  if (task->pass == TH_TO_WEIGHT) {
    weights.count = 1;
    return th_cpu_multiply(
        &(th_product_task){task->type, 0, 1, weights, output, th_transposed(input)});
  }
  if (task->bias != NULL) {
    const int64_t planes = task->batch * task->outputs;
    th_parallel(th_threads_for(planes, task->positions), planes, fill_with_bias, (void *)task);
  }
  return th_cpu_multiply(
      &(th_product_task){task->type, task->bias != NULL, 1, output, weights, input});
}
