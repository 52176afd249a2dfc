/* The part of Torch7's C interface that depends on no element type. */
#ifndef TH_COMPAT_GENERAL_H
#define TH_COMPAT_GENERAL_H

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef __cplusplus
#define TH_EXTERNC extern "C"
#else
#define TH_EXTERNC extern
#endif
#ifndef TH_API
#define TH_API TH_EXTERNC __attribute__((visibility("default")))
#endif

/* Each of these expands its arguments before it joins them. */
#define TH_CONCAT_2(a, b) TH_CONCAT_4(a, b, , )
#define TH_CONCAT_3(a, b, c) TH_CONCAT_4(a, b, c, )
#define TH_CONCAT_4(a, b, c, d) TH_PASTE(a, b, c, d)
#define TH_PASTE(a, b, c, d) a##b##c##d
#define TH_CONCAT_STRING_2(a, b) TH_CONCAT_STRING_4(a, b, , )
#define TH_CONCAT_STRING_3(a, b, c) TH_CONCAT_STRING_4(a, b, c, )
#define TH_CONCAT_STRING_4(a, b, c, d) TH_SPELL(a, b, c, d)
#define TH_SPELL(a, b, c, d) #a #b #c #d

/* These take their meaning from `Real`, which the THGenerate headers define. */
#define THTensor TH_CONCAT_3(TH, Real, Tensor)
#define THTensor_(name) TH_CONCAT_4(TH, Real, Tensor_, name)
#define THStorage TH_CONCAT_3(TH, Real, Storage)
#define THStorage_(name) TH_CONCAT_4(TH, Real, Storage_, name)

#define TH_INDEX_BASE 1
#define THMin(a, b) ((a) < (b) ? (a) : (b))
#define THMax(a, b) ((a) > (b) ? (a) : (b))

/* These raise a Lua error. On a thread that runs no Lua, they print the message and abort. */
TH_API __attribute__((noreturn)) void THError(const char *format, ...);
TH_API __attribute__((noreturn)) void THArgError(int argument, const char *format, ...);

#define THArgCheck(condition, ...) ((condition) ? (void)0 : THArgError(__VA_ARGS__))
#define THAssertMsg(condition, ...) ((condition) ? (void)0 : THError(__VA_ARGS__))
#define THAssert(condition) THAssertMsg(condition, "the assertion `%s` failed", #condition)

/* Chooses what THError calls on this thread. A handler that returns ends the process. */
typedef void (*THErrorHandlerFunction)(const char *message, void *data);
TH_API void THSetErrorHandler(THErrorHandlerFunction handler, void *data);

/* malloc, realloc and free, except that a lack of memory is an error. */
TH_API void *THAlloc(ptrdiff_t bytes);
TH_API void *THRealloc(void *memory, ptrdiff_t bytes);
TH_API void THFree(void *memory);

TH_API int THGetNumThreads(void);
TH_API double THExpMinusApprox(double x);

#endif
