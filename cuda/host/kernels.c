#include "kernels.h"

th_status th_cuda_refuse(const char *what) {
  th_cuda_fail(TH_UNSUPPORTED, "%s has no GPU kernel: copy the tensors to the CPU", what);
  return th_settle(TH_OK);
}

static th_status alias_setup(th_tensor *aliases, th_tensor *weights) {
  (void)aliases, (void)weights;
  return th_cuda_refuse("the alias method");
}

static void alias_draw(th_tensor *indices, th_generator *generator, const th_tensor *aliases,
                       const th_tensor *thresholds) {
  (void)generator, (void)aliases, (void)thresholds;
  const th_status status = alias_setup(indices, NULL);
  th_defer_failure(status, th_last_error());
}

const th_kernels th_cuda_kernels = {
    .copy = th_cuda_copy,
    .map = th_cuda_map,
    .fuse = th_cuda_fuse,
    .sequence = th_cuda_sequence,
    .reduce_all = th_cuda_reduce_all,
    .reduce = th_cuda_reduce,
    .scan = th_cuda_scan,
    .extremes = th_cuda_extremes,
    .histogram = th_cuda_histogram,
    .order = th_cuda_sort,
    .gather = th_cuda_gather,
    .scatter = th_cuda_scatter,
    .masked_move = th_cuda_masked_move,
    .multiply = th_cuda_multiply,
    .multiplies_narrow = th_cuda_multiplies_narrow,
    .factorisations = &th_cuda_factorisations,
    .layers = &th_cuda_layers,
    .draw = th_cuda_draw,
    .randperm = th_card_randperm,
    .multinomial = th_cuda_multinomial,
    .alias_setup = alias_setup,
    .alias_draw = alias_draw,
};
