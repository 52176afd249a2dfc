#include <stdlib.h>
#include <string.h>

#include "calls.h"

/* h5py's bools are an enum of one byte. */
static int kind_of(hid_t type) {
  const size_t size = H5Tget_size(type);
  const H5T_class_t class = H5Tget_class(type);
  if (class == H5T_FLOAT) {
    return size == 2 ? TH_HALF : size <= 4 ? TH_FLOAT : TH_DOUBLE;
  }
  if (class != H5T_INTEGER && class != H5T_ENUM) {
    return class == H5T_STRING ? TH_H5_STRINGS : TH_H5_OTHER;
  }
  if (H5Tget_sign(type) == H5T_SGN_NONE || (class == H5T_ENUM && size == 1)) {
    return size == 1 ? TH_BYTE : size == 2 ? TH_INT : size <= 4 ? TH_H5_UINT32 : TH_LONG;
  }
  return size == 1 ? TH_CHAR : size == 2 ? TH_SHORT : size <= 4 ? TH_INT : TH_LONG;
}

static th_status put_facts(th_tensor *facts, int kind, const hsize_t *values, int count) {
  TH_TRY(th_resize(facts, 1, &(int64_t){count + 1}, NULL));
  int64_t *data = th_tensor_data(facts);
  data[0] = kind;
  for (int i = 0; i < count; i++) {
    data[i + 1] = (int64_t)values[i];
  }
  return TH_OK;
}

static th_status describe_dataset(th_tensor *facts, hid_t dataset) {
  H5_OPEN(type, H5Dget_type(dataset));
  H5_OPEN(space, H5Dget_space(dataset));
  hsize_t sizes[H5S_MAX_RANK] = {0};
  const int rank = H5Sget_simple_extent_dims(space, sizes, NULL);
  H5_TRY(rank);
  return put_facts(facts, kind_of(type), sizes,
                   H5Sget_simple_extent_type(space) == H5S_NULL ? 1 : rank);
}

th_status th_h5_describe(th_tensor *facts, void *file, const char *path) {
  H5_CALL;
  if (H5Lexists(h5_file(file), path, H5P_DEFAULT) <= 0 && strcmp(path, "/") != 0) {
    return put_facts(facts, TH_H5_ABSENT, NULL, 0);
  }
  H5_OPEN(object, H5Oopen(h5_file(file), path, H5P_DEFAULT));
  if (H5Iget_type(object) == H5I_DATASET) {
    return describe_dataset(facts, object);
  }
  H5G_stat_t status;
  H5_TRY(H5Gget_objinfo(object, ".", true, &status));
  const hsize_t identity[] = {status.fileno[0], status.objno[0]};
  return put_facts(facts, H5Iget_type(object) == H5I_GROUP ? TH_H5_GROUP : TH_H5_OTHER, identity,
                   2);
}

static th_status append(th_tensor *text, const char *piece, size_t length) {
  const int64_t before = text->count;
  TH_TRY(th_resize(text, 1, &(int64_t){before + (int64_t)length + 1}, NULL));
  char *end = (char *)th_tensor_data(text) + before;
  memcpy(end, piece, length);
  end[length] = '\0';
  return TH_OK;
}

static herr_t append_name(hid_t group, const char *name, const H5L_info_t *link, void *text) {
  (void)group, (void)link;
  return (herr_t)append(text, name, strlen(name));
}

th_status th_h5_list(th_tensor *text, void *file, const char *path) {
  H5_CALL;
  TH_TRY(th_resize(text, 0, NULL, NULL));
  const herr_t result = H5Literate_by_name(h5_file(file), path, H5_INDEX_NAME, H5_ITER_NATIVE, NULL,
                                           append_name, text, H5P_DEFAULT);
  H5_TRY(result);
  return (th_status)result;
}

static void free_bytes(char *const *bytes) { free(*bytes); }

th_status th_h5_read_strings(th_tensor *text, void *file, const char *path) {
  H5_CALL;
  TH_TRY(th_resize(text, 0, NULL, NULL));
  H5_OPEN(dataset, H5Dopen2(h5_file(file), path, H5P_DEFAULT));
  H5_OPEN(type, H5Dget_type(dataset));
  H5_OPEN(space, H5Dget_space(dataset));
  const bool varies = H5Tis_variable_str(type) > 0;
  const size_t size = varies ? sizeof(char *) : H5Tget_size(type);
  const size_t count = (size_t)H5Sget_simple_extent_npoints(space);
  __attribute__((cleanup(free_bytes))) char *const cells = calloc(count + (count == 0), size);
  if (cells == NULL) {
    return th_fail(TH_EXHAUSTED, "not enough memory for %zu strings", count);
  }
  H5_TRY(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, cells));
  th_status status = TH_OK;
  for (size_t i = 0; i < count; i++) {
    char *cell = varies ? ((char **)cells)[i] : cells + i * size;
    const char *piece = cell != NULL ? cell : "";
    status = status == TH_OK ? append(text, piece, varies ? strlen(piece) : strnlen(piece, size))
                             : status;
    H5free_memory(varies ? cell : NULL);
  }
  return status;
}

/* The library would put the nearest value that fits in its place. */
static H5T_conv_ret_t notice_overflow(H5T_conv_except_t event, hid_t from, hid_t to, void *source,
                                      void *target, void *overflowed) {
  (void)from, (void)to, (void)source, (void)target;
  *(bool *)overflowed |= event == H5T_CONV_EXCEPT_RANGE_HI || event == H5T_CONV_EXCEPT_RANGE_LOW;
  return H5T_CONV_UNHANDLED;
}

th_status th_h5_read(th_tensor *result, void *file, const char *path, const th_tensor *offsets) {
  H5_CALL;
  H5_OPEN(dataset, H5Dopen2(h5_file(file), path, H5P_DEFAULT));
  H5_OPEN(space, H5Dget_space(dataset));
  hsize_t sizes[H5S_MAX_RANK] = {0};
  hsize_t starts[H5S_MAX_RANK] = {0};
  h5_sizes(sizes, result->size, result->rank);
  if (offsets != NULL) {
    h5_sizes(starts, th_tensor_data(offsets), offsets->count);
    H5_TRY(H5Sselect_hyperslab(space, H5S_SELECT_SET, starts, NULL, sizes, NULL));
  }
  H5_OPEN(room, H5Screate_simple(result->rank, sizes, NULL));
  H5_OPEN(type, h5_type(result->type));
  H5_OPEN(transfer, H5Pcreate(H5P_DATASET_XFER));
  bool overflowed = false;
  H5_TRY(H5Pset_type_conv_cb(transfer, notice_overflow, &overflowed));
  H5_TRY(H5Dread(dataset, type, room, space, transfer, th_tensor_data(result)));
  return overflowed
             ? th_fail(TH_OUT_OF_RANGE, "expected values that a %sTensor holds, got a larger one",
                       th_type_name(result->type))
             : TH_OK;
}
