/* The record of what the stand-in is asked to do, from which specs judge speed. */
#include <stdarg.h>
#include <stdio.h>

#include "standin.h"

static FILE *log_file;
static char *log_text;
static size_t log_bytes;
static bool is_idle;

void standin_start_log(bool idle) {
  (void)standin_take_log();
  free(log_text);
  log_file = open_memstream(&log_text, &log_bytes);
  REQUIRE(log_file != NULL);
  is_idle = idle;
}

const char *standin_take_log(void) {
  REQUIRE(log_file == NULL || fclose(log_file) == 0);
  log_file = NULL;
  is_idle = false;
  return log_text;
}

void standin_note(const char *format, ...) {
  if (log_file != NULL) {
    va_list arguments;
    va_start(arguments, format);
    REQUIRE(vfprintf(log_file, format, arguments) > 0 && fputc('\n', log_file) != EOF);
    va_end(arguments);
  }
}

bool standin_is_idle(void) { return is_idle; }
