/* Marks a function whose loops are compiled for each instruction set. */
#ifndef TH_IMAGE_LANES_H
#define TH_IMAGE_LANES_H

/* The choice is made before ThreadSanitizer has started. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

#endif
