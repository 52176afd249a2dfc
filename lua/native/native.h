/* The parts of the module torch.native. */
#ifndef TH_LUA_NATIVE_H
#define TH_LUA_NATIVE_H

#include <lauxlib.h>
#include <lua.h>
#include <th.h>

/* bind(class, kind, type, device's address): the functions that make and finalise a class's
 * userdata. */
int th_lua_bind(lua_State *state);

/* References that `retain` has taken, and that `free` or `pushudata` may take over. They are listed
 * so that a wrong address, or one call too many, is an error and not a crash. */
bool th_lua_lend(void *object, int tag);
bool th_lua_reclaim(void *object, int tag);

/* Calls, and forgets, the functions of torch.native.borrowed whose memory is no longer in use. */
void th_lua_return_borrowed(lua_State *state, const void *memory);
void th_lua_push_borrowed(lua_State *state);

TH_API int luaopen_torch_native(lua_State *state);

#endif
