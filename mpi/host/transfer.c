#include "transfer.h"

#include <stdio.h>
#include <stdlib.h>

enum { GREETING_TAG = 1, ELEMENTS_TAG = 2 };

static char *pin(th_storage **pinned, const th_tensor *tensor) {
  if (tensor == NULL || tensor->count == 0) {
    return NULL;
  }
  th_storage_pin(*pinned = tensor->storage);
  return th_tensor_data(tensor);
}

transfer *transfer_new(th_mpi_kind kind, const char *description, const th_tensor *part,
                       const th_tensor *whole) {
  transfer *self = calloc(1, sizeof *self + (size_t)th_mpi_size() * sizeof(greeting));
  if (self == NULL) {
    return NULL;
  }
  self->kind = kind;
  self->type = part != NULL ? part->type : TH_BYTE;
  self->bytes = part != NULL ? part->count * th_type_size(part->type) : 0;
  self->part = pin(&self->pinned[0], part);
  self->whole = pin(&self->pinned[1], whole);
  (void)snprintf(self->own.text, sizeof self->own.text, "%s", description);
  for (const char *at = description; *at != '\0'; at++) {
    self->own.hash = (self->own.hash ^ (uint8_t)*at) * UINT64_C(0x100000001b3);
  }
  return self;
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): transfer_advance tests every request.
static void greet(transfer *self) {
  const int bytes = sizeof(greeting);
  if (self->kind == TH_MPI_SEND) {
    MPI_Isend(&self->own, bytes, MPI_BYTE, self->peer, GREETING_TAG, MPI_COMM_WORLD,
              &self->request);
  } else if (self->kind == TH_MPI_RECEIVE) {
    MPI_Irecv(&self->heard[self->peer], bytes, MPI_BYTE, self->peer, GREETING_TAG, MPI_COMM_WORLD,
              &self->request);
  } else {
    MPI_Iallgather(&self->own, bytes, MPI_BYTE, self->heard, bytes, MPI_BYTE, MPI_COMM_WORLD,
                   &self->request);
  }
}

static bool agrees(transfer *self) {
  const bool receives = self->kind == TH_MPI_RECEIVE;
  for (int rank = 0; self->kind != TH_MPI_SEND && rank < th_mpi_size(); rank++) {
    if ((!receives || rank == self->peer) && self->heard[rank].hash != self->own.hash) {
      (void)snprintf(self->failure, sizeof self->failure,
                     "rank %d %s %.183s, but rank %d %s %.183s", th_mpi_rank(),
                     receives ? "expected" : "called", self->own.text, rank + 1,
                     receives ? "sent" : "called", self->heard[rank].text);
      return false;
    }
  }
  return true;
}

/* Each rank's piece lies a whole part after the one before. */
static void move_with_whole(transfer *self, char *piece, int bytes) {
  MPI_Datatype packed = MPI_DATATYPE_NULL;
  MPI_Datatype spaced = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(bytes, MPI_BYTE, &packed);
  MPI_Type_create_resized(packed, 0, self->bytes, &spaced);
  MPI_Type_commit(&spaced);
  char *pieces = self->whole != NULL ? self->whole + self->moved : NULL;
  if (self->kind == TH_MPI_ALL_GATHER) {
    MPI_Iallgather(piece, bytes, MPI_BYTE, pieces, 1, spaced, MPI_COMM_WORLD, &self->request);
  } else {
    MPI_Iscatter(pieces, 1, spaced, piece, bytes, MPI_BYTE, self->peer, MPI_COMM_WORLD,
                 &self->request);
  }
  MPI_Type_free(&spaced);
  MPI_Type_free(&packed);
}

static void move_piece(transfer *self) {
  const int64_t left = self->bytes - self->moved;
  const int bytes = left < PIECE_BYTES ? (int)left : PIECE_BYTES;
  char *piece = self->piece = self->part + self->moved;
  MPI_Comm all = MPI_COMM_WORLD;
  self->stage = MOVING;
  if (self->kind == TH_MPI_ALL_REDUCE || self->kind == TH_MPI_REDUCE) {
    self->stage = DEALING;
    reduction_deal(self, piece, bytes);
  } else if (self->kind == TH_MPI_BROADCAST) {
    MPI_Ibcast(piece, bytes, MPI_BYTE, self->peer, all, &self->request);
  } else if (self->kind == TH_MPI_SEND) {
    MPI_Isend(piece, bytes, MPI_BYTE, self->peer, ELEMENTS_TAG, all, &self->request);
  } else if (self->kind == TH_MPI_RECEIVE) {
    MPI_Irecv(piece, bytes, MPI_BYTE, self->peer, ELEMENTS_TAG, all, &self->request);
  } else {
    move_with_whole(self, piece, bytes);
  }
  self->moved += bytes;
}

static void end(transfer *self) {
  self->stage = ENDED;
  for (int i = 0; i < 2; i++) {
    if (self->pinned[i] != NULL) {
      th_storage_unpin(self->pinned[i]);
    }
  }
}

bool transfer_advance(transfer *self) {
  bool has_moved = self->stage == QUEUED;
  if (self->stage == QUEUED) {
    greet(self);
    self->stage = GREETING;
  }
  for (int is_done = true; self->stage != ENDED; has_moved = true) {
    MPI_Test(&self->request, &is_done, MPI_STATUS_IGNORE);
    if (!is_done) {
      break;
    }
    if (self->stage == DEALING) {
      self->stage = MOVING;
      if (reduction_gather(self, self->piece) != TH_OK) {
        job_abandon(1, th_last_error());
      }
    } else if ((self->stage == GREETING && !agrees(self)) || self->moved == self->bytes) {
      end(self);
    } else {
      move_piece(self);
    }
  }
  return has_moved;
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
