/* The newest tensors and storages of a Lua state. Those that no script can reach are freed long
 * before a collection would find them, while their memory is still in the cache, and their userdata
 * serve again. */
#ifndef TH_LUA_NURSERY_H
#define TH_LUA_NURSERY_H

#include "memory.h"

/* The memory of each userdata of the library's classes. */
typedef struct th_lua_handle {
  void *object;
  const void *class;
  const void *mark; /* Tells it from other libraries' userdata. */
} th_lua_handle;

void th_lua_open_nursery(lua_State *state, th_lua_memory *memory);

/* Each pushes a userdata whose object and class are still to be set. */
th_lua_handle *th_lua_push_unwatched(lua_State *state, th_lua_memory *memory);
th_lua_handle *th_lua_push_watched(lua_State *state, th_lua_memory *memory);

/* Frees what cannot be reached, if that is due. `wanted` userdata are about to be made. */
void th_lua_reclaim_young(lua_State *state, th_lua_memory *memory, int wanted);

/* From handles.c: releases the object of a userdata that cannot be reached, or gives false. */
bool th_lua_empty_handle(th_lua_handle *handle);

#endif
