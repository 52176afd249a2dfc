/* Reporting and passing on failures. */
#ifndef TH_CORE_STATUS_H
#define TH_CORE_STATUS_H

#include <inttypes.h>
#include <stdatomic.h>

#include "th/base.h"

/* Exported for the compiled halves of Lua packages, and no part of the public interface. */
TH_API __attribute__((cold, format(printf, 1, 2))) void th_set_error(const char *format, ...);

/* Records the message and gives the status. A macro, so that compilers see that it is a failure. */
#define th_fail(status, ...) (th_set_error(__VA_ARGS__), (status))

/* Describes `errno` for an action such as "cannot open" on the file `name`. */
TH_API __attribute__((cold)) th_status th_fail_errno(const char *action, const char *name);

/* How many failures and interrupts await th_settle, on any thread. */
TH_API extern atomic_int th_unsettled;
/* Makes this the thread whose calls th_settle fails while there is an interrupt. */
TH_API void th_accept_interrupts(void);
/* Raises or clears it, and gives what it was. Safe in a signal handler. */
TH_API bool th_interrupt(bool on);

#define TH_TRY(call)                 \
  do {                               \
    const th_status tried_ = (call); \
    if (tried_ != TH_OK) {           \
      return tried_;                 \
    }                                \
  } while (0)

#endif
