/* HDF5's element types, and ours for them. */
#ifndef TH_H5_TYPES_H
#define TH_H5_TYPES_H

#include "calls.h"

/* How a type other than a compound lies in memory once libhdf5 has read it. */
typedef struct h5_element {
  int kind;
  const char *problem; /* What it is, if it is TH_H5_UNREADABLE. */
  size_t size;         /* The bytes of one number or string. */
  bool is_unsigned;    /* It is read as the bits of the signed type of its width. */
  bool is_in_heap;     /* A string of variable length. */
  H5T_str_t padding;
  int rank; /* An array type has dimensions of its own. */
  hsize_t sizes[H5S_MAX_RANK];
} h5_element;

/* Describes a stored type. Unless it is a compound or unreadable, `*memory` gets a new id. */
th_status h5_examine(h5_element *element, hid_t *memory, hid_t stored);
/* A new id for the layout of our elements. */
hid_t h5_type(th_type type);

#endif
