/* A GPU's memory. The driver's own allocation is slow, and waits for the GPU, so blocks are kept.
 *
 * While a GPU has only its default stream, a freed block can be used again at once: the new work is
 * queued behind the old. With more streams it first waits for an event in each. */
#include "cache.h"

#include <stdlib.h>

/* Eight sizes for each power of two. */
enum { LEAST_BYTES = 512, STEPS = 8, CLASSES = 64 * STEPS };

typedef struct block {
  struct block *next;
  void *data;
  int class;
  int event_count;
  CUevent events[];
} block;

typedef struct cache {
  block *unused[CLASSES];
  block *oldest_busy, *newest_busy;
  size_t bytes;
} cache;

static cache caches[TH_MAX_CARDS];

static int class_of(size_t bytes) {
  const size_t units = (bytes - 1) / LEAST_BYTES;
  const int shift = units < (size_t)2 * STEPS ? 0 : 60 - __builtin_clzl(units);
  return shift * STEPS + (int)(units >> shift);
}

static size_t bytes_of(int class) {
  const int shift = class < 2 * STEPS ? 0 : class / STEPS - 1;
  return ((size_t)(class - shift * STEPS + 1) << shift) * LEAST_BYTES;
}

static void keep(cache *own, block *unused) {
  unused->next = own->unused[unused->class];
  own->unused[unused->class] = unused;
}

static void take_in_finished(cache *own) {
  for (block *busy = own->oldest_busy; busy != NULL; busy = own->oldest_busy) {
    for (; busy->event_count > 0; busy->event_count--) {
      if (th_driver.cuEventQuery(busy->events[busy->event_count - 1]) == CUDA_ERROR_NOT_READY) {
        return;
      }
      (void)th_driver.cuEventDestroy(busy->events[busy->event_count - 1]);
    }
    own->oldest_busy = busy->next;
    keep(own, busy);
  }
}

static void empty_cache(void) {
  cache *own = &caches[th_card_entered()->index];
  pthread_mutex_lock(&th_gpu_lock);
  th_gpu_finish();
  take_in_finished(own);
  for (int class = 0; class < CLASSES; class ++) {
    for (block *unused = own->unused[class]; unused != NULL; unused = own->unused[class]) {
      own->unused[class] = unused->next;
      own->bytes -= bytes_of(class);
      (void)th_driver.cuMemFree((CUdeviceptr)unused->data);
      free(unused);
    }
  }
  pthread_mutex_unlock(&th_gpu_lock);
}

size_t th_gpu_cached_bytes(const th_gpu *gpu) {
  return __atomic_load_n(&caches[gpu->card->index].bytes, __ATOMIC_RELAXED);
}

th_status th_cuda_empty_cache(void) {
  th_gpu_each_used(empty_cache);
  return th_settle(TH_OK);
}

bool th_gpu_make_room(void) {
  const size_t before = th_gpu_cached_bytes(th_gpu_entered());
  if (before > 0) {
    empty_cache();
  }
  return th_gpu_cached_bytes(th_gpu_entered()) < before;
}

void *th_gpu_allocate(void *gpu, size_t bytes) {
  if (!th_gpu_enter(gpu)) {
    return NULL;
  }
  cache *own = &caches[th_card_entered()->index];
  const int class = class_of(bytes);
  pthread_mutex_lock(&th_gpu_lock);
  take_in_finished(own);
  block *unused = own->unused[class];
  if (unused != NULL) {
    own->unused[class] = unused->next;
    own->bytes -= bytes_of(class);
  }
  pthread_mutex_unlock(&th_gpu_lock);
  if (unused != NULL) {
    void *data = unused->data;
    free(unused);
    return data;
  }
  CUdeviceptr data = 0;
  CUresult result = CUDA_SUCCESS;
  TH_WITH_ROOM(result, cuMemAlloc, &data, bytes_of(class));
  /* The caller reports a lack of memory, and may yet make do with less. */
  if (result == CUDA_ERROR_OUT_OF_MEMORY || !th_driver_succeeded(result, "cuMemAlloc")) {
    return NULL;
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver holds addresses as numbers.
  return (void *)data;
}

static bool mark_streams(block *busy, const th_gpu *gpu) {
  for (int i = 0; i < TH_MAX_STREAMS; i++) {
    CUevent *event = &busy->events[busy->event_count];
    if (i == 0 || gpu->streams[i] != NULL) {
      if (th_driver.cuEventCreate(event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS) {
        return false;
      }
      busy->event_count++;
      if (th_driver.cuEventRecord(*event, gpu->streams[i]) != CUDA_SUCCESS) {
        return false;
      }
    }
  }
  return true;
}

/* A finaliser calls this, and has nobody to report a failure to. */
void th_gpu_release(void *gpu, void *data, size_t bytes) {
  const th_gpu *owner = gpu;
  cache *own = &caches[owner->card->index];
  pthread_mutex_lock(&th_gpu_lock);
  const size_t events = owner->has_streams ? (size_t)th_cuda_stream_count() + 1 : 0;
  block *freed = malloc(sizeof *freed + events * sizeof(CUevent));
  if (freed == NULL || events > 0) {
    (void)th_driver.cuCtxSetCurrent(owner->context);
  }
  if (freed == NULL) {
    (void)th_driver.cuCtxSynchronize();
    (void)th_driver.cuMemFree((CUdeviceptr)data);
  } else {
    *freed = (block){NULL, data, class_of(bytes), 0};
    own->bytes += bytes_of(freed->class);
    if (events == 0) {
      keep(own, freed);
    } else {
      (void)(mark_streams(freed, owner) || th_driver.cuCtxSynchronize());
      *(own->oldest_busy != NULL ? &own->newest_busy->next : &own->oldest_busy) = freed;
      own->newest_busy = freed;
    }
  }
  pthread_mutex_unlock(&th_gpu_lock);
}

void *th_room_take(th_room *room, int64_t count, size_t each) {
  if (th_is_failing()) {
    return NULL;
  }
  room->gpu = th_gpu_entered();
  if (!__builtin_mul_overflow(count > 0 ? count : 1, each, &room->bytes) &&
      room->bytes <= INT64_MAX) {
    room->data = th_gpu_allocate(room->gpu, room->bytes);
  }
  if (room->data == NULL) {
    th_cuda_fail(TH_EXHAUSTED,
                 "not enough memory on %s for %" PRId64 " working elements of %zu bytes",
                 room->gpu->card->name, count, each);
  }
  return room->data;
}

void th_room_leave(th_room *room) {
  if (room->data != NULL) {
    th_gpu_release(room->gpu, room->data, room->bytes);
  }
}
