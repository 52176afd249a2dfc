/* An open file, as Lua holds it. */
#ifndef TH_H5_FILES_H
#define TH_H5_FILES_H

#include "columns.h"
#include "driver.h"

enum { H5_KEPT_DATASETS = 16 };

/* An open dataset, with what each read of it needs to know. */
typedef struct h5_dataset {
  char *path; /* NULL in a slot that is not in use. */
  hid_t id;
  h5_element element;
  hid_t memory;     /* As h5_examine gives it. */
  bool leaves_gaps; /* libhdf5 passes over the parts that were never written. */
  bool may_span_files;
} h5_dataset;

typedef struct h5_file {
  struct h5_file *next; /* All open files are in one list. */
  char *path;
  hid_t id;
  h5_disk *disk; /* NULL if the file could not be opened again after a failure. */
  hid_t access;  /* The property list for every link and dataset. */
  bool writes, external;
  bool met_external_link;
  bool has_written;  /* At any time. */
  bool has_changes;  /* Since the last commit. */
  bool lost_changes; /* They were undone, by a failure on another handle to the same file. */
  /* Datasets stay open between calls, so that they keep their decompressed chunks. The last one
   * used comes first. */
  h5_dataset kept[H5_KEPT_DATASETS];
  h5_columns columns;
} h5_file;

/* Gives the dataset that is kept for a path, or -1. */
hid_t h5_find_kept(h5_file *file, const char *path);
/* Takes references of its own. */
th_status h5_keep(h5_file *file, const char *path, const h5_dataset *dataset);
void h5_forget(h5_file *file, const char *path);

/* Every change lies between these two. The second passes a failure on, after undoing it. */
th_status h5_begin_change(h5_file *file);
th_status h5_end_change(h5_file *file, th_status status);

#endif
