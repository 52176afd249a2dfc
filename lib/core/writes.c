/* The numbers by which caches and gradients tell storages, and their contents, apart. Each is taken
 * only when it is asked for, so programs that never ask pay nothing. */
#include "core/storage.h"

static int64_t new_number(void) {
  static atomic_int_fast64_t taken;
  return atomic_fetch_add_explicit(&taken, 1, memory_order_relaxed) + 1;
}

/* The number in `field`, which gets a new one if it holds 0. */
static int64_t number_in(const int64_t *field) {
  int64_t number = __atomic_load_n(field, __ATOMIC_RELAXED);
  if (number != 0) {
    return number;
  }
  const int64_t fresh = new_number();
  return __atomic_compare_exchange_n((int64_t *)field, &number, fresh, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED)
             ? fresh
             : number;
}

int64_t th_storage_serial(const th_storage *storage) { return number_in(&storage->serial); }

int64_t th_storage_writes(const th_storage *storage) {
  const th_storage *owner = th_owner_of(storage);
  const bool uncounted = owner->shared || __atomic_load_n(&owner->escaped, __ATOMIC_RELAXED) ||
                         __atomic_load_n(&owner->pins, __ATOMIC_RELAXED) > 0;
  return uncounted ? new_number() : number_in(&owner->stamp);
}

void th_storage_escape(th_storage *storage) {
  __atomic_store_n(&th_owner_of(storage)->escaped, true, __ATOMIC_RELAXED);
}
