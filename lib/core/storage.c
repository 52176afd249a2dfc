#include "core/storage.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "core/pool.h"

static atomic_int_fast64_t bytes_in_use[TH_MEMORY_KIND_COUNT];
/* Guards every ring of windows: two threads may each drop a window of one parent. */
static pthread_mutex_t ring_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t shared_resize_lock = PTHREAD_MUTEX_INITIALIZER;

/* A copy of a storage as it was, whose `retired` leads to the one before. */
struct th_retired {
  th_storage storage;
};

void th_memory_by_kind(int64_t *bytes) {
  for (int kind = 0; kind < TH_MEMORY_KIND_COUNT; kind++) {
    bytes[kind] = atomic_load_explicit(&bytes_in_use[kind], memory_order_relaxed);
  }
}

int64_t th_memory_in_use(void) {
  int64_t bytes[TH_MEMORY_KIND_COUNT];
  th_memory_by_kind(bytes);
  return bytes[TH_HOST_MEMORY] + bytes[TH_DEVICE_MEMORY];
}

static int possible_flags(const th_allocator *allocator) {
  return allocator == NULL ? 0 : TH_OWNS_MEMORY | (allocator->allocate != NULL ? TH_RESIZABLE : 0);
}

static void account(const th_storage *storage, int sign) {
  if ((storage->flags & TH_OWNS_MEMORY) && storage->capacity > 0) {
    const th_memory_kind kind = storage->device->remote != NULL        ? TH_DEVICE_MEMORY
                                : storage->allocator->allocate != NULL ? TH_HOST_MEMORY
                                                                       : TH_MAPPED_MEMORY;
    atomic_fetch_add_explicit(&bytes_in_use[kind], sign * (int64_t)storage->capacity,
                              memory_order_relaxed);
  }
}

th_status th_byte_count(size_t *bytes, th_type type, int64_t size) {
  int64_t product = 0;
  if (size < 0 || __builtin_mul_overflow(size, th_bytes(type), &product)) {
    return th_fail(TH_OUT_OF_RANGE, "size: expected 0 to %" PRId64 " %s elements, got %" PRId64,
                   INT64_MAX / th_bytes(type), th_type_name(type), size);
  }
  *bytes = (size_t)product;
  return TH_OK;
}

static th_status new_empty(th_storage **storage, th_type type, const th_device *device,
                           const th_allocator *allocator) {
  th_storage *made = th_pool_take(TH_FOR_STORAGES, sizeof *made);
  if (made == NULL) {
    return th_fail(TH_EXHAUSTED, "not enough memory for a storage");
  }
  *made = (th_storage){.refcount = 1,
                       .flags = possible_flags(allocator),
                       .type = type,
                       .device = device,
                       .allocator = allocator,
                       .next = made,
                       .previous = made};
  *storage = made;
  return TH_OK;
}

static void aim_window(th_storage *window) {
  const th_storage *parent = window->parent;
  const int64_t left = parent->size - window->window_offset;
  if (left > 0 || !parent->shared) {
    window->data =
        left <= 0 ? NULL : (char *)parent->data + window->window_offset * th_bytes(parent->type);
  }
  atomic_signal_fence(memory_order_release);
  window->size = left <= 0 ? 0 : left < window->window_size ? left : window->window_size;
}

static void aim_windows(th_storage *parent) {
  if (__atomic_load_n(&parent->next, __ATOMIC_ACQUIRE) == parent) {
    return;
  }
  pthread_mutex_lock(&ring_lock);
  for (th_storage *window = parent->next; window != parent; window = window->next) {
    aim_window(window);
  }
  pthread_mutex_unlock(&ring_lock);
}

static void give_back_memory(th_storage *storage) {
  account(storage, -1);
  if ((storage->flags & TH_OWNS_MEMORY) && storage->data != NULL) {
    storage->allocator->release(storage->allocator->context, storage->data, storage->capacity);
  }
}

static bool retire_memory(th_storage *storage) {
  struct th_retired *old = malloc(sizeof *old);
  if (old != NULL) {
    old->storage = (th_storage){.data = storage->data,
                                .flags = storage->flags,
                                .device = storage->device,
                                .allocator = storage->allocator,
                                .capacity = storage->capacity,
                                .retired = storage->retired};
    storage->retired = old;
  }
  return old != NULL;
}

/* Moves the leading `kept` bytes into a new block. */
static bool reallocate(th_storage *storage, size_t capacity, size_t kept) {
  void *data = NULL;
  if (capacity > 0) {
    data = storage->allocator->allocate(storage->allocator->context, capacity);
    if (data == NULL) {
      return false;
    }
    if (storage->data != NULL &&
        (th_transfer(storage->device, data, storage->device, storage->data, kept, false) != TH_OK ||
         (storage->shared && !retire_memory(storage)))) {
      storage->allocator->release(storage->allocator->context, data, capacity);
      return false;
    }
  }
  if (!storage->shared) {
    give_back_memory(storage);
  }
  storage->data = data;
  storage->capacity = capacity;
  storage->flags |= TH_OWNS_MEMORY;
  account(storage, 1);
  return true;
}

