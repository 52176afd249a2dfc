#include "core/status.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "th/device.h"

static _Thread_local char last_error[1024];

static _Thread_local th_status deferred;
/* How many threads have one, which is quicker to read than a thread's own. */
static atomic_int deferring;

const char *th_last_error(void) { return last_error; }

void th_set_error(const char *format, ...) {
  if (deferred != TH_OK) {
    return; /* What fails after a device has is only an echo. */
  }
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

bool th_is_failing(void) {
  return atomic_load_explicit(&deferring, memory_order_relaxed) > 0 && deferred != TH_OK;
}

void th_defer_failure(th_status status, const char *message) {
  if (deferred == TH_OK && status != TH_OK) {
    if (message != last_error) {
      th_set_error("%s", message);
    }
    deferred = status;
    deferring++;
  }
}

th_status th_settle(th_status status) {
  if (th_is_failing()) {
    status = deferred;
    deferred = TH_OK;
    deferring--;
  }
  return status;
}
