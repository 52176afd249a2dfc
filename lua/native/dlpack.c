/* DLPack, whose layouts are those of dlpack.h from 0.6 to 1.x. */
#include <stdlib.h>
#include <string.h>

#include "core/status.h"
#include "foreign.h"

enum {
  DEVICE_CPU = 1,
  DEVICE_CUDA = 2,
  DEVICE_CUDA_HOST = 3,
  DEVICE_CUDA_MANAGED = 13,
  READ_ONLY = 1
};
enum { CODE_UINT = 1, CODE_BOOL = 6 };

typedef struct description {
  void *data;
  int32_t device_type, device_id, rank;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t *sizes, *strides;
  uint64_t byte_offset;
} description;

typedef struct plain {
  description tensor;
  void *context;
  void (*deleter)(struct plain *);
} plain;

typedef struct numbered {
  uint32_t major, minor;
  void *context;
  void (*deleter)(struct numbered *);
  uint64_t flags;
  description tensor;
} numbered;

#define CODE(with, constant, name, held, computed, digits, code, ...) code,
static const uint8_t codes[] = {TH_EACH_TYPE(CODE, )};

typedef struct exported {
  union {
    plain plain;
    numbered numbered;
  };
  th_storage *storage;
  int64_t geometry[];
} exported;

static void end_export(exported *lent) {
  if (lent->storage != NULL) {
    th_storage_unpin(lent->storage);
  }
  free(lent);
}

static void delete_plain(plain *managed) { end_export(managed->context); }

static void delete_numbered(numbered *managed) { end_export(managed->context); }

th_status th_lua_dlpack_export(double *address, const th_tensor *tensor, bool versioned, int gpu) {
  TH_TRY(th_check_storage(tensor));
  /* An empty tensor goes as a vector of size 0. */
  const int rank = tensor->rank > 0 ? tensor->rank : 1;
  exported *lent = calloc(1, sizeof *lent + 2 * (size_t)rank * sizeof(int64_t));
  if (lent == NULL) {
    return th_fail(TH_EXHAUSTED, "not enough memory for a DLPack tensor");
  }
  lent->geometry[rank] = 1;
  if (tensor->rank > 0) {
    memcpy(lent->geometry, tensor->size, (size_t)rank * sizeof(int64_t));
    memcpy(lent->geometry + rank, tensor->stride, (size_t)rank * sizeof(int64_t));
    lent->storage = tensor->storage;
    th_storage_pin(lent->storage);
  }
  const description shown = {.data = tensor->rank > 0 ? th_tensor_data(tensor) : NULL,
                             .device_type = gpu > 0 ? DEVICE_CUDA : DEVICE_CPU,
                             .device_id = gpu > 0 ? gpu - 1 : 0,
                             .rank = rank,
                             .code = codes[tensor->type],
                             .bits = (uint8_t)(8 * th_type_size(tensor->type)),
                             .lanes = 1,
                             .sizes = lent->geometry,
                             .strides = lent->geometry + rank};
  if (versioned) {
    lent->numbered = (numbered){1, 0, lent, delete_numbered, 0, shown};
  } else {
    lent->plain = (plain){shown, lent, delete_plain};
  }
  *address = (double)(uintptr_t)lent;
  return TH_OK;
}

static const description *description_of(const void *managed, bool versioned) {
  return versioned ? &((const numbered *)managed)->tensor : &((const plain *)managed)->tensor;
}

int64_t th_lua_dlpack_gpu(void *managed, bool versioned) {
  const description *given = description_of(managed, versioned);
  const bool on_gpu =
      given->device_type == DEVICE_CUDA || given->device_type == DEVICE_CUDA_MANAGED;
  return on_gpu ? (int64_t)given->device_id + 1 : 0;
}

th_status th_lua_dlpack_type(double *type, void *managed, bool versioned) {
  const numbered *header = managed;
  if (versioned && (header->major != 1 || (header->flags & READ_ONLY))) {
    return th_fail(
        TH_UNSUPPORTED,
        "managed: expected writable memory of version 1, got version %u and flags %" PRIu64,
        header->major, header->major == 1 ? header->flags : 0);
  }
  const description *given = description_of(managed, versioned);
  if (given->device_type != DEVICE_CPU && given->device_type != DEVICE_CUDA_HOST &&
      th_lua_dlpack_gpu(managed, versioned) < 1) {
    return th_fail(TH_UNSUPPORTED,
                   "managed: expected memory of the CPU or of CUDA, got device type %d",
                   given->device_type);
  }
  if (given->rank < 0 || given->rank > TH_MAX_RANK) {
    return th_fail(TH_BAD_SHAPE, "managed: expected 0 to %d dimensions, got %d", TH_MAX_RANK,
                   given->rank);
  }
  const int code = given->code == CODE_BOOL ? CODE_UINT : given->code;
  for (th_type ours = 0; ours < TH_TYPE_COUNT && given->lanes == 1; ours++) {
    if (codes[ours] == code && 8 * th_type_size(ours) == given->bits) {
      *type = ours;
      return TH_OK;
    }
  }
  return th_fail(TH_BAD_TYPE,
                 "managed: expected the elements of a tensor type, got code %d with %d bits and %d "
                 "lanes",
                 given->code, given->bits, given->lanes);
}

th_status th_lua_dlpack_borrow(th_tensor *result, void *managed, bool versioned, void *memory,
                               int ticket) {
  const description *given = description_of(managed, versioned);
  for (int dim = 0; dim < given->rank; dim++) {
    if (given->sizes[dim] == 0) {
      return TH_OK;
    }
  }
  const bool is_scalar = given->rank == 0;
  return th_lua_borrow(result, (char *)given->data + given->byte_offset,
                       is_scalar ? 1 : given->rank, is_scalar ? &(int64_t){1} : given->sizes,
                       is_scalar ? NULL : given->strides, memory, ticket);
}

void th_lua_dlpack_delete(void *managed, bool versioned) {
  if (versioned && ((numbered *)managed)->deleter != NULL) {
    ((numbered *)managed)->deleter(managed);
  } else if (!versioned && ((plain *)managed)->deleter != NULL) {
    ((plain *)managed)->deleter(managed);
  }
}
