#include "cells.h"

static bool separates(char c, char separator) {
  return c == separator || (separator == ' ' && c == '\t');
}

static const char *skip_padding(const char *at, char separator) {
  while (csv_is_blank(*at) && (*at != separator || separator == ' ')) {
    at++;
  }
  return at;
}

/* Gives the end of a cell that is properly quoted, and otherwise NULL. */
static const char *scan_quoted(csv_cell *cell, char separator, bool one_line) {
  bool spans_lines = false;
  const char *at = cell->start + 1;
  for (; *at != '\0' && (at[0] != '"' || at[1] == '"'); at += *at == '"' ? 2 : 1) {
    spans_lines |= csv_ends_line(*at);
    if (spans_lines && one_line) {
      return NULL;
    }
  }
  const char *after =
      *at == '\0' || separator == ' ' ? at + (*at != '\0') : skip_padding(at + 1, separator);
  if (!separates(*after, separator) && !csv_ends_line(*after)) {
    cell->is_open = spans_lines;
    return NULL;
  }
  *cell = (csv_cell){.start = cell->start + 1, .end = at, .is_quoted = true};
  return after;
}

csv_cell csv_any_cell(const char **at, char separator, bool one_line) {
  csv_cell cell = {.start = skip_padding(*at, separator)};
  const char *after = *cell.start == '"' ? scan_quoted(&cell, separator, one_line) : NULL;
  if (after == NULL) {
    for (after = cell.start; !separates(*after, separator) && !csv_ends_line(*after);) {
      after++;
    }
    for (cell.end = after; cell.end > cell.start && csv_is_blank(cell.end[-1]);) {
      cell.end--;
    }
  }
  const char *next = separator == ' ' ? skip_padding(after, separator) : after;
  cell.is_last = csv_ends_line(*next);
  *at = cell.is_last ? csv_after_line_end(next) : after + 1;
  return cell;
}

size_t csv_copy_cell(char *to, csv_cell cell, bool drops_returns) {
  size_t length = 0;
  for (const char *at = cell.start; at < cell.end; at++) {
    at += cell.is_quoted && (*at == '"' || (drops_returns && at[0] == '\r' && at[1] == '\n'));
    to[length++] = *at;
  }
  return length;
}
