/* Storages over memory that a Lua value owns. The last reference may go inside an FFI call or on
 * another thread, where no Lua can run, so the owner is told later, from a finaliser. */
#include <pthread.h>
#include <stdlib.h>

#include "core/status.h"
#include "foreign.h"
#include "native.h"

typedef struct borrowing {
  th_allocator allocator;
  const void *memory; /* Stands for the Lua state. */
  int ticket;
  struct borrowing *next;
} borrowing;

static borrowing *_Atomic ended;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void end(void *context, __attribute__((unused)) void *data,
                __attribute__((unused)) size_t bytes) {
  borrowing *loan = context;
  pthread_mutex_lock(&lock);
  loan->next = ended;
  ended = loan;
  pthread_mutex_unlock(&lock);
}

/* The ticket of one of this state's that has ended, or 0. */
static int take_ended(const void *memory) {
  pthread_mutex_lock(&lock);
  borrowing *before = NULL;
  borrowing *loan = ended;
  for (; loan != NULL && loan->memory != memory; loan = loan->next) {
    before = loan;
  }
  const int ticket = loan != NULL ? loan->ticket : 0;
  if (loan != NULL && before != NULL) {
    before->next = loan->next;
  } else if (loan != NULL) {
    ended = loan->next;
  }
  pthread_mutex_unlock(&lock);
  free(loan);
  return ticket;
}

void th_lua_push_borrowed(lua_State *state) {
  luaL_findtable(state, LUA_REGISTRYINDEX, "torch_borrowed", 0);
}

void th_lua_return_borrowed(lua_State *state, const void *memory) {
  for (int ticket = 0; ended != NULL && (ticket = take_ended(memory)) != 0;) {
    const int top = lua_gettop(state);
    th_lua_push_borrowed(state);
    lua_rawgeti(state, -1, ticket);
    lua_pushnil(state);
    lua_rawseti(state, -3, ticket);
    (void)lua_pcall(state, 0, 0, 0); /* A finaliser has nobody to tell of an error. */
    lua_settop(state, top);
  }
}

static th_status find_extent(int64_t *extent, int rank, const int64_t *sizes,
                             const int64_t *strides) {
  *extent = 1;
  for (int dim = 0; dim < rank; dim++) {
    const int64_t stride = strides == NULL ? *extent : sizes[dim] == 1 ? 0 : strides[dim];
    int64_t span = 0;
    if (sizes[dim] < 1 || stride < 0 || __builtin_mul_overflow(sizes[dim] - 1, stride, &span) ||
        __builtin_add_overflow(*extent, span, extent)) {
      return th_fail(TH_BAD_SHAPE,
                     "dimension %d: expected a positive size and no negative stride, within 2^63 "
                     "elements, got size %" PRId64 " and stride %" PRId64,
                     dim + 1, sizes[dim], stride);
    }
  }
  return TH_OK;
}

th_status th_lua_borrow(th_tensor *result, const void *data, int rank, const int64_t *sizes,
                        const int64_t *strides, void *memory, int ticket) {
  int64_t extent = 0;
  TH_TRY(find_extent(&extent, rank, sizes, strides));
  borrowing *loan = malloc(sizeof *loan);
  if (loan == NULL) {
    return th_fail(TH_EXHAUSTED, "not enough memory for a storage");
  }
  *loan = (borrowing){{NULL, end, loan}, memory, ticket, NULL};
  th_storage *storage = NULL;
  th_status status = th_storage_wrap(&storage, result->type, result->device, (void *)data, extent,
                                     &loan->allocator);
  status = status == TH_OK ? th_set_within(result, storage, 1, rank, sizes, strides) : status;
  if (status != TH_OK && storage != NULL) {
    (void)th_storage_set_flags(storage, 0);
  }
  th_storage_release(storage);
  if (status != TH_OK) {
    free(loan);
  }
  return status;
}
