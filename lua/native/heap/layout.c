/* Makes one object of each kind through Lua's own interface, and looks for its parts. A pointer is
 * followed only after the fields around it have been found. */
#include "heap/layout.h"

#include <lauxlib.h>

static bool is_value(heap_value value, heap_type type, const void *object) {
  return heap_type_of(value) == type && heap_object_of(value) == object;
}

static const void *globals_of(lua_State *state) { return lua_topointer(state, LUA_GLOBALSINDEX); }

static bool knows_threads(lua_State *state) {
  const heap_thread *thread = heap_thread_of(state);
  lua_newtable(state);
  return thread->head.type == HEAP_THREAD && thread->environment == globals_of(state) &&
         thread->stack < thread->base && thread->top == thread->base + lua_gettop(state) &&
         thread->top <= thread->limit &&
         is_value(thread->top[-1], HEAP_TABLE, lua_topointer(state, -1));
}

static bool knows_collector(lua_State *state) {
  enum { ODD_STEP_SIZE = 123, ODD_PAUSE = 456 };
  const heap_collector *collector = heap_thread_of(state)->collector;
  void *allocator = NULL;
  const int step_size = lua_gc(state, LUA_GCSETSTEPMUL, ODD_STEP_SIZE);
  const int pause = lua_gc(state, LUA_GCSETPAUSE, ODD_PAUSE);
  const bool known = collector->allocate == lua_getallocf(state, &allocator) &&
                     collector->allocator == allocator &&
                     collector->bytes >> 10 == (uint64_t)lua_gc(state, LUA_GCCOUNT, 0) &&
                     collector->step_size == ODD_STEP_SIZE && collector->pause == ODD_PAUSE;
  lua_gc(state, LUA_GCSETSTEPMUL, step_size);
  lua_gc(state, LUA_GCSETPAUSE, pause);
  return known;
}

static bool knows_tables(lua_State *state) {
  lua_createtable(state, 5, 2);
  const heap_table *table = lua_topointer(state, -1);
  lua_pushvalue(state, -1);
  lua_rawseti(state, -2, 5);
  lua_pushvalue(state, LUA_GLOBALSINDEX);
  lua_pushvalue(state, -2);
  lua_rawset(state, -3);
  lua_newtable(state);
  const void *metatable = lua_topointer(state, -1);
  lua_setmetatable(state, -2);
  if (table->head.type != HEAP_TABLE || table->metatable != metatable || table->array_size != 6 ||
      table->last_node != 1) {
    return false;
  }
  const heap_node *node = &table->nodes[heap_type_of(table->nodes[0].value) == HEAP_NIL];
  return is_value(table->array[5], HEAP_TABLE, table) && is_value(node->value, HEAP_TABLE, table) &&
         is_value(node->key, HEAP_TABLE, globals_of(state));
}

static bool knows_userdata(lua_State *state) {
  enum { BYTES = 24 };
  const void *memory = lua_newuserdata(state, BYTES);
  const heap_value value = heap_thread_of(state)->top[-1];
  const heap_userdata *userdata = heap_object_of(value);
  lua_newtable(state);
  const void *metatable = lua_topointer(state, -1);
  lua_setmetatable(state, -2);
  lua_getfenv(state, -1);
  return heap_type_of(value) == HEAP_USERDATA && userdata + 1 == memory &&
         userdata->bytes == BYTES && userdata->metatable == metatable &&
         userdata->environment == lua_topointer(state, -1);
}

static int find_ring(lua_State *state);

static bool knows_c_functions(lua_State *state) {
  lua_pushvalue(state, LUA_GLOBALSINDEX);
  lua_pushcclosure(state, find_ring, 1);
  const heap_c_function *function = lua_topointer(state, -1);
  lua_getfenv(state, -1);
  return function->common.head.type == HEAP_FUNCTION && function->common.head.variety != 0 &&
         function->common.head.upvalues == 1 && function->code == find_ring &&
         function->common.environment == lua_topointer(state, -1) &&
         is_value(function->upvalues[0], HEAP_TABLE, globals_of(state));
}

/* find_ring(f, t), where f's one upvalue is the newest open one, and holds the table t. */
static int find_ring(lua_State *state) {
  enum { MOST_GLOBAL_BYTES = 1024 };
  const heap_lua_function *function = lua_topointer(state, 1);
  if (function->common.head.variety != 0 || function->common.head.upvalues != 1 ||
      function->upvalues[0] != lua_upvalueid(state, 1, 1)) {
    return 0;
  }
  const heap_upvalue *upvalue = function->upvalues[0];
  const heap_upvalue *ring = upvalue->previous_open;
  const heap_thread *thread = heap_thread_of(state);
  if (upvalue->head.type != HEAP_UPVALUE || upvalue->value < thread->stack ||
      upvalue->value >= thread->top ||
      !is_value(*upvalue->value, HEAP_TABLE, lua_topointer(state, 2)) ||
      (uintptr_t)ring - (uintptr_t)thread->collector > MOST_GLOBAL_BYTES ||
      ring->next_open != upvalue) {
    return 0;
  }
  lua_pushlightuserdata(state, (void *)ring);
  return 1;
}

const heap_upvalue *th_heap_check(lua_State *state) {
  static const char chunk[] = "local find, t = ..., {} return (find(function() return t end, t))";
  const int top = lua_gettop(state);
  const heap_upvalue *ring = NULL;
  luaL_checkstack(state, LUA_MINSTACK, NULL);
  if (knows_threads(state) && knows_collector(state) && knows_tables(state) &&
      knows_userdata(state) && knows_c_functions(state) && luaL_loadstring(state, chunk) == 0) {
    lua_pushcfunction(state, find_ring);
    ring = lua_pcall(state, 1, 1, 0) == 0 ? lua_touserdata(state, -1) : NULL;
  }
  lua_settop(state, top);
  return ring;
}
