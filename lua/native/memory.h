/* What one Lua state knows of the memory behind its userdata. */
#ifndef TH_LUA_MEMORY_H
#define TH_LUA_MEMORY_H

#include <lua.h>
#include <th.h>

/* The bytes of elements that may be added between two collections. */
enum { TH_LUA_ALLOWED_GROWTH = 64 << 20 };

typedef struct th_lua_memory {
  int64_t least_in_use; /* Since the last collection that th_lua_relieve ran. */
  int64_t new_handles;  /* Made since then, less those finalised. */
  int64_t heap_kilobytes;
  struct th_lua_nursery *nursery;
  int64_t least_since_search;    /* The bytes in use, since the nursery's last search. */
  int64_t allowed_before_search; /* The bytes that may be added to those before the next. */
} th_lua_memory;

/* Pushes the state's one userdata of this kind. */
th_lua_memory *th_lua_push_memory(lua_State *state);

/* The bytes that press the collector. A mapping counts in full, since any page of it can be written
 * and so copied. A GPU fills memory so fast that a collection would cost more than the work, so its
 * bytes count a sixteenth. */
static inline int64_t th_lua_pressure(void) {
  int64_t bytes[TH_MEMORY_KIND_COUNT];
  th_memory_by_kind(bytes);
  return bytes[TH_HOST_MEMORY] + bytes[TH_MAPPED_MEMORY] + bytes[TH_DEVICE_MEMORY] / 16;
}

static inline int64_t th_lua_growth_over(int64_t *least, int64_t in_use) {
  *least = in_use < *least ? in_use : *least;
  return in_use - *least;
}

static inline int64_t th_lua_growth(th_lua_memory *memory) {
  return th_lua_growth_over(&memory->least_in_use, th_lua_pressure());
}

/* Runs the collector if that is due. */
void th_lua_relieve(lua_State *state, th_lua_memory *memory);

#endif
