/* torch.csv: the parser of delimited text. It finds cells and numbers; the rules for titles and
 * headers, and the wording of errors, are in Lua. `text` is always what th_csv_decode made, and
 * offsets into it count from 0. A space as the separator stands for any run of blanks. */
#ifndef TH_CSV_H
#define TH_CSV_H

#include <th.h>

/* Reads the rest of a file into a Char vector, as UTF-8 that ends in a newline and a zero. */
TH_API th_status th_csv_decode(th_tensor *text, th_file *file, const char *encoding, int64_t limit);
/* Turns a short text into UTF-8, with nothing added. */
TH_API th_status th_csv_recode(th_tensor *text, const char *bytes, int64_t length,
                               const char *encoding);
/* The offset after so many lines, and the line of an offset. */
TH_API int64_t th_csv_skip(const th_tensor *text, int64_t lines);
TH_API int64_t th_csv_line(const th_tensor *text, int64_t offset);

/* What a cell is. Any other is a word. */
enum {
  TH_CSV_NUMBER = 1, /* With either decimal mark. */
  TH_CSV_MISSING = 2,
  TH_CSV_QUOTED = 4,
  TH_CSV_STRAY_QUOTE = 8,
};
TH_API int th_csv_classify(const char *cell, int64_t length);

/* Splits one record. `cells` gets their bytes. The Long vector `facts` gets the offset of the next
 * record, whether this one may be a comment, and then for each cell its class and its length. */
TH_API th_status th_csv_record(th_tensor *facts, th_tensor *cells, const th_tensor *text,
                               int64_t offset, int separator);

/* What to make of a line that starts with # and could also be a row. */
enum { TH_CSV_ROW, TH_CSV_COMMENT, TH_CSV_ASK };
/* Why a survey stopped. */
enum { TH_CSV_WHOLE, TH_CSV_TOO_WIDE, TH_CSV_OPEN_QUOTE, TH_CSV_MAYBE_COMMENT };

/* What a survey notes of each column: the offset of the first record with such a cell, or -1. */
enum {
  TH_CSV_FILLED,
  TH_CSV_GAP,       /* A missing value. */
  TH_CSV_ABSENT,    /* The record ends before it. */
  TH_CSV_NOT_POINT, /* No number, if the decimal mark is a point. */
  TH_CSV_NOT_COMMA,
  TH_CSV_POINT, /* A number with a point in it. */
  TH_CSV_COMMA,
  TH_CSV_INEXACT, /* A whole number that a double would round. */
  TH_CSV_NOTES,
};

/* Goes through the rows from `offset`. `notes` becomes a Long matrix with a row for each column,
 * and one more: the count of rows, why the survey stopped, and where. */
TH_API th_status th_csv_survey(th_tensor *notes, const th_tensor *text, int64_t offset,
                               int separator, int comments, int64_t width);

/* Reads the same rows. `plan` is a Long matrix with a row for each column: its decimal mark, or 0
 * for text, and its position among the columns of that kind, or 0 to leave it out. `numbers` has
 * its sizes already, with any strides, and so has the contiguous Int matrix `lengths`. `words` gets
 * the bytes of the text, row after row. */
TH_API th_status th_csv_fill(th_tensor *numbers, th_tensor *lengths, th_tensor *words,
                             const th_tensor *text, int64_t offset, int separator, int comments,
                             const th_tensor *plan, double missing);

#endif
