/* trepl.native: Ctrl-C as a Lua error. A hook stops interpreted code, and compiled code meets the
 * interrupt in the status of its next tensor operation. */
#include <lauxlib.h>
#include <lua.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

#include "core/status.h"

TH_API int luaopen_trepl_native(lua_State *state);

static const char ON_INTERRUPT[] = "trepl.onInterrupt";

static lua_State *volatile watched;
static volatile sig_atomic_t presses;
static struct termios cooked;
static bool has_terminal;

static void call_back(lua_State *state, lua_Debug *frame) {
  (void)frame;
  lua_getfield(state, LUA_REGISTRYINDEX, ON_INTERRUPT);
  lua_call(state, 0, 0);
}

static void on_signal(int number) {
  if (presses++ > 0) {
    if (has_terminal) {
      tcsetattr(STDIN_FILENO, TCSANOW, &cooked);
    }
    (void)signal(number, SIG_DFL);
    (void)raise(number);
  } else if (watched != NULL) {
    th_interrupt(true);
    lua_sethook(watched, call_back, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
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
  /* With no SA_RESTART, a read or a sleep ends. */
  struct sigaction action = {.sa_handler = on_signal};
  struct sigaction before;
  if (sigaction(SIGINT, &action, &before) == 0 && before.sa_handler == SIG_IGN) {
    sigaction(SIGINT, &before, NULL);
  }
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

int luaopen_trepl_native(lua_State *state) {
  static const luaL_Reg functions[] = {{"watch", watch}, {"unwatch", unwatch}, {NULL, NULL}};
  has_terminal = tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &cooked) == 0;
  luaL_newlib(state, functions);
  return 1;
}
