/* The CPU as a device, and the choice of its instruction set. */
#include <stdio.h>
#include <stdlib.h>

#include "cpu/cpu.h"
#include "cpu/layers/transformer.h"

extern const th_loops th_loops_baseline_ALL, th_loops_avx2_ALL, th_loops_avx512_ALL;

const th_loops *th_cpu_loops = &th_loops_baseline_ALL;

int64_t th_cpu_streaming_bytes = INT64_MAX;

#ifdef __x86_64__
/* Streaming pays once the last cache is outgrown, and has been measured to do so only on AMD. Linux
 * knows the part of that cache that a core can use, where the processor tells only the total. */
__attribute__((constructor)) static void measure_cache(void) {
  __builtin_cpu_init();
  FILE *file = __builtin_cpu_is("amd")
                   ? fopen("/sys/devices/system/cpu/cpu0/cache/index3/size", "re")
                   : NULL;
  char text[32] = "";
  if (file != NULL) {
    const long kilobytes = fgets(text, sizeof text, file) != NULL ? strtol(text, NULL, 10) : 0;
    th_cpu_streaming_bytes = kilobytes > 0 ? kilobytes * 1024 : INT64_MAX;
    (void)fclose(file);
  }
}

__attribute__((constructor)) static void choose_level(void) {
  __builtin_cpu_init();
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl");
  const th_loops *const higher[] = {avx2 ? &th_loops_avx2_ALL : NULL,
                                    avx512 ? &th_loops_avx512_ALL : NULL, NULL};
  const char *limit = getenv("TH_CPU_LEVEL");
  for (int i = 0; higher[i] != NULL && !(limit && strcmp(limit, th_cpu_loops->level) == 0); i++) {
    th_cpu_loops = higher[i];
  }
}
#endif

const char *th_cpu_level(void) { return th_cpu_loops->level; }

const th_device *th_cpu(void) {
  static const th_kernels kernels = {
      .copy = th_cpu_copy,
      .map = th_cpu_map,
      .fuse = th_cpu_fuse,
      .sequence = th_cpu_sequence,
      .reduce_all = th_cpu_reduce_all,
      .reduce = th_cpu_reduce,
      .scan = th_cpu_scan,
      .extremes = th_cpu_extremes,
      .histogram = th_cpu_histogram,
      .order = th_cpu_order,
      .gather = th_cpu_gather,
      .scatter = th_cpu_scatter,
      .masked_move = th_cpu_masked_move,
      .multiply = th_cpu_multiply,
      .multiply_mixed = th_cpu_multiply_mixed,
      .mend_distances = th_cpu_mend_distances,
      .fourier = th_cpu_fourier,
      .factorisations = &th_cpu_factorisations,
      .layers = &th_cpu_layers,
      .transformer = &th_cpu_transformer,
      .draw = th_cpu_draw,
      .draw_numbers = th_cpu_draw_numbers,
      .randperm = th_cpu_randperm,
      .multinomial = th_cpu_multinomial,
      .alias_setup = th_cpu_alias_setup,
      .alias_draw = th_cpu_alias_draw,
  };
  static const th_device cpu = {"cpu", &th_cpu_allocator, &kernels, NULL, NULL};
  return &cpu;
}
