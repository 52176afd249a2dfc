/* Datasets and attributes are read once, as records, which are then dealt out to columns. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "heap.h"
#include "objects.h"

enum { MAX_NESTING = 32 };

typedef struct reading {
  h5_columns *columns;
  hid_t object, space;
  bool leaves_gaps, may_span_files;
  int rank;
  hsize_t sizes[H5S_MAX_RANK]; /* Of the part that is selected in `space`. */
} reading;

static th_status plan(h5_columns *columns, const char *name, hid_t *memory, hid_t stored,
                      size_t offset, int depth);

static void free_name(char *const *name) { H5free_memory(*name); }

/* Makes `*memory` a packed compound of those members that can be read, if there are any. */
// NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it.
static th_status plan_members(h5_columns *columns, hid_t *memory, hid_t stored, size_t offset,
                              int depth) {
  size_t size = 0;
  for (int i = 0; i < H5Tget_nmembers(stored); i++) {
    H5_OPEN(member, H5Tget_member_type(stored, (unsigned)i));
    __attribute__((cleanup(free_name))) char *const name = H5Tget_member_name(stored, (unsigned)i);
    const size_t start = H5Tget_member_offset(stored, (unsigned)i);
    H5_EXPECT(name != NULL && start <= H5Tget_size(stored) &&
                  H5Tget_size(member) <= H5Tget_size(stored) - start,
              "a compound type");
    __attribute__((cleanup(h5_release))) hid_t part = -1;
    TH_TRY(plan(columns, name, &part, member, offset + size, depth + 1));
    if (part >= 0) {
      *memory = size == 0 ? H5Tcreate(H5T_COMPOUND, 1) : *memory;
      H5_TRY(H5Tset_size(*memory, size + H5Tget_size(part)));
      H5_TRY(H5Tinsert(*memory, name, size, part));
      size += H5Tget_size(part);
    }
  }
  return h5_add_column(columns, "", TH_H5_END);
}

/* Adds the columns of a stored type, and gives the type in which to read it, or leaves -1. */
// NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it.
static th_status plan(h5_columns *columns, const char *name, hid_t *memory, hid_t stored,
                      size_t offset, int depth) {
  H5_EXPECT(depth <= MAX_NESTING, "a compound type");
  TH_TRY(h5_add_column(columns, name, TH_H5_UNREADABLE));
  h5_column *column = columns->last;
  column->offset = offset;
  TH_TRY(h5_examine(&column->element, memory, stored));
  if (column->element.kind == TH_H5_UNREADABLE) {
    th_set_error("expected numbers, strings or a compound of them, got %s",
                 column->element.problem);
    return h5_mark_unreadable(column);
  }
  return column->element.kind == TH_H5_RECORDS
             ? plan_members(columns, memory, stored, offset, depth)
             : TH_OK;
}

static double count_of(const hsize_t *sizes, int rank) {
  double count = 1;
  for (int dim = 0; dim < rank; dim++) {
    count *= (double)sizes[dim];
  }
  return count;
}

/* A column has the dimensions of the dataset, and then those of an array type. */
static th_status make_values(h5_column *column, const reading *job) {
  const h5_element *element = &column->element;
  int64_t sizes[2 * H5S_MAX_RANK] = {1};
  const int rank = job->rank + element->rank;
  for (int dim = 0; dim < rank; dim++) {
    sizes[dim] = (int64_t)(dim < job->rank ? job->sizes[dim] : element->sizes[dim - job->rank]);
  }
  TH_TRY(th_tensor_new(&column->values, element->kind, th_cpu()));
  return th_resize(column->values, rank > 0 ? rank : 1, sizes, NULL);
}

/* uint32 that outgrows an Int becomes Long. */
static th_status settle_unsigned(h5_column *column) {
  const th_tensor *bits = column->values;
  const int32_t *narrow = th_tensor_data(bits);
  const int64_t *wide = th_tensor_data(bits);
  int64_t signs = 0;
  for (int64_t i = 0; i < bits->count; i++) {
    signs |= bits->type == TH_INT ? narrow[i] : wide[i];
  }
  if (signs >= 0) {
    return TH_OK;
  }
  if (bits->type == TH_LONG) {
    th_set_error("expected values that a LongTensor holds, got one of 2^63 or more");
    return h5_mark_unreadable(column);
  }
  th_tensor *longs = NULL;
  TH_TRY(th_tensor_new(&longs, TH_LONG, th_cpu()));
  const th_status status = th_resize_as(longs, bits);
  int64_t *values = th_tensor_data(longs);
  for (int64_t i = 0; status == TH_OK && i < bits->count; i++) {
    values[i] = (uint32_t)narrow[i];
  }
  th_tensor_release(column->values);
  column->values = longs;
  column->element.kind = TH_LONG;
  return status;
}

