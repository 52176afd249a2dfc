/* tokenizer: regular expressions from PCRE2, and Unicode from utf8proc. Text is valid UTF-8 unless
 * a function says otherwise, and comes back in a Char vector. */
#ifndef TH_TEXT_H
#define TH_TEXT_H

#include <th.h>

TH_API th_status th_regex_new(void **regex, const char *pattern, int64_t length, bool is_literal);
TH_API void th_regex_free(void *regex);
/* Fills a Long vector with the offsets of the start and the end of every match, and then -1. */
TH_API th_status th_regex_find(th_tensor *offsets, void *regex, const char *text, int64_t length);

TH_API th_status th_text_normalize(th_tensor *result, const char *text, int64_t length,
                                   bool composes, bool is_compatible);
TH_API th_status th_text_lower(th_tensor *result, const char *text, int64_t length);

/* These three take any bytes. */

/* The count of leading bytes that are valid. */
TH_API int64_t th_text_valid(const char *bytes, int64_t length);
/* The count of trailing bytes that start a character and do not finish it. */
TH_API int64_t th_text_unfinished(const char *bytes, int64_t length);
/* Puts U+FFFD in place of each broken character. */
TH_API th_status th_text_repair(th_tensor *result, const char *bytes, int64_t length);

#endif
