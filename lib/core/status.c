#include "core/status.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[1024];

const char *th_last_error(void) { return last_error; }

void th_set_error(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(last_error, sizeof last_error, format, arguments);
  va_end(arguments);
}

th_status th_fail_errno(const char *action, const char *name) {
  const bool exhausted = errno == ENOMEM || errno == EMFILE || errno == ENFILE;
  return th_fail(exhausted ? TH_EXHAUSTED : TH_IO_ERROR, "%s '%.800s': %s", action, name,
                 strerror(errno));
}
