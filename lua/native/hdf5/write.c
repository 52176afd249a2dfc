#include <string.h>

#include "objects.h"

/* A tensor or strings, as libhdf5 takes them. */
typedef struct value {
  hid_t type, space;
  const void *data;    /* NULL if there are no elements. */
  th_storage *strings; /* The address of each string. */
} value;

static void release_value(const value *self) {
  h5_release(&self->type);
  h5_release(&self->space);
  th_storage_release(self->strings);
}

#define VALUE(name) __attribute__((cleanup(release_value))) value name = {.type = -1, .space = -1}

static th_status describe_strings(value *self, hsize_t *count, const th_tensor *source) {
  const char *text = self->data;
  *count = 0;
  for (int64_t i = 0; i < source->count; i++) {
    *count += text[i] == '\0';
  }
  TH_TRY(th_storage_new(&self->strings, TH_LONG, th_cpu(), (int64_t)*count, NULL));
  const char **addresses = th_storage_data(self->strings);
  for (hsize_t i = 0; i < *count; i++, text += strlen(text) + 1) {
    addresses[i] = text;
  }
  self->data = addresses;
  self->type = H5Tcopy(H5T_C_S1);
  H5_TRY(H5Tset_size(self->type, H5T_VARIABLE));
  H5_TRY(H5Tset_cset(self->type, H5T_CSET_UTF8));
  return TH_OK;
}

static th_status describe(value *self, const th_tensor *source, bool as_strings, bool is_scalar,
                          bool can_grow) {
  TH_TRY(th_check_storage(source));
  hsize_t sizes[H5S_MAX_RANK] = {0};
  hsize_t limits[H5S_MAX_RANK];
  h5_sizes(sizes, source->size, source->rank);
  self->data = source->count > 0 ? th_tensor_data(source) : NULL;
  if (as_strings) {
    TH_TRY(describe_strings(self, &sizes[0], source));
  } else {
    self->type = h5_type(source->type);
  }
  memcpy(limits, sizes, sizeof limits);
  limits[0] = can_grow ? H5S_UNLIMITED : limits[0];
  self->space = is_scalar ? H5Screate(H5S_SCALAR)
                          : H5Screate_simple(source->rank > 0 ? source->rank : 1, sizes, limits);
  H5_TRY(self->space);
  return TH_OK;
}

/* The property list for a new link. */
static hid_t naming(void) {
  const hid_t links = H5Pcreate(H5P_LINK_CREATE);
  H5Pset_create_intermediate_group(links, 1);
  H5Pset_char_encoding(links, H5T_CSET_UTF8);
  return links;
}

static th_status make_group(h5_file *file, const char *path) {
  H5_OPEN(links, naming());
  H5_OPEN(group, H5Gcreate_anon(file->id, H5P_DEFAULT, H5P_DEFAULT));
  H5_TRY(H5Olink(group, file->id, path, links, file->access));
  return TH_OK;
}

static th_status write_dataset(h5_file *file, const char *path, const value *source,
                               const th_tensor *chunk, int level) {
  H5_OPEN(links, naming());
  H5_OPEN(creation, H5Pcreate(H5P_DATASET_CREATE));
  H5_TRY(H5Pset_obj_track_times(creation, false));
  if (chunk != NULL) {
    hsize_t sizes[H5S_MAX_RANK] = {0};
    h5_sizes(sizes, th_tensor_data(chunk), chunk->count);
    H5_TRY(H5Pset_chunk(creation, (int)chunk->count, sizes));
    H5_TRY(level >= 0 ? H5Pset_deflate(creation, (unsigned)level) : 0);
  }
  H5_OPEN(dataset,
          H5Dcreate2(file->id, path, source->type, source->space, links, creation, file->access));
  if (source->data != NULL) {
    H5_TRY(H5Dwrite(dataset, source->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, source->data));
  }
  return TH_OK;
}

