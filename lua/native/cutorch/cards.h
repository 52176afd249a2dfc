/* The numbered devices and streams, real or not, and each thread's choice among them. */
#ifndef TH_CUDA_CARDS_H
#define TH_CUDA_CARDS_H

#include "core/kernels.h"
#include "th_cuda.h"

enum { TH_MAX_CARDS = 64, TH_MAX_STREAMS = 256 };

typedef struct th_card {
  th_device device; /* It comes first, so that a device of ours can be cast to its card. */
  th_allocator allocator;
  int index; /* From 0. */
  char name[16], title[256];
  uint64_t seed, calls;
} th_card;

/* Keeps a failure for th_settle, unless one is kept already. */
__attribute__((cold, format(printf, 2, 3))) void th_cuda_fail(th_status status, const char *format,
                                                              ...);

/* For th_cuda_start. The card gets a name, its own allocator and a random seed. */
th_card *th_card_add(th_device device, th_allocator allocator);
/* Fails and gives NULL for a number, from 1, that no card has. */
th_card *th_card_numbered(int64_t number);
const th_device *th_card_current(void);
/* The card that this thread's next kernels run on. */
void th_card_enter(const th_device *device);
th_card *th_card_entered(void);

/* These fail and give false for a number that names none, and after any other failure. */
bool th_is_stream(int64_t number);
bool th_is_property(int number);
bool th_stream_is_non_blocking(int64_t number);

#endif
