/* Storages over files and POSIX shared memory. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/storage.h"

/* The allocator of one mapping. It gives no more memory, and goes away with the mapping. */
typedef struct mapped {
  th_allocator allocator;
  bool unlink;
  char name[];
} mapped;

static void unmap(void *context, void *data, size_t bytes) {
  mapped *owner = context;
  munmap(data, bytes);
  if (owner->unlink) {
    shm_unlink(owner->name);
  }
  free(owner);
}

/* Settles `*size`, and makes sure that the file holds that many elements. */
static th_status fit_file(int64_t *size, int descriptor, th_type type, const char *path,
                          th_mapping mapping) {
  struct stat facts;
  if (fstat(descriptor, &facts) != 0) {
    return th_fail_errno("cannot examine", path);
  }
  if (!S_ISREG(facts.st_mode)) {
    return th_fail(TH_IO_ERROR, "cannot map '%.800s': it is not a regular file", path);
  }
  const int64_t held = facts.st_size / th_bytes(type);
  if (*size == 0) {
    *size = held;
  } else if (*size > held && mapping == TH_MAP_PRIVATE) {
    return th_fail(TH_OUT_OF_RANGE,
                   "size: expected at most the %" PRId64 " elements of '%.800s', got %" PRId64,
                   held, path, *size);
  } else if (*size > held) {
    /* Real blocks, not a hole: on a full disk, a write into a hole would end the process. */
    errno = posix_fallocate(descriptor, facts.st_size, *size * th_bytes(type) - facts.st_size);
    if (errno != 0) {
      const th_status status = th_fail_errno("cannot extend", path);
      return ftruncate(descriptor, facts.st_size) == 0 ? status : TH_IO_ERROR;
    }
  }
  return TH_OK;
}

static th_status map_descriptor(th_storage **storage, th_type type, const th_device *device,
                                int descriptor, const char *path, th_mapping mapping,
                                int64_t size) {
  TH_TRY(fit_file(&size, descriptor, type, path, mapping));
  if (size == 0) {
    return th_storage_wrap(storage, type, device, NULL, 0, NULL);
  }
  const size_t bytes = (size_t)(size * th_bytes(type));
  const int sharing = mapping == TH_MAP_PRIVATE ? MAP_PRIVATE | MAP_NORESERVE : MAP_SHARED;
  void *data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, sharing, descriptor, 0);
  if (data == MAP_FAILED) {
    return th_fail_errno("cannot map", path);
  }
  const size_t name_bytes = strlen(path) + 1;
  mapped *owner = malloc(sizeof *owner + name_bytes);
  if (owner == NULL) {
    munmap(data, bytes);
    return th_fail(TH_EXHAUSTED, "not enough memory for a mapping");
  }
  *owner = (mapped){{NULL, unmap, owner}, false};
  memcpy(owner->name, path, name_bytes);
  const th_status status = th_storage_wrap(storage, type, device, data, size, &owner->allocator);
  if (status != TH_OK) {
    unmap(owner, data, bytes);
    return status;
  }
  owner->unlink = mapping == TH_MAP_SHARED_MEMORY;
  return TH_OK;
}

th_status th_storage_map(th_storage **storage, th_type type, const th_device *device,
                         const char *path, th_mapping mapping, int64_t size) {
  TH_TRY(th_expect_host("a mapped file", device));
  size_t bytes = 0;
  TH_TRY(th_byte_count(&bytes, type, size));
  /* O_NONBLOCK, so that a named pipe is refused and not waited for. */
  const int flags = O_CLOEXEC | O_NONBLOCK |
                    (mapping == TH_MAP_PRIVATE ? O_RDONLY : O_RDWR | (size > 0 ? O_CREAT : 0));
  const int descriptor =
      mapping == TH_MAP_SHARED_MEMORY ? shm_open(path, flags, 0600) : open(path, flags, 0666);
  if (descriptor < 0) {
    return th_fail_errno("cannot open", path);
  }
  const th_status status = map_descriptor(storage, type, device, descriptor, path, mapping, size);
  close(descriptor);
  return status;
}