static th_status add_cell(h5_column *column, const char *cell) {
  const h5_element *element = &column->element;
  size_t length =
      element->padding == H5T_STR_NULLTERM ? strnlen(cell, element->size) : element->size;
  const char blank = element->padding == H5T_STR_SPACEPAD ? ' ' : '\0';
  while (length > 0 && (cell[length - 1] == blank || cell[length - 1] == '\0')) {
    length--;
  }
  return h5_add_string(column, cell, length);
}

/* One column within the records. */
typedef struct cells {
  const char *first;
  size_t count, each, size, stride; /* A record has `each` cells, of `size` bytes. */
} cells;

static const char *cell_at(const cells *from, size_t i) {
  return from->first + i / from->each * from->stride + i % from->each * from->size;
}

static th_status deal_numbers(h5_column *column, const cells *from) {
  char *values = th_tensor_data(column->values);
  const size_t size = (size_t)th_type_size(column->element.kind);
  for (size_t i = 0; i < from->count; i++) {
    if (size == from->size) {
      memcpy(values + i * size, cell_at(from, i), size);
      continue;
    }
    long double precise = 0;
    memcpy(&precise, cell_at(from, i), sizeof precise);
    const double value = (double)precise;
    if (value != precise && !isnan(value)) {
      th_set_error("expected values that a DoubleTensor holds exactly, got %.21Lg", precise);
      return h5_mark_unreadable(column);
    }
    memcpy(values + i * size, &value, size);
  }
  return column->element.is_unsigned ? settle_unsigned(column) : TH_OK;
}

static th_status deal_from_heap(h5_column *column, const cells *from, const reading *job) {
  if (job->may_span_files) {
    th_set_error("expected strings of a fixed length in a virtual dataset, got ones that vary");
    return h5_mark_unreadable(column);
  }
  __attribute__((cleanup(h5_close_heap))) h5_heap heap = {0};
  TH_TRY(h5_open_heap(&heap, job->object));
  for (size_t i = 0; i < from->count; i++) {
    const char *text = NULL;
    size_t length = 0;
    TH_TRY(h5_follow(&text, &length, &heap, cell_at(from, i)));
    TH_TRY(h5_add_string(column, text, length));
  }
  return TH_OK;
}

static th_status deal(h5_column *column, const reading *job, const char *records, size_t stride) {
  const h5_element *element = &column->element;
  const size_t each = (size_t)count_of(element->sizes, element->rank);
  const cells from = {records + column->offset, (size_t)count_of(job->sizes, job->rank) * each,
                      each, element->size, stride};
  if (element->kind < TH_TYPE_COUNT) {
    TH_TRY(make_values(column, job));
    return deal_numbers(column, &from);
  }
  if (element->is_in_heap) {
    return deal_from_heap(column, &from, job);
  }
  for (size_t i = 0; element->kind == TH_H5_STRINGS && i < from.count; i++) {
    TH_TRY(add_cell(column, cell_at(&from, i)));
  }
  return TH_OK;
}

/* Explains a read that failed. */
static th_status blame_filters(hid_t dataset) {
  const th_status failure = h5_failure();
  H5_OPEN(creation, H5Dget_create_plist(dataset));
  for (int i = 0; i < H5Pget_nfilters(creation); i++) {
    char name[64] = "";
    const H5Z_filter_t id =
        H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
    if (H5Zfilter_avail(id) <= 0) {
      return th_fail(TH_UNSUPPORTED,
                     "expected a filter that libhdf5 has, got the filter '%s' (number %d); install "
                     "its plug-in, or run h5repack -f GZIP=4 where it is installed",
                     name, id);
    }
  }
  return failure;
}

static th_status fill(const reading *job, hid_t memory, void *records, size_t bytes) {
  if (H5Iget_type(job->object) == H5I_ATTR) {
    H5_TRY(H5Aread(job->object, memory, records));
    return TH_OK;
  }
  if (job->leaves_gaps) {
    memset(records, 0, bytes);
  }
  H5_OPEN(room, H5Screate_simple(job->rank, job->sizes, NULL));
  return H5Dread(job->object, memory, room, job->space, H5P_DEFAULT, records) >= 0
             ? TH_OK
             : blame_filters(job->object);
}

