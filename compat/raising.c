/* An error must be raised in the coroutine that is running, and Lua's API cannot say which that is.
 * So each thread remembers coroutines that it has seen, and follows their calls of `resume`. */
#include "raising.h"

#include <lauxlib.h>
#include <stdbool.h>

#include "THGeneral.h"

enum { MAIN, LATEST, KNOWN_COUNT };

/* Both belong to the Lua state that has this registry, and are kept alive by it. */
static _Thread_local lua_State *known[KNOWN_COUNT];
static _Thread_local const void *known_registry;

static const char *const anchors[KNOWN_COUNT] = {"luaT.main", "luaT.latest"};

/* Whether a coroutine is running, or is waiting for one that it has resumed. */
static bool is_active(lua_State *state) {
  lua_Debug frame;
  return state != NULL && lua_status(state) == 0 && lua_getstack(state, 0, &frame);
}

/* coroutine.resume has the coroutine as its argument, and coroutine.wrap has it as an upvalue. */
static lua_State *resumed_by(lua_State *state) {
  lua_Debug frame;
  const int top = lua_gettop(state);
  lua_State *other = NULL;
  if (lua_getstack(state, 0, &frame) && lua_getinfo(state, "f", &frame) &&
      lua_iscfunction(state, -1) && lua_tocfunction(state, -1) == NULL) {
    other = lua_tothread(state, lua_getupvalue(state, -1, 1) != NULL ? -1 : 1);
  }
  lua_settop(state, top);
  return is_active(other) ? other : NULL;
}

static void raise_in_lua(const char *message, void *unused) {
  (void)unused;
  lua_State *running = known[is_active(known[LATEST]) ? LATEST : MAIN];
  if (!is_active(running)) {
    return;
  }
  for (lua_State *next = resumed_by(running); next != NULL; next = resumed_by(next)) {
    running = next;
  }
  luaL_error(running, "%s", message);
}

static int forget_state(lua_State *state) {
  if (known_registry == lua_topointer(state, LUA_REGISTRYINDEX)) {
    known_registry = known[MAIN] = known[LATEST] = NULL;
  }
  return 0;
}

static void forget_on_close(lua_State *state) {
  if (luaL_newmetatable(state, "luaT.closing")) {
    lua_pushcfunction(state, forget_state);
    lua_setfield(state, -2, "__gc");
    lua_newuserdata(state, 0);
    lua_pushvalue(state, -2);
    lua_setmetatable(state, -2);
    lua_setfield(state, -2, "witness");
  }
  lua_pop(state, 1);
}

void th_compat_enter(lua_State *state) {
  if (state == known[LATEST]) {
    return;
  }
  luaL_checkstack(state, 3, NULL);
  forget_on_close(state);
  const bool is_main = lua_pushthread(state);
  lua_setfield(state, LUA_REGISTRYINDEX, anchors[is_main ? MAIN : LATEST]);
  lua_getfield(state, LUA_REGISTRYINDEX, anchors[MAIN]);
  known[MAIN] = lua_tothread(state, -1);
  lua_pop(state, 1);
  known[LATEST] = state;
  known_registry = lua_topointer(state, LUA_REGISTRYINDEX);
  THSetErrorHandler(raise_in_lua, NULL);
}
