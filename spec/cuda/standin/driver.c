/* Devices, contexts and memory. STANDIN_DEVICES may be 0, 1 or 2. STANDIN_CAPABILITY (90) and
 * STANDIN_DRIVER (13000, or the toolkit's) stand for other cards and drivers. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "standin.h"

enum { CAPACITY = 256 << 20, ALIGNMENT = 512, GARBAGE = 0xA5, PINNED = DEVICES, MANAGED };

/* A device's memory is mapped twice: closed at its own addresses, and open for the copies. */
static struct CUctx_st {
  char *memory, *opening;
  size_t reach, used;
  uint32_t ends[CAPACITY / ALIGNMENT]; /* For each unit, where its allocation ends, or 0. */
  bool peers[DEVICES];
} places[MANAGED + 1];
static _Thread_local CUcontext current;

void standin_abort(const char *problem) {
  (void)fprintf(stderr, "the stand-in for CUDA requires: %s\n", problem);
  abort();
}

int standin_device(void) {
  REQUIRE(current != NULL);
  return (int)(current - places);
}

void standin_open_memory(int device, bool open) {
  /* Protecting costs time for each page that is mapped. The file keeps their contents. */
  static unsigned closings;
  if (!open && closings++ % 16 == 0) {
    (void)madvise(places[device].memory, places[device].reach, MADV_DONTNEED);
  }
  REQUIRE(mprotect(places[device].memory, places[device].reach,
                   open ? PROT_READ | PROT_WRITE : PROT_NONE) == 0);
}

static bool lies_in(int place, const void *data, size_t bytes) {
  const size_t start = (uintptr_t)data - (uintptr_t)places[place].memory;
  return start < CAPACITY && start + bytes <= places[place].ends[start / ALIGNMENT];
}

bool standin_holds(const void *data, size_t bytes) {
  return lies_in(standin_device(), data, bytes) || lies_in(MANAGED, data, bytes);
}

int standin_setting(const char *name, int otherwise) {
  const char *text = getenv(name);
  return text != NULL ? (int)strtol(text, NULL, 10) : otherwise;
}

bool standin_has_room(void) { return places[standin_device()].used <= CAPACITY - (1 << 20); }

