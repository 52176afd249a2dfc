/* A medium whose bytes come from a decompressor. */
#ifndef TH_UNPACKING_H
#define TH_UNPACKING_H

#include "io/file.h"

/* The first member of a decompressor's state. */
typedef struct unpacking {
  /* Gives 0 at the end, and also after it has described damage. */
  size_t (*fill)(struct unpacking *self, void *bytes, size_t count);
  /* Releases all but the state itself. */
  th_status (*finish)(struct unpacking *self, bool keep);
  int64_t offset, length; /* The length is -1 if it is not known. */
  int ahead;              /* A byte that was peeked at, or EOF. */
  char damage[200];
} unpacking;

/* A file that owns `bytes` of state, zeroed beyond the fields above. */
th_status unpacking_new(th_file **file, const char *name, size_t bytes, unpacking initial);
size_t unpacking_damaged(unpacking *self, const char *problem);
/* A compressed stream cannot seek, and has nothing to flush. */
th_status unpacking_seek(th_file *file, int64_t to);
th_status unpacking_flush(th_file *file);

#endif
