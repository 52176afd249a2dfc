/* paths.native: the system calls behind the paths package. Failure gives nil and a message. */
#include <dirent.h>
#include <lauxlib.h>
#include <limits.h>
#include <lua.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

/* kind(path [, ofLink]): "directory", "file" or "other". */
static int kind(lua_State *state) {
  const char *path = luaL_checkstring(state, 1);
  struct stat facts;
  if ((lua_toboolean(state, 2) ? lstat(path, &facts) : stat(path, &facts)) != 0) {
    return luaL_fileresult(state, 0, path);
  }
  lua_pushstring(state, S_ISDIR(facts.st_mode)   ? "directory"
                        : S_ISREG(facts.st_mode) ? "file"
                                                 : "other");
  return 1;
}

static int collect_names(lua_State *state) {
  DIR *folder = lua_touserdata(state, 1);
  lua_newtable(state);
  int count = 0;
  for (const struct dirent *entry = readdir(folder); entry != NULL; entry = readdir(folder)) {
    lua_pushstring(state, entry->d_name);
    lua_rawseti(state, -2, ++count);
  }
  return 1;
}

static int list(lua_State *state) {
  const char *path = luaL_checkstring(state, 1);
  lua_pushcfunction(state, collect_names);
  DIR *folder = opendir(path);
  if (folder == NULL) {
    return luaL_fileresult(state, 0, path);
  }
  lua_pushlightuserdata(state, folder);
  const int failed = lua_pcall(state, 1, 1, 0);
  closedir(folder);
  return failed ? lua_error(state) : 1;
}

static int make_folder(lua_State *state) {
  const char *path = luaL_checkstring(state, 1);
  return luaL_fileresult(state, mkdir(path, 0777) == 0, path);
}

static int remove_folder(lua_State *state) {
  const char *path = luaL_checkstring(state, 1);
  return luaL_fileresult(state, rmdir(path) == 0, path);
}

static int is_runnable(lua_State *state) {
  lua_pushboolean(state, access(luaL_checkstring(state, 1), X_OK) == 0);
  return 1;
}

static int resolve(lua_State *state) {
  const char *path = luaL_checkstring(state, 1);
  char resolved[PATH_MAX];
  if (realpath(path, resolved) == NULL) {
    return luaL_fileresult(state, 0, path);
  }
  lua_pushstring(state, resolved);
  return 1;
}

static int system_name(lua_State *state) {
  struct utsname names;
  if (uname(&names) != 0) {
    return luaL_fileresult(state, 0, "uname");
  }
  lua_pushstring(state, names.sysname);
  lua_pushstring(state, names.nodename);
  lua_pushstring(state, names.machine);
  return 3;
}

__attribute__((visibility("default"))) int luaopen_paths_native(lua_State *state);

int luaopen_paths_native(lua_State *state) {
  static const luaL_Reg functions[] = {{"kind", kind},
                                       {"list", list},
                                       {"makeFolder", make_folder},
                                       {"removeFolder", remove_folder},
                                       {"isRunnable", is_runnable},
                                       {"resolve", resolve},
                                       {"uname", system_name},
                                       {NULL, NULL}};
  luaL_newlib(state, functions);
  return 1;
}
