#include "files.h"

#include <stdlib.h>
#include <string.h>

static h5_file *open_files;

hid_t h5_find_kept(h5_file *file, const char *path) {
  for (size_t i = 0; i < H5_KEPT_DATASETS; i++) {
    const h5_dataset found = file->kept[i];
    if (found.path != NULL && strcmp(found.path, path) == 0) {
      memmove(file->kept + 1, file->kept, i * sizeof found);
      file->kept[0] = found;
      return found.id;
    }
  }
  return -1;
}

static void drop(h5_dataset *kept) {
  if (kept->path != NULL) {
    h5_release(&kept->id);
    h5_release(&kept->memory);
    free(kept->path);
    kept->path = NULL;
  }
}

th_status h5_keep(h5_file *file, const char *path, const h5_dataset *dataset) {
  size_t last = 0;
  while (last < H5_KEPT_DATASETS - 1 && file->kept[last].path != NULL) {
    last++;
  }
  drop(&file->kept[last]);
  memmove(file->kept + 1, file->kept, last * sizeof *file->kept);
  file->kept[0] = *dataset;
  file->kept[0].path = strdup(path);
  if (file->kept[0].path == NULL) {
    return th_fail(TH_EXHAUSTED, "not enough memory for a dataset");
  }
  H5Iinc_ref(dataset->id);
  H5_TRY(dataset->memory >= 0 ? H5Iinc_ref(dataset->memory) : 0);
  return TH_OK;
}

void h5_forget(h5_file *file, const char *path) {
  if (h5_find_kept(file, path) >= 0) {
    drop(&file->kept[0]);
  }
}

static herr_t vet_link(const char *parent, const char *group, const char *target,
                       const char *object, unsigned *flags, hid_t access, void *context) {
  (void)parent, (void)group, (void)target, (void)object, (void)access;
  h5_file *file = context;
  file->met_external_link = true;
  *flags = H5F_ACC_RDONLY;
  return file->external ? 0 : -1;
}

static th_status attach(h5_file *file, const char *path, bool creates, bool resumes) {
  H5_OPEN(access, H5Pcreate(H5P_FILE_ACCESS));
  H5_TRY(h5_use_driver(access));
  if (resumes && file->writes) {
    /* Newer files are marked while they are being written, and the last commit has that mark. */
    hbool_t clears = true;
    H5Pset(access, "clear_status_flags", &clears);
  }
  file->id = creates ? H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access)
                     : H5Fopen(path, file->writes ? H5F_ACC_RDWR : H5F_ACC_RDONLY, access);
  H5_TRY(file->id);
  file->disk = h5_disk_of(file->id);
  return TH_OK;
}

static th_status detach(h5_file *file) {
  for (int i = 0; i < H5_KEPT_DATASETS; i++) {
    drop(&file->kept[i]);
  }
  const hid_t id = file->id;
  file->id = -1;
  file->disk = NULL;
  H5_TRY(id >= 0 ? H5Fclose(id) : 0);
  return TH_OK;
}

static th_status flush(h5_file *file) {
  H5_TRY(H5Fflush(file->id, H5F_SCOPE_LOCAL));
  return h5_disk_commit(file->disk);
}

static th_status start(h5_file *file, const char *path, bool creates) {
  file->access = H5Pcreate(H5P_DATASET_ACCESS);
  H5_TRY(file->access);
  H5_TRY(H5Pset_elink_cb(file->access, vet_link, file));
  TH_TRY(attach(file, path, creates, false));
  file->path = realpath(path, NULL);
  return file->writes ? flush(file) : TH_OK;
}

static th_status finish(h5_file *file) {
  const th_status status = detach(file);
  h5_release(&file->access);
  h5_clear_columns(&file->columns);
  free(file->path);
  free(file);
  return status;
}

th_status th_h5_open(void **handle, const char *path, bool creates, bool writes, bool external) {
  H5_CALL;
  h5_file *file = malloc(sizeof *file);
  if (file == NULL) {
    return th_fail(TH_EXHAUSTED, "not enough memory for a file");
  }
  *file = (h5_file){.next = open_files, .id = -1, .writes = writes, .external = external};
  if (start(file, path, creates) != TH_OK) {
    finish(file);
    return TH_IO_ERROR;
  }
  *handle = open_files = file;
  return TH_OK;
}

th_status th_h5_close(void *file) {
  H5_CALL;
  h5_file **link = &open_files;
  while (*link != file) {
    link = &(*link)->next;
  }
  *link = (*link)->next;
  return finish(file);
}

/* libhdf5 forgets its changes only once every handle on the file is closed. Writers are opened
 * again first, because a reader can join a writer, but not the other way round. */
static void roll_back(h5_file *file) {
  h5_disk *disk = file->disk;
  if (disk == NULL) {
    return;
  }
  h5_disk_abandon(disk);
  file->has_changes = false;
  for (h5_file *other = open_files; other != NULL; other = other->next) {
    if (other->disk == disk) {
      other->lost_changes |= other->has_changes;
      other->has_changes = other->has_written = false;
      detach(other);
    }
  }
  for (int writes = 1; writes >= 0; writes--) {
    for (h5_file *other = open_files; other != NULL; other = other->next) {
      if (other->disk == NULL && other->path != NULL && other->writes == writes) {
        attach(other, other->path, false, true);
      }
    }
  }
}

/* A flush visits every entry of the metadata cache, so a writer keeps a small one. */
static th_status shrink_cache(hid_t id) {
  H5AC_cache_config_t config = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
  H5_TRY(H5Fget_mdc_config(id, &config));
  config.set_initial_size = true;
  config.initial_size = config.min_size = config.max_size = (size_t)128 * 1024;
  H5_TRY(H5Fset_mdc_config(id, &config));
  return TH_OK;
}

th_status h5_begin_change(h5_file *file) {
  if (file->disk == NULL || file->lost_changes) {
    return th_fail(TH_IO_ERROR, "cannot write, because another write to the same file failed");
  }
  TH_TRY(file->has_written ? TH_OK : shrink_cache(file->id));
  file->has_written = file->has_changes = true;
  return TH_OK;
}

th_status h5_end_change(h5_file *file, th_status status) {
  if (file->disk == NULL || (h5_disk_check(file->disk) == TH_OK && status == TH_OK)) {
    return status;
  }
  roll_back(file);
  /* Never TH_EXHAUSTED, on which this one step would be repeated without those before it. */
  return TH_IO_ERROR;
}

th_status th_h5_commit(void *handle) {
  H5_CALL;
  h5_file *file = handle;
  TH_TRY(h5_begin_change(file));
  TH_TRY(h5_end_change(file, flush(file)));
  file->has_changes = false;
  return TH_OK;
}

th_status th_h5_roll_back(void *handle) {
  H5_CALL;
  h5_file *file = handle;
  if (file->has_changes) {
    roll_back(file);
  }
  file->lost_changes = false;
  return TH_OK;
}
