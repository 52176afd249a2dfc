/* Splitting text into cells. The text ends in a newline and a zero, so no loop needs its length. */
#ifndef TH_CSV_CELLS_H
#define TH_CSV_CELLS_H

#include <string.h>

#include "core/status.h"
#include "csv.h"

typedef struct csv_cell {
  const char *start, *end; /* Without its quotes, or the blanks around it. */
  bool is_quoted;
  bool is_open; /* It starts with a quote that does not close properly. */
  bool is_last;
} csv_cell;

static inline bool csv_ends_line(char c) { return c == '\n' || c == '\r'; }

static inline bool csv_is_blank(char c) { return c == ' ' || c == '\t'; }

static inline const char *csv_line_end(const char *at) { return at + strcspn(at, "\r\n"); }

/* A program that writes CR LF to a text file on Windows ends its lines in CR CR LF. */
static inline const char *csv_after_line_end(const char *at) {
  return at + (at[0] != '\r' ? 1 : at[1] == '\n' ? 2 : at[1] == '\r' && at[2] == '\n' ? 3 : 1);
}

csv_cell csv_any_cell(const char **at, char separator, bool one_line);

/* Reads the cell at `*at`, and moves on to the next cell or the next record. With `one_line`,
 * quotes cannot hold a line end. Most cells have no quote or blank, and are passed over here. */
static inline csv_cell csv_next_cell(const char **at, char separator, bool one_line) {
  const char *const start = *at;
  const char *end = start;
  while ((unsigned char)*end > '"' && *end != separator) {
    end++;
  }
  if (separator == ' ' || (*end != separator && !csv_ends_line(*end))) {
    return csv_any_cell(at, separator, one_line);
  }
  *at = *end == separator ? end + 1 : csv_after_line_end(end);
  return (csv_cell){.start = start, .end = end, .is_last = *end != separator};
}

/* Writes a cell's text, which is no longer than the cell, and gives its length. With
 * `drops_returns` a CR LF within it becomes a newline. */
size_t csv_copy_cell(char *to, csv_cell cell, bool drops_returns);

#endif
