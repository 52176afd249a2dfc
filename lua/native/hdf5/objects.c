#include "objects.h"

#include <string.h>

/* What libhdf5 caches of each dataset's chunks by default, and the most that we ask for beyond one
 * chunk. */
static const double USUAL_CACHE = 0x1p20, LARGEST_CACHE = 0x1p26;

static th_status refuse_external(const char *what) {
  return th_fail(TH_UNSUPPORTED,
                 "expected data in this file, got %s; if you trust the file, open it with "
                 "hdf5.open(path, mode, { external = true })",
                 what);
}

/* A virtual dataset may draw on the plain datasets of its own file. */
static th_status check_source(const h5_file *file, hid_t creation, size_t index) {
  char name[1024] = "";
  const bool is_here = H5Pget_virtual_filename(creation, index, name, sizeof name) == 1 &&
                       name[0] == '.' &&
                       H5Pget_virtual_dsetname(creation, index, name, sizeof name) < 1024 &&
                       strchr(name, '%') == NULL;
  __attribute__((cleanup(h5_release))) const hid_t source =
      is_here ? H5Dopen2(file->id, name, file->access) : -1;
  __attribute__((cleanup(h5_release))) const hid_t its =
      source >= 0 ? H5Dget_create_plist(source) : -1;
  return its >= 0 && H5Pget_layout(its) != H5D_VIRTUAL && H5Pget_external_count(its) == 0
             ? TH_OK
             : refuse_external("a virtual dataset that may draw on other files");
}

static th_status check_stays_inside(const h5_file *file, hid_t creation) {
  if (H5Pget_external_count(creation) != 0) {
    return refuse_external("a dataset that is stored in another file");
  }
  size_t count = 0;
  H5_TRY(H5Pget_layout(creation) == H5D_VIRTUAL ? H5Pget_virtual_count(creation, &count) : 0);
  for (size_t i = 0; i < count; i++) {
    TH_TRY(check_source(file, creation, i));
  }
  return TH_OK;
}

th_status h5_shape(int *rank, hsize_t *sizes, hid_t space) {
  hsize_t limits[H5S_MAX_RANK] = {0};
  sizes[0] = 0;
  *rank = H5Sget_simple_extent_dims(space, sizes, limits);
  H5_TRY(*rank);
  for (int dim = 0; dim < *rank; dim++) {
    H5_EXPECT(sizes[dim] <= limits[dim] && sizes[dim] <= INT64_MAX, "sizes");
  }
  *rank = H5Sget_simple_extent_type(space) == H5S_NULL ? 1 : *rank;
  return TH_OK;
}

/* Checks a dataset's layout against its sizes. `*cache` gets the bytes of the compressed chunks
 * that one row runs through, so that reading row after row unpacks each chunk once. */
static th_status check_layout(double *cache, hid_t dataset, hid_t type, hid_t creation) {
  H5_OPEN(space, H5Dget_space(dataset));
  int rank = 0;
  hsize_t sizes[H5S_MAX_RANK];
  TH_TRY(h5_shape(&rank, sizes, space));
  const H5D_layout_t layout = H5Pget_layout(creation);
  double bytes = (double)H5Tget_size(type);
  if (layout != H5D_CHUNKED) {
    for (int dim = 0; dim < rank; dim++) {
      bytes *= (double)sizes[dim];
    }
    const double stored = (double)H5Dget_storage_size(dataset);
    const bool is_plain = H5Tdetect_class(type, H5T_REFERENCE) == 0;
    H5_EXPECT(stored >= bytes || !is_plain || (stored == 0 && layout != H5D_COMPACT), "sizes");
    return TH_OK;
  }
  hsize_t chunk[H5S_MAX_RANK] = {0};
  H5_EXPECT(H5Pget_chunk(creation, H5S_MAX_RANK, chunk) == rank, "chunks");
  double across = 1;
  for (int dim = 0; dim < rank; dim++) {
    H5_EXPECT(chunk[dim] > 0, "chunks");
    const hsize_t count = dim > 0 ? (sizes[dim] + chunk[dim] - 1) / chunk[dim] : 1;
    bytes *= (double)chunk[dim];
    across *= (double)count;
  }
  if (H5Pget_nfilters(creation) > 0) {
    *cache = bytes * across <= LARGEST_CACHE ? bytes * across : bytes;
  }
  return TH_OK;
}

