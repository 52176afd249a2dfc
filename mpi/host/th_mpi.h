/* torch.distributed: transfers between ranks, which count from 1. */
#ifndef TH_MPI_H
#define TH_MPI_H

#include <th.h>

typedef enum th_mpi_kind {
  TH_MPI_BARRIER,
  TH_MPI_ALL_REDUCE,
  TH_MPI_REDUCE,
  TH_MPI_BROADCAST,
  TH_MPI_ALL_GATHER,
  TH_MPI_SCATTER,
  TH_MPI_SEND,
  TH_MPI_RECEIVE,
} th_mpi_kind;

typedef enum th_mpi_reduction { TH_MPI_SUM, TH_MPI_MEAN, TH_MPI_MIN, TH_MPI_MAX } th_mpi_reduction;

/* Joins the job, once in a process, and leaves it at exit. With no launcher there is one rank, and
 * MPI is not started. */
TH_API th_status th_mpi_join(void);
TH_API int th_mpi_rank(void);
TH_API int th_mpi_size(void);

/* Queues a transfer, and gives its ticket. No element moves unless every rank in it gives the same
 * `description`. `part` is this rank's tensor, and `whole` one with a part for each rank, or NULL.
 * Both are contiguous, on the CPU, and pinned until the transfer ends. */
TH_API th_status th_mpi_start(double *ticket, th_mpi_kind kind, const char *description,
                              const th_tensor *part, const th_tensor *whole, int peer,
                              th_mpi_reduction reduction);
/* Waits for up to `seconds`. Once it gives 1, or the transfer's failure, the ticket is spent. */
TH_API th_status th_mpi_finish(double *has_ended, int64_t ticket, double seconds);

#endif