static th_status read_columns(const reading *job, hid_t memory) {
  h5_column *first = job->columns->first;
  for (h5_column *column = first; column != NULL; column = column->next) {
    const int kind = column->element.kind;
    column->is_scalar =
        job->rank + column->element.rank == 0 && (kind < TH_TYPE_COUNT || kind == TH_H5_STRINGS);
  }
  const size_t stride = memory >= 0 ? H5Tget_size(memory) : 0;
  const double bytes = count_of(job->sizes, job->rank) * (double)stride;
  if (first == NULL || !(bytes > 0)) {
    return TH_OK;
  }
  if (bytes > 0x1p46) {
    return th_fail(TH_UNSUPPORTED, "cannot hold %.3g bytes at once; read it in parts", bytes);
  }
  const h5_element *element = &first->element;
  if (element->kind < TH_TYPE_COUNT && element->size == (size_t)th_type_size(element->kind)) {
    TH_TRY(make_values(first, job));
    TH_TRY(fill(job, memory, th_tensor_data(first->values), (size_t)bytes));
    return element->is_unsigned ? settle_unsigned(first) : TH_OK;
  }
  char *const records = calloc(1, (size_t)bytes);
  if (records == NULL) {
    return th_fail(TH_EXHAUSTED, "not enough memory for %.0f bytes", bytes);
  }
  th_status status = fill(job, memory, records, (size_t)bytes);
  for (h5_column *column = first; column != NULL && status == TH_OK; column = column->next) {
    status = deal(column, job, records, stride);
  }
  free(records);
  return status;
}

static th_status plan_and_read(const reading *job, hid_t stored) {
  __attribute__((cleanup(h5_release))) hid_t memory = -1;
  TH_TRY(plan(job->columns, "", &memory, stored, 0, 0));
  return read_columns(job, memory);
}

static th_status select_region(reading *job, const int64_t *pairs, int rank) {
  hsize_t starts[H5S_MAX_RANK];
  H5_EXPECT(rank == job->rank, "sizes");
  for (size_t dim = 0; dim < (size_t)job->rank; dim++) {
    starts[dim] = (hsize_t)pairs[2 * dim];
    job->sizes[dim] = (hsize_t)pairs[2 * dim + 1];
  }
  H5_TRY(H5Sselect_hyperslab(job->space, H5S_SELECT_SET, starts, NULL, job->sizes, NULL));
  return TH_OK;
}

static th_status read_dataset(h5_file *file, const char *path, const int64_t *region, int rank) {
  H5_FIND(dataset, file, path)
  if (H5Iget_type(dataset) != H5I_DATASET) {
    return th_fail(TH_UNSUPPORTED, "expected a dataset, got a named type");
  }
  H5_OPEN(space, H5Dget_space(dataset));
  const h5_dataset *kept = file->kept;
  reading job = {&file->columns, dataset, space, kept->leaves_gaps, kept->may_span_files, 0, {0}};
  TH_TRY(h5_shape(&job.rank, job.sizes, space));
  TH_TRY(region != NULL ? select_region(&job, region, rank) : TH_OK);
  if (kept->memory < 0) {
    H5_OPEN(type, H5Dget_type(dataset));
    return plan_and_read(&job, type);
  }
  TH_TRY(h5_add_column(&file->columns, "", kept->element.kind));
  file->columns.last->element = kept->element;
  return read_columns(&job, kept->memory);
}

static th_status read_attribute(h5_file *file, const char *path, const char *name) {
  H5_FIND(object, file, path)
  H5_OPEN(attribute, H5Aopen(object, name, H5P_DEFAULT));
  H5_OPEN(space, H5Aget_space(attribute));
  H5_OPEN(type, H5Aget_type(attribute));
  reading job = {.columns = &file->columns, .object = attribute, .space = space};
  TH_TRY(h5_shape(&job.rank, job.sizes, space));
  return plan_and_read(&job, type);
}

/* What cannot be held is no failure, but a column that says why. */
static th_status conclude(h5_columns *columns, th_status status) {
  if (status != TH_OK) {
    h5_clear_columns(columns);
  }
  if (status != TH_UNSUPPORTED) {
    return status;
  }
  TH_TRY(h5_add_column(columns, "", TH_H5_UNREADABLE));
  return h5_mark_unreadable(columns->last);
}

th_status th_h5_read(void *file, const char *path, const int64_t *region, int rank) {
  H5_CALL;
  h5_columns *columns = &((h5_file *)file)->columns;
  h5_clear_columns(columns);
  const th_status status = read_dataset(file, path, region, rank);
  if (region == NULL) {
    h5_forget(file, path); /* Its chunks are not needed again. */
  }
  return conclude(columns, status);
}

th_status th_h5_read_attribute(void *file, const char *path, const char *name) {
  H5_CALL;
  h5_columns *columns = &((h5_file *)file)->columns;
  h5_clear_columns(columns);
  return conclude(columns, read_attribute(file, path, name));
}