static th_status adopt_dataset(hid_t *dataset, h5_file *file, const char *path) {
  H5_OPEN(creation, H5Dget_create_plist(*dataset));
  TH_TRY(file->external ? TH_OK : check_stays_inside(file, creation));
  h5_dataset kept;
  __attribute__((cleanup(h5_release))) hid_t memory = -1;
  H5_OPEN(type, H5Dget_type(*dataset));
  TH_TRY(h5_examine(&kept.element, &memory, type));
  double cache = 0;
  TH_TRY(check_layout(&cache, *dataset, type, creation));
  H5D_fill_time_t when = H5D_FILL_TIME_NEVER;
  H5D_fill_value_t value = H5D_FILL_VALUE_UNDEFINED;
  H5_TRY(H5Pget_fill_time(creation, &when));
  H5_TRY(H5Pfill_value_defined(creation, &value));
  if (cache > USUAL_CACHE) {
    enum { SLOTS = 10007 };
    H5_OPEN(access, H5Pcopy(file->access));
    H5_TRY(H5Pset_chunk_cache(access, SLOTS, (size_t)cache, H5D_CHUNK_CACHE_W0_DEFAULT));
    H5Idec_ref(*dataset);
    *dataset = H5Dopen2(file->id, path, access);
    H5_TRY(*dataset);
  }
  kept.may_span_files = file->external && H5Pget_layout(creation) == H5D_VIRTUAL;
  kept.id = *dataset;
  kept.memory = memory;
  kept.leaves_gaps = when == H5D_FILL_TIME_NEVER || value == H5D_FILL_VALUE_UNDEFINED;
  return h5_keep(file, path, &kept);
}

th_status h5_find(hid_t *object, h5_file *file, const char *path) {
  *object = h5_find_kept(file, path);
  if (*object >= 0) {
    H5Iinc_ref(*object);
    return TH_OK;
  }
  if (file->disk == NULL) {
    return th_fail(TH_IO_ERROR, "expected an open file, got one that a failed write has closed");
  }
  file->met_external_link = false;
  const bool exists = strcmp(path, "/") == 0 || H5Lexists(file->id, path, file->access) > 0;
  *object = exists ? H5Oopen(file->id, path, file->access) : -1;
  if (*object >= 0) {
    return H5Iget_type(*object) == H5I_DATASET ? adopt_dataset(object, file, path) : TH_OK;
  }
  if (file->met_external_link && !file->external) {
    return refuse_external("a link to another file");
  }
  if (!exists) {
    return TH_OK;
  }
  const th_status failure = h5_failure();
  H5L_info_t link;
  return H5Lget_info(file->id, path, &link, file->access) >= 0 && link.type != H5L_TYPE_HARD
             ? th_fail(TH_UNSUPPORTED,
                       "expected a dataset or a group, got a link that leads nowhere")
             : failure;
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

static th_status describe_dataset(th_tensor *facts, const h5_dataset *dataset) {
  H5_OPEN(space, H5Dget_space(dataset->id));
  int rank = 0;
  hsize_t sizes[H5S_MAX_RANK];
  TH_TRY(h5_shape(&rank, sizes, space));
  return put_facts(facts, dataset->element.kind, sizes, rank);
}

static th_status describe_group(th_tensor *facts, hid_t group) {
  hsize_t identity[2] = {0};
#if H5_VERSION_GE(1, 12, 0)
  H5O_info2_t info;
  H5_TRY(H5Oget_info3(group, &info, H5O_INFO_BASIC));
  memcpy(&identity[1], &info.token, sizeof identity[1]);
#else
  H5O_info_t info;
  H5_TRY(H5Oget_info2(group, &info, H5O_INFO_BASIC));
  identity[1] = info.addr;
#endif
  identity[0] = info.fileno;
  return put_facts(facts, TH_H5_GROUP, identity, 2);
}

th_status th_h5_describe(th_tensor *facts, void *file, const char *path) {
  H5_CALL;
  __attribute__((cleanup(h5_release))) hid_t object = -1;
  const th_status status = h5_find(&object, file, path);
  TH_TRY(status == TH_UNSUPPORTED ? TH_OK : status);
  const H5I_type_t class = status == TH_OK && object >= 0 ? H5Iget_type(object) : H5I_BADID;
  return class == H5I_DATASET ? describe_dataset(facts, ((h5_file *)file)->kept)
         : class == H5I_GROUP
             ? describe_group(facts, object)
             : put_facts(facts, status == TH_OK && object < 0 ? TH_H5_ABSENT : TH_H5_UNREADABLE,
                         NULL, 0);
}

static herr_t add_member(hid_t group, const char *name, const H5L_info_t *link, void *column) {
  (void)group, (void)link;
  return (herr_t)h5_add_string(column, name, strlen(name));
}

static herr_t add_attribute(hid_t object, const char *name, const H5A_info_t *info, void *column) {
  (void)info;
  return add_member(object, name, NULL, column);
}

th_status th_h5_list(void *file, const char *path, bool attributes) {
  H5_CALL;
  h5_columns *columns = &((h5_file *)file)->columns;
  h5_clear_columns(columns);
  H5_FIND(object, file, path)
  TH_TRY(h5_add_column(columns, "", TH_H5_STRINGS));
  /* Iterating crashes libhdf5 1.10 if an attribute is damaged. A search reports the damage. */
  H5_TRY(attributes ? H5Aexists(object, "\x7F no such attribute") : 0);
  const herr_t result =
      attributes
          ? H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, add_attribute, columns->last)
          : H5Literate(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, add_member, columns->last);
  H5_TRY(result);
  return (th_status)result;
}
