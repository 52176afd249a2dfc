/* Showing managed memory as a tensor of the CPU and as one of a card at once. */
#include <stdlib.h>

#include "cards.h"

typedef struct aliasing {
  th_allocator allocator;
  th_storage *original;
} aliasing;

static void release_alias(void *context, void *data, size_t bytes) {
  (void)data, (void)bytes;
  aliasing *own = context;
  th_storage_release(own->original);
  free(own);
}

static const th_allocator *allocator_of(const th_tensor *tensor) {
  return tensor->storage != NULL ? th_owner_of(tensor->storage)->allocator : NULL;
}

bool th_cuda_is_pinned(const th_tensor *tensor) {
  return allocator_of(tensor) == th_cuda_pinned_allocator();
}

bool th_cuda_is_managed(const th_tensor *tensor) {
  const th_allocator *allocator = allocator_of(tensor);
  return allocator == th_cuda_managed_allocator() ||
         (allocator != NULL && allocator->release == release_alias);
}

th_status th_cuda_alias(th_tensor *alias, const th_tensor *managed) {
  if (!th_cuda_is_managed(managed) || managed->rank == 0) {
    return th_fail(TH_BAD_ARGUMENT,
                   "x: expected a tensor with elements in managed memory, got another");
  }
  TH_TRY(th_check_storage(managed));
  aliasing *own = malloc(sizeof *own);
  if (own == NULL) {
    return th_fail(TH_EXHAUSTED, "not enough memory for a storage");
  }
  th_storage *original = managed->storage;
  th_storage *shown = NULL;
  *own = (aliasing){{NULL, release_alias, own}, original};
  th_place(alias, NULL);
  th_status status = th_storage_wrap(&shown, original->type, alias->device, original->data,
                                     original->size, &own->allocator);
  if (status != TH_OK) {
    free(own);
    return status;
  }
  th_storage_retain(original);
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the new storage frees it.
  status = th_set_storage(alias, shown, managed->offset + 1, managed->rank, managed->size,
                          managed->stride);
  /* Each side can now be written without the other's storage counting it. */
  th_storage_escape(shown);
  th_storage_escape(original);
  th_storage_release(shown);
  th_storage *owner = th_owner_of(original);
  return status != TH_OK ? status : th_storage_set_flags(owner, owner->flags & ~TH_RESIZABLE);
}
