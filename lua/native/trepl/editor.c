/* trepl.editor.native: lines from libedit. */
#include <editline/readline.h>
#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <lauxlib.h>
#include <locale.h>
#include <lua.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <th.h>
#include <unistd.h>

TH_API int luaopen_trepl_editor_native(lua_State *state);

enum { HISTORY_LINES = 10000 };

/* During `read`, its second argument is the completer. */
static lua_State *reader;

/* The line up to the cursor, and where in it an unfinished string and the last word start. */
static char *typed;
static size_t string_start, word_start;

static void read_typed(const char *word) {
  size_t length = 0;
  for (int i = 0; i < rl_point && rl_line_buffer[length] != '\0'; i++) {
    const int bytes = mblen(rl_line_buffer + length, MB_CUR_MAX);
    length += bytes > 0 ? (size_t)bytes : 1;
  }
  typed = strndup(rl_line_buffer, length);
  word_start = strlen(word) < length ? length - strlen(word) : 0;
  string_start = 0;
  for (size_t i = 0; typed != NULL && i < length; i++) {
    if (string_start == 0) {
      string_start = typed[i] == '"' || typed[i] == '\'' ? i + 1 : 0;
    } else if (typed[i] == '\\') {
      i++;
    } else if (typed[i] == typed[string_start - 1]) {
      string_start = 0;
    }
  }
}

/* A name may hold spaces and slashes, and libedit replaces only the word after the last. */
static char *next_file(const char *word, int taken) {
  (void)word;
  char *path = rl_filename_completion_function(typed + string_start, taken);
  struct stat kind;
  char *line = NULL;
  const bool is_folder = path != NULL && stat(path, &kind) == 0 && S_ISDIR(kind.st_mode);
  if (path == NULL ||
      asprintf(&line, "%.*s%s%s", (int)string_start, typed, path, is_folder ? "/" : "") < 0) {
    line = NULL;
  }
  char *match = line != NULL && strlen(line) >= word_start ? strdup(line + word_start) : NULL;
  free(line);
  free(path);
  return match;
}

/* The completer's list is on top of the stack. */
static char *next_name(const char *word, int taken) {
  (void)word;
  lua_rawgeti(reader, -1, taken + 1);
  char *name = lua_type(reader, -1) == LUA_TSTRING ? strdup(lua_tostring(reader, -1)) : NULL;
  lua_pop(reader, 1);
  return name;
}

static char **complete(const char *word, int start, int end) {
  (void)start, (void)end;
  rl_attempted_completion_over = 1;
  rl_completion_append_character = '\0';
  read_typed(word);
  const int top = lua_gettop(reader);
  lua_pushvalue(reader, 2);
  lua_pushstring(reader, word);
  const bool is_file = string_start > 0;
  const bool has_names = !is_file && lua_pcall(reader, 1, 1, 0) == 0 && lua_istable(reader, -1);
  char **matches = is_file || has_names
                       ? completion_matches((char *)word, is_file ? next_file : next_name)
                       : NULL;
  lua_settop(reader, top);
  free(typed);
  return matches;
}

/* Otherwise the prompt appears first, and the terminal echoes or swallows quick keys. */
static int enter_raw_mode(void) {
  rl_prep_terminal(1);
  return 0;
}

/* read(prompt, completer): a line; or nil, and whether a signal and not the end was the cause. */
static int read_line(lua_State *state) {
  const char *prompt = luaL_checkstring(state, 1);
  luaL_checktype(state, 2, LUA_TFUNCTION);
  reader = state;
  errno = 0;
  char *line = readline(prompt);
  const bool was_interrupted = line == NULL && errno == EINTR;
  lua_pushstring(state, line);
  free(line);
  lua_pushboolean(state, was_interrupted);
  return 2;
}

/* recall(path): whether libedit could read the file as a history. */
static int recall(lua_State *state) {
  lua_pushboolean(state, read_history(luaL_checkstring(state, 1)) == 0);
  return 1;
}

/* remember(line) */
static int remember(lua_State *state) {
  add_history(luaL_checkstring(state, 1));
  return 0;
}

/* append(path, header, line): adds all of the line or none of it. A new file starts with the
 * header, and only its owner can read it. libedit would empty the file first, and lose it on a full
 * disk. */
static int append(lua_State *state) {
  const char *path = luaL_checkstring(state, 1);
  const char *header = luaL_checkstring(state, 2);
  const char *line = luaL_checkstring(state, 3);
  struct stat facts;
  const bool is_new = stat(path, &facts) != 0 || facts.st_size == 0;
  const char *text = lua_pushfstring(state, "%s%s", is_new ? header : "", line);
  const size_t length = strlen(text);
  const int descriptor = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  if (descriptor >= 0) {
    const ssize_t written = write(descriptor, text, length);
    if (written > 0 && (size_t)written < length) {
      (void)!ftruncate(descriptor, lseek(descriptor, 0, SEEK_CUR) - written);
    }
    close(descriptor);
  }
  return 0;
}

int luaopen_trepl_editor_native(lua_State *state) {
  static const luaL_Reg functions[] = {{"read", read_line},
                                       {"recall", recall},
                                       {"remember", remember},
                                       {"append", append},
                                       {NULL, NULL}};
  /* In the plain locale, libedit would drop every character beyond ASCII. */
  if (setlocale(LC_CTYPE, "") == NULL || strcmp(nl_langinfo(CODESET), "ANSI_X3.4-1968") == 0) {
    (void)setlocale(LC_CTYPE, "C.UTF-8");
  }
  rl_readline_name = "th";
  rl_attempted_completion_function = complete;
  rl_basic_word_break_characters = " \t\n\"'`()[]{}<>=~+-*/%^#,;?";
  rl_pre_input_hook = enter_raw_mode;
  using_history();
  stifle_history(HISTORY_LINES);
  luaL_newlib(state, functions);
  return 1;
}
