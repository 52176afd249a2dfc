/* From a kernel's source to code for a card. */
#ifndef TH_CUDA_COMPILE_H
#define TH_CUDA_COMPILE_H

/* The files that kernels include, which the build embeds. */
extern const char *const th_header_names[], *const th_header_texts[];
extern const int th_header_count;

/* An image for cuModuleLoadData, from the disk's cache or else from NVRTC. The caller frees it. It
 * fails and gives NULL otherwise. */
char *th_cuda_compile(const char *source, int capability);

#endif
