/* The team of OpenMP threads that shares an operation with its caller. */
#ifndef TH_CPU_TEAM_H
#define TH_CPU_TEAM_H

#include <stdint.h>

/* The threads that a parallel region of this thread will really get: th_thread_count(), or fewer
 * where OpenMP or the system sets a limit. */
int th_team_size(void);

/* The threads worth using for `count` positions that each cost `cost` additions. */
int th_threads_for(int64_t count, int64_t cost);

/* Calls `task` for each number below `count`, in equal shares on up to `threads` threads. */
typedef void th_task(int64_t number, void *context);
void th_parallel(int threads, int64_t count, th_task *task, void *context);
/* Where share `number` of `shares` begins among `count` positions. */
int64_t th_share_start(int64_t count, int64_t shares, int64_t number);

/* Sets the threads for this thread's next calls of a library, and returns the setting to restore.
 * Libraries count on every thread that they are promised, so they get at most th_team_size(). */
int th_library_threads(int count);

#endif
