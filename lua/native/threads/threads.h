/* threads: Lua states on threads of their own, queues of messages between them, and locks.
 *
 * Each of these is known by a number, which any Lua state can use. Outside those threads, a call
 * that waits gives up after a tenth of a second, so that Lua can notice Ctrl-C. No function returns
 * a th_status, because an interrupt would then hide that a message or a lock has been taken. */
#ifndef TH_THREADS_H
#define TH_THREADS_H

#include <th.h>

typedef enum th_outcome {
  TH_WAITING,    /* Call again. */
  TH_DONE = 1,   /* Where a function gives a number, it stands in place of this. */
  TH_ENDED = -1, /* The queue is closed, or what is waited for can never happen. */
  TH_FAILED = -2 /* th_threads_problem says why. */
} th_outcome;

TH_API const char *th_threads_problem(void);
/* Fails with TH_INTERRUPTED after Ctrl-C. */
TH_API th_status th_threads_poll(void);

/* Calls `code` on one string in a new Lua state, whose operations use `cores` threads. Gives the
 * thread's number. */
TH_API int64_t th_thread_start(const char *code, const char *argument, int64_t bytes, int cores);
/* Waits for the end of the thread. TH_FAILED stands for an error that its code raised. */
TH_API int64_t th_thread_await(int64_t thread);
/* The same without waiting. */
TH_API int64_t th_thread_outcome(int64_t thread);
/* Forgets a thread. One that is still running goes on by itself. */
TH_API void th_thread_free(int64_t thread);

/* Gives the number of a queue with one reference. The `label` is kept for its other users. */
TH_API int64_t th_queue_new(int64_t capacity, const char *label);
/* Gives NULL if there is no such queue, and otherwise adds a reference and gives the label. */
TH_API const char *th_queue_retain(int64_t queue);
TH_API void th_queue_release(int64_t queue);
/* Takes the elements out of `message`. The tag is positive, and addressee 0 is anyone. */
TH_API int64_t th_queue_put(int64_t queue, int addressee, int64_t tag, th_storage *message);
/* Moves the oldest message for `addressee` into `message`, and gives its tag. */
TH_API int64_t th_queue_take(int64_t queue, int addressee, th_storage *message);
TH_API int64_t th_queue_length(int64_t queue);
/* From now on, th_queue_take gives TH_ENDED when it would wait. */
TH_API void th_queue_close(int64_t queue);

/* A lock or a condition is only a number, so there is none to free or to leak. */
TH_API int64_t th_lock_new(void);
TH_API bool th_lock_exists(double lock);
TH_API int64_t th_lock_take(int64_t lock);
TH_API int64_t th_lock_give(int64_t lock);
/* Gives up every lock that this thread holds. */
TH_API void th_locks_abandon(void);
/* Gives the lock up, and joins the condition's queue. */
TH_API int64_t th_condition_join(int64_t condition, int64_t lock);
TH_API int64_t th_condition_await(void);
TH_API void th_condition_leave(void);
TH_API void th_condition_signal(int64_t condition);

#endif
