/* Each rank reduces one slice of a piece, and then the slices are gathered. Every rank so gets the
 * same bits, and sends each element at most twice. The arithmetic is the library's own, in which
 * integers wrap and NaN passes through. */
#include <stdlib.h>

#include "transfer.h"

/* One collective moves at a time, so these serve them all. */
static th_storage *arrivals;
static int *bytes_of, *start_of, *arriving_bytes, *arriving_start;

th_status reductions_prepare(void) {
  const size_t ranks = (size_t)th_mpi_size();
  bytes_of = calloc(4 * ranks, sizeof(int));
  if (bytes_of == NULL) {
    return th_fail(TH_EXHAUSTED, "not enough memory for %zu ranks", ranks);
  }
  start_of = bytes_of + ranks;
  arriving_bytes = start_of + ranks;
  arriving_start = arriving_bytes + ranks;
  return th_storage_new(&arrivals, TH_BYTE, th_cpu(),
                        PIECE_BYTES + (int64_t)(ranks * sizeof(double)), NULL);
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): transfer_advance tests every request.
void reduction_deal(transfer *self, char *piece, int bytes) {
  const int ranks = th_mpi_size();
  const int width = th_type_size(self->type);
  const int64_t count = bytes / width;
  for (int rank = 0; rank < ranks; rank++) {
    start_of[rank] = (int)(count * rank / ranks) * width;
    bytes_of[rank] = (int)(count * (rank + 1) / ranks) * width - start_of[rank];
  }
  const int own = th_mpi_rank() - 1;
  for (int rank = 0; rank < ranks; rank++) {
    arriving_bytes[rank] = bytes_of[own];
    arriving_start[rank] = rank * bytes_of[own];
  }
  MPI_Ialltoallv(piece, bytes_of, start_of, MPI_BYTE, arrivals->data, arriving_bytes,
                 arriving_start, MPI_BYTE, MPI_COMM_WORLD, &self->request);
}

static th_status show(th_tensor *vector, void *data, int64_t count) {
  th_storage *storage = NULL;
  TH_TRY(th_storage_wrap(&storage, vector->type, th_cpu(), data, count, NULL));
  const th_status status = th_set_within(vector, storage, 1, 1, &count, NULL);
  th_storage_release(storage);
  return status;
}

static void release(th_tensor *const *tensor) { th_tensor_release(*tensor); }

static th_status combine(const transfer *self, char *result, int bytes) {
  static const char *const FORMULAS[] = {"add", "add", "min", "max"};
  const int64_t count = bytes / th_type_size(self->type);
  __attribute__((cleanup(release))) th_tensor *total = NULL;
  __attribute__((cleanup(release))) th_tensor *term = NULL;
  TH_TRY(th_tensor_new(&total, self->type, th_cpu()));
  TH_TRY(th_tensor_new(&term, self->type, th_cpu()));
  TH_TRY(show(total, result, count));
  for (int rank = 0; rank < th_mpi_size(); rank++) {
    TH_TRY(show(term, (char *)arrivals->data + arriving_start[rank], count));
    TH_TRY(rank == 0 ? th_copy(total, term)
                     : th_pointwise(th_formula_named(FORMULAS[self->reduction]), total, total, term,
                                    NULL, 1, 0));
  }
  return self->reduction == TH_MPI_MEAN ? th_pointwise(th_formula_named("divide_number"), total,
                                                       total, NULL, NULL, th_mpi_size(), 0)
                                        : TH_OK;
}

th_status reduction_gather(transfer *self, char *piece) {
  const int own = th_mpi_rank() - 1;
  const bool keeps = self->kind == TH_MPI_ALL_REDUCE || self->peer == own;
  char *slice = keeps ? piece + start_of[own] : arrivals->data;
  TH_TRY(bytes_of[own] > 0 ? combine(self, slice, bytes_of[own]) : TH_OK);
  if (self->kind == TH_MPI_ALL_REDUCE) {
    MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, piece, bytes_of, start_of, MPI_BYTE, MPI_COMM_WORLD,
                    &self->request);
  } else {
    MPI_Igatherv(keeps ? MPI_IN_PLACE : slice, bytes_of[own], MPI_BYTE, piece, bytes_of, start_of,
                 MPI_BYTE, self->peer, MPI_COMM_WORLD, &self->request);
  }
  return TH_OK;
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
