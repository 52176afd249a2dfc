/* The switches that choose how a GPU computes. On the CPU they are only kept. */
#include <stdatomic.h>

#include "th_cuda.h"

static atomic_bool switches[TH_CUDA_SWITCH_COUNT];

bool th_cuda_is_on(th_cuda_switch which) {
  return (unsigned)which < TH_CUDA_SWITCH_COUNT && switches[which];
}

void th_cuda_turn(th_cuda_switch which, bool on) {
  if ((unsigned)which < TH_CUDA_SWITCH_COUNT) {
    switches[which] = on;
  }
}
