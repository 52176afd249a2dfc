/* What one Lua state knows of the memory behind its userdata. */
#ifndef TH_LUA_MEMORY_H
#define TH_LUA_MEMORY_H

#include <lua.h>
#include <th.h>

enum { TH_LUA_LEAST_GROWTH = 64 << 20 };

typedef struct th_lua_memory {
  int64_t least_in_use; /* Since the last collection that th_lua_relieve ran. */
  int64_t new_handles;  /* Made since then, less those finalised. */
  int64_t heap_kilobytes;
} th_lua_memory;

/* Pushes the state's one userdata of this kind. */
th_lua_memory *th_lua_push_memory(lua_State *state);

static inline int64_t th_lua_growth(th_lua_memory *memory) {
  const int64_t in_use = th_memory_in_use();
  memory->least_in_use = in_use < memory->least_in_use ? in_use : memory->least_in_use;
  return in_use - memory->least_in_use;
}

/* Runs the collector if that is due. */
void th_lua_relieve(lua_State *state, th_lua_memory *memory);

#endif
