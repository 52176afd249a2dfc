/* Passing tensors between a C program and the LuaJIT state that it hosts, without copying them.
 *
 * These functions load the package torch if need be. Like Lua's own, they raise a Lua error when
 * they fail, so call them under lua_pcall or lua_cpcall. */
#ifndef TH_LUA_H
#define TH_LUA_H

#ifdef __cplusplus
#include <lua.hpp>
#else
#include <lauxlib.h>
#include <lua.h>
#endif

#include "th.h"

/* Pushes the constructor of a type's tensors, such as torch.FloatTensor. */
static inline void th_lua_push_constructor(lua_State *state, th_type type) {
  luaL_checkstack(state, 4, NULL);
  lua_getglobal(state, "require");
  lua_pushliteral(state, "torch");
  lua_call(state, 1, 1);
  lua_pushfstring(state, "%sTensor", th_type_name(type));
  lua_gettable(state, -2);
  lua_remove(state, -2);
}

/* The CPU tensor of that element type at a stack index, or NULL if the value is anything else.
 * It is borrowed: call th_tensor_retain to keep it for longer than Lua does. Read its elements at
 * th_tensor_data(tensor), with tensor->size and tensor->stride. */
static inline th_tensor *th_lua_to_tensor(lua_State *state, int index, th_type type) {
  th_tensor **handle = (th_tensor **)lua_touserdata(state, index);
  if (lua_type(state, index) != LUA_TUSERDATA || !lua_getmetatable(state, index)) {
    return NULL;
  }
  th_lua_push_constructor(state, type);
  lua_getmetatable(state, -1);
  lua_getfield(state, -1, "__metatable");
  const bool matches = lua_rawequal(state, -1, -4);
  lua_pop(state, 4);
  if (!matches) {
    return NULL;
  }
  if (th_check_storage(*handle) != TH_OK) {
    luaL_error(state, "th_lua_to_tensor: %s", th_last_error());
  }
  if ((*handle)->storage != NULL) {
    th_storage_escape((*handle)->storage);
  }
  return *handle;
}

/* Pushes a new, empty CPU tensor, and returns it for the functions of th.h to fill. */
static inline th_tensor *th_lua_new_tensor(lua_State *state, th_type type) {
  th_lua_push_constructor(state, type);
  lua_call(state, 0, 1);
  return *(th_tensor **)lua_touserdata(state, -1);
}

/* Pushes a tensor whose elements are those at `data`, in row-major order. It cannot grow.
 *
 * If `owner` is NULL, the memory must outlive every tensor that shows it, and layers may keep such
 * tensors. Otherwise owner->release is called, on any thread, when the last of them has gone.
 * After an error, the memory is still the caller's. */
static inline th_tensor *th_lua_push_buffer(lua_State *state, th_type type, void *data, int rank,
                                            const int64_t *sizes, const th_allocator *owner) {
  int64_t count = rank > 0 ? 1 : 0;
  for (int dim = 0; dim < rank; dim++) {
    if (sizes[dim] < 1 || __builtin_mul_overflow(count, sizes[dim], &count)) {
      luaL_error(
          state,
          "th_lua_push_buffer: sizes: expected positive ones that span under 2^63 elements, got %f",
          (lua_Number)sizes[dim]);
    }
  }
  th_tensor *tensor = th_lua_new_tensor(state, type);
  th_storage *storage = NULL;
  th_status status = th_storage_wrap(&storage, type, th_cpu(), data, count, owner);
  if (status == TH_OK) {
    status = th_set_within(tensor, storage, 1, rank, sizes, NULL);
    if (status != TH_OK) {
      (void)th_storage_set_flags(storage, 0);
    }
    th_storage_release(storage);
  }
  if (status != TH_OK) {
    luaL_error(state, "th_lua_push_buffer: %s", th_last_error());
  }
  return tensor;
}

#endif
