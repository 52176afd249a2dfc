/* Holds, by which in-place layers learn that a storage's elements are still needed. A storage's
 * `hold` is its count of writes at the time, times LEVELS, plus the level. */
#include "core/storage.h"
#include "ops/layers/layers.h"

enum { LEVELS = 4 };

static int level_of(const th_storage *owner) {
  const int64_t hold = __atomic_load_n(&owner->hold, __ATOMIC_RELAXED);
  if (hold == 0) {
    return TH_NOT_HELD;
  }
  const int64_t writes = th_storage_writes(owner);
  /* Where writes cannot be counted, a hold never ends. */
  const bool lasts = writes == hold / LEVELS || th_storage_writes(owner) != writes;
  return lasts ? (int)(hold % LEVELS) : TH_NOT_HELD;
}

void th_hold(const th_tensor *tensor, int level) {
  if (tensor->storage != NULL) {
    th_storage *owner = th_owner_of(tensor->storage);
    const bool weak = level == TH_SIGNS_HELD && level_of(owner) != TH_VALUES_HELD;
    __atomic_store_n(&owner->hold,
                     th_storage_writes(owner) * LEVELS + (weak ? TH_SIGNS_HELD : TH_VALUES_HELD),
                     __ATOMIC_RELAXED);
  }
}

int th_held(const th_tensor *tensor) {
  if (tensor->storage == NULL) {
    return TH_NOT_HELD;
  }
  return th_overlaps_itself(tensor) ? TH_VALUES_HELD : level_of(th_owner_of(tensor->storage));
}
