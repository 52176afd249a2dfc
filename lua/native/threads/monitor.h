/* The one mutex and condition behind every thread, queue and lock. */
#ifndef TH_MONITOR_H
#define TH_MONITOR_H

#include "core/status.h"
#include "threads.h"

int monitor_enter(void);
void monitor_leave(const int *entered);
/* Holds the monitor to the end of the block. The functions below need it held. */
#define IN_MONITOR \
  __attribute__((cleanup(monitor_leave), unused)) const int entered = monitor_enter()

/* Waits for a change. Outside our own threads, it gives false once a tenth of a second has passed
 * since `*deadline` was 0. */
bool monitor_wait(int64_t *deadline);
void monitor_changed(void);

/* Counts one of our own threads in or out. */
void monitor_count_threads(int change);
/* Tells the monitor that the calling thread is one of them. */
void monitor_adopt_thread(void);
/* Whether every one of them waits for a change, which then only the caller could make. */
bool monitor_is_stalled(void);

#define monitor_fail(...) (th_set_error(__VA_ARGS__), TH_FAILED)

#endif
