/* luaT.h. What it needs of the package torch comes from the table that torch.compat connects. */
#include "luaT.h"

#include <th.h>

#include "THGeneral.h"
#include "raising.h"

static const char connection[] = "luaT.torch";

/* Returns a function that takes the table. */
LUAT_API int luaopen_luaT(lua_State *state);

static int connect_torch(lua_State *state) {
  luaL_checktype(state, 1, LUA_TTABLE);
  th_compat_enter(state);
  lua_pushvalue(state, 1);
  lua_setfield(state, LUA_REGISTRYINDEX, connection);
  return 0;
}

int luaopen_luaT(lua_State *state) {
  lua_pushcfunction(state, connect_torch);
  return 1;
}

static void push_from_torch(lua_State *state, const char *name) {
  th_compat_enter(state);
  luaL_checkstack(state, LUA_MINSTACK, NULL);
  lua_getfield(state, LUA_REGISTRYINDEX, connection);
  if (lua_isnil(state, -1)) {
    lua_getglobal(state, "require");
    lua_pushliteral(state, "torch");
    lua_call(state, 1, 0);
    lua_getfield(state, LUA_REGISTRYINDEX, connection);
    lua_remove(state, -2);
  }
  lua_getfield(state, -1, name);
  lua_remove(state, -2);
}

static int absolute(lua_State *state, int index) {
  return index < 0 && index > LUA_REGISTRYINDEX ? lua_gettop(state) + index + 1 : index;
}

/* Classes */

int luaT_pushmetatable(lua_State *state, const char *name) {
  push_from_torch(state, "classes");
  lua_getfield(state, -1, name);
  lua_remove(state, -2);
  if (lua_isnil(state, -1)) {
    lua_pop(state, 1);
    return 0;
  }
  return 1;
}

static void push_function_or_nil(lua_State *state, lua_CFunction function) {
  if (function != NULL) {
    lua_pushcfunction(state, function);
  } else {
    lua_pushnil(state);
  }
}

const char *luaT_newmetatable(lua_State *state, const char *name, const char *parent,
                              lua_CFunction constructor, lua_CFunction destructor,
                              lua_CFunction factory) {
  if (!luaT_pushmetatable(state, name)) {
    push_from_torch(state, "newmetatable");
    lua_pushstring(state, name);
    lua_pushstring(state, parent);
    push_function_or_nil(state, constructor);
    push_function_or_nil(state, destructor);
    push_function_or_nil(state, factory);
    lua_call(state, 5, 1);
  }
  lua_pushstring(state, name);
  const char *kept = lua_tostring(state, -1); /* The table of classes has this string as a key. */
  lua_pop(state, 1);
  return kept;
}

const char *luaT_typename(lua_State *state, int index) {
  if (lua_isnone(state, index)) {
    return NULL;
  }
  index = absolute(state, index);
  push_from_torch(state, "typename");
  lua_pushvalue(state, index);
  lua_call(state, 1, 1);
  const char *name = lua_tostring(state, -1);
  lua_pop(state, 1);
  return name;
}

/* Objects */

/* Whether the class on top of the stack is one of our tensors ('t'), storages ('s'), or neither. */
static int kind_on_top(lua_State *state) {
  push_from_torch(state, "kinds");
  lua_pushvalue(state, -2);
  lua_rawget(state, -2);
  const char *kind = lua_isnil(state, -1) ? "" : lua_tostring(state, -1);
  const int initial = (unsigned char)kind[0];
  lua_pop(state, 2);
  return initial;
}

void luaT_pushudata(lua_State *state, void *object, const char *name) {
  if (object == NULL) {
    lua_pushnil(state);
  } else if (!luaT_pushmetatable(state, name)) {
    luaL_error(state, "luaT_pushudata: name: expected the name of a class, got \"%s\"", name);
  } else if (kind_on_top(state) != '\0') {
    lua_pop(state, 1);
    push_from_torch(state, "adopt");
    lua_pushlightuserdata(state, object);
    lua_pushstring(state, name);
    lua_call(state, 2, 1);
  } else {
    *(void **)lua_newuserdata(state, sizeof object) = object;
    lua_insert(state, -2);
    lua_setmetatable(state, -2);
  }
}

/* A class's own metatable is its parent. */
static bool descends_from_top(lua_State *state, int index) {
  const int class = lua_gettop(state);
  bool found = false;
  lua_pushvalue(state, index);
  while (!found && lua_getmetatable(state, -1) && !lua_rawequal(state, -1, -2)) {
    lua_remove(state, -2);
    found = lua_rawequal(state, -1, class);
  }
  lua_settop(state, class);
  return found;
}

