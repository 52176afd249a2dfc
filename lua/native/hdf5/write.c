#include "calls.h"

/* An object gets its name only once it is whole. */
static th_status name_object(hid_t file, const char *path, hid_t object) {
  H5_OPEN(links, H5Pcreate(H5P_LINK_CREATE));
  H5_TRY(H5Pset_create_intermediate_group(links, 1));
  H5_TRY(H5Pset_char_encoding(links, H5T_CSET_UTF8));
  H5_TRY(H5Olink(object, file, path, links, H5P_DEFAULT));
  return TH_OK;
}

th_status th_h5_make_group(void *file, const char *path) {
  H5_CALL;
  H5_OPEN(group, H5Gcreate_anon(h5_file(file), H5P_DEFAULT, H5P_DEFAULT));
  return name_object(h5_file(file), path, group);
}

th_status th_h5_write(void *file, const char *path, const th_tensor *source, const th_tensor *chunk,
                      int level) {
  TH_TRY(th_check_storage(source));
  H5_CALL;
  hsize_t sizes[H5S_MAX_RANK] = {0};
  h5_sizes(sizes, source->size, source->rank);
  H5_OPEN(space, H5Screate_simple(source->rank > 0 ? source->rank : 1, sizes, NULL));
  H5_OPEN(type, h5_type(source->type));
  H5_OPEN(layout, H5Pcreate(H5P_DATASET_CREATE));
  if (chunk != NULL) {
    h5_sizes(sizes, th_tensor_data(chunk), chunk->count);
    H5_TRY(H5Pset_chunk(layout, source->rank, sizes));
    H5_TRY(level >= 0 ? H5Pset_deflate(layout, (unsigned)level) : 0);
  }
  H5_OPEN(dataset, H5Dcreate_anon(h5_file(file), type, space, layout, H5P_DEFAULT));
  if (source->count > 0) {
    H5_TRY(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, th_tensor_data(source)));
  }
  H5_TRY(H5Dflush(dataset));
  return name_object(h5_file(file), path, dataset);
}
