#include "monitor.h"

#include <pthread.h>
#include <time.h>

enum { SECOND = 1000000000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

/* Our own threads, and how many of them have started to wait since the last change. */
static int threads, stalled;
static uint64_t changes;
static _Thread_local bool is_own_thread;

static void before_fork(void) { pthread_mutex_lock(&mutex); }

static void after_fork(void) { pthread_mutex_unlock(&mutex); }

static void after_fork_in_child(void) {
  pthread_cond_init(&changed, NULL);
  threads = stalled = 0;
  after_fork();
}

__attribute__((constructor)) static void prepare_for_forks(void) {
  pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

int monitor_enter(void) { return pthread_mutex_lock(&mutex); }

void monitor_leave(const int *entered) {
  (void)entered;
  pthread_mutex_unlock(&mutex);
}

bool monitor_wait(int64_t *deadline) {
  if (is_own_thread) {
    stalled++;
    for (const uint64_t seen = changes; changes == seen;) {
      pthread_cond_wait(&changed, &mutex);
    }
    return true;
  }
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  const int64_t now = (int64_t)time.tv_sec * SECOND + time.tv_nsec;
  *deadline = *deadline == 0 ? now + SECOND / 10 : *deadline;
  time = (struct timespec){*deadline / SECOND, *deadline % SECOND};
  return now < *deadline && pthread_cond_clockwait(&changed, &mutex, CLOCK_MONOTONIC, &time) == 0;
}

void monitor_changed(void) {
  changes++;
  stalled = 0;
  pthread_cond_broadcast(&changed);
}

void monitor_count_threads(int change) {
  threads += change;
  monitor_changed();
}

void monitor_adopt_thread(void) { is_own_thread = true; }

bool monitor_is_stalled(void) { return stalled == threads; }

const char *th_threads_problem(void) { return th_last_error(); }

th_status th_threads_poll(void) { return TH_OK; }
