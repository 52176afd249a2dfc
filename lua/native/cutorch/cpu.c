/* Cards made of the CPU, for CUTORCH_DEVICE=cpu or cpu:COUNT. They have the CPU's memory and
 * kernels, and the GPU's rules and random numbers. Work is done at once, so nothing ever waits. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cpu_random.h"

/* With two, a program that asks for a second GPU runs as it is. */
enum { USUAL_COUNT = 2, CLAIMED_VERSION = 12000 };

static int wanted_count;
static atomic_int_fast64_t bytes_held[TH_MAX_CARDS];
static atomic_bool no_peer_access[TH_MAX_CARDS][TH_MAX_CARDS];

/* The context is a count of bytes to keep up to date, or NULL. */
static void *allocate(void *held, size_t bytes) {
  void *data = th_cpu()->allocator->allocate(th_cpu()->allocator->context, bytes);
  if (data != NULL && held != NULL) {
    *(atomic_int_fast64_t *)held += (int64_t)bytes;
  }
  return data;
}

static void release(void *held, void *data, size_t bytes) {
  if (held != NULL) {
    *(atomic_int_fast64_t *)held -= (int64_t)bytes;
  }
  th_cpu()->allocator->release(th_cpu()->allocator->context, data, bytes);
}

static const th_allocator pinned_and_managed[] = {{allocate, release, NULL},
                                                  {allocate, release, NULL}};

const th_allocator *th_cuda_pinned_allocator(void) { return &pinned_and_managed[0]; }

const th_allocator *th_cuda_managed_allocator(void) { return &pinned_and_managed[1]; }

/* 0 for a setting that is not understood. */
static int count_in(const char *setting) {
  if (strncmp(setting, "cpu:", 4) != 0) {
    return strcmp(setting, "cpu") == 0 ? USUAL_COUNT : 0;
  }
  char *end = NULL;
  const long count = strtol(setting + 4, &end, 10);
  return *end == '\0' && count >= 1 && count <= TH_MAX_CARDS ? (int)count : 0;
}

static void add_cards(void) {
  static const th_device_kind kind = {th_card_current, th_card_enter};
  static th_kernels kernels;
  kernels = *th_cpu()->kernels;
  kernels.draw = th_emulated_draw;
  kernels.randperm = th_card_randperm;
  kernels.multinomial = th_emulated_multinomial;
  for (int i = 0; i < __atomic_load_n(&wanted_count, __ATOMIC_RELAXED); i++) {
    th_card *card = th_card_add((th_device){.kernels = &kernels, .kind = &kind},
                                (th_allocator){allocate, release, &bytes_held[i]});
    (void)snprintf(card->title, sizeof card->title, "CPU in place of a GPU");
  }
}

th_status th_cuda_start(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  const char *setting = getenv("CUTORCH_DEVICE");
  const int count = count_in(setting != NULL ? setting : "cpu");
  if (count == 0) {
    return th_fail(TH_BAD_ARGUMENT,
                   "CUTORCH_DEVICE: expected gpu, cpu, or cpu:N for 1 to %d devices, got '%.40s'",
                   TH_MAX_CARDS, setting);
  }
  __atomic_store_n(&wanted_count, count, __ATOMIC_RELAXED);
  pthread_once(&once, add_cards);
  return TH_OK;
}

th_status th_cuda_property(double *value, int64_t gpu, int which) {
  static const int values[] = {
#define TH_PROPERTY(name, attribute, on_cpu) on_cpu,
#include "properties.def"
  };
  *value = th_card_numbered(gpu) != NULL && th_is_property(which) ? values[which] : 0;
  return th_settle(TH_OK);
}

th_status th_cuda_memory(double *bytes, int64_t gpu, bool total) {
  const th_card *card = th_card_numbered(gpu);
  const double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  *bytes = total || card == NULL ? physical : fmax(0, physical - (double)bytes_held[card->index]);
  return th_settle(TH_OK);
}

int th_cuda_driver_version(void) { return CLAIMED_VERSION; }

int th_cuda_toolkit_version(void) { return CLAIMED_VERSION; }

int th_cuda_cudnn_version(void) { return 0; }

th_status th_cuda_order(int64_t gpu, int64_t stream, int64_t other_gpu, int64_t other_stream) {
  (void)(th_card_numbered(gpu) && th_card_numbered(other_gpu) && th_is_stream(stream) &&
         th_is_stream(other_stream));
  return th_settle(TH_OK);
}

th_status th_cuda_wait_stream(int64_t stream) { return th_cuda_order(1, stream, 1, 0); }

th_status th_cuda_wait(int64_t gpu) { return th_cuda_order(gpu != 0 ? gpu : 1, 0, 1, 0); }

th_status th_cuda_stream_handle(double *handle) {
  *handle = -1;
  return TH_OK;
}

th_status th_cuda_hand_over(int64_t gpu, int64_t handle) {
  (void)handle;
  return th_cuda_wait(gpu);
}

th_status th_cuda_peer_access(double *allowed, int64_t from, int64_t to) {
  TH_TRY(th_cuda_order(from, 0, to, 0));
  *allowed = !no_peer_access[from - 1][to - 1];
  return TH_OK;
}

th_status th_cuda_set_peer_access(int64_t from, int64_t to, bool allowed) {
  TH_TRY(th_cuda_order(from, 0, to, 0));
  no_peer_access[from - 1][to - 1] = !allowed && from != to;
  return TH_OK;
}

th_status th_cuda_empty_cache(void) { return TH_OK; }
