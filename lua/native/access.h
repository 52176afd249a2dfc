/* What Lua calls through the FFI beside the public functions. Each is inlined into its shim. */
#ifndef TH_LUA_ACCESS_H
#define TH_LUA_ACCESS_H

#include <math.h>
#include <th.h>

#include "core/device.h"
#include "core/element.h"
#include "core/outcome.h"
#include "core/status.h"
#include "memory.h"

#define TH_LUA_API static inline

static inline bool lua_is_settled(void) {
  return atomic_load_explicit(&th_unsettled, memory_order_relaxed) == 0;
}

static inline th_status lua_settle(th_status status) {
  return lua_is_settled() ? status : th_settle(status);
}

/* Numbers go back to Lua by value: the JIT may put off a read of memory until after the next call.
 * NaN tells Lua to ask for the status, and is always the plain NaN, as LuaJIT keeps its other
 * values in the spare bits. */

static inline double lua_number(th_status status, const double *number) {
  if (status == TH_OK && !isnan(*number)) {
    return *number;
  }
  *th_last_outcome() = (th_number_outcome){status, *number};
  return NAN;
}

/* A GPU tensor has no device until it has a storage. It takes that of the call's other arguments
 * if it `follows`, and otherwise the current one. */
static inline void lua_place(th_tensor *const *tensors, int count, const th_storage *storage,
                             bool follows) {
  for (int i = 0; i < count; i++) {
    if (tensors[i] != NULL && tensors[i]->storage == NULL && tensors[i]->device->kind != NULL) {
      const th_device *device = storage != NULL ? storage->device : NULL;
      for (int other = count - 1; follows && other >= 0; other--) {
        const th_tensor *near = tensors[other];
        device = near != NULL && near->storage != NULL && near->device->kind != NULL ? near->device
                                                                                     : device;
      }
      th_place(tensors[i], device);
    }
  }
}

/* Of the last call on this thread that gave NaN. */
TH_LUA_API th_status th_lua_status(void) { return th_last_outcome()->status; }

/* What that call had written when it failed, such as the count of a short read. */
TH_LUA_API double th_lua_partial(void) {
  const double number = th_last_outcome()->number;
  return isnan(number) ? NAN : number;
}

/* Fractions are cut. What is no position at all becomes 0, which is never in range. */
static inline int64_t position_from(double number) {
  return fabs(number) < 0x1p63 ? (int64_t)number : 0;
}

/* One call reads or writes an element. NaN or false sends Lua to the general path, which tells a
 * slice from a real NaN from an error. So does an interrupt, to end a compiled loop, and a
 * remote device, whose failures do not come twice. */

TH_INLINE char *plain_element(const th_tensor *tensor, int rank, const double *numbers) {
  enum { MOST_POSITIONS = 4 };
  int64_t positions[MOST_POSITIONS];
#pragma GCC unroll 4
  for (int i = 0; i < MOST_POSITIONS; i++) {
    positions[i] = i < rank ? position_from(numbers[i]) : 0;
  }
  return rank <= MOST_POSITIONS && tensor->device->remote == NULL && lua_is_settled()
             ? th_element_at(tensor, rank, positions)
             : NULL;
}

TH_INLINE double read_plain(const th_tensor *tensor, const char *element) {
  const double value = element != NULL ? th_load(tensor->type, element) : NAN;
  return isnan(value) ? NAN : value;
}

TH_INLINE bool write_plain(const th_tensor *tensor, char *element, double value) {
  if (element != NULL) {
    th_note_write(tensor);
    th_store(tensor->type, element, value);
  }
  return element != NULL;
}

TH_LUA_API double th_lua_peek_at(const th_tensor *tensor, int rank, double i, double j, double k,
                                 double l) {
  return read_plain(tensor, plain_element(tensor, rank, (double[]){i, j, k, l}));
}

TH_LUA_API bool th_lua_poke_at(th_tensor *tensor, int rank, double i, double j, double k, double l,
                               double value) {
  return write_plain(tensor, plain_element(tensor, rank, (double[]){i, j, k, l}), value);
}

TH_LUA_API double th_lua_peek(const th_tensor *tensor, double i) {
  return read_plain(tensor, plain_element(tensor, 1, &i));
}

TH_LUA_API bool th_lua_poke(th_tensor *tensor, double i, double value) {
  return write_plain(tensor, plain_element(tensor, 1, &i), value);
}

/* Whether a search or a collection may be due. The argument is torch.native.memory. */
TH_LUA_API bool th_lua_is_pressed(void *state) {
  th_lua_memory *memory = state;
  const int64_t in_use = th_lua_pressure();
  const int64_t since_search = th_lua_growth_over(&memory->least_since_search, in_use);
  return th_lua_growth_over(&memory->least_in_use, in_use) > TH_LUA_ALLOWED_GROWTH ||
         since_search > memory->allowed_before_search;
}

/* The object behind a userdata of any kind. */
TH_LUA_API void *th_lua_object(void *handle) { return *(void **)handle; }

/* NULL for a tensor that has no storage yet. */
TH_LUA_API const th_device *th_lua_tensor_device(const th_tensor *tensor) {
  return tensor->storage != NULL ? tensor->device : NULL;
}

TH_LUA_API const th_device *th_lua_storage_device(const th_storage *storage) {
  return storage->device;
}

TH_LUA_API int64_t th_lua_offset(const th_tensor *tensor) { return tensor->offset; }

TH_LUA_API int64_t th_lua_storage_size(const th_tensor *tensor) {
  return tensor->storage != NULL ? tensor->storage->size : 0;
}

/* Whether the tensor shows all of a storage, in order, and nothing else can reach its elements. */
TH_LUA_API bool th_lua_is_sole(const th_tensor *tensor) {
  const th_storage *storage = tensor->storage;
  return storage != NULL && tensor->contiguous && tensor->count == storage->size &&
         storage->refcount == 1 && storage->parent == NULL;
}

/* Makes `result` show the storage of `source` through any geometry. `offset` counts from 0. */
TH_LUA_API th_status th_lua_restride(th_tensor *result, const th_tensor *source, int64_t offset,
                                     int rank, const int64_t *sizes, const int64_t *strides) {
  return th_set_within(result, source->storage, offset + 1, rank, sizes, strides);
}

/* Makes `result` show a contiguous tensor's elements through a storage of its own, with no copy. */
TH_LUA_API th_status th_lua_alias(th_tensor *result, const th_tensor *source) {
  th_storage *window = NULL;
  th_status status = th_storage_window(&window, source->storage, source->offset + 1, source->count);
  if (status == TH_OK) {
    status = th_set_within(result, window, 1, source->rank, source->size, NULL);
  }
  th_storage_release(window);
  return status;
}

TH_LUA_API bool th_lua_has_storage(const th_tensor *tensor) { return tensor->storage != NULL; }

#endif
