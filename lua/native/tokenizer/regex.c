#define PCRE2_CODE_UNIT_WIDTH 8

#include <pcre2.h>
#include <stdlib.h>

#include "core/status.h"
#include "text.h"

typedef struct compiled {
  pcre2_code *code;
  pcre2_match_data *match;
  pcre2_match_context *context;
  pcre2_jit_stack *stack;
} compiled;

static th_status refuse(int code) {
  PCRE2_UCHAR message[200];
  pcre2_get_error_message(code, message, sizeof message);
  return th_fail(TH_BAD_ARGUMENT, "%s", (const char *)message);
}

void th_regex_free(void *regex) {
  compiled *self = regex;
  pcre2_jit_stack_free(self->stack);
  pcre2_match_context_free(self->context);
  pcre2_match_data_free(self->match);
  pcre2_code_free(self->code);
  free(self);
}

th_status th_regex_new(void **regex, const char *pattern, int64_t length, bool is_literal) {
  enum { FIRST_STACK = 1 << 15, LARGEST_STACK = 1 << 26 };
  const uint32_t options =
      PCRE2_UTF |
      (is_literal ? PCRE2_LITERAL : PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C);
  int problem = PCRE2_ERROR_NOMEMORY;
  size_t where = 0;
  compiled *self = calloc(1, sizeof *self);
  if (self == NULL) {
    return refuse(problem);
  }
  self->code = pcre2_compile((PCRE2_SPTR)pattern, (size_t)length, options, &problem, &where, NULL);
  self->match = pcre2_match_data_create(1, NULL);
  self->context = pcre2_match_context_create(NULL);
  if (self->code == NULL || self->match == NULL || self->context == NULL) {
    problem = self->code == NULL ? problem : PCRE2_ERROR_NOMEMORY;
    th_regex_free(self);
    return refuse(problem);
  }
  pcre2_jit_compile(self->code, PCRE2_JIT_COMPLETE);
  self->stack = pcre2_jit_stack_create(FIRST_STACK, LARGEST_STACK, NULL);
  pcre2_jit_stack_assign(self->context, NULL, self->stack);
  *regex = self;
  return TH_OK;
}

static th_status make_room(th_tensor *offsets, int64_t count) {
  return offsets->count < count ? th_resize(offsets, 1, &(int64_t){2 * count}, NULL) : TH_OK;
}

th_status th_regex_find(th_tensor *offsets, void *regex, const char *text, int64_t length) {
  const compiled *self = regex;
  /* Room for one long word, though not for a pattern that backtracks without end. */
  const double steps = 1e7 + 32 * (double)length;
  pcre2_set_match_limit(self->context, steps < UINT32_MAX ? (uint32_t)steps : UINT32_MAX);
  const size_t *found = pcre2_get_ovector_pointer(self->match);
  int64_t count = 0;
  for (size_t from = 0;; from = found[1]) {
    const uint32_t options = PCRE2_NO_UTF_CHECK | (count > 0 ? PCRE2_NOTEMPTY_ATSTART : 0);
    const int outcome = pcre2_match(self->code, (PCRE2_SPTR)text, (size_t)length, from, options,
                                    self->match, self->context);
    TH_TRY(make_room(offsets, count + 2));
    int64_t *next = (int64_t *)th_tensor_data(offsets) + count;
    if (outcome < 0) {
      *next = -1;
      return outcome == PCRE2_ERROR_NOMATCH ? TH_OK : refuse(outcome);
    }
    next[0] = (int64_t)found[0];
    next[1] = (int64_t)found[1];
    count += 2;
  }
}
