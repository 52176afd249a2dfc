/* sys: sleeping, and requests to stop. */
#ifndef TH_SYS_H
#define TH_SYS_H

#include <th.h>

/* Ends early if a signal is caught. */
TH_API void th_sys_sleep(double seconds);
/* Catches SIGINT and SIGTERM from now on, and tells whether one has come. A second one ends the
 * process. */
TH_API bool th_sys_interrupted(void);

#endif
