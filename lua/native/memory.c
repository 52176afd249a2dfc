#include "memory.h"

#include "native.h"

enum { LEAST_GROWTH = 64 << 20, MOST_GROWTH = 128 << 20, GROWTH_STEP = 8 << 20 };

th_lua_memory *th_lua_push_memory(lua_State *state) {
  static const char key[] = "torch.native.memory";
  lua_getfield(state, LUA_REGISTRYINDEX, key);
  if (lua_isnil(state, -1)) {
    lua_pop(state, 1);
    *(th_lua_memory *)lua_newuserdata(state, sizeof(th_lua_memory)) =
        (th_lua_memory){.least_in_use = th_lua_pressure(),
                        .allowed_growth = LEAST_GROWTH,
                        .collected_at = th_lua_seconds_on(CLOCK_MONOTONIC)};
    lua_pushvalue(state, -1);
    lua_setfield(state, LUA_REGISTRYINDEX, key);
  }
  return lua_touserdata(state, -1);
}

/* A loop that does little but make results would spend half its time in collections, so it may
 * leave more garbage between them. Other programs keep to the least. */
static void pace(th_lua_memory *memory, double working, double collecting) {
  if (working < 5 * collecting && memory->allowed_growth < MOST_GROWTH) {
    memory->allowed_growth += GROWTH_STEP;
  } else if (working > 20 * collecting && memory->allowed_growth > LEAST_GROWTH) {
    memory->allowed_growth -= GROWTH_STEP;
  }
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
      growth > memory->allowed_growth && growth > INT64_C(2048) * lua_gc(state, LUA_GCCOUNT, 0);
  if (!(pressed || memory->new_handles > least_handles + memory->heap_kilobytes * 4) ||
      !lua_gc(state, LUA_GCISRUNNING, 0)) {
    return;
  }
  const int64_t before = memory->new_handles;
  const double start = th_lua_seconds_on(CLOCK_MONOTONIC);
  finish_cycle(state);
  /* A cycle that was already under way has spared the newest garbage. */
  if (th_lua_growth(memory) > memory->allowed_growth / 4 ||
      memory->new_handles > least_handles / 2) {
    finish_cycle(state);
  }
  const double end = th_lua_seconds_on(CLOCK_MONOTONIC);
  if (pressed) {
    pace(memory, start - memory->collected_at, end - start);
  }
  /* Finalised userdata, at sixteen a kilobyte, stay in the heap until the next collection. */
  const int64_t heap = lua_gc(state, LUA_GCCOUNT, 0) - (before - memory->new_handles) / 16;
  memory->least_in_use = th_lua_pressure();
  memory->new_handles = 0;
  memory->heap_kilobytes = heap > 0 ? heap : 0;
  memory->collected_at = end;
}
