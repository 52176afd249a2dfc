/* The CPU's fused kernels of transformers. */
#ifndef TH_CPU_LAYERS_TRANSFORMER_H
#define TH_CPU_LAYERS_TRANSFORMER_H

#include "cpu/cpu.h"
#include "cpu/loops/transformer.h"

extern const th_transformer_kernels th_cpu_transformer;

th_status th_cpu_attend(const th_attention_task *task);

#endif
