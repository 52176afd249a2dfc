#include "nursery.h"

#include <lauxlib.h>

#include "heap/search.h"

enum { PLACES = 1024, MOST_MISSES = 4, WORK_FOR_A_KILOBYTE = 1024 };

/* Each unit of a search's work is paid for by so many new bytes, or a new userdata pays for so many
 * units. Under the sanitizers a search is nearly free, so that every spec meets it. */
#ifdef __SANITIZE_ADDRESS__
enum { LEAST_BYTES = 0, BYTES_FOR_WORK = 1, WORK_FOR_A_USERDATA = 1024 };
#else
enum { LEAST_BYTES = 96 << 10, BYTES_FOR_WORK = 128, WORK_FOR_A_USERDATA = 16 };
#endif

typedef struct th_lua_nursery {
  th_heap_search *search;
  int table; /* In the registry. It is weak, and has a userdata or nil at each place. */
  const void *environment; /* That of a userdata that was given none. */
  int64_t unpaid_work;
  int misses; /* The searches in a row that have lost many. */
  /* The first `watched` places have userdata that were handed out. The others' are spare. */
  int watched;
  uint16_t places[PLACES];
} th_lua_nursery;

static const char mark;

static bool is_handle(const void *memory, size_t bytes) {
  return bytes == sizeof(th_lua_handle) && ((const th_lua_handle *)memory)->mark == &mark;
}

void th_lua_open_nursery(lua_State *state, th_lua_memory *memory) {
  th_lua_nursery *nursery = lua_newuserdata(state, sizeof *nursery);
  lua_getfenv(state, -1);
  *nursery = (th_lua_nursery){.environment = lua_topointer(state, -1)};
  luaL_ref(state, LUA_REGISTRYINDEX);
  luaL_ref(state, LUA_REGISTRYINDEX);
  nursery->search = th_heap_push_search(state, is_handle);
  luaL_ref(state, LUA_REGISTRYINDEX);
  lua_createtable(state, PLACES, 0);
  lua_createtable(state, 0, 1);
  lua_pushliteral(state, "v");
  lua_setfield(state, -2, "__mode");
  lua_setmetatable(state, -2);
  nursery->table = luaL_ref(state, LUA_REGISTRYINDEX);
  for (int i = 0; i < PLACES; i++) {
    nursery->places[i] = (uint16_t)(i + 1);
  }
  nursery->watched = nursery->search != NULL ? 0 : PLACES;
  memory->nursery = nursery;
  memory->least_since_search = th_lua_pressure();
  memory->allowed_before_search = nursery->search != NULL ? LEAST_BYTES : INT64_MAX;
}

th_lua_handle *th_lua_push_unwatched(lua_State *state, th_lua_memory *memory) {
  memory->new_handles++;
  th_lua_handle *handle = lua_newuserdata(state, sizeof *handle);
  *handle = (th_lua_handle){.mark = &mark};
  return handle;
}

/* Pushes the userdata of the next free place, or nil. */
static th_lua_handle *push_spare(lua_State *state, const th_lua_nursery *nursery) {
  lua_rawgeti(state, LUA_REGISTRYINDEX, nursery->table);
  lua_rawgeti(state, -1, nursery->places[nursery->watched]);
  lua_replace(state, -2);
  return lua_touserdata(state, -1);
}

th_lua_handle *th_lua_push_watched(lua_State *state, th_lua_memory *memory) {
  th_lua_nursery *nursery = memory->nursery;
  nursery->unpaid_work -= WORK_FOR_A_USERDATA;
  /* The collector is stopped in a finaliser. If the state is closing, a spare may have had its own.
   */
  if (nursery->watched < PLACES && lua_gc(state, LUA_GCISRUNNING, 0)) {
    th_lua_handle *spare = push_spare(state, nursery);
    if (spare != NULL) {
      nursery->watched++;
      return spare;
    }
    lua_pop(state, 1);
  }
  /* This can run finalisers that take places, so ours is chosen afterwards. */
  th_lua_handle *handle = th_lua_push_unwatched(state, memory);
  if (nursery->watched < PLACES) {
    lua_rawgeti(state, LUA_REGISTRYINDEX, nursery->table);
    lua_pushvalue(state, -2);
    lua_rawseti(state, -2, nursery->places[nursery->watched++]);
    lua_pop(state, 1);
  }
  return handle;
}

