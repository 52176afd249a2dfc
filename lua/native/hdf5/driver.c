#include "driver.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#if H5_VERSION_GE(1, 13, 0)
#include <H5FDdevelop.h>
#endif

/* A write that waits for the commit. */
typedef struct patch {
  struct patch *next;
  haddr_t address;
  size_t size;
  unsigned char bytes[];
} patch;

struct h5_disk {
  H5FD_t base;
  int descriptor;
  struct stat identity;
  haddr_t allocated; /* Where libhdf5 takes the file to end. */
  haddr_t length, committed_length;
  patch *patches;   /* The oldest first. */
  bool must_empty;  /* This waits for the first write, by when the file is locked. */
  bool has_changes; /* Since the last commit. */
  int failure;      /* The errno of the first write that failed. */
};

static haddr_t least(haddr_t a, haddr_t b) { return a < b ? a : b; }

static haddr_t most(haddr_t a, haddr_t b) { return a > b ? a : b; }

static herr_t report(const char *problem) {
  H5Epush2(H5E_DEFAULT, __FILE__, __func__, __LINE__, H5E_ERR_CLS, H5E_VFL, H5E_BADFILE, "%s",
           problem);
  return -1;
}

static void put(h5_disk *disk, haddr_t address, size_t size, const unsigned char *bytes) {
  for (size_t done = 0; done < size && disk->failure == 0;) {
    const ssize_t count =
        pwrite(disk->descriptor, bytes + done, size - done, (off_t)(address + done));
    disk->failure = count < 0 && errno != EINTR ? errno : 0;
    done += count > 0 ? (size_t)count : 0;
  }
  disk->length = most(disk->length, address + size);
}

static void set_length(h5_disk *disk, haddr_t length) {
  if (disk->failure == 0 && ftruncate(disk->descriptor, (off_t)length) != 0) {
    disk->failure = errno;
  }
  disk->length = length;
}

static void hold_back(h5_disk *disk, haddr_t address, size_t size, const unsigned char *bytes) {
  patch **link = &disk->patches;
  while (*link != NULL) {
    patch *old = *link;
    if (old->address >= address && old->address + old->size <= address + size) {
      *link = old->next;
      free(old);
    } else {
      link = &old->next;
    }
  }
  *link = malloc(sizeof(patch) + size);
  if (*link == NULL) {
    disk->failure = ENOMEM;
    return;
  }
  **link = (patch){NULL, address, size};
  memcpy((*link)->bytes, bytes, size);
}

static herr_t write_bytes(H5FD_t *file, H5FD_mem_t type, hid_t transfer, haddr_t address,
                          size_t size, const void *bytes) {
  (void)transfer;
  h5_disk *disk = (h5_disk *)file;
  if (disk->must_empty) {
    disk->must_empty = false;
    set_length(disk, 0);
  }
  disk->has_changes = true;
  const size_t inside = least(address + size, most(address, disk->committed_length)) - address;
  put(disk, address + inside, size - inside, (const unsigned char *)bytes + inside);
  /* After a failure libhdf5 may still read its own metadata back. */
  const size_t held = disk->failure == 0 ? inside : type == H5FD_MEM_DRAW ? 0 : size;
  if (held > 0) {
    hold_back(disk, address, held, bytes);
  }
  return 0;
}

static herr_t read_bytes(H5FD_t *file, H5FD_mem_t type, hid_t transfer, haddr_t address,
                         size_t size, void *buffer) {
  (void)type, (void)transfer;
  const h5_disk *disk = (h5_disk *)file;
  unsigned char *bytes = buffer;
  size_t done = 0;
  for (ssize_t count = 1; done < size && count != 0; done += count > 0 ? (size_t)count : 0) {
    count = pread(disk->descriptor, bytes + done, size - done, (off_t)(address + done));
    if (count < 0 && errno != EINTR) {
      return report(strerror(errno));
    }
  }
  memset(bytes + done, 0, size - done);
  for (const patch *held = disk->patches; held != NULL; held = held->next) {
    const haddr_t first = most(address, held->address);
    const haddr_t end = least(address + size, held->address + held->size);
    if (first < end) {
      memcpy(bytes + (first - address), held->bytes + (first - held->address), end - first);
    }
  }
  return 0;
}

/* The file grows before anything points at its new part, and shrinks only afterwards. */
static void commit(h5_disk *disk) {
  if (disk->has_changes && disk->length < disk->allocated) {
    set_length(disk, disk->allocated);
  }
  const bool is_whole = disk->failure == 0;
  while (is_whole && disk->patches != NULL) {
    patch *held = disk->patches;
    put(disk, held->address, held->size, held->bytes);
    disk->patches = held->next;
    free(held);
  }
  if (is_whole && disk->has_changes && disk->length > disk->allocated) {
    set_length(disk, disk->allocated);
  }
  disk->committed_length = is_whole ? disk->length : disk->committed_length;
  disk->has_changes = !is_whole;
}

