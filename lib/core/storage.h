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

#endif
