/* Userdata that hold one reference to an object of the library.
 *
 * Another finaliser can still reach a finalised userdata, so a handle never dangles: without an
 * object of its own it points at a placeholder, which is empty and cannot change. */
#include <pthread.h>

#include "access.h"
#include "core/storage.h"
#include "native.h"
#include "nursery.h"

typedef enum kind { TENSOR, STORAGE, GENERATOR, FILE_HANDLE, ALLOCATOR, KIND_COUNT } kind;

/* The first upvalue of a class's functions. The second is its metatable. */
typedef struct binding {
  kind kind;
  th_type type;
  const th_device *device;
  void *placeholder;
  th_lua_memory *memory;
} binding;

static void *placeholders[KIND_COUNT][TH_TYPE_COUNT];
static bool placeholders_ready;

static void make_placeholders(void) {
  th_generator *generator = NULL;
  bool ready = th_generator_new(&generator) == TH_OK;
  placeholders[GENERATOR][0] = generator;
  for (th_type type = 0; ready && type < TH_TYPE_COUNT; type++) {
    th_tensor *tensor = NULL;
    th_storage *storage = NULL;
    ready = th_tensor_new(&tensor, type, th_cpu()) == TH_OK &&
            th_storage_wrap(&storage, type, th_cpu(), NULL, 0, NULL) == TH_OK;
    if (ready) {
      th_tensor_freeze(tensor);
    }
    placeholders[TENSOR][type] = tensor;
    placeholders[STORAGE][type] = storage;
  }
  placeholders_ready = ready;
}

static void release(const binding *class, void *object) {
  if (object == class->placeholder) {
    return;
  }
  switch (class->kind) {
    case TENSOR: th_tensor_release(object); break;
    case STORAGE: th_storage_release(object); break;
    case GENERATOR: th_generator_free(object); break;
    case FILE_HANDLE: th_file_free(object); break;
    default: break;
  }
}

static void **give_class(lua_State *state, const binding *class, th_lua_handle *handle) {
  handle->object = class->placeholder;
  handle->class = class;
  lua_pushvalue(state, lua_upvalueindex(2));
  lua_setmetatable(state, -2);
  return &handle->object;
}

static void **push_handle(lua_State *state, const binding *class) {
  return give_class(state, class, th_lua_push_unwatched(state, class->memory));
}

/* A script may still hold a raw pointer to elements, so those wait for the collector. */
bool th_lua_empty_handle(th_lua_handle *handle) {
  const binding *class = handle->class;
  const th_storage *storage =
      class->kind == TENSOR ? ((const th_tensor *)handle->object)->storage : handle->object;
  if (storage != NULL && storage != class->placeholder &&
      __atomic_load_n(&th_owner_of(storage)->escaped, __ATOMIC_RELAXED)) {
    return false;
  }
  release(class, handle->object);
  handle->object = class->placeholder;
  return true;
}

static void **push_young_handle(lua_State *state, const binding *class) {
  if (class->kind != TENSOR && class->kind != STORAGE) {
    return push_handle(state, class);
  }
  return give_class(state, class, th_lua_push_watched(state, class->memory));
}

static const binding *class_of(lua_State *state) {
  return lua_touserdata(state, lua_upvalueindex(1));
}

/* A tensor starts empty. The other kinds get their object from a constructor of the library. */
static void start_empty(lua_State *state, const binding *class, void **handle) {
  th_tensor *tensor = NULL;
  if (class->kind == TENSOR) {
    if (th_tensor_new(&tensor, class->type, class->device) != TH_OK) {
      luaL_error(state, "%s", th_last_error());
    }
    *handle = tensor;
  }
}

static int create(lua_State *state) {
  const binding *class = class_of(state);
  th_lua_reclaim_young(state, class->memory, 1);
  th_lua_relieve(state, class->memory);
  start_empty(state, class, push_young_handle(state, class));
  return 1;
}

/* createMany(list, count): fills the list with new userdata, the oldest last. */
static int create_many(lua_State *state) {
  const binding *class = class_of(state);
  luaL_checktype(state, 1, LUA_TTABLE);
  const int count = luaL_checkint(state, 2);
  th_lua_reclaim_young(state, class->memory, count);
  th_lua_relieve(state, class->memory);
  for (int i = count; i >= 1; i--) {
    start_empty(state, class, push_young_handle(state, class));
    lua_rawseti(state, 1, i);
  }
  return 0;
}

