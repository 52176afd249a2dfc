/* What the parts of the core share about storages. */
#ifndef TH_CORE_STORAGE_H
#define TH_CORE_STORAGE_H

#include "core/device.h"
#include "core/status.h"
#include "core/type.h"

/* The bytes in `size` elements, unless the size is negative or the product overflows. */
th_status th_byte_count(size_t *bytes, th_type type, int64_t size);

/* The storage that has the memory: a window's parent, or else the storage itself. */
static inline th_storage *th_owner_of(const th_storage *storage) {
  return storage->parent != NULL ? storage->parent : (th_storage *)storage;
}

/* Call this wherever elements are written. It only forgets the stamp, and the next call of
 * th_storage_writes takes a new one, so a write costs one store. */
static inline void th_note_storage_write(const th_storage *storage) {
  __atomic_store_n(&th_owner_of(storage)->stamp, 0, __ATOMIC_RELAXED);
}

#endif
