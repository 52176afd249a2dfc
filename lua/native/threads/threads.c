/* Threads that each run a chunk of Lua in a state of their own. */
#include "threads.h"

#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor.h"

typedef struct runner {
  int64_t number;
  pthread_t handle;
  pid_t process;
  int cores;
  bool has_ended, has_failed, is_forgotten;
  char *problem;
  struct runner *next;
  size_t code_bytes, argument_bytes;
  char code[]; /* The argument follows it. */
} runner;

static runner *runners;
static int64_t numbers_given;

static runner **find(int64_t number) {
  runner **link = &runners;
  while (*link != NULL && (*link)->number != number) {
    link = &(*link)->next;
  }
  return link;
}

static void destroy(runner *ended) {
  *find(ended->number) = ended->next;
  free(ended->problem);
  free(ended);
}

static int run(lua_State *state) {
  const runner *self = lua_touserdata(state, 1);
  luaL_openlibs(state);
  if (luaL_loadbuffer(state, self->code, self->code_bytes, "=threads") != 0) {
    return lua_error(state);
  }
  lua_pushlstring(state, self->code + self->code_bytes, self->argument_bytes);
  lua_call(state, 1, 0);
  return 0;
}

static void *live(void *argument) {
  runner *self = argument;
  monitor_adopt_thread();
  th_own_thread_count(self->cores);
  lua_State *state = luaL_newstate();
  const bool has_failed = state == NULL || lua_cpcall(state, run, self) != 0;
  char *problem = NULL;
  if (state != NULL) {
    problem =
        has_failed && lua_type(state, -1) == LUA_TSTRING ? strdup(lua_tostring(state, -1)) : NULL;
    lua_close(state);
  }
  th_locks_abandon();
  IN_MONITOR;
  self->has_ended = true;
  self->has_failed = has_failed;
  self->problem = problem;
  if (self->is_forgotten) {
    destroy(self);
  }
  monitor_count_threads(-1);
  return NULL;
}

/* Ctrl-C is for the main thread. */
static int create_uninterrupted(runner *made) {
  sigset_t blocked;
  sigset_t before;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGINT);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  const int error = pthread_create(&made->handle, NULL, live, made);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return error;
}

int64_t th_thread_start(const char *code, const char *argument, int64_t bytes, int cores) {
  const size_t code_bytes = strlen(code);
  runner *made = calloc(1, sizeof *made + code_bytes + (size_t)bytes + 1);
  if (made == NULL) {
    return monitor_fail("not enough memory for a thread");
  }
  memcpy(made->code, code, code_bytes + 1);
  memcpy(made->code + code_bytes, argument, (size_t)bytes);
  made->code_bytes = code_bytes;
  made->argument_bytes = (size_t)bytes;
  made->cores = cores;
  made->process = getpid();
  IN_MONITOR;
  const int error = create_uninterrupted(made);
  if (error != 0) {
    free(made);
    return monitor_fail("cannot start a thread: %s", strerror(error));
  }
  made->number = ++numbers_given;
  made->next = runners;
  runners = made;
  monitor_count_threads(1);
  return made->number;
}

/* A forked child has none of its parent's threads, and so none to wait for. */
static th_outcome outcome_of(int64_t number) {
  const runner *found = *find(number);
  if (found == NULL || found->process != getpid()) {
    return TH_DONE;
  }
  if (found->has_failed) {
    return monitor_fail("%s", found->problem != NULL ? found->problem : "not enough memory");
  }
  return found->has_ended ? TH_DONE : TH_WAITING;
}

int64_t th_thread_outcome(int64_t thread) {
  IN_MONITOR;
  return outcome_of(thread);
}

int64_t th_thread_await(int64_t thread) {
  IN_MONITOR;
  for (int64_t deadline = 0; outcome_of(thread) == TH_WAITING;) {
    if (!monitor_wait(&deadline)) {
      break;
    }
  }
  const th_outcome outcome = outcome_of(thread);
  return outcome == TH_WAITING && monitor_is_stalled() ? TH_ENDED : outcome;
}

/* Gives whether the thread has ended, and is yet to be joined. */
static bool forget(pthread_t *handle, int64_t number) {
  IN_MONITOR;
  runner *found = *find(number);
  if (found == NULL || found->is_forgotten || found->process != getpid()) {
    return false;
  }
  *handle = found->handle;
  if (found->has_ended) {
    destroy(found);
    return true;
  }
  found->is_forgotten = true;
  pthread_detach(found->handle);
  return false;
}

void th_thread_free(int64_t thread) {
  pthread_t handle;
  if (forget(&handle, thread)) {
    pthread_join(handle, NULL);
  }
}
