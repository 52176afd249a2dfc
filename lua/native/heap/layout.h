/* How LuaJIT 2.1 lays out its objects on a 64-bit machine. Its headers do not say, so nothing may
 * be read this way until th_heap_check has found each field where it is expected. */
#ifndef TH_HEAP_LAYOUT_H
#define TH_HEAP_LAYOUT_H

#include <lua.h>
#include <stdbool.h>
#include <stdint.h>

/* A Lua value. Its top 17 bits are those of a type's number, inverted. */
typedef uint64_t heap_value;

enum { HEAP_ADDRESS_BITS = 47, HEAP_TAG_MASK = 0x1ffff };

typedef enum heap_type {
  HEAP_NIL = 0,
  HEAP_UPVALUE = 5,
  HEAP_THREAD = 6,
  HEAP_FUNCTION = 8,
  HEAP_TABLE = 11,
  HEAP_USERDATA = 12,
} heap_type;

/* The collector has not met an object that has either white bit. It has met one with no bit, which
 * is gray, and has also been through the contents of a black one. */
enum { HEAP_WHITE = 3, HEAP_BLACK = 4, HEAP_MAIN_THREAD = 0x40 };

typedef struct heap_object {
  const struct heap_object *next; /* For a userdata, the one that was made before it. */
  uint8_t colour;
  uint8_t type;
  uint8_t variety;  /* 0 for a Lua function. For a userdata, whose it is. */
  uint8_t upvalues; /* Of a function. */
} heap_object;

enum { HEAP_STRING_BUFFER = 3 };

typedef struct heap_node {
  heap_value value, key;
  const struct heap_node *next;
} heap_node;

typedef struct heap_table {
  heap_object head;
  const heap_value *array;
  const heap_object *next_gray;
  const struct heap_table *metatable;
  const heap_node *nodes;
  uint32_t array_size, last_node;
} heap_table;

typedef struct heap_upvalue {
  heap_object head;
  /* While the variable is still in a stack, its neighbours in a ring of all such upvalues. */
  const struct heap_upvalue *previous_open, *next_open;
  const heap_value *value;
} heap_upvalue;

typedef struct heap_function {
  heap_object head;
  const heap_table *environment;
  const void *unused[2];
} heap_function;

typedef struct heap_lua_function {
  heap_function common;
  const heap_upvalue *upvalues[];
} heap_lua_function;

typedef struct heap_c_function {
  heap_function common;
  lua_CFunction code;
  heap_value upvalues[];
} heap_c_function;

/* The memory that lua_touserdata gives comes right after this. */
typedef struct heap_userdata {
  heap_object head;
  const heap_table *environment;
  uint32_t bytes;
  const heap_table *metatable;
  uint64_t padding;
} heap_userdata;

typedef enum heap_phase { HEAP_RESTING, HEAP_MARKING } heap_phase;

typedef struct heap_collector {
  lua_Alloc allocate;
  void *allocator;
  uint64_t bytes;
  uint64_t threshold; /* The collector runs when there are this many bytes. */
  uint8_t white, phase;
  const void *unused[2];
  const heap_object *gray;    /* What is still to be marked. */
  const heap_object *changed; /* All marked threads, and the tables written since their marking. */
  const heap_object *weak;    /* All marked weak tables. */
  const heap_object *to_finalise;
  uint64_t debt;
  uint64_t surviving_bytes; /* Of the last cycle. */
  uint32_t step_size, pause;
} heap_collector;

typedef struct heap_thread {
  heap_object head;
  heap_collector *collector;
  const heap_object *next_gray;
  const heap_value *base, *top, *limit, *stack;
  const void *unused;
  const heap_table *environment;
} heap_thread;

/* For a number, this is above every type. */
static inline heap_type heap_type_of(heap_value value) {
  return (heap_type)((value >> HEAP_ADDRESS_BITS) ^ HEAP_TAG_MASK);
}

static inline const void *heap_object_of(heap_value value) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address is part of the value.
  return (const void *)(uintptr_t)(value & ((UINT64_C(1) << HEAP_ADDRESS_BITS) - 1));
}

static inline bool heap_is_white(const void *object) {
  return (((const heap_object *)object)->colour & HEAP_WHITE) != 0;
}

static inline const heap_thread *heap_thread_of(const lua_State *state) {
  return (const heap_thread *)state;
}

/* The head of the ring of open upvalues, or NULL if this LuaJIT has another layout. */
const heap_upvalue *th_heap_check(lua_State *state);

#endif
