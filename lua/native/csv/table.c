/* Records: one at a time for the top of a file, and all at once for its rows. */
#include "numbers.h"

static int class_of(csv_cell cell) {
  const bool has_quote = memchr(cell.start, '"', (size_t)(cell.end - cell.start)) != NULL;
  return (csv_number(NULL, cell.start, cell.end, '.') || csv_number(NULL, cell.start, cell.end, ',')
              ? TH_CSV_NUMBER
              : 0) |
         (csv_is_missing(cell) ? TH_CSV_MISSING : 0) |
         (cell.is_quoted ? TH_CSV_QUOTED
          : has_quote    ? TH_CSV_STRAY_QUOTE
                         : 0);
}

int th_csv_classify(const char *cell, int64_t length) {
  return class_of((csv_cell){.start = cell, .end = cell + length});
}

/* Moves past a record, and gives the count of its cells. */
static int64_t count_cells(const char **at, char separator) {
  const bool one_line = **at == '#';
  int64_t count = 1;
  while (!csv_next_cell(at, separator, one_line).is_last) {
    count++;
  }
  return count;
}

/* Whether the first record from here ends in CR LF. Then so do the lines within its quotes. */
static bool has_returns(const char *at, char separator) {
  const char *start = at;
  count_cells(&at, separator);
  return at - start >= 2 && at[-2] == '\r' && at[-1] == '\n';
}

/* What a spreadsheet shows in place of a value starts with # too: #N/A, #DIV/0! and the like, or
 * #### in a column that is too narrow. */
