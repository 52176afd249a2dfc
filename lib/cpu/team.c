#include "cpu/team.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "core/type.h"

/* A share of fewer additions than this takes less time than waking a thread. */
enum { SHARE_COST = 16384 };

/* The largest team that this thread has asked for, and the size that it was able to start. */
static _Thread_local int asked_size = 1, started_size = 1;

/* A forked child has none of the team's threads, and OpenMP would wait for them for ever. So they
 * are ended first, and each process starts new ones when it needs them. */
static void disband(void) {
  if (started_size > 1) {
    (void)omp_pause_resource_all(omp_pause_soft);
  }
  asked_size = started_size = 1;
}

__attribute__((constructor)) static void watch_forks(void) {
  (void)pthread_atfork(disband, NULL, NULL);
}

static void *pass_gate(void *gate) {
  pthread_mutex_lock(gate);
  pthread_mutex_unlock(gate);
  return NULL;
}

/* How many of `count` more threads the system lets exist at once. */
static int startable(int count) {
  pthread_t *threads = malloc((size_t)count * sizeof *threads);
  pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&gate);
  int started = 0;
  while (threads != NULL && started < count &&
         pthread_create(&threads[started], NULL, pass_gate, &gate) == 0) {
    started++;
  }
  pthread_mutex_unlock(&gate);
  for (int i = 0; i < started; i++) {
    pthread_join(threads[i], NULL);
  }
  free(threads);
  return started;
}

/* OpenMP ends the process if it cannot start a thread, so the system is tried first. Where it runs
 * short, half of what it has is left for the rest of the program. */
static void grow(int wanted) {
  const int missing = wanted - started_size;
  const int possible = startable(missing);
  asked_size = wanted;
  started_size += possible == missing ? missing : possible / 2;
#pragma omp parallel num_threads(started_size)
  (void)sched_yield();
}

int th_team_size(void) {
  const int wanted = (int)th_smaller(th_thread_count(), omp_get_thread_limit());
  if (wanted == 1 || omp_get_level() > 0 || omp_get_max_active_levels() == 0) {
    return 1;
  }
  if (wanted > asked_size) {
    grow(wanted);
  }
  return (int)th_smaller(wanted, started_size);
}

int th_threads_for(int64_t count, int64_t cost) {
  int64_t work = 0;
  if (__builtin_mul_overflow(count, cost, &work)) {
    work = INT64_MAX;
  }
  const int64_t shares = th_smaller(count, work / SHARE_COST);
  return shares < 2 ? 1 : (int)th_smaller(shares, th_team_size());
}

int64_t th_share_start(int64_t count, int64_t shares, int64_t number) {
  return count / shares * number + th_smaller(number, count % shares);
}

/* Linux may wake a worker on the core of the thread that wakes it, and leaves it there for as long
 * as the two take turns. So the worker steps aside, and then lets the system place it again. */
static void leave_core(int core) {
  cpu_set_t allowed;
  if (core < 0 || sched_getcpu() != core || sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
    return;
  }
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0) {
    (void)sched_setaffinity(0, sizeof allowed, &allowed);
  }
}

static void run_tasks(int64_t first, int64_t end, th_task *task, void *context) {
  for (int64_t number = first; number < end; number++) {
    task(number, context);
  }
}

void th_parallel(int threads, int64_t count, th_task *task, void *context) {
  const int size = threads == 1 || count == 1 ? 1 : th_team_size();
  if (size == 1) {
    run_tasks(0, count, task, context);
    return;
  }
  const int core = sched_getcpu();
  /* The whole team meets even for less work, as OpenMP ends the threads that a region leaves out.
   */
#pragma omp parallel num_threads(size)
  {
    const int64_t shares = th_smaller(threads, omp_get_num_threads());
    const int share = omp_get_thread_num();
    if (share < shares) {
      leave_core(share > 0 ? core : -1);
      run_tasks(th_share_start(count, shares, share), th_share_start(count, shares, share + 1),
                task, context);
    }
  }
}

int th_library_threads(int count) {
  const int before = omp_get_max_threads();
  if (count > 1) {
    count = (int)th_smaller(count, th_team_size());
    omp_set_dynamic(false); /* A dynamic team may be smaller than what was promised. */
  }
  if (count != before) {
    omp_set_num_threads(count);
  }
  return before;
}