static th_status expect_unpinned(const th_storage *storage) {
  return __atomic_load_n(&storage->pins, __ATOMIC_ACQUIRE) == 0
             ? TH_OK
             : th_fail(TH_BAD_ARGUMENT,
                       "expected a storage that may move, got one whose memory is lent out");
}

static th_status resize(th_storage *storage, int64_t size) {
  th_note_storage_write(storage); /* Readers of files resize, and then fill. */
  if (size == storage->size) {
    return TH_OK;
  }
  size_t bytes = 0;
  TH_TRY(th_byte_count(&bytes, storage->type, size));
  if (!(storage->flags & TH_RESIZABLE)) {
    return th_fail(TH_BAD_ARGUMENT,
                   "size: expected %" PRId64 " for a storage that cannot be resized, got %" PRId64,
                   storage->size, size);
  }
  TH_TRY(expect_unpinned(storage));
  if (bytes > storage->capacity) {
    /* Headroom keeps a run of small growths linear in time. */
    const size_t roomy = storage->capacity + storage->capacity / 2;
    const size_t kept = (size_t)(storage->size * th_bytes(storage->type));
    if (!(roomy > bytes && reallocate(storage, roomy, kept)) && !reallocate(storage, bytes, kept)) {
      return th_fail(TH_EXHAUSTED, "not enough memory for %zu bytes", bytes);
    }
  } else if (size < storage->size && bytes < storage->capacity / 2 && !storage->shared) {
    (void)reallocate(storage, bytes, bytes); /* Failing to shrink only wastes room. */
  }
  __atomic_store_n(&storage->size, size, __ATOMIC_RELEASE);
  aim_windows(storage);
  return TH_OK;
}

th_status th_storage_resize(th_storage *storage, int64_t size) {
  if (!storage->shared) {
    return resize(storage, size);
  }
  pthread_mutex_lock(&shared_resize_lock);
  const th_status status = resize(storage, size);
  pthread_mutex_unlock(&shared_resize_lock);
  return status;
}

void th_storage_share(th_storage *storage) {
  th_storage *owner = th_owner_of(storage);
  if (!owner->shared) {
    owner->shared = true;
  }
}

th_status th_storage_new(th_storage **storage, th_type type, const th_device *device, int64_t size,
                         const th_allocator *allocator) {
  TH_TRY(allocator != NULL ? th_expect_host("allocator", device) : TH_OK);
  th_storage *made = NULL;
  TH_TRY(new_empty(&made, type, device, allocator != NULL ? allocator : device->allocator));
  const th_status status = th_storage_resize(made, size);
  if (status != TH_OK) {
    th_pool_give(TH_FOR_STORAGES, made, sizeof *made);
    return status;
  }
  *storage = made;
  return TH_OK;
}

th_status th_storage_from_values(th_storage **storage, th_type type, const th_device *device,
                                 const double *values, int64_t size) {
  TH_TRY(th_expect_host("device", device));
  TH_TRY(th_storage_new(storage, type, device, size, NULL));
  for (int64_t i = 0; i < size; i++) {
    th_store(type, (char *)(*storage)->data + i * th_bytes(type), values[i]);
  }
  return TH_OK;
}

th_status th_storage_wrap(th_storage **storage, th_type type, const th_device *device, void *data,
                          int64_t size, const th_allocator *allocator) {
  /* No system hands out the first pages, so such an address is a number given by mistake. */
  enum { LOWEST_ADDRESS = 65536 };
  size_t bytes = 0;
  TH_TRY(th_byte_count(&bytes, type, size));
  if (size > 0 && ((intptr_t)data < LOWEST_ADDRESS || (intptr_t)data % th_bytes(type) != 0)) {
    return th_fail(TH_BAD_ARGUMENT, "address: expected that of %s elements, got %" PRIdPTR,
                   th_type_name(type), (intptr_t)data);
  }
  TH_TRY(new_empty(storage, type, device, allocator));
  (*storage)->data = data;
  (*storage)->size = size;
  (*storage)->capacity = bytes;
  (*storage)->escaped = true;
  account(*storage, 1);
  return TH_OK;
}

