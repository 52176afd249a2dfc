#include "core/status.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "th/device.h"

static _Thread_local char last_error[1024];

static _Thread_local th_status deferred;
atomic_int th_unsettled;
static atomic_bool interrupted;
static pthread_t interruptible;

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
  return atomic_load_explicit(&th_unsettled, memory_order_relaxed) > 0 && deferred != TH_OK;
}

void th_defer_failure(th_status status, const char *message) {
  if (deferred == TH_OK && status != TH_OK) {
    if (message != last_error) {
      th_set_error("%s", message);
    }
    deferred = status;
    th_unsettled++;
  }
}

void th_accept_interrupts(void) { interruptible = pthread_self(); }

bool th_interrupt(bool on) {
  const bool before = atomic_exchange(&interrupted, on);
  th_unsettled += on - before;
  return before;
}

th_status th_settle(th_status status) {
  if (atomic_load_explicit(&th_unsettled, memory_order_relaxed) == 0) {
    return status;
  }
  if (deferred != TH_OK) {
    status = deferred;
    deferred = TH_OK;
    th_unsettled--;
  }
  return status == TH_OK && interrupted && pthread_equal(interruptible, pthread_self())
             ? th_fail(TH_INTERRUPTED, "interrupted")
             : status;
}
