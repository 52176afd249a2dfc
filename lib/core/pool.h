/* Small blocks, kept by each thread for reuse. A collector frees them in thousands, and malloc
 * would then hand their pages back to the system, only to ask for them again. */
#ifndef TH_CORE_POOL_H
#define TH_CORE_POOL_H

#include <stddef.h>

/* Each use has lists of its own. Blocks then come back in the order in which they were taken, so
 * they stay in the order of their addresses, which the processor can fetch ahead. */
typedef enum th_pool_use { TH_FOR_TENSORS, TH_FOR_STORAGES, TH_FOR_ELEMENTS } th_pool_use;

/* As malloc and free, for any size above zero. Any thread may give a block back. */
void *th_pool_take(th_pool_use use, size_t bytes);
void th_pool_give(th_pool_use use, void *block, size_t bytes);

#endif