CUresult cuInit(unsigned flags) {
  for (CUcontext place = places; place <= &places[MANAGED] && place->memory == NULL; place++) {
    const int file = memfd_create("standin", MFD_CLOEXEC);
    REQUIRE(flags == 0 && file >= 0 && ftruncate(file, CAPACITY) == 0);
    place->opening = mmap(NULL, CAPACITY, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    place->memory = place >= &places[DEVICES]
                        ? place->opening
                        : mmap(NULL, CAPACITY, PROT_NONE, MAP_SHARED, file, 0);
    REQUIRE(place->memory != MAP_FAILED && place->opening != MAP_FAILED && close(file) == 0);
  }
  return standin_setting("STANDIN_DEVICES", DEVICES) > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuGetErrorString(CUresult error, const char **text) {
  *text = error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "a failure of the stand-in";
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
  return *version = standin_setting("STANDIN_DRIVER", CUDA_VERSION), CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
  return *count = (int)th_smaller(DEVICES, standin_setting("STANDIN_DEVICES", DEVICES)),
         CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) { return *device = ordinal, CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  REQUIRE(device >= 0 && device < DEVICES);
  const int capability = standin_setting("STANDIN_CAPABILITY", 90);
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = capability / 10; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = capability % 10; break;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: *value = 32; break;
    default: *value = 1;
  }
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
  return snprintf(name, (size_t)length, "Stand-in %d", device + 1) > 0 ? CUDA_SUCCESS
                                                                       : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceCanAccessPeer(int *possible, CUdevice device, CUdevice peer) {
  return *possible = device != peer, CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  return *context = &places[device], CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) { return current = context, CUDA_SUCCESS; }

CUresult cuCtxSynchronize(void) {
  standin_note("wait");
  return standin_finish_device(standin_device()), CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  REQUIRE(flags == 0 && peer != NULL && peer != &places[standin_device()]);
  const bool before = current->peers[peer - places];
  current->peers[peer - places] = true;
  return before ? CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED : CUDA_SUCCESS;
}

CUresult cuCtxDisablePeerAccess(CUcontext peer) {
  const bool before = places[standin_device()].peers[peer - places];
  current->peers[peer - places] = false;
  return before ? CUDA_SUCCESS : CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
}

CUresult cuMemGetInfo(size_t *unused, size_t *total) {
  *total = CAPACITY;
  *unused = CAPACITY - places[standin_device()].used;
  return CUDA_SUCCESS;
}

/* Work that reads new or freed memory will find garbage. */
static void mark(CUcontext place, size_t start, size_t bytes, size_t end) {
  for (size_t unit = start / ALIGNMENT; unit < (start + bytes) / ALIGNMENT; unit++) {
    place->ends[unit] = (uint32_t)end;
  }
  memset(place->opening + start, GARBAGE, bytes < 1 << 22 ? bytes : 0);
}

static CUresult allocate(void *address, CUcontext place, size_t bytes) {
  REQUIRE(bytes > 0 && current != NULL);
  const size_t room = (bytes - 1) / ALIGNMENT * ALIGNMENT + ALIGNMENT;
  size_t start = room <= CAPACITY - place->reach ? place->reach : 0;
  for (size_t at = start; room <= CAPACITY - start && at < start + room;) {
    const size_t end = place->ends[at / ALIGNMENT];
    at = end > 0 ? start = end : at + ALIGNMENT;
  }
  if (room > CAPACITY - start) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  mark(place, start, room, start + room);
  place->used += room;
  place->reach = start + room > place->reach ? start + room : place->reach;
  memcpy(address, &(char *){place->memory + start}, sizeof(char *));
  return CUDA_SUCCESS;
}

static bool release(CUcontext place, uintptr_t address) {
  const size_t start = address - (uintptr_t)place->memory;
  const size_t end = start < CAPACITY ? place->ends[start / ALIGNMENT] : 0;
  if (end > 0) {
    REQUIRE(start == 0 || place->ends[(start - 1) / ALIGNMENT] != end);
    mark(place, start, end - start, 0);
    place->used -= end - start;
  }
  return end > 0;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  return allocate(address, &places[standin_device()], bytes);
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags) {
  REQUIRE(flags == CU_MEM_ATTACH_GLOBAL);
  return allocate(address, &places[MANAGED], bytes);
}

CUresult cuMemHostAlloc(void **address, size_t bytes, unsigned flags) {
  REQUIRE(flags & CU_MEMHOSTALLOC_PORTABLE);
  return allocate(address, &places[PINNED], bytes);
}

CUresult cuMemFree(CUdeviceptr address) {
  REQUIRE(release(&places[standin_device()], address) || release(&places[MANAGED], address));
  return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *address) {
  REQUIRE(release(&places[PINNED], (uintptr_t)address));
  return CUDA_SUCCESS;
}

/* Where the host can reach an address. It is pageable if it is in no place of ours. */
static char *opened(CUdeviceptr address, size_t bytes, bool *pageable) {
  char *data = NULL;
  memcpy(&data, &address, sizeof data);
  *pageable = true;
  for (int place = 0; place <= MANAGED; place++) {
    if (data >= places[place].memory && data < places[place].memory + CAPACITY) {
      REQUIRE(lies_in(place, data, bytes));
      *pageable = false;
      return places[place].opening + (data - places[place].memory);
    }
  }
  return data;
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **answers,
                                CUdeviceptr address) {
  bool pageable = false;
  REQUIRE(count == 1 && *attributes == CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
  (void)opened(address, 1, &pageable);
  return *(unsigned *)*answers = pageable ? 0 : CU_MEMORYTYPE_HOST, CUDA_SUCCESS;
}

typedef struct copy {
  char *to;
  char *from; /* NULL fills with zeros. */
  size_t bytes;
  bool staged;
} copy;

static void run_copy(void *arguments) {
  copy *own = arguments;
  (void)(own->from != NULL ? memcpy(own->to, own->from, own->bytes)
                           : memset(own->to, 0, own->bytes));
  free(own->staged ? own->from : NULL);
}

/* Pageable memory is read before the call returns, and written only once the stream is waited for.
 */
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  bool to_pageable = false;
  copy job = {opened(to, bytes, &to_pageable), NULL, bytes, false};
  job.from = opened(from, bytes, &job.staged);
  if (job.staged) {
    char *staging = malloc(bytes);
    REQUIRE(staging != NULL);
    job.from = memcpy(staging, job.from, bytes);
  }
  standin_queue(stream, run_copy, &job, sizeof job, false);
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the job frees it.
  return to_pageable ? (standin_finish_stream(stream), CUDA_SUCCESS) : CUDA_SUCCESS;
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                           CUcontext from_context, size_t bytes, CUstream stream) {
  REQUIRE(to_context != NULL && from_context != NULL && to_context != from_context);
  return cuMemcpyAsync(to, from, bytes, stream);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
  bool pageable = false;
  const copy job = {opened(to, bytes, &pageable), NULL, bytes, false};
  REQUIRE(value == 0 && !pageable);
  standin_queue(stream, run_copy, &job, sizeof job, false);
  return CUDA_SUCCESS;
}
