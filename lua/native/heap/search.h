/* Finds the new userdata that no script can reach, in microseconds where a collection takes
 * milliseconds. It only reads the heap.
 *
 * While LuaJIT is marking, it lists each marked object that could lead to an unmarked one. The
 * search starts from those lists, as the end of the cycle would, and visits only unmarked objects.
 * Unlike the collector, it follows weak references and all that a finaliser might see. */
#ifndef TH_HEAP_SEARCH_H
#define TH_HEAP_SEARCH_H

#include <lua.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct th_heap_search th_heap_search;

/* Whether a userdata's finaliser is known to use no Lua value. */
typedef bool th_heap_is_inert(const void *memory, size_t bytes);

/* Pushes a userdata that holds a search. It gives NULL if this LuaJIT's layout is not known. */
th_heap_search *th_heap_push_search(lua_State *state, th_heap_is_inert *is_inert);

/* Gets the collector ready, with an effort in proportion to the bytes of the tensors that were made
 * since the last call. Finalisers may run. */
bool th_heap_prepare(lua_State *state, th_heap_search *search, int64_t new_bytes);

/* Searches everything but the table `watched`, straight after th_heap_prepare has given true. It
 * gives false if there was too much to visit. `work` gets about the number of values read. */
bool th_heap_run(lua_State *state, th_heap_search *search, const void *watched, int64_t *work);

typedef enum th_heap_fate {
  TH_HEAP_GONE,     /* The collector has taken it. */
  TH_HEAP_MARKED,   /* It will outlive this cycle, whether it can be reached or not. */
  TH_HEAP_REACHED,  /* It is still in use. */
  TH_HEAP_UNREACHED /* Only `watched` leads to it. */
} th_heap_fate;

typedef struct th_heap_finding {
  th_heap_fate fate;
  void *memory;
  const void *environment;
} th_heap_finding;

/* What a search that has just succeeded says of the userdata in the array part of `watched`. */
th_heap_finding th_heap_find(const th_heap_search *search, int position);

#endif
