#include "memory.h"

#include "nursery.h"

th_lua_memory *th_lua_push_memory(lua_State *state) {
  static const char key[] = "torch.native.memory";
  lua_getfield(state, LUA_REGISTRYINDEX, key);
  if (lua_isnil(state, -1)) {
    lua_pop(state, 1);
    th_lua_memory *memory = lua_newuserdata(state, sizeof *memory);
    *memory = (th_lua_memory){.least_in_use = th_lua_pressure()};
    th_lua_open_nursery(state, memory);
    lua_pushvalue(state, -1);
    lua_setfield(state, LUA_REGISTRYINDEX, key);
  }
  return lua_touserdata(state, -1);
}

/* LUA_GCCOLLECT would sweep the whole heap twice. */
static void finish_cycle(lua_State *state) {
  enum { STEP_KILOBYTES = 1 << 20 };
  while (!lua_gc(state, LUA_GCSTEP, STEP_KILOBYTES)) {
  }
}

/* The collector sees only the few bytes of a userdata. It knows nothing of the elements, and
 * finalises userdata more slowly than a loop can make them. So it is run once either has grown by
 * enough to pay for a collection, unless the program has stopped it. */
void th_lua_relieve(lua_State *state, th_lua_memory *memory) {
  const int64_t least_handles = 16384;
  const int64_t growth = th_lua_growth(memory);
  const bool pressed =
      growth > TH_LUA_ALLOWED_GROWTH && growth > INT64_C(2048) * lua_gc(state, LUA_GCCOUNT, 0);
  if (!(pressed || memory->new_handles > least_handles + memory->heap_kilobytes * 4) ||
      !lua_gc(state, LUA_GCISRUNNING, 0)) {
    return;
  }
  const int64_t before = memory->new_handles;
  const int64_t in_use = th_lua_pressure();
  finish_cycle(state);
  /* A cycle that was already under way has spared the newest garbage. */
  if (th_lua_growth(memory) > TH_LUA_ALLOWED_GROWTH / 4 ||
      memory->new_handles > least_handles / 2) {
    finish_cycle(state);
  }
  /* Finalised userdata, at sixteen a kilobyte, stay in the heap until the next collection. */
  const int64_t heap = lua_gc(state, LUA_GCCOUNT, 0) - (before - memory->new_handles) / 16;
  memory->least_in_use = th_lua_pressure();
  memory->new_handles = 0;
  /* What was freed still counts towards the nursery's next search. */
  memory->allowed_before_search -= in_use - memory->least_in_use;
  memory->heap_kilobytes = heap > 0 ? heap : 0;
}
