#include "core/outcome.h"

th_number_outcome *th_last_outcome(void) {
  static _Thread_local th_number_outcome outcome;
  return &outcome;
}
