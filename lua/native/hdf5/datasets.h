/* hdf5: objects are named by file and path, so that Lua holds no other handle. Tensors are
 * contiguous, and on the CPU. */
#ifndef TH_DATASETS_H
#define TH_DATASETS_H

#include <th.h>

/* The kind of an object or a column: a th_type for numbers, or one of these. */
enum {
  TH_H5_ABSENT = 100,
  TH_H5_GROUP,
  TH_H5_STRINGS,
  TH_H5_RECORDS,    /* A compound type. Its members follow as columns, and then TH_H5_END. */
  TH_H5_UNREADABLE, /* As a column, it holds one string, which gives the reason. */
  TH_H5_END,
  TH_H5_SCALAR = 128, /* Added to the kind of a column that has no dimensions. */
};

/* Without `external`, no other file is ever opened. */
TH_API th_status th_h5_open(void **file, const char *path, bool creates, bool writes,
                            bool external);
/* Frees the handle even if it fails. */
TH_API th_status th_h5_close(void *file);

/* Fills a Long vector with the kind, and then a group's identity or a dataset's sizes. */
TH_API th_status th_h5_describe(th_tensor *facts, void *file, const char *path);

/* Each of these three replaces the file's queue of columns. */

/* The names of a group's members, or of any object's attributes. */
TH_API th_status th_h5_list(void *file, const char *path, bool attributes);
/* `region` is NULL, or has the offset and the count for each dimension. */
TH_API th_status th_h5_read(void *file, const char *path, const int64_t *region, int rank);
TH_API th_status th_h5_read_attribute(void *file, const char *path, const char *name);

/* Moves to the next column, and gives its kind. */
TH_API int th_h5_next(void *file);
TH_API th_status th_h5_column_name(th_tensor *name, void *file);
/* Hands over the column. Strings come as their bytes, and a Long vector of their `lengths`. */
TH_API th_status th_h5_take(th_tensor *values, th_tensor *lengths, void *file);

/* Changes count only once they are committed. A failure undoes all those since the last commit. */

/* With `as_strings`, `source` is a Char vector of strings that each end in a zero. `chunk` may be
 * NULL, and `level` is -1 for no compression. Missing groups on the path are made. */
TH_API th_status th_h5_write(void *file, const char *path, const th_tensor *source, bool as_strings,
                             bool is_scalar, const th_tensor *chunk, int level);
TH_API th_status th_h5_write_attribute(void *file, const char *path, const char *name,
                                       const th_tensor *source, bool as_strings, bool is_scalar);
TH_API th_status th_h5_append(void *file, const char *path, const th_tensor *rows);
TH_API th_status th_h5_make_group(void *file, const char *path);
TH_API th_status th_h5_commit(void *file);
TH_API th_status th_h5_roll_back(void *file);

#endif
