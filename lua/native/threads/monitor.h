/* The one mutex and condition behind every queue and lock. */
#ifndef TH_MONITOR_H
#define TH_MONITOR_H

#include "core/status.h"

int monitor_enter(void);
void monitor_leave(const int *entered);
/* Holds the monitor to the end of the block. */
#define IN_MONITOR \
  __attribute__((cleanup(monitor_leave), unused)) const int entered = monitor_enter()

/* Waits for a change, or gives false once a tenth of a second has passed since `*deadline` was 0.
 */
bool monitor_wait(int64_t *deadline);
void monitor_sleep(void);
void monitor_changed(void);

/* In the monitor: gives up the locks of this thread. */
void locks_abandon(void);

#endif
