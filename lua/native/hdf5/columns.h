/* What a read gives Lua: a queue of columns, of which a compound type has one for each member. */
#ifndef TH_H5_COLUMNS_H
#define TH_H5_COLUMNS_H

#include "types.h"

typedef struct h5_column {
  struct h5_column *next;
  h5_element element;
  size_t offset; /* Within a record. */
  bool is_scalar;
  th_tensor *values, *lengths;
  char name[];
} h5_column;

typedef struct h5_columns {
  h5_column *first, *last;
  bool has_started; /* Whether Lua is at the first, and not before it. */
} h5_columns;

void h5_clear_columns(h5_columns *columns);
/* The new column is the last. */
th_status h5_add_column(h5_columns *columns, const char *name, int kind);
th_status h5_add_string(h5_column *column, const char *bytes, size_t length);
/* Replaces what a column holds with the message of the last error. */
th_status h5_mark_unreadable(h5_column *column);

#endif