th_status th_storage_window(th_storage **storage, th_storage *parent, int64_t first, int64_t size) {
  if (first < 1 || first > parent->size || size < 1 || size > parent->size - first + 1) {
    return th_fail(TH_OUT_OF_RANGE,
                   "offset and size: expected a part of a storage of size %" PRId64 ", got %" PRId64
                   " elements from %" PRId64,
                   parent->size, size, first);
  }
  th_storage *window = NULL;
  TH_TRY(new_empty(&window, parent->type, parent->device, NULL));
  window->parent = th_owner_of(parent);
  window->window_offset = parent->window_offset + first - 1;
  window->window_size = size;
  th_storage_retain(window->parent);
  pthread_mutex_lock(&ring_lock);
  window->previous = window->parent;
  window->next = window->parent->next;
  window->next->previous = window;
  __atomic_store_n(&window->parent->next, window, __ATOMIC_RELEASE);
  aim_window(window);
  pthread_mutex_unlock(&ring_lock);
  *storage = window;
  return TH_OK;
}

void th_storage_retain(th_storage *storage) {
  __atomic_fetch_add(&storage->refcount, 1, __ATOMIC_RELAXED);
}

// NOLINTNEXTLINE(misc-no-recursion): derived data has none of its own.
void th_storage_release(th_storage *storage) {
  while (storage != NULL && __atomic_sub_fetch(&storage->refcount, 1, __ATOMIC_ACQ_REL) == 0) {
    th_storage *parent = storage->parent;
    if (parent != NULL) {
      pthread_mutex_lock(&ring_lock);
      storage->next->previous = storage->previous;
      __atomic_store_n(&storage->previous->next, storage->next, __ATOMIC_RELEASE);
      pthread_mutex_unlock(&ring_lock);
    }
    give_back_memory(storage);
    while (storage->retired != NULL) {
      struct th_retired *old = storage->retired;
      storage->retired = old->storage.retired;
      give_back_memory(&old->storage);
      free(old);
    }
    th_storage_release(storage->derived);
    th_pool_give(TH_FOR_STORAGES, storage, sizeof *storage);
    storage = parent;
  }
}

void th_storage_pin(th_storage *storage) {
  th_storage_retain(storage);
  __atomic_fetch_add(&th_owner_of(storage)->pins, 1, __ATOMIC_ACQ_REL);
}

void th_storage_unpin(th_storage *storage) {
  th_note_storage_write(storage);
  __atomic_fetch_sub(&th_owner_of(storage)->pins, 1, __ATOMIC_ACQ_REL);
  th_storage_release(storage);
}

int64_t th_storage_size(const th_storage *storage) { return storage->size; }

void *th_storage_data(const th_storage *storage) {
  th_note_storage_write(storage);
  return storage->data;
}

static th_status locate(char **element, const th_storage *storage, int64_t position) {
  if (position < 1 || position > storage->size) {
    return th_fail(TH_OUT_OF_RANGE, "index: expected 1 to %" PRId64 ", got %" PRId64, storage->size,
                   position);
  }
  *element = (char *)storage->data + (position - 1) * th_bytes(storage->type);
  return TH_OK;
}

th_status th_storage_get(double *value, const th_storage *storage, int64_t position) {
  char *element = NULL;
  TH_TRY(locate(&element, storage, position));
  return th_read_element(value, storage->device, storage->type, element);
}

th_status th_storage_set(th_storage *storage, int64_t position, double value) {
  char *element = NULL;
  TH_TRY(locate(&element, storage, position));
  th_note_storage_write(storage);
  return th_write_element(storage->device, storage->type, element, value);
}

static void take_memory(th_storage *storage, const th_storage *from) {
  storage->data = from->data;
  storage->size = from->size;
  storage->flags = from->flags;
  storage->allocator = from->allocator;
  storage->capacity = from->capacity;
  storage->escaped = storage->escaped || from->escaped;
  th_note_storage_write(storage);
  aim_windows(storage);
}

th_status th_storage_swap(th_storage *one, th_storage *other) {
  if (one->type != other->type || one->device != other->device) {
    return th_fail(TH_BAD_TYPE, "other: expected %sStorage on %s, got %sStorage on %s",
                   th_type_name(one->type), one->device->name, th_type_name(other->type),
                   other->device->name);
  }
  if (one->parent != NULL || other->parent != NULL) {
    return th_fail(TH_BAD_ARGUMENT, "expected storages with memory of their own, got a window");
  }
  if (one->shared || other->shared) {
    return th_fail(TH_BAD_ARGUMENT, "expected storages of one thread, got a shared one");
  }
  TH_TRY(expect_unpinned(one));
  TH_TRY(expect_unpinned(other));
  const th_storage held = *one;
  take_memory(one, other);
  take_memory(other, &held);
  return TH_OK;
}

th_status th_storage_set_flags(th_storage *storage, int flags) {
  const int possible = possible_flags(storage->allocator);
  if (flags & ~possible) {
    return th_fail(TH_BAD_ARGUMENT, "flags: expected bits out of %d, got %d", possible, flags);
  }
  account(storage, -1);
  storage->flags = flags;
  account(storage, 1);
  return TH_OK;
}
