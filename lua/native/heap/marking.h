/* Has LuaJIT do the marking of its next cycle early, and then wait as long as it would have. */
#ifndef TH_HEAP_MARKING_H
#define TH_HEAP_MARKING_H

#include "heap/layout.h"

typedef struct th_heap_marking {
  bool must_finish;    /* The present cycle is to run to its end. */
  bool has_waited;     /* The present cycle has been marked early. */
  uint64_t live_bytes; /* What survived the last cycle that did not wait. */
} th_heap_marking;

/* Takes steps that cost about as much as marking so many objects, and gives whether all is marked.
 * Finalisers may run. */
bool th_heap_mark_ahead(lua_State *state, th_heap_marking *marking, int64_t most_steps);

#endif
