/* Small blocks, kept by each thread for reuse. A collector frees them in thousands, and malloc
 * would then hand their pages back to the system, only to ask for them again. */
#ifndef TH_CORE_POOL_H
#define TH_CORE_POOL_H

#include <stddef.h>

/* As malloc and free, for any size above zero. Any thread may give a block back. */
void *th_pool_take(size_t bytes);
void th_pool_give(void *block, size_t bytes);

#endif
