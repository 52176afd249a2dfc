#include "heap/search.h"

#include <lauxlib.h>
#include <string.h>

#include "heap/marking.h"

enum { MOST_WORK = 1 << 16, BUCKET_BITS = 13, MOST_VISITED = 1 << (BUCKET_BITS - 1) };
enum { MOST_FINALISABLE = 512, WORK_OF_A_VISIT = 4, USUAL_WORK = 768 };

struct th_heap_search {
  const heap_upvalue *open_upvalues;
  th_heap_is_inert *is_inert;
  th_heap_marking marking;
  const heap_table *watched;
  int64_t work;
  int64_t extra_work; /* What the searches of this cycle have taken beyond the usual. */
  /* These hold for one cycle, in which nothing is freed. */
  const heap_object *newest_userdata; /* It and all older ones have been looked at. */
  int finalisable_count;
  const heap_userdata *finalisable[MOST_FINALISABLE];
  /* The unmarked objects that have been reached, and a hash table of their positions from 1. */
  int visited_count;
  const heap_object *visited[MOST_VISITED];
  uint16_t buckets[1 << BUCKET_BITS];
};

/* The registry has a list for the search, with a value of each type that shares one metatable. */
enum { SAMPLE_COUNT = 8 };

static void push_samples(lua_State *state, const th_heap_search *search) {
  lua_pushlightuserdata(state, (void *)search);
  lua_rawget(state, LUA_REGISTRYINDEX);
}

th_heap_search *th_heap_push_search(lua_State *state, th_heap_is_inert *is_inert) {
  static const char samples[] = "return { true, 0, '', 0LL, function() end, ... }";
  const heap_upvalue *open_upvalues = th_heap_check(state);
  if (open_upvalues == NULL) {
    lua_pushboolean(state, false);
    return NULL;
  }
  th_heap_search *search = lua_newuserdata(state, sizeof *search);
  search->open_upvalues = open_upvalues;
  search->is_inert = is_inert;
  search->marking = (th_heap_marking){0};
  search->extra_work = search->visited_count = 0;
  memset(search->buckets, 0, sizeof search->buckets);
  lua_pushlightuserdata(state, search);
  if (luaL_loadstring(state, samples) != 0) {
    lua_error(state);
  }
  lua_pushlightuserdata(state, search);
  lua_newthread(state);
  lua_call(state, 2, 1);
  lua_rawset(state, LUA_REGISTRYINDEX);
  return search;
}

/* A new cycle marks the long-lived objects, which slow the searches down, and frees the old tensors
 * that have been dropped. One starts when the searches have cost a few times as much as it will, or
 * after two thousand times the heap's size in new tensors. */
bool th_heap_prepare(lua_State *state, th_heap_search *search, int64_t new_bytes) {
  enum { LEAST_MARKED = 4096, BYTES_FOR_A_MARK = 128, BYTES_FOR_EXTRA_WORK = 2000 };
  search->extra_work += new_bytes / BYTES_FOR_EXTRA_WORK;
  if ((uint64_t)search->extra_work > heap_thread_of(state)->collector->bytes) {
    search->marking.must_finish = true;
    search->extra_work = 0;
  }
  return th_heap_mark_ahead(state, &search->marking, LEAST_MARKED + new_bytes / BYTES_FOR_A_MARK);
}

static void give_up(th_heap_search *search) { search->work = MOST_WORK + 1; }

static bool can_afford(th_heap_search *search, int64_t work) {
  search->work += work;
  return search->work <= MOST_WORK;
}

static size_t bucket_of(const th_heap_search *search, const void *object) {
  size_t bucket = ((uintptr_t)object * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - BUCKET_BITS);
  while (search->buckets[bucket] != 0 && search->visited[search->buckets[bucket] - 1] != object) {
    bucket = (bucket + 1) % (1 << BUCKET_BITS);
  }
  return bucket;
}

static void reach_white(th_heap_search *search, const void *object) {
  uint16_t *bucket = &search->buckets[bucket_of(search, object)];
  if (*bucket == 0 && search->visited_count == MOST_VISITED) {
    give_up(search);
  } else if (*bucket == 0) {
    search->visited[search->visited_count++] = object;
    *bucket = (uint16_t)search->visited_count;
  }
}

static inline void reach(th_heap_search *search, const void *object) {
  if (object != NULL && heap_is_white(object)) {
    reach_white(search, object);
  }
}

/* Strings and cdata hold no values, and neither does compiled code, save those of live upvalues. */
static inline void reach_value(th_heap_search *search, heap_value value) {
  const unsigned holders =
      1U << HEAP_THREAD | 1U << HEAP_FUNCTION | 1U << HEAP_TABLE | 1U << HEAP_USERDATA;
  const heap_type type = heap_type_of(value);
  if (type <= HEAP_USERDATA && (holders >> type & 1) != 0) {
    reach(search, heap_object_of(value));
  }
}

static void reach_values(th_heap_search *search, const heap_value *values, int64_t count) {
  if (can_afford(search, count)) {
    for (int64_t i = 0; i < count; i++) {
      reach_value(search, values[i]);
    }
  }
}

static void visit_table(th_heap_search *search, const heap_table *table) {
  if (table == search->watched || !can_afford(search, table->last_node)) {
    return;
  }
  reach(search, table->metatable);
  reach_values(search, table->array, table->array_size);
  for (const heap_node *node = table->nodes; node <= table->nodes + table->last_node; node++) {
    /* The key of an empty node may have been freed. */
    if (heap_type_of(node->value) != HEAP_NIL) {
      reach_value(search, node->key);
      reach_value(search, node->value);
    }
  }
}