static void **own_handle(lua_State *state) {
  if (lua_type(state, 1) != LUA_TUSERDATA || !lua_getmetatable(state, 1) ||
      !lua_rawequal(state, -1, lua_upvalueindex(2))) {
    lua_getfield(state, lua_upvalueindex(2), "__typename");
    luaL_typerror(state, 1, lua_tostring(state, -1));
  }
  return lua_touserdata(state, 1);
}

static int finalise(lua_State *state) {
  const binding *class = class_of(state);
  void **handle = own_handle(state);
  void *object = *handle;
  *handle = class->placeholder;
  class->memory->new_handles -= class->memory->new_handles > 0;
  release(class, object);
  th_lua_return_borrowed(state, class->memory);
  return 0;
}

/* peek(tensor, i), for the interpreter, which calls a C function faster than the FFI. */
static int peek(lua_State *state) {
  const bool is_tensor = class_of(state)->kind == TENSOR;
  lua_pushnumber(state, is_tensor ? th_lua_peek(*own_handle(state), lua_tonumber(state, 2)) : NAN);
  return 1;
}

static int tag_of(const binding *class) {
  return ((int)class->kind * TH_TYPE_COUNT + (int)class->type) * 2 + (class->device != th_cpu());
}

static int retain(lua_State *state) {
  const binding *class = class_of(state);
  void *object = *own_handle(state);
  if (!th_lua_lend(object, tag_of(class))) {
    return luaL_error(state, "retain: not enough memory");
  }
  if (object != class->placeholder && class->kind == TENSOR) {
    th_tensor_retain(object);
  } else if (object != class->placeholder) {
    th_storage_retain(object);
  }
  return 0;
}

/* Undoes a retain if there is one, and otherwise gives up the userdata's own reference. */
static int free_reference(lua_State *state) {
  const binding *class = class_of(state);
  void **handle = own_handle(state);
  if (th_lua_reclaim(*handle, tag_of(class))) {
    release(class, *handle);
  } else if (*handle != class->placeholder) {
    finalise(state);
    start_empty(state, class, handle);
  }
  return 0;
}

static void *address_at(lua_State *state, int index) {
  const double address = luaL_checknumber(state, index);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Lua holds addresses as numbers.
  return address > 0 && address < 0x1p53 ? (void *)(uintptr_t)address : NULL;
}

/* adopt(address, trusted): a userdata that takes over a retained reference, or nothing. A trusted
 * address may also be that of an object that foreign code has made. */
static int adopt(lua_State *state) {
  const binding *class = class_of(state);
  void *object = address_at(state, 1);
  const bool trusted = lua_toboolean(state, 2) && object != NULL;
  th_lua_relieve(state, class->memory);
  void **handle = push_handle(state, class);
  if (!th_lua_reclaim(object, tag_of(class)) && !trusted) {
    return 0;
  }
  *handle = object;
  return 1;
}

int th_lua_bind(lua_State *state) {
  static const char *const kinds[] = {"tensor", "storage", "generator", "file", "allocator", NULL};
  static const luaL_Reg functions[] = {{"create", create},       {"createMany", create_many},
                                       {"finalise", finalise},   {"retain", retain},
                                       {"free", free_reference}, {"adopt", adopt},
                                       {"peek", peek},           {NULL, NULL}};
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  luaL_checktype(state, 1, LUA_TTABLE);
  const kind chosen = (kind)luaL_checkoption(state, 2, NULL, kinds);
  const lua_Integer type = luaL_optinteger(state, 3, 0);
  luaL_argcheck(state, type >= 0 && type < TH_TYPE_COUNT, 3, "element type expected");
  const th_device *device = lua_isnoneornil(state, 4) ? th_cpu() : address_at(state, 4);
  pthread_once(&once, make_placeholders);
  if (!placeholders_ready) {
    return luaL_error(state, "torch cannot start: %s", th_last_error());
  }
  th_lua_memory *memory = th_lua_push_memory(state);
  lua_newtable(state);
  *(binding *)lua_newuserdata(state, sizeof(binding)) =
      (binding){chosen, (th_type)type, device, placeholders[chosen][type], memory};
  lua_pushvalue(state, 1);
  luaL_setfuncs(state, functions, 2);
  return 1;
}
