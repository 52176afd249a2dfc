/* hdf5: objects by file and path, so that Lua holds no other handle. Tensors are contiguous, and on
 * the CPU. */
#ifndef TH_DATASETS_H
#define TH_DATASETS_H

#include <th.h>

/* The kind of an object: a th_type for a dataset of numbers, or one of these. */
enum { TH_H5_ABSENT = 100, TH_H5_GROUP, TH_H5_STRINGS, TH_H5_OTHER, TH_H5_UINT32 };

/* NULL after a failure. */
TH_API void *th_h5_open(const char *path, bool creates, bool writes);
TH_API th_status th_h5_flush(void *file);
/* Frees the handle even if it fails. */
TH_API th_status th_h5_close(void *file);

/* Fills a Long vector with the kind, then a group's identity or a dataset's sizes. */
TH_API th_status th_h5_describe(th_tensor *facts, void *file, const char *path);
/* A group's names, or a dataset's strings, each ended by a zero, into an empty Char vector. */
TH_API th_status th_h5_list(th_tensor *text, void *file, const char *path);
TH_API th_status th_h5_read_strings(th_tensor *text, void *file, const char *path);
/* Fills `result` from the Long `offsets`, or from the whole. TH_OUT_OF_RANGE if a value does not
 * fit. */
TH_API th_status th_h5_read(th_tensor *result, void *file, const char *path,
                            const th_tensor *offsets);

/* These make missing groups on the path. The level is -1 for no compression. */
TH_API th_status th_h5_write(void *file, const char *path, const th_tensor *source,
                             const th_tensor *chunk, int level);
TH_API th_status th_h5_make_group(void *file, const char *path);

#endif