void *luaT_toudata(lua_State *state, int index, const char *name) {
  index = absolute(state, index);
  if (lua_type(state, index) != LUA_TUSERDATA || !luaT_pushmetatable(state, name)) {
    return NULL;
  }
  void *object = descends_from_top(state, index) ? *(void **)lua_touserdata(state, index) : NULL;
  const int kind = object != NULL ? kind_on_top(state) : 0;
  lua_pop(state, 1);
  th_storage *storage = kind == 't' ? ((th_tensor *)object)->storage : kind == 's' ? object : NULL;
  if (storage != NULL) {
    th_storage_escape(storage);
  }
  return object;
}

int luaT_isudata(lua_State *state, int index, const char *name) {
  return luaT_toudata(state, index, name) != NULL;
}

/* Arguments and fields */

static const char *describe(lua_State *state, int index) {
  const char *name = luaT_typename(state, index);
  return name != NULL ? name : luaL_typename(state, index);
}

int luaT_typerror(lua_State *state, int index, const char *expected) {
  index = absolute(state, index);
  const char *given = describe(state, index);
  return luaL_argerror(state, index,
                       lua_pushfstring(state, "%s expected, got %s", expected, given));
}

void *luaT_checkudata(lua_State *state, int index, const char *name) {
  void *object = luaT_toudata(state, index, name);
  if (object == NULL) {
    luaT_typerror(state, index, name);
  }
  return object;
}

int luaT_checkboolean(lua_State *state, int index) {
  if (!lua_isboolean(state, index)) {
    luaT_typerror(state, index, "boolean");
  }
  return lua_toboolean(state, index);
}

int luaT_optboolean(lua_State *state, int index, int otherwise) {
  return lua_isnoneornil(state, index) ? otherwise : luaT_checkboolean(state, index);
}

/* Pushes the field, and returns the absolute index of its owner. */
static int push_field(lua_State *state, int index, const char *field) {
  index = absolute(state, index);
  luaL_checkstack(state, 1, NULL);
  luaL_checkany(state, index);
  lua_getfield(state, index, field);
  return index;
}

static void refuse_field(lua_State *state, int owner, const char *field, const char *expected) {
  const char *given = describe(state, -1);
  luaL_argerror(state, owner,
                lua_pushfstring(state, "field %s: %s expected, got %s", field, expected, given));
}

static void push_field_of_type(lua_State *state, int index, const char *field, int type) {
  const int owner = push_field(state, index, field);
  const bool converts = (type == LUA_TNUMBER && lua_isnumber(state, -1)) ||
                        (type == LUA_TSTRING && lua_isstring(state, -1));
  if (lua_type(state, -1) != type && !converts) {
    refuse_field(state, owner, field, lua_typename(state, type));
  }
}

void *luaT_getfieldcheckudata(lua_State *state, int index, const char *field, const char *name) {
  const int owner = push_field(state, index, field);
  void *object = luaT_toudata(state, -1, name);
  if (object == NULL) {
    refuse_field(state, owner, field, name);
  }
  return object;
}

double luaT_getfieldchecknumber(lua_State *state, int index, const char *field) {
  push_field_of_type(state, index, field, LUA_TNUMBER);
  return lua_tonumber(state, -1);
}

int luaT_getfieldcheckint(lua_State *state, int index, const char *field) {
  push_field_of_type(state, index, field, LUA_TNUMBER);
  return (int)lua_tointeger(state, -1);
}

int luaT_getfieldcheckboolean(lua_State *state, int index, const char *field) {
  push_field_of_type(state, index, field, LUA_TBOOLEAN);
  return lua_toboolean(state, -1);
}

const char *luaT_getfieldcheckstring(lua_State *state, int index, const char *field) {
  push_field_of_type(state, index, field, LUA_TSTRING);
  return lua_tostring(state, -1);
}

void luaT_getfieldchecktable(lua_State *state, int index, const char *field) {
  push_field_of_type(state, index, field, LUA_TTABLE);
}

/* Functions and memory */

void luaT_setfuncs(lua_State *state, const luaL_Reg *functions, int upvalues) {
  luaL_setfuncs(state, functions, upvalues);
}

void luaT_registeratname(lua_State *state, const luaL_Reg *functions, const char *name) {
  lua_pushstring(state, name);
  lua_rawget(state, -2);
  if (lua_isnil(state, -1)) {
    lua_pop(state, 1);
    lua_newtable(state);
    lua_pushstring(state, name);
    lua_pushvalue(state, -2);
    lua_rawset(state, -4);
  }
  luaL_setfuncs(state, functions, 0);
  lua_pop(state, 1);
}

void *luaT_realloc(lua_State *state, void *memory, ptrdiff_t bytes) {
  th_compat_enter(state);
  return THRealloc(memory, bytes);
}

void *luaT_alloc(lua_State *state, ptrdiff_t bytes) { return luaT_realloc(state, NULL, bytes); }

void luaT_free(lua_State *state, void *memory) {
  (void)state;
  THFree(memory);
}