static void visit_function(th_heap_search *search, const heap_function *function) {
  reach(search, function->environment);
  if (function->head.variety != 0) {
    reach_values(search, ((const heap_c_function *)function)->upvalues, function->head.upvalues);
    return;
  }
  for (int i = 0; i < function->head.upvalues; i++) {
    reach_values(search, ((const heap_lua_function *)function)->upvalues[i]->value, 1);
  }
}

static void visit_userdata(th_heap_search *search, const heap_userdata *userdata) {
  reach(search, userdata->metatable);
  reach(search, userdata->environment);
}

static void visit(th_heap_search *search, const heap_object *object) {
  search->work += WORK_OF_A_VISIT;
  if (object->type == HEAP_TABLE) {
    visit_table(search, (const heap_table *)object);
  } else if (object->type == HEAP_FUNCTION) {
    visit_function(search, (const heap_function *)object);
  } else if (object->type == HEAP_THREAD) {
    const heap_thread *thread = (const heap_thread *)object;
    reach(search, thread->environment);
    reach_values(search, thread->stack + 2, thread->top - thread->stack - 2);
  } else if (object->type == HEAP_USERDATA && object->variety < HEAP_STRING_BUFFER) {
    visit_userdata(search, (const heap_userdata *)object);
  } else {
    give_up(search); /* It may hold values that we cannot see. */
  }
}

/* Visits a list of tables and threads, and gives the main thread if that is among them. */
static const heap_object *visit_list(th_heap_search *search, const heap_object *object) {
  const heap_object *main_thread = NULL;
  for (; object != NULL && search->work <= MOST_WORK;
       object = ((const heap_table *)object)->next_gray) {
    visit(search, object);
    main_thread = object->colour & HEAP_MAIN_THREAD ? object : main_thread;
  }
  return main_thread;
}

/* The list of samples turns gray when it is written, and only a new cycle turns it black again. */
static void notice_new_cycle(lua_State *state, th_heap_search *search) {
  push_samples(state, search);
  if (((const heap_object *)lua_topointer(state, -1))->colour & (HEAP_WHITE | HEAP_BLACK)) {
    search->newest_userdata = NULL;
    search->extra_work = search->finalisable_count = 0;
    lua_pushinteger(state, 1);
    lua_pushboolean(state, true);
    lua_rawset(state, -3);
  }
  lua_pop(state, 1);
}

/* These are the only references that LuaJIT changes without listing their holder. */
static void reach_roots(lua_State *state, th_heap_search *search) {
  reach(search, state);
  reach(search, lua_topointer(state, LUA_REGISTRYINDEX));
  const int top = lua_gettop(state);
  push_samples(state, search);
  for (int i = 1; i <= SAMPLE_COUNT; i++) {
    lua_rawgeti(state, top + 1, i);
    if (lua_getmetatable(state, -1)) {
      reach(search, lua_topointer(state, -1));
    }
    lua_settop(state, top + 1);
  }
  lua_settop(state, top);
  const heap_upvalue *ring = search->open_upvalues;
  for (const heap_upvalue *open = ring->next_open; open != ring && search->work <= MOST_WORK;
       open = open->next_open) {
    reach_values(search, open->value, 1);
  }
}

/* A userdata that nothing leads to can still run a finaliser. */
static void reach_finalisable(th_heap_search *search, const heap_object *newest) {
  for (const heap_object *object = newest;
       object != search->newest_userdata && search->finalisable_count < MOST_FINALISABLE;
       object = object->next) {
    const heap_userdata *userdata = (const heap_userdata *)object;
    if (heap_is_white(object) && !search->is_inert(userdata + 1, userdata->bytes)) {
      search->finalisable[search->finalisable_count++] = userdata;
    }
  }
  search->newest_userdata = newest;
  search->work += search->finalisable_count;
  if (search->finalisable_count == MOST_FINALISABLE) {
    give_up(search);
  }
  for (int i = 0; i < search->finalisable_count; i++) {
    visit_userdata(search, search->finalisable[i]);
  }
}

bool th_heap_run(lua_State *state, th_heap_search *search, const void *watched, int64_t *work) {
  notice_new_cycle(state, search);
  search->watched = watched;
  search->work = 0;
  /* The newest goes first, so that the others can still be found. */
  for (; search->visited_count > 0; search->visited_count--) {
    search->buckets[bucket_of(search, search->visited[search->visited_count - 1])] = 0;
  }
  const heap_collector *collector = heap_thread_of(state)->collector;
  const heap_object *main_thread = visit_list(search, collector->changed);
  visit_list(search, collector->weak);
  if (main_thread != NULL && collector->to_finalise == NULL) {
    reach_roots(state, search);
    reach_finalisable(search, main_thread->next); /* The list of all userdata starts there. */
  } else {
    give_up(search);
  }
  for (int i = 0; i < search->visited_count && search->work <= MOST_WORK; i++) {
    visit(search, search->visited[i]);
  }
  *work = search->work < MOST_WORK ? search->work : MOST_WORK;
  search->extra_work += *work > USUAL_WORK ? *work - USUAL_WORK : 0;
  return search->work <= MOST_WORK;
}

th_heap_finding th_heap_find(const th_heap_search *search, int position) {
  const heap_value value = search->watched->array[position];
  if (heap_type_of(value) != HEAP_USERDATA) {
    return (th_heap_finding){.fate = TH_HEAP_GONE};
  }
  const heap_userdata *userdata = heap_object_of(value);
  const th_heap_fate fate = !heap_is_white(userdata)                            ? TH_HEAP_MARKED
                            : search->buckets[bucket_of(search, userdata)] != 0 ? TH_HEAP_REACHED
                                                                                : TH_HEAP_UNREACHED;
  return (th_heap_finding){fate, (void *)(userdata + 1), userdata->environment};
}
