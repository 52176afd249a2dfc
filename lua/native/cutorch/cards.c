#include "cards.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/random.h>

static th_card cards[TH_MAX_CARDS];
static int card_count, stream_count;
static bool non_blocking_streams[TH_MAX_STREAMS];
static _Thread_local int chosen_card, chosen_stream;
static _Thread_local th_card *entered;

void th_cuda_fail(th_status status, const char *format, ...) {
  char message[1024];
  va_list arguments;
  va_start(arguments, format);
  // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it errs on a file's second compilation.
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  th_defer_failure(status, message);
}

th_card *th_card_add(th_device device, th_allocator allocator) {
  th_card *card = &cards[card_count];
  uint32_t seed = 0;
  (void)getentropy(&seed, sizeof seed);
  *card = (th_card){.device = device, .allocator = allocator, .index = card_count++, .seed = seed};
  card->device.name = card->name;
  card->device.allocator = &card->allocator;
  (void)snprintf(card->name, sizeof card->name, "cuda:%hhu", (unsigned char)card_count);
  return card;
}

int th_cuda_count(void) { return card_count; }

bool th_cuda_is_remote(void) { return cards[0].device.remote != NULL; }

const th_device *th_cuda_device(int64_t gpu) {
  return gpu >= 1 && gpu <= card_count ? &cards[gpu - 1].device : NULL;
}

const char *th_cuda_name(int64_t gpu) {
  return th_cuda_device(gpu) != NULL ? cards[gpu - 1].title : NULL;
}

th_card *th_card_numbered(int64_t number) {
  if (th_cuda_device(number) == NULL) {
    th_cuda_fail(
        TH_OUT_OF_RANGE, "device: expected 1 to %d, got %" PRId64 "%s", card_count, number,
        th_cuda_is_remote() || number < 1 ? "" : " (CUTORCH_DEVICE=cpu:N gives N devices)");
  }
  return (th_card *)th_cuda_device(number);
}

int th_cuda_storage_device(const th_storage *storage) {
  return storage->device->kind != NULL ? ((const th_card *)storage->device)->index + 1 : 0;
}

int th_cuda_tensor_device(const th_tensor *tensor) {
  return tensor->storage != NULL ? th_cuda_storage_device(tensor->storage) : 0;
}

int th_cuda_chosen(void) { return chosen_card + 1; }

const th_device *th_card_current(void) { return &cards[chosen_card].device; }

th_status th_cuda_choose(int64_t gpu) {
  chosen_card = th_card_numbered(gpu) != NULL ? (int)gpu - 1 : chosen_card;
  return th_settle(TH_OK);
}

void th_card_enter(const th_device *device) { entered = (th_card *)device; }

th_card *th_card_entered(void) { return entered; }

th_status th_cuda_reserve_streams(int64_t count, bool non_blocking) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  if (count < 0 || count >= TH_MAX_STREAMS) {
    return th_fail(TH_OUT_OF_RANGE, "count: expected 0 to %d, got %" PRId64, TH_MAX_STREAMS - 1,
                   count);
  }
  pthread_mutex_lock(&lock);
  for (int next = stream_count + 1; next <= count; next++) {
    non_blocking_streams[next] = non_blocking;
    __atomic_store_n(&stream_count, next, __ATOMIC_RELEASE);
  }
  pthread_mutex_unlock(&lock);
  return TH_OK;
}

int th_cuda_stream_count(void) { return __atomic_load_n(&stream_count, __ATOMIC_ACQUIRE); }

bool th_stream_is_non_blocking(int64_t number) { return non_blocking_streams[number]; }

bool th_is_stream(int64_t number) {
  if (number < 0 || number > th_cuda_stream_count()) {
    th_cuda_fail(TH_OUT_OF_RANGE, "stream: expected 0 to %d, got %" PRId64, th_cuda_stream_count(),
                 number);
  }
  return !th_is_failing();
}

int th_cuda_chosen_stream(void) { return chosen_stream; }

th_status th_cuda_choose_stream(int64_t stream) {
  chosen_stream = th_is_stream(stream) ? (int)stream : chosen_stream;
  return th_settle(TH_OK);
}

const char *th_cuda_property_name(int number) {
  static const char *const names[] = {
#define TH_PROPERTY(name, attribute, on_cpu) #name,
#include "properties.def"
  };
  return number >= 0 && number < (int)(sizeof names / sizeof *names) ? names[number] : NULL;
}

bool th_is_property(int number) {
  if (th_cuda_property_name(number) == NULL) {
    th_cuda_fail(TH_OUT_OF_RANGE, "number: expected that of a property, got %d", number);
  }
  return !th_is_failing();
}