static th_status write_attribute(h5_file *file, const char *path, const char *name,
                                 const value *source) {
  H5_FIND(object, file, path)
  H5_TRY(H5Aexists(object, name) > 0 ? H5Adelete(object, name) : 0);
  H5_OPEN(creation, H5Pcreate(H5P_ATTRIBUTE_CREATE));
  H5_TRY(H5Pset_char_encoding(creation, H5T_CSET_UTF8));
  H5_OPEN(attribute, H5Acreate2(object, name, source->type, source->space, creation, H5P_DEFAULT));
  H5_TRY(source->data != NULL ? H5Awrite(attribute, source->type, source->data) : 0);
  return TH_OK;
}

/* libhdf5 would store the nearest value that fits. */
static H5T_conv_ret_t notice_loss(H5T_conv_except_t event, hid_t from, hid_t to, void *source,
                                  void *target, void *is_lost) {
  (void)from, (void)source, (void)target;
  const bool overflows = event == H5T_CONV_EXCEPT_RANGE_HI || event == H5T_CONV_EXCEPT_RANGE_LOW;
  *(bool *)is_lost |=
      overflows || event == H5T_CONV_EXCEPT_PRECISION || H5Tget_class(to) != H5T_FLOAT;
  return H5T_CONV_UNHANDLED;
}

static th_status append(h5_file *file, const char *path, const value *rows) {
  H5_FIND(dataset, file, path)
  H5_OPEN(before, H5Dget_space(dataset));
  hsize_t sizes[H5S_MAX_RANK] = {0};
  hsize_t limits[H5S_MAX_RANK] = {0};
  hsize_t added[H5S_MAX_RANK] = {0};
  H5_TRY(H5Sget_simple_extent_dims(before, sizes, limits));
  H5_TRY(H5Sget_simple_extent_dims(rows->space, added, NULL));
  const hsize_t starts[H5S_MAX_RANK] = {sizes[0]};
  sizes[0] += added[0];
  if (sizes[0] > limits[0]) {
    return th_fail(TH_IO_ERROR,
                   "expected a dataset that can grow, got one of at most %" PRIu64
                   " rows; create it with append, or with the option setChunked",
                   (uint64_t)limits[0]);
  }
  H5_TRY(H5Dset_extent(dataset, sizes));
  H5_OPEN(after, H5Dget_space(dataset));
  H5_TRY(H5Sselect_hyperslab(after, H5S_SELECT_SET, starts, NULL, added, NULL));
  H5_OPEN(transfer, H5Pcreate(H5P_DATASET_XFER));
  bool is_lost = false;
  H5_TRY(H5Pset_type_conv_cb(transfer, notice_loss, &is_lost));
  H5_TRY(H5Dwrite(dataset, rows->type, rows->space, after, transfer, rows->data));
  return is_lost ? th_fail(TH_IO_ERROR, "expected values that the dataset's type holds, got others")
                 : TH_OK;
}

th_status th_h5_make_group(void *file, const char *path) {
  H5_CALL;
  TH_TRY(h5_begin_change(file));
  return h5_end_change(file, make_group(file, path));
}

th_status th_h5_write(void *file, const char *path, const th_tensor *source, bool as_strings,
                      bool is_scalar, const th_tensor *chunk, int level) {
  H5_CALL;
  VALUE(described);
  TH_TRY(describe(&described, source, as_strings, is_scalar, chunk != NULL));
  TH_TRY(h5_begin_change(file));
  return h5_end_change(file, write_dataset(file, path, &described, chunk, level));
}

th_status th_h5_write_attribute(void *file, const char *path, const char *name,
                                const th_tensor *source, bool as_strings, bool is_scalar) {
  H5_CALL;
  VALUE(described);
  TH_TRY(describe(&described, source, as_strings, is_scalar, false));
  TH_TRY(h5_begin_change(file));
  return h5_end_change(file, write_attribute(file, path, name, &described));
}

th_status th_h5_append(void *file, const char *path, const th_tensor *rows) {
  H5_CALL;
  VALUE(described);
  TH_TRY(describe(&described, rows, false, false, false));
  TH_TRY(h5_begin_change(file));
  return h5_end_change(file, append(file, path, &described));
}
