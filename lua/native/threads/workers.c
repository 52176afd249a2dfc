#include "workers.h"

#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "monitor.h"

/* How long a pool that is stopping may go without ending a job. */
enum { PATIENT_TENTHS = 30 };

typedef struct letter {
  int64_t job;
  int worker;
  th_storage *message;
  struct letter *next;
} letter;

typedef struct worker {
  struct workers *pool;
  int id;
  pthread_t thread;
  letter *current;
} worker;

typedef struct workers {
  letter *jobs, *answers;
  int64_t answered, collected;
  int started, running, threads_each;
  bool is_stopping;
  char *path, *cpath;
  char failure[400]; /* Why a worker ended early. */
  worker members[];
} workers;

static _Thread_local worker *self;

static void append(letter **list, letter *added) {
  while (*list != NULL) {
    list = &(*list)->next;
  }
  *list = added;
  added->next = NULL;
  monitor_changed();
}

static void discard(letter *list) {
  while (list != NULL) {
    letter *next = list->next;
    th_storage_release(list->message);
    free(list);
    list = next;
  }
}

static int serve(lua_State *state) {
  luaL_openlibs(state);
  lua_getglobal(state, "package");
  lua_pushstring(state, self->pool->path);
  lua_setfield(state, -2, "path");
  lua_pushstring(state, self->pool->cpath);
  lua_setfield(state, -2, "cpath");
  lua_pushinteger(state, self->id);
  lua_setglobal(state, "__threadid");
  lua_getglobal(state, "require");
  lua_pushliteral(state, "threads.worker");
  lua_call(state, 1, 1);
  lua_call(state, 0, 0);
  return 0;
}

static void report_failure(const char *message) {
  IN_MONITOR;
  (void)snprintf(self->pool->failure, sizeof self->pool->failure, "worker %d ended: %s", self->id,
                 message != NULL ? message : "not enough memory");
}

static void *live(void *member) {
  self = member;
  th_own_thread_count(self->pool->threads_each);
  lua_State *state = luaL_newstate();
  if (state == NULL || lua_cpcall(state, serve, NULL) != 0) {
    report_failure(state != NULL ? lua_tostring(state, -1) : NULL);
  }
  if (state != NULL) {
    lua_close(state);
  }
  discard(self->current);
  IN_MONITOR;
  locks_abandon();
  self->pool->running--;
  monitor_changed();
  return NULL;
}

static int start_members(workers *pool, int count) {
  /* Ctrl-C is for the main thread. */
  sigset_t interrupt;
  sigset_t before;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  pthread_sigmask(SIG_BLOCK, &interrupt, &before);
  int error = 0;
  IN_MONITOR;
  while (error == 0 && pool->started < count) {
    worker *member = &pool->members[pool->started];
    *member = (worker){.pool = pool, .id = pool->started + 1};
    error = pthread_create(&member->thread, NULL, live, member);
    pool->running = pool->started += error == 0;
  }
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return error;
}

void *th_workers_start(int count, const char *path, const char *cpath) {
  workers *pool = calloc(1, sizeof *pool + (size_t)count * sizeof(worker));
  if (pool == NULL) {
    th_set_error("not enough memory for a pool");
    return NULL;
  }
  pool->threads_each = th_thread_count() / count;
  pool->path = strdup(path);
  pool->cpath = strdup(cpath);
  const int error = start_members(pool, count);
  if (error != 0) {
    th_workers_stop(pool, true);
    th_set_error("cannot start a thread: %s", strerror(error));
    return NULL;
  }
  return pool;
}

th_status th_workers_give(void *pool, int id, int64_t job, th_storage *message) {
  letter *added = malloc(sizeof *added);
  if (added == NULL) {
    return th_fail(TH_EXHAUSTED, "not enough memory for a job");
  }
  th_storage_retain(message);
  *added = (letter){job, id, message, NULL};
  IN_MONITOR;
  append(&((workers *)pool)->jobs, added);
  return TH_OK;
}

int64_t th_worker_take(th_storage **message) {
  IN_MONITOR;
  while (self != NULL && self->current == NULL) {
    letter **link = &self->pool->jobs;
    while (*link != NULL && (*link)->worker != 0 && (*link)->worker != self->id) {
      link = &(*link)->next;
    }
    if (*link != NULL) {
      self->current = *link;
      *link = self->current->next;
      *message = self->current->message;
      *self->current = (letter){.job = self->current->job};
      return self->current->job;
    }
    if (self->pool->is_stopping) {
      break;
    }
    monitor_sleep();
  }
  return 0;
}

void th_worker_answer(th_storage *message, bool failed) {
  th_storage_retain(message);
  self->current->message = message;
  self->current->job *= failed ? -1 : 1;
  IN_MONITOR;
  if (failed) {
    locks_abandon();
  }
  append(&self->pool->answers, self->current);
  self->pool->answered++;
  self->current = NULL;
}

th_status th_workers_collect(double *job, void *pool, th_storage **message) {
  workers *own = pool;
  IN_MONITOR;
  for (int64_t deadline = 0; own->answers == NULL;) {
    if (own->failure[0] != '\0') {
      return th_fail(TH_IO_ERROR, "%s", own->failure);
    }
    if (!monitor_wait(&deadline)) {
      return TH_OK;
    }
  }
  letter *first = own->answers;
  own->answers = first->next;
  own->collected++;
  *job = (double)first->job;
  *message = first->message;
  free(first);
  return TH_OK;
}

int64_t th_workers_answers(void *pool) {
  IN_MONITOR;
  return ((workers *)pool)->answered - ((workers *)pool)->collected;
}

/* Gives whether every worker has ended. */
static bool wind_down(workers *pool, bool is_quiet) {
  IN_MONITOR;
  pool->is_stopping = true;
  monitor_changed();
  for (int idle = 0; pool->running > 0 && idle < PATIENT_TENTHS;) {
    const int64_t before = pool->answered - pool->running;
    for (int64_t deadline = 0; pool->running > 0 && monitor_wait(&deadline);) {
    }
    idle = pool->answered - pool->running == before ? idle + 1 : 0;
  }
  for (const letter *answer = pool->answers; answer != NULL; answer = answer->next) {
    if (answer->job < 0 && !is_quiet) {
      (void)fprintf(stderr, "%.*s\n", (int)answer->message->size, (char *)answer->message->data);
    }
  }
  return pool->running == 0;
}

void th_workers_stop(void *pool, bool is_quiet) {
  workers *own = pool;
  const bool has_ended = wind_down(own, is_quiet);
  for (int i = 0; i < own->started; i++) {
    if (has_ended) {
      pthread_join(own->members[i].thread, NULL);
    } else {
      pthread_detach(own->members[i].thread);
    }
  }
  if (!has_ended) {
    (void)fputs("threads: a job is still running, and is not waited for\n", stderr);
    return;
  }
  discard(own->jobs);
  discard(own->answers);
  free(own->path);
  free(own->cpath);
  free(own);
}