static bool may_be_comment(const char *at, char separator) {
  if (*at != '#') {
    return false;
  }
  const csv_cell cell = csv_next_cell(&at, separator, true);
  const char *const word_end =
      cell.start + 1 + strspn(cell.start + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
  const bool is_error = word_end + 1 == cell.end && (*word_end == '!' || *word_end == '?');
  const bool is_narrow = cell.end - cell.start > 2 &&
                         cell.start + strspn(cell.start, "#") == cell.end && !cell.is_last &&
                         separator != ' ';
  return !is_error && !is_narrow && !csv_is_missing(cell);
}

th_status th_csv_record(th_tensor *facts, th_tensor *cells, const th_tensor *text, int64_t offset,
                        int separator) {
  const char *const start = (const char *)th_tensor_data(text) + offset;
  const char *at = start;
  const int64_t count = count_cells(&at, (char)separator);
  TH_TRY(th_resize(facts, 1, &(int64_t){2 + 2 * count}, NULL));
  TH_TRY(th_resize(cells, 1, &(int64_t){at - start}, NULL));
  int64_t *fact = th_tensor_data(facts);
  char *bytes = th_tensor_data(cells);
  const bool drops_returns = has_returns(start, (char)separator);
  *fact++ = offset + (at - start);
  *fact++ = may_be_comment(start, (char)separator);
  at = start;
  for (int64_t i = 0; i < count; i++) {
    const csv_cell cell = csv_next_cell(&at, (char)separator, *start == '#');
    const size_t length = csv_copy_cell(bytes, cell, drops_returns);
    *fact++ = class_of(cell);
    *fact++ = (int64_t)length;
    bytes += length;
  }
  return TH_OK;
}

typedef struct rows {
  const char *at;
  char separator;
  int comments;
  int64_t width;
  bool is_doubtful; /* Whether the present row could be a comment. */
} rows;

static bool is_comment(rows *self) {
  const char *at = self->at;
  if (self->comments == TH_CSV_ROW || !may_be_comment(at, self->separator)) {
    return false;
  }
  const bool is_spaced = at[1] == ' ' || at[1] == '#' || csv_ends_line(at[1]);
  self->is_doubtful = self->comments == TH_CSV_ASK && !is_spaced &&
                      count_cells(&at, self->separator) == self->width;
  return !self->is_doubtful;
}

/* Passes over blank lines and comments. Gives false at the end of the text. */
static bool find_row(rows *self) {
  while (*self->at != '\0') {
    const char *at = self->at;
    while (*at == ' ' || (*at == '\t' && self->separator != '\t')) {
      at++;
    }
    /* DOS programs end a file with Ctrl-Z. */
    at += *at == '\x1A';
    if (!csv_ends_line(*at) && !is_comment(self)) {
      return true;
    }
    self->at = csv_after_line_end(csv_line_end(at));
  }
  return false;
}

static void note(int64_t *notes, int which, bool holds, int64_t record) {
  notes[which] = holds && notes[which] < 0 ? record : notes[which];
}

/* A mark under which the column has failed is not tried again. */
static void survey_cell(int64_t *notes, csv_cell cell, int64_t record) {
  note(notes, TH_CSV_FILLED, cell.start < cell.end, record);
  const bool tries_point = notes[TH_CSV_NOT_POINT] < 0;
  const bool tries_comma = notes[TH_CSV_NOT_COMMA] < 0;
  if (!tries_point && !tries_comma) {
    return;
  }
  const int by_point = tries_point ? csv_number(NULL, cell.start, cell.end, '.') : 0;
  const int by_comma = by_point == CSV_IS_NUMBER ? by_point
                       : tries_comma             ? csv_number(NULL, cell.start, cell.end, ',')
                                                 : 0;
  const int flags = by_point | by_comma;
  if (flags == 0 && csv_is_missing(cell)) {
    note(notes, TH_CSV_GAP, true, record);
    return;
  }
  note(notes, TH_CSV_NOT_POINT, by_point == 0, record);
  note(notes, TH_CSV_NOT_COMMA, by_comma == 0, record);
  note(notes, TH_CSV_POINT, flags & CSV_HAS_POINT, record);
  note(notes, TH_CSV_COMMA, flags & CSV_HAS_COMMA, record);
  note(notes, TH_CSV_INEXACT, flags & CSV_IS_INEXACT, record);
}

static int survey_row(int64_t *notes, rows *self, int64_t record) {
  int64_t column = 0;
  for (csv_cell cell = {0}; !cell.is_last; column++) {
    cell = csv_next_cell(&self->at, self->separator, false);
    if (cell.is_open || (column >= self->width && cell.start < cell.end)) {
      return cell.is_open ? TH_CSV_OPEN_QUOTE : TH_CSV_TOO_WIDE;
    }
    if (column < self->width) {
      survey_cell(notes + column * TH_CSV_NOTES, cell, record);
    }
  }
  for (; column < self->width && notes[column * TH_CSV_NOTES + TH_CSV_ABSENT] < 0; column++) {
    notes[column * TH_CSV_NOTES + TH_CSV_ABSENT] = record;
  }
  return TH_CSV_WHOLE;
}

th_status th_csv_survey(th_tensor *notes, const th_tensor *text, int64_t offset, int separator,
                        int comments, int64_t width) {
  TH_TRY(th_resize(notes, 2, (int64_t[]){width + 1, TH_CSV_NOTES}, NULL));
  TH_TRY(th_fill(notes, -1));
  const char *const start = th_tensor_data(text);
  int64_t *const columns = th_tensor_data(notes);
  rows self = {start + offset, (char)separator, comments, width, false};
  int64_t count = 0;
  int outcome = TH_CSV_WHOLE;
  for (; outcome == TH_CSV_WHOLE && find_row(&self); count++) {
    offset = self.at - start;
    outcome = self.is_doubtful ? TH_CSV_MAYBE_COMMENT : survey_row(columns, &self, offset);
  }
  memcpy(columns + width * TH_CSV_NOTES, (int64_t[]){count, outcome, offset}, 3 * sizeof count);
  return TH_OK;
}

th_status th_csv_fill(th_tensor *numbers, th_tensor *lengths, th_tensor *words,
                      const th_tensor *text, int64_t offset, int separator, int comments,
                      const th_tensor *plan, double missing) {
  /* Pages that stay untouched cost nothing. */
  TH_TRY(lengths->count > 0 ? th_resize(words, 1, &text->count, NULL) : TH_OK);
  rows self = {(const char *)th_tensor_data(text) + offset, (char)separator, comments,
               plan->size[0], false};
  const int64_t *const choices = th_tensor_data(plan);
  double *const values = th_tensor_data(numbers);
  int32_t *length = th_tensor_data(lengths);
  char *word = th_tensor_data(words);
  const bool drops_returns = find_row(&self) && has_returns(self.at, self.separator);
  for (int64_t row = 0; find_row(&self); row++) {
    csv_cell cell = {0};
    for (int64_t column = 0; column < self.width || !cell.is_last; column++) {
      cell = cell.is_last ? (csv_cell){.start = self.at, .end = self.at, .is_last = true}
                          : csv_next_cell(&self.at, self.separator, false);
      const int64_t position = column < self.width ? choices[2 * column + 1] : 0;
      if (position > 0 && choices[2 * column] != 0) {
        double *value = values + row * numbers->stride[0] + (position - 1) * numbers->stride[1];
        *value = missing;
        csv_number(value, cell.start, cell.end, (char)choices[2 * column]);
      } else if (position > 0) {
        *length = (int32_t)csv_copy_cell(word, cell, drops_returns);
        word += *length++;
      }
    }
  }
  return TH_OK;
}
