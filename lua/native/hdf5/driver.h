/* The file driver through which libhdf5 reaches the disk.
 *
 * New bytes go straight to the end of the file, while changes to its existing bytes wait in memory
 * for a commit. So until then the file is still valid as it was, whatever becomes of the disk or
 * the process. libhdf5 is never told that a write failed, because it then crashes as the file
 * closes. */
#ifndef TH_H5_DRIVER_H
#define TH_H5_DRIVER_H

#include "calls.h"

typedef struct h5_disk h5_disk;

herr_t h5_use_driver(hid_t file_access);
/* Handles on the same file share one. */
h5_disk *h5_disk_of(hid_t file);
/* These two take an address as the file states it. */
bool h5_disk_has(const h5_disk *disk, uint64_t address, uint64_t size);
herr_t h5_disk_read(const h5_disk *disk, uint64_t address, size_t size, void *bytes);
/* Fails if any write has failed. */
th_status h5_disk_check(const h5_disk *disk);
/* Makes all that libhdf5 has flushed part of the file. */
th_status h5_disk_commit(h5_disk *disk);
/* From now on nothing is committed, and closing the file restores its last commit. */
void h5_disk_abandon(h5_disk *disk);

#endif
