/* One transfer: the ranks compare descriptions, and then move the elements a piece at a time. */
#ifndef TH_MPI_TRANSFER_H
#define TH_MPI_TRANSFER_H

#include <mpi.h>

#include "core/status.h"
#include "th_mpi.h"

/* MPI counts in ints, and a reduction's piece should stay in the cache. */
enum { PIECE_BYTES = 1 << 22 };

typedef struct greeting {
  uint64_t hash; /* Of the whole description. */
  char text[184];
} greeting;

typedef struct transfer {
  struct transfer *next;
  int64_t ticket;
  th_mpi_kind kind;
  th_mpi_reduction reduction;
  int peer; /* From 0. */
  th_type type;
  th_storage *pinned[2];
  char *part, *whole, *piece;
  int64_t bytes, moved; /* Of one part. */
  enum { QUEUED, GREETING, DEALING, MOVING, ENDED } stage;
  MPI_Request request;
  char failure[512];
  greeting own;
  greeting heard[]; /* One from each rank. */
} transfer;

/* NULL if there is no memory. */
transfer *transfer_new(th_mpi_kind kind, const char *description, const th_tensor *part,
                       const th_tensor *whole);
/* Goes as far as it can without waiting, and gives whether that was any way at all. */
bool transfer_advance(transfer *self);

th_status reductions_prepare(void);
void reduction_deal(transfer *self, char *piece, int bytes);
th_status reduction_gather(transfer *self, char *piece);

/* Ends this process, and so the job. The reason may be NULL. */
_Noreturn void job_abandon(int status, const char *reason);

/* Ends every transfer, and tells the other ranks that no more will come. Gives a failure that Lua
 * has not seen, or NULL. */
const char *queue_drain(void);

#endif
