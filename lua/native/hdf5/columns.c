#include "columns.h"

#include <stdlib.h>
#include <string.h>

#include "files.h"

static void empty(h5_column *column) {
  th_tensor_release(column->values);
  th_tensor_release(column->lengths);
  column->values = column->lengths = NULL;
}

static void drop_first(h5_columns *columns) {
  h5_column *column = columns->first;
  columns->first = column->next;
  empty(column);
  free(column);
}

void h5_clear_columns(h5_columns *columns) {
  while (columns->first != NULL) {
    drop_first(columns);
  }
  *columns = (h5_columns){0};
}

th_status h5_add_column(h5_columns *columns, const char *name, int kind) {
  const size_t size = strlen(name) + 1;
  h5_column *column = calloc(1, sizeof *column + size);
  if (column == NULL) {
    return th_fail(TH_EXHAUSTED, "not enough memory for a column");
  }
  memcpy(column->name, name, size);
  column->element.kind = kind;
  *(columns->first != NULL ? &columns->last->next : &columns->first) = column;
  columns->last = column;
  return TH_OK;
}

/* The storage doubles, so that adding many pieces takes linear time. */
static th_status extend(th_tensor **vector, th_type type, const void *elements, size_t count) {
  TH_TRY(*vector == NULL ? th_tensor_new(vector, type, th_cpu()) : TH_OK);
  const int64_t before = (*vector)->count;
  const int64_t after = before + (int64_t)count;
  th_storage *storage = (*vector)->storage;
  if (count == 0) {
    return TH_OK;
  }
  TH_TRY(storage != NULL && storage->size < after ? th_storage_resize(storage, 2 * after) : TH_OK);
  TH_TRY(th_resize(*vector, 1, &after, NULL));
  const size_t size = (size_t)th_type_size(type);
  memcpy((char *)th_tensor_data(*vector) + (size_t)before * size, elements, count * size);
  return TH_OK;
}

th_status h5_add_string(h5_column *column, const char *bytes, size_t length) {
  TH_TRY(extend(&column->values, TH_CHAR, bytes, length));
  return extend(&column->lengths, TH_LONG, &(int64_t){(int64_t)length}, 1);
}

th_status h5_mark_unreadable(h5_column *column) {
  empty(column);
  column->element.kind = TH_H5_UNREADABLE;
  column->is_scalar = false;
  return h5_add_string(column, th_last_error(), strlen(th_last_error()));
}

int th_h5_next(void *file) {
  h5_columns *columns = &((h5_file *)file)->columns;
  if (columns->has_started && columns->first != NULL) {
    drop_first(columns);
  }
  columns->has_started = true;
  const h5_column *column = columns->first;
  return column == NULL ? TH_H5_END : column->element.kind + (column->is_scalar ? TH_H5_SCALAR : 0);
}

th_status th_h5_column_name(th_tensor *name, void *file) {
  const h5_column *column = ((h5_file *)file)->columns.first;
  return column != NULL ? extend(&name, TH_CHAR, column->name, strlen(column->name)) : TH_OK;
}

th_status th_h5_take(th_tensor *values, th_tensor *lengths, void *file) {
  h5_column *column = ((h5_file *)file)->columns.first;
  if (column != NULL) {
    TH_TRY(column->values != NULL ? th_set(values, column->values) : TH_OK);
    TH_TRY(column->lengths != NULL && lengths != NULL ? th_set(lengths, column->lengths) : TH_OK);
    empty(column);
  }
  return TH_OK;
}
