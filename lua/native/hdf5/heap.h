/* Strings of variable length lie in a file's global heap, and a dataset holds references to them.
 * libhdf5 trusts both, and loops or crashes if they are damaged. So it is asked only for the
 * references, which are followed here. */
#ifndef TH_H5_HEAP_H
#define TH_H5_HEAP_H

#include "driver.h"

/* A new id for the type as which such strings are read. */
hid_t h5_reference_type(void);

/* The heap is made of collections, of which the last one used is held. */
typedef struct h5_heap {
  const h5_disk *disk;
  size_t address_size, length_size;
  uint64_t address;
  th_tensor *bytes;
  th_tensor *starts; /* The offset of each object by its index, or 0. */
} h5_heap;

/* Prepares a zeroed heap for the file that an object is in. */
th_status h5_open_heap(h5_heap *heap, hid_t object);
void h5_close_heap(const h5_heap *heap);
/* The text lasts until the next call. */
th_status h5_follow(const char **text, size_t *length, h5_heap *heap, const void *reference);

#endif
