/* The transfers that are under way. MPI works only while it is called, so whoever waits calls it,
 * and at other times a thread of our own does. */
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

#include "transfer.h"

static const double EAGER_SECONDS = 0.02;
static const struct timespec NAP = {0, 200000};
/* The helper may share a core with the computation, which pays for each time that it wakes. */
static const struct timespec HELPERS_NAP = {0, 2000000};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_added = PTHREAD_COND_INITIALIZER;
static transfer *pending, *ended;
static int64_t tickets;
static bool is_helped, is_closed;
/* After a message that did not fit, its elements are still on their way. */
static bool is_out_of_step;

/* Collectives keep their order, and so do the messages in each direction between two ranks. */
static bool share_a_lane(const transfer *a, const transfer *b) {
  return a->kind < TH_MPI_SEND ? b->kind < TH_MPI_SEND : a->kind == b->kind && a->peer == b->peer;
}

static bool advance_all(void) {
  bool has_moved = false;
  for (transfer **link = &pending; *link != NULL && !is_out_of_step;) {
    transfer *current = *link;
    const transfer *first = pending;
    while (!share_a_lane(first, current)) {
      first = first->next;
    }
    has_moved |= first == current && transfer_advance(current);
    if (current->stage == ENDED) {
      is_out_of_step = current->kind == TH_MPI_RECEIVE && current->failure[0] != '\0';
      *link = current->next;
      current->next = ended;
      ended = current;
    } else {
      link = &current->next;
    }
  }
  return has_moved;
}

static void *help(void *unused) {
  th_own_thread_count(1);
  pthread_mutex_lock(&lock);
  while (!is_closed) {
    if (pending == NULL) {
      pthread_cond_wait(&work_added, &lock);
      continue;
    }
    pthread_mutex_unlock(&lock);
    nanosleep(&HELPERS_NAP, NULL);
    pthread_mutex_lock(&lock);
    (void)(is_closed || advance_all());
  }
  pthread_mutex_unlock(&lock);
  return unused;
}

static int64_t enqueue(transfer *added, int peer) {
  transfer **link = &pending;
  while (*link != NULL) {
    link = &(*link)->next;
  }
  *link = added;
  added->peer = peer - 1;
  return added->ticket = ++tickets;
}

th_status th_mpi_start(double *ticket, th_mpi_kind kind, const char *description,
                       const th_tensor *part, const th_tensor *whole, int peer,
                       th_mpi_reduction reduction) {
  TH_TRY(part != NULL ? th_check_storage(part) : TH_OK);
  TH_TRY(whole != NULL ? th_check_storage(whole) : TH_OK);
  transfer *added = transfer_new(kind, description, part, whole);
  if (added == NULL) {
    return th_fail(TH_EXHAUSTED, "not enough memory for a transfer");
  }
  added->reduction = reduction;
  pthread_mutex_lock(&lock);
  *ticket = (double)enqueue(added, peer);
  pthread_mutex_unlock(&lock);
  return TH_OK;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static transfer **find_ended(int64_t ticket) {
  transfer **link = &ended;
  while (*link != NULL && (ticket != 0 ? (*link)->ticket != ticket : (*link)->failure[0] == '\0')) {
    link = &(*link)->next;
  }
  return link;
}

/* With the lock held, works until that transfer has ended; for ticket 0, until all have, or one
 * has failed. A rank that waits long leaves its core to the others. */
static void work(int64_t ticket, double seconds) {
  const double start = now();
  for (double last_move = start; !is_closed;) {
    last_move = advance_all() ? now() : last_move;
    if (*find_ended(ticket) != NULL || pending == NULL || is_out_of_step ||
        now() - start >= seconds) {
      return;
    }
    pthread_mutex_unlock(&lock);
    (void)(now() - last_move < EAGER_SECONDS ? sched_yield() : nanosleep(&NAP, NULL));
    pthread_mutex_lock(&lock);
  }
}

static void call_for_help(void) {
  pthread_t helper;
  if (!is_helped && pthread_create(&helper, NULL, help, NULL) == 0) {
    is_helped = pthread_detach(helper) == 0;
  }
  pthread_cond_signal(&work_added);
}

th_status th_mpi_finish(double *has_ended, int64_t ticket, double seconds) {
  pthread_mutex_lock(&lock);
  work(ticket, seconds);
  transfer **link = find_ended(ticket);
  transfer *found = *link;
  th_status status = TH_OK;
  if (found != NULL) {
    *link = found->next;
    *has_ended = 1;
    status = found->failure[0] == '\0' ? TH_OK : th_fail(TH_BAD_SHAPE, "%s", found->failure);
    free(found);
  } else if (is_out_of_step) {
    status = th_fail(TH_IO_ERROR, "rank %d cannot go on after a message that did not fit",
                     th_mpi_rank());
  }
  if (pending != NULL) {
    call_for_help();
  }
  pthread_mutex_unlock(&lock);
  return status;
}

static bool say_goodbye(th_mpi_kind kind, int peer) {
  transfer *added = transfer_new(kind, "nothing more, as it had ended", NULL, NULL);
  return added != NULL && enqueue(added, peer) > 0;
}

const char *queue_drain(void) {
  pthread_mutex_lock(&lock);
  bool is_said = say_goodbye(TH_MPI_BARRIER, 1);
  for (int peer = 1; peer <= th_mpi_size(); peer++) {
    is_said = is_said && say_goodbye(TH_MPI_SEND, peer) && say_goodbye(TH_MPI_RECEIVE, peer);
  }
  work(0, is_said ? INFINITY : 0);
  is_closed = true;
  const transfer *failed = *find_ended(0);
  const char *failure = failed != NULL    ? failed->failure
                        : pending != NULL ? "a transfer did not end"
                                          : NULL;
  pthread_mutex_unlock(&lock);
  return failure;
}