static H5FD_t *open_file(const char *path, unsigned flags, hid_t access, haddr_t largest) {
  (void)access, (void)largest;
  const int mode =
      (flags & H5F_ACC_RDWR ? O_RDWR : O_RDONLY) | (flags & H5F_ACC_CREAT ? O_CREAT : 0);
  /* A child process must not inherit the lock, and a pipe must not keep us waiting. */
  const int descriptor = open(path, mode | O_CLOEXEC | O_NONBLOCK, 0666);
  if (descriptor < 0) {
    report(strerror(errno));
    return NULL;
  }
  struct stat identity;
  const bool is_regular = fstat(descriptor, &identity) == 0 && S_ISREG(identity.st_mode);
  h5_disk *disk = is_regular ? calloc(1, sizeof *disk) : NULL;
  if (disk == NULL) {
    report(is_regular ? strerror(ENOMEM) : "it is not a regular file");
    close(descriptor);
    return NULL;
  }
  disk->descriptor = descriptor;
  disk->identity = identity;
  disk->must_empty = (flags & H5F_ACC_TRUNC) != 0;
  disk->length = disk->committed_length = disk->must_empty ? 0 : (haddr_t)identity.st_size;
  return &disk->base;
}

static herr_t close_file(H5FD_t *file) {
  h5_disk *disk = (h5_disk *)file;
  commit(disk);
  if (disk->has_changes) {
    disk->failure = 0;
    set_length(disk, disk->committed_length);
  }
  while (disk->patches != NULL) {
    patch *held = disk->patches;
    disk->patches = held->next;
    free(held);
  }
  close(disk->descriptor);
  free(disk);
  return 0;
}

static int compare(const H5FD_t *one, const H5FD_t *other) {
  const struct stat *a = &((const h5_disk *)one)->identity;
  const struct stat *b = &((const h5_disk *)other)->identity;
  return a->st_dev != b->st_dev ? (a->st_dev > b->st_dev) - (a->st_dev < b->st_dev)
                                : (a->st_ino > b->st_ino) - (a->st_ino < b->st_ino);
}

static herr_t query(const H5FD_t *file, unsigned long *features) {
  (void)file;
  *features = H5FD_FEAT_DATA_SIEVE | H5FD_FEAT_ACCUMULATE_METADATA;
  return 0;
}

static haddr_t get_allocated(const H5FD_t *file, H5FD_mem_t type) {
  (void)type;
  return ((const h5_disk *)file)->allocated;
}

static herr_t set_allocated(H5FD_t *file, H5FD_mem_t type, haddr_t address) {
  (void)type;
  ((h5_disk *)file)->allocated = address;
  return 0;
}

static haddr_t get_length(const H5FD_t *file, H5FD_mem_t type) {
  (void)type;
  return ((const h5_disk *)file)->length;
}

static herr_t get_handle(H5FD_t *file, hid_t access, void **handle) {
  (void)access;
  *handle = file;
  return 0;
}

/* Some file systems have no locks, and their files are used without. */
static herr_t lock(H5FD_t *file, hbool_t writes) {
  const int outcome = flock(((h5_disk *)file)->descriptor, (writes ? LOCK_EX : LOCK_SH) | LOCK_NB);
  return outcome != 0 && errno == EWOULDBLOCK ? report("it is in use by another program") : 0;
}

static herr_t unlock(H5FD_t *file) {
  flock(((h5_disk *)file)->descriptor, LOCK_UN);
  return 0;
}

herr_t h5_use_driver(hid_t file_access) {
  static const H5FD_class_t driver = {
#if H5_VERSION_GE(1, 13, 2)
    .version = H5FD_CLASS_VERSION,
    .value = 511, /* The last of the numbers that are set aside for private use. */
#endif
    .name = "relight",
    .maxaddr = INT64_MAX,
    .fc_degree = H5F_CLOSE_WEAK,
    .open = open_file,
    .close = close_file,
    .cmp = compare,
    .query = query,
    .get_eoa = get_allocated,
    .set_eoa = set_allocated,
    .get_eof = get_length,
    .get_handle = get_handle,
    .read = read_bytes,
    .write = write_bytes,
    .lock = lock,
    .unlock = unlock,
    .fl_map = H5FD_FLMAP_DICHOTOMY
  };
  static hid_t id = -1;
  id = id < 0 ? H5FDregister(&driver) : id;
  return H5Pset_driver(file_access, id, NULL);
}

h5_disk *h5_disk_of(hid_t file) {
  void *disk = NULL;
  H5Fget_vfd_handle(file, H5P_DEFAULT, &disk);
  return disk;
}

bool h5_disk_has(const h5_disk *disk, uint64_t address, uint64_t size) {
  const haddr_t length = disk->length - least(disk->length, disk->base.base_addr);
  return address <= length && size <= length - address;
}

herr_t h5_disk_read(const h5_disk *disk, uint64_t address, size_t size, void *bytes) {
  return read_bytes((H5FD_t *)disk, H5FD_MEM_GHEAP, H5P_DEFAULT, disk->base.base_addr + address,
                    size, bytes);
}

th_status h5_disk_check(const h5_disk *disk) {
  return disk->failure == 0 ? TH_OK
                            : th_fail(TH_IO_ERROR, "cannot write: %s", strerror(disk->failure));
}

th_status h5_disk_commit(h5_disk *disk) {
  commit(disk);
  return h5_disk_check(disk);
}

void h5_disk_abandon(h5_disk *disk) {
  disk->failure = disk->failure != 0 ? disk->failure : ECANCELED;
}
