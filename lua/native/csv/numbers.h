/* Numbers as people write them in cells. */
#ifndef TH_CSV_NUMBERS_H
#define TH_CSV_NUMBERS_H

#include "cells.h"

enum { CSV_IS_NUMBER = 1, CSV_HAS_POINT = 2, CSV_HAS_COMMA = 4, CSV_IS_INEXACT = 8 };

/* Gives the flags above, or 0 for what is no number. `mark` is the decimal mark, and the other one
 * may group thousands. `value` may be NULL. */
int csv_number(double *value, const char *start, const char *end, char mark);
bool csv_is_missing(csv_cell cell);

#endif
