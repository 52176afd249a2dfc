/* trepl.native: Ctrl-C as a Lua error. A hook stops interpreted code, and compiled code meets the
 * interrupt in the status of its next tensor operation. */
#include <errno.h>
#include <lauxlib.h>
#include <lua.h>
#include <signal.h>
#include <stdlib.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#include "core/status.h"

TH_API int luaopen_trepl_native(lua_State *state);

enum { NUDGE_NANOSECONDS = 20000000 };

static const char ON_INTERRUPT[] = "trepl.onInterrupt";

static lua_State *volatile watched;
static volatile sig_atomic_t presses, is_editing, asks_first, is_asking;
static struct termios cooked;
static bool has_terminal;

/* libedit notices a signal only if it breaks a read, so one that came between two would be lost.
 * This timer then breaks reads until the editor returns. */
static timer_t nudges;
static bool can_nudge;

static void nudge_every(long nanoseconds) {
  const struct timespec period = {.tv_nsec = nanoseconds};
  if (can_nudge) {
    timer_settime(nudges, 0, &(struct itimerspec){period, period}, NULL);
  }
}

static void on_nudge(int number) { (void)number; }

static void call_back(lua_State *state, lua_Debug *frame) {
  (void)frame;
  lua_getfield(state, LUA_REGISTRYINDEX, ON_INTERRUPT);
  lua_call(state, 0, 0);
}

/* Reads a whole line, so that none of it reaches the prompt. The end of the input is a yes. */
static bool user_confirms(void) {
  static const char QUESTION[] =
      "\nThe code has not stopped yet. Exit, and lose this session's variables? [y/N] ";
  (void)!write(STDERR_FILENO, QUESTION, sizeof QUESTION - 1);
  char first = 0;
  for (char key = 0; key != '\n'; first = (char)(first == 0 ? key : first)) {
    const ssize_t count = read(STDIN_FILENO, &key, 1);
    if (count == 0 || (count < 0 && errno != EINTR)) {
      return true;
    }
  }
  return first == 'y' || first == 'Y';
}

static void end_process(int number) {
  if (has_terminal) {
    tcsetattr(STDIN_FILENO, TCSANOW, &cooked);
  }
  (void)signal(number, SIG_DFL);
  (void)raise(number);
}

static void on_signal(int number) {
  const int error = errno;
  if (is_editing) {
    nudge_every(NUDGE_NANOSECONDS);
  } else if (presses++ == 0) {
    if (watched != NULL) {
      th_interrupt(true);
      lua_sethook(watched, call_back, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
    }
  } else if (!asks_first) {
    end_process(number);
  } else if (watched != NULL && !is_asking) {
    is_asking = true;
    if (user_confirms()) {
      end_process(number);
    }
    is_asking = false;
  }
  errno = error;
}

static void catch_interrupts(void) {
  /* With no SA_RESTART, a read or a sleep ends. With SA_NODEFER, presses during the question are
   * dropped, and do not bring it up again. */
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_NODEFER};
  struct sigaction before;
  if (sigaction(SIGINT, &action, &before) == 0 && before.sa_handler == SIG_IGN) {
    sigaction(SIGINT, &before, NULL);
  }
}

/* watch(onInterrupt): after Ctrl-C, it is called at every step. Another Ctrl-C ends the process. */
static int watch(lua_State *state) {
  luaL_checktype(state, 1, LUA_TFUNCTION);
  lua_settop(state, 1);
  lua_setfield(state, LUA_REGISTRYINDEX, ON_INTERRUPT);
  th_accept_interrupts();
  presses = 0;
  watched = state;
  catch_interrupts();
  return 0;
}

/* askFirst(flag): whether the user is asked before a second Ctrl-C ends the process. */
static int ask_first(lua_State *state) {
  asks_first = lua_toboolean(state, 1);
  return 0;
}

/* unwatch(): whether there was an interrupt. It still counts as the first of two. */
static int unwatch(lua_State *state) {
  watched = NULL;
  const bool was_interrupted = th_interrupt(false);
  if (lua_gethook(state) == call_back) {
    lua_sethook(state, NULL, 0, 0);
  }
  lua_pushboolean(state, was_interrupted);
  return 1;
}

/* editing(flag): says that reading a line starts, or is over. Meanwhile Ctrl-C only ends the read.
 */
static int editing(lua_State *state) {
  if (!can_nudge) {
    /* SIGURG has no effect by default, and hardly a use. */
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG};
    can_nudge = sigaction(SIGURG, &(struct sigaction){.sa_handler = on_nudge}, NULL) == 0 &&
                timer_create(CLOCK_MONOTONIC, &event, &nudges) == 0;
  }
  is_editing = false;
  nudge_every(0);
  is_editing = lua_toboolean(state, 1);
  catch_interrupts();
  return 0;
}

/* setenv(name, value) */
static int set_variable(lua_State *state) {
  return luaL_fileresult(
      state, setenv(luaL_checkstring(state, 1), luaL_checkstring(state, 2), 1) == 0, NULL);
}

int luaopen_trepl_native(lua_State *state) {
  static const luaL_Reg functions[] = {{"watch", watch},         {"unwatch", unwatch},
                                       {"askFirst", ask_first},  {"editing", editing},
                                       {"setenv", set_variable}, {NULL, NULL}};
  has_terminal = tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &cooked) == 0;
  luaL_newlib(state, functions);
  return 1;
}
