/* Storages: reference-counted, flat arrays of one element type. */
#ifndef TH_STORAGE_H
#define TH_STORAGE_H

#include "th/base.h"

/* A source of memory. It must outlive the storages that use it. One with no `allocate` only takes
 * back memory that was wrapped, and its storages cannot be resized. */
typedef struct th_allocator {
  void *(*allocate)(void *context, size_t bytes); /* NULL when there is none to give. */
  void (*release)(void *context, void *data, size_t bytes);
  void *context;
} th_allocator;

typedef enum th_storage_flag {
  TH_RESIZABLE = 1,
  TH_OWNS_MEMORY = 2, /* The allocator gets the memory back when the storage is done with it. */
} th_storage_flag;

typedef enum th_mapping {
  TH_MAP_PRIVATE,       /* Writes stay in this storage. */
  TH_MAP_SHARED,        /* Writes reach the file, which is created or extended as needed. */
  TH_MAP_SHARED_MEMORY, /* The same for a POSIX shared memory object, unlinked on release. */
} th_mapping;

typedef struct th_storage th_storage;

/* The fields may be read. Only the functions below change them. */
struct th_storage {
  void *data;
  int64_t size;
  int refcount;
  int flags;
  th_type type;
  const th_device *device;
  const th_allocator *allocator;
  size_t capacity;      /* The bytes at `data`. */
  th_storage *parent;   /* For a window, the storage that has the memory. */
  th_storage *next;     /* A parent and its windows form a ring, */
  th_storage *previous; /* so that the windows can follow when the memory moves. */
  int64_t window_offset;
  int64_t window_size;
  int pins;
  bool shared;
  struct th_retired *retired; /* Memory that a shared storage has outgrown. */
  int64_t stamp;              /* What th_storage_writes last gave, or 0 if written since. */
  int64_t serial;             /* 0 until th_storage_serial is asked. */
  bool escaped;
  int64_t hold;        /* What nn's backward passes still need of the elements. */
  th_storage *derived; /* NULL, or data computed from the elements, which goes with them. */
};

/* Each constructor stores one reference in `*storage`, and only when it succeeds. */

/* `size` uninitialised elements, from `allocator` or, if that is NULL, from the device's own. */
TH_API th_status th_storage_new(th_storage **storage, th_type type, const th_device *device,
                                int64_t size, const th_allocator *allocator);
TH_API th_status th_storage_from_values(th_storage **storage, th_type type, const th_device *device,
                                        const double *values, int64_t size);
/* Shows `size` elements of `parent` from position `first`. It follows the parent when that is
 * resized, and shows only what is left when the parent shrinks. */
TH_API th_status th_storage_window(th_storage **storage, th_storage *parent, int64_t first,
                                   int64_t size);
/* Maps `size` elements of a file, or all of it if `size` is 0. */
TH_API th_status th_storage_map(th_storage **storage, th_type type, const th_device *device,
                                const char *path, th_mapping mapping, int64_t size);
/* Uses memory that exists already. With an allocator, the storage owns it.
 * With NULL, the caller keeps it alive and the size is fixed. */
TH_API th_status th_storage_wrap(th_storage **storage, th_type type, const th_device *device,
                                 void *data, int64_t size, const th_allocator *allocator);

TH_API void th_storage_retain(th_storage *storage);
/* Accepts NULL. */
TH_API void th_storage_release(th_storage *storage);

/* Like retain and release, for code that keeps the address of the elements: while a storage is
 * pinned, it cannot be resized or swapped. */
TH_API void th_storage_pin(th_storage *storage);
TH_API void th_storage_unpin(th_storage *storage);

/* Call this before another thread gets the storage. From then on it keeps all the memory that it
 * has had until it goes, so a resize cannot pull any from under a reader. */
TH_API void th_storage_share(th_storage *storage);

/* A number for caches to check: it differs from the last one given if the elements may have changed
 * since, and from those of all other storages. Windows share their parent's. A storage that is
 * escaped, pinned, wrapped, mapped or shared between threads gives a new number every time. */
TH_API int64_t th_storage_writes(const th_storage *storage);
/* Says that the address of the elements is kept where writes through it cannot be counted. */
TH_API void th_storage_escape(th_storage *storage);
/* A positive number that no other storage of this process has, or ever will. */
TH_API int64_t th_storage_serial(const th_storage *storage);

TH_API int64_t th_storage_size(const th_storage *storage);
/* Stale after any call that resizes the storage. Each call counts as a write: code that only reads
 * can use the field `data`. */
TH_API void *th_storage_data(const th_storage *storage);
TH_API th_status th_storage_get(double *value, const th_storage *storage, int64_t position);
TH_API th_status th_storage_set(th_storage *storage, int64_t position, double value);

/* Keeps the leading elements. */
TH_API th_status th_storage_resize(th_storage *storage, int64_t size);
/* Exchanges the memory of two storages of one type, neither of which is a window. */
TH_API th_status th_storage_swap(th_storage *one, th_storage *other);
/* Replaces the th_storage_flag bits. Only a storage with an allocator can have any. */
TH_API th_status th_storage_set_flags(th_storage *storage, int flags);

TH_API th_status th_storage_fill(th_storage *storage, double value);
/* Converts from a storage of the same size and any type. */
TH_API th_status th_storage_copy(th_storage *storage, th_storage *source);

#endif