static void stop_watching(th_lua_nursery *nursery, int index) {
  const uint16_t place = nursery->places[index];
  nursery->places[index] = nursery->places[--nursery->watched];
  nursery->places[nursery->watched] = place;
}

/* The table is on top of the stack. */
static void leave_to_collector(lua_State *state, th_lua_nursery *nursery, int index) {
  lua_pushnil(state);
  lua_rawseti(state, -2, nursery->places[index]);
  stop_watching(nursery, index);
}

typedef struct outcome {
  int64_t work;
  int freed, lost; /* The lost are left to the collector. */
} outcome;

static void free_unreached(lua_State *state, th_lua_nursery *nursery, outcome *counts) {
  for (int i = nursery->watched - 1; i >= 0; i--) {
    const th_heap_finding found = th_heap_find(nursery->search, nursery->places[i]);
    if (found.fate == TH_HEAP_UNREACHED && found.environment == nursery->environment &&
        th_lua_empty_handle(found.memory)) {
      stop_watching(nursery, i);
      counts->freed++;
    } else if (found.fate != TH_HEAP_REACHED) {
      leave_to_collector(state, nursery, i);
      counts->lost += found.fate != TH_HEAP_GONE;
    }
  }
}

static outcome search(lua_State *state, th_lua_nursery *nursery) {
  outcome counts = {0};
  lua_rawgeti(state, LUA_REGISTRYINDEX, nursery->table);
  const bool is_complete =
      th_heap_run(state, nursery->search, lua_topointer(state, -1), &counts.work);
  if (is_complete) {
    free_unreached(state, nursery, &counts);
  }
  /* So many that are still in use are not temporaries. */
  if (!is_complete || nursery->watched > PLACES / 2) {
    for (counts.lost += nursery->watched; nursery->watched > 0;) {
      leave_to_collector(state, nursery, nursery->watched - 1);
    }
  }
  lua_pop(state, 1);
  return counts;
}

/* If searches keep losing many, the early marking only gets in the way of the collections that the
 * program needs. The collector then goes on, and the nursery rests in proportion to the heap. */
static void plan_next(lua_State *state, th_lua_memory *memory, outcome last) {
  th_lua_nursery *nursery = memory->nursery;
  const bool has_missed = last.lost > 0 && 2 * last.lost >= last.freed;
  nursery->misses = has_missed ? nursery->misses + 1 : last.freed > 0 ? 0 : nursery->misses;
  const bool rests = nursery->misses == MOST_MISSES;
  nursery->misses = rests ? 0 : nursery->misses;
  nursery->unpaid_work =
      rests ? WORK_FOR_A_KILOBYTE * (int64_t)lua_gc(state, LUA_GCCOUNT, 0) : last.work;
  memory->allowed_before_search = LEAST_BYTES + nursery->unpaid_work * BYTES_FOR_WORK;
  memory->least_since_search = th_lua_pressure();
  if (rests) {
    lua_gc(state, LUA_GCSTEP, 0);
  }
}

void th_lua_reclaim_young(lua_State *state, th_lua_memory *memory, int wanted) {
  enum { WORK_OF_PREPARING = 4096 };
  th_lua_nursery *nursery = memory->nursery;
  const int64_t growth = th_lua_growth_over(&memory->least_since_search, th_lua_pressure());
  const bool lacks_places = nursery->watched + wanted > PLACES && nursery->unpaid_work <= 0;
  if (nursery->search == NULL || !(lacks_places || growth > memory->allowed_before_search)) {
    return;
  }
  const bool is_ready = th_heap_prepare(state, nursery->search, growth);
  plan_next(state, memory,
            is_ready ? search(state, nursery) : (outcome){.work = WORK_OF_PREPARING});
}
