/* threads: pools of Lua states, and locks. A call that waits gives up after a tenth of a second, so
 * that Lua can notice Ctrl-C. Messages are storages. */
#ifndef TH_WORKERS_H
#define TH_WORKERS_H

#include <th.h>

/* Each worker calls the function that `require 'threads.worker'` gives. NULL after a failure. */
TH_API void *th_workers_start(int count, const char *path, const char *cpath);
/* Worker 0 is whichever is free first. */
TH_API th_status th_workers_give(void *pool, int id, int64_t job, th_storage *message);
/* The job that an answer is for, negated if it is an error's text, or 0 for none yet. */
TH_API th_status th_workers_collect(double *job, void *pool, th_storage **message);
TH_API int64_t th_workers_answers(void *pool);
/* Lets the jobs end, and frees the pool. One that has stalled is left behind. Errors that were not
 * collected go to standard error. */
TH_API void th_workers_stop(void *pool, bool is_quiet);

/* In a worker: the next job, or 0 at the end; and its answer. */
TH_API int64_t th_worker_take(th_storage **message);
TH_API void th_worker_answer(th_storage *message, bool failed);

/* A lock or a condition is only a number, so there is none to free or to leak. */
TH_API int64_t th_lock_new(void);
TH_API bool th_lock_exists(double lock);
TH_API th_status th_lock_take(double *taken, int64_t lock);
TH_API th_status th_lock_give(int64_t lock);
/* Gives the lock up, and joins the condition's queue. */
TH_API th_status th_condition_join(int64_t condition, int64_t lock);
TH_API int th_condition_await(void);
TH_API void th_condition_leave(void);
TH_API void th_condition_signal(int64_t condition);

#endif
