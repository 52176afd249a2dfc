/* Each card's generator, and the kernels that follow from its draws. They ignore the CPU's
 * generator that they are given. */
#ifndef TH_CUDA_GENERATORS_H
#define TH_CUDA_GENERATORS_H

#include "cards.h"
#include "philox.h"

/* Takes the next call of the entered card's generator, unless the operation has failed. */
th_philox_task th_card_next_draw(th_type type, const th_draw_task *task);
void th_card_randperm(th_tensor *result, th_generator *generator);
th_status th_card_multinomial(th_tensor *indices, th_generator *generator, const th_tensor *weights,
                              bool replace, void (*sample)(const th_sample_task *task));

static inline void th_drop(th_tensor **tensor) { th_tensor_release(*tensor); }

/* Declares an empty tensor that is released on every way out of the block. */
#define TH_HELD(name, type, device)                         \
  __attribute__((cleanup(th_drop))) th_tensor *name = NULL; \
  TH_TRY(th_tensor_new(&(name), type, device))

#endif
