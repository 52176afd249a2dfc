#include "monitor.h"

#include <pthread.h>
#include <time.h>

enum { SECOND = 1000000000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t change = PTHREAD_COND_INITIALIZER;

int monitor_enter(void) { return pthread_mutex_lock(&mutex); }

void monitor_leave(const int *entered) {
  (void)entered;
  pthread_mutex_unlock(&mutex);
}

bool monitor_wait(int64_t *deadline) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  const int64_t now = (int64_t)time.tv_sec * SECOND + time.tv_nsec;
  *deadline = *deadline == 0 ? now + SECOND / 10 : *deadline;
  time = (struct timespec){*deadline / SECOND, *deadline % SECOND};
  return now < *deadline && pthread_cond_clockwait(&change, &mutex, CLOCK_MONOTONIC, &time) == 0;
}

// NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions,cert-con36-c,cert-con54-cpp): callers loop.
void monitor_sleep(void) { pthread_cond_wait(&change, &mutex); }

void monitor_changed(void) { pthread_cond_broadcast(&change); }
