/* How this thread's last call that gives a number ended, for bindings that return only the number.
 * It is kept in the library so that all of a program's compiled modules share it. */
#ifndef TH_CORE_OUTCOME_H
#define TH_CORE_OUTCOME_H

#include "th/base.h"

typedef struct th_number_outcome {
  th_status status;
  double number;
} th_number_outcome;

TH_API th_number_outcome *th_last_outcome(void);

#endif
