/* torch.native: the little that the FFI cannot do, or cannot do portably. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "memory.h"
#include "native.h"

static double seconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int now(lua_State *state) {
  lua_pushnumber(state, seconds_on(CLOCK_REALTIME));
  return 1;
}

/* times(): steady, user and system seconds. */
static int times(lua_State *state) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  lua_pushnumber(state, seconds_on(CLOCK_MONOTONIC));
  lua_pushnumber(state, (double)usage.ru_utime.tv_sec + (double)usage.ru_utime.tv_usec * 1e-6);
  lua_pushnumber(state, (double)usage.ru_stime.tv_sec + (double)usage.ru_stime.tv_usec * 1e-6);
  return 3;
}

static int is_terminal(lua_State *state) {
  FILE *stream = *(FILE **)luaL_checkudata(state, 1, "FILE*");
  lua_pushboolean(state, stream != NULL && isatty(fileno(stream)));
  return 1;
}

/* terminalSize(): the columns and rows of standard output, if it knows them. */
static int terminal_size(lua_State *state) {
  struct winsize size;
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0) {
    return 0;
  }
  lua_pushinteger(state, size.ws_col);
  lua_pushinteger(state, size.ws_row);
  return 2;
}

/* glibc lets an exit handler call exit again, and goes on with the remaining handlers. */
static void turn_success_into_failure(int status, void *unused) {
  (void)unused;
  if (status == EXIT_SUCCESS) {
    exit(EXIT_FAILURE);
  }
}

/* failAtExit(): a finaliser has no other way to change the exit status. */
static int fail_at_exit(lua_State *state) {
  (void)state;
  on_exit(turn_success_into_failure, NULL);
  return 0;
}

int luaopen_torch_native(lua_State *state) {
  static const luaL_Reg functions[] = {{"bind", th_lua_bind},
                                       {"now", now},
                                       {"times", times},
                                       {"isTerminal", is_terminal},
                                       {"terminalSize", terminal_size},
                                       {"failAtExit", fail_at_exit},
                                       {NULL, NULL}};
  luaL_newlib(state, functions);
  th_lua_push_memory(state);
  lua_setfield(state, -2, "memory");
  th_lua_push_borrowed(state);
  lua_setfield(state, -2, "borrowed");
  Dl_info module;
  if (dladdr(functions, &module) == 0) {
    return luaL_error(state, "torch.native cannot find its own file");
  }
  lua_pushstring(state, module.dli_fname);
  lua_setfield(state, -2, "path");
  return 1;
}
