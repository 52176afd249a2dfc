/* Torch7's functions for passing tensors, storages and other objects of a class through Lua's C
 * API. A class is named by a string such as "torch.FloatTensor". */
#ifndef TH_COMPAT_LUAT_H
#define TH_COMPAT_LUAT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#include <lauxlib.h>
#include <lua.h>
#ifdef __cplusplus
}
#endif

#ifndef LUA_EXTERNC
#ifdef __cplusplus
#define LUA_EXTERNC extern "C"
#else
#define LUA_EXTERNC extern
#endif
#endif
#ifndef DLL_EXPORT
#define DLL_EXPORT
#endif
#define LUAT_API LUA_EXTERNC __attribute__((visibility("default")))

/* LuaJIT's headers have lost this name since Torch7's time. */
#ifndef luaL_reg
#define luaL_reg luaL_Reg
#endif

/* They have also gained luaL_setfuncs, which older code defines for itself. Such a definition is
 * recognised by its first word, lua_State, and is renamed. Calls go to LuaJIT's function. */
#define luaL_setfuncs(first, ...) \
  LUAT_SECOND(LUAT_DEFINES_##first, luaL_setfuncs, )(first, __VA_ARGS__)
#define LUAT_DEFINES_lua_State , __attribute__((unused)) luaT_unused_setfuncs,
#define LUAT_SECOND(...) LUAT_SECOND_OF(__VA_ARGS__)
#define LUAT_SECOND_OF(first, second, ...) second

/* Pushes the table of a class's methods and returns 1, or pushes nothing and returns 0. */
LUAT_API int luaT_pushmetatable(lua_State *state, const char *name);
/* Defines a class unless it exists, pushes its table of methods, and returns its name. The parent
 * and the three functions may be NULL. */
LUAT_API const char *luaT_newmetatable(lua_State *state, const char *name, const char *parent,
                                       lua_CFunction constructor, lua_CFunction destructor,
                                       lua_CFunction factory);
/* The name of a value's class, or NULL. */
LUAT_API const char *luaT_typename(lua_State *state, int index);

/* Pushes a Lua object that takes over the caller's reference, or nil for NULL. */
LUAT_API void luaT_pushudata(lua_State *state, void *object, const char *name);
/* These borrow the object at a stack index. For a value of another class, the first returns NULL,
 * the second returns false, and the third raises an error. */
LUAT_API void *luaT_toudata(lua_State *state, int index, const char *name);
LUAT_API int luaT_isudata(lua_State *state, int index, const char *name);
LUAT_API void *luaT_checkudata(lua_State *state, int index, const char *name);

LUAT_API int luaT_checkboolean(lua_State *state, int index);
LUAT_API int luaT_optboolean(lua_State *state, int index, int otherwise);
/* Raises an error that says what was expected of an argument. */
LUAT_API int luaT_typerror(lua_State *state, int index, const char *expected);

/* These read a field of the value at a stack index, and leave the field on the stack. */
LUAT_API void *luaT_getfieldcheckudata(lua_State *state, int index, const char *field,
                                       const char *name);
LUAT_API double luaT_getfieldchecknumber(lua_State *state, int index, const char *field);
LUAT_API int luaT_getfieldcheckint(lua_State *state, int index, const char *field);
LUAT_API int luaT_getfieldcheckboolean(lua_State *state, int index, const char *field);
LUAT_API const char *luaT_getfieldcheckstring(lua_State *state, int index, const char *field);
LUAT_API void luaT_getfieldchecktable(lua_State *state, int index, const char *field);

/* Adds functions to the table on top of the stack, as luaL_setfuncs does. */
LUAT_API void luaT_setfuncs(lua_State *state, const luaL_Reg *functions, int upvalues);
/* Adds functions to that table's raw field `name`, which becomes a table if it is absent. */
LUAT_API void luaT_registeratname(lua_State *state, const luaL_Reg *functions, const char *name);

LUAT_API void *luaT_alloc(lua_State *state, ptrdiff_t bytes);
LUAT_API void *luaT_realloc(lua_State *state, void *memory, ptrdiff_t bytes);
LUAT_API void luaT_free(lua_State *state, void *memory);

#endif
