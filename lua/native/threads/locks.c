/* Only the locks that are held, and the threads that wait on conditions, take memory. */
#include <pthread.h>
#include <stdlib.h>

#include "monitor.h"

typedef struct claim {
  int64_t number;
  pthread_t thread;
  struct claim *next;
} claim;

static claim *holders, *waiters;
static int64_t numbers_given;

enum { ANY = 0 };

/* The link to the first claim that matches, or the link at the end. */
static claim **find(claim **list, int64_t number, bool is_own) {
  while (*list != NULL && !((number == ANY || (*list)->number == number) &&
                            (!is_own || pthread_equal((*list)->thread, pthread_self())))) {
    list = &(*list)->next;
  }
  return list;
}

static bool drop(claim **link) {
  claim *found = *link;
  if (found != NULL) {
    *link = found->next;
    free(found);
    monitor_changed();
  }
  return found != NULL;
}

static th_outcome append(claim **list, int64_t number) {
  claim *added = malloc(sizeof *added);
  if (added == NULL) {
    return monitor_fail("not enough memory for a lock");
  }
  *added = (claim){number, pthread_self(), NULL};
  *find(list, -1, false) = added;
  return TH_DONE;
}

int64_t th_lock_new(void) {
  IN_MONITOR;
  return ++numbers_given;
}

bool th_lock_exists(double lock) {
  IN_MONITOR;
  return lock >= 1 && lock <= (double)numbers_given;
}

int64_t th_lock_take(int64_t lock) {
  IN_MONITOR;
  if (*find(&holders, lock, true) != NULL) {
    return monitor_fail("mutex: expected one that this thread does not hold yet");
  }
  for (int64_t deadline = 0; *find(&holders, lock, false) != NULL;) {
    if (!monitor_wait(&deadline)) {
      return TH_WAITING;
    }
  }
  return append(&holders, lock);
}

static th_outcome give(int64_t lock) {
  return drop(find(&holders, lock, true))
             ? TH_DONE
             : monitor_fail("mutex: expected one that this thread holds");
}

int64_t th_lock_give(int64_t lock) {
  IN_MONITOR;
  return give(lock);
}

void th_locks_abandon(void) {
  IN_MONITOR;
  while (drop(find(&holders, ANY, true))) {
  }
}

int64_t th_condition_join(int64_t condition, int64_t lock) {
  IN_MONITOR;
  return append(&waiters, condition) == TH_DONE ? give(lock) : TH_FAILED;
}

int64_t th_condition_await(void) {
  IN_MONITOR;
  for (int64_t deadline = 0; *find(&waiters, ANY, true) != NULL;) {
    if (!monitor_wait(&deadline)) {
      return TH_WAITING;
    }
  }
  return TH_DONE;
}

void th_condition_leave(void) {
  IN_MONITOR;
  drop(find(&waiters, ANY, true));
}

void th_condition_signal(int64_t condition) {
  IN_MONITOR;
  drop(find(&waiters, condition, false));
}
