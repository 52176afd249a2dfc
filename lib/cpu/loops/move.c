/* Rearranging elements of one width, for one level. */
#include "cpu/loops/loops.h"
#include "cpu/loops/square.h"

/* A read of a whole vector would straddle cache lines, even in the lanes that it leaves out. */
TH_INLINE th_vector load_half(const char *from, int64_t lanes) {
#if TH_VECTOR_BYTES == 64
  const uint32_t bytes = UINT32_MAX >> (32 - lanes * (int64_t)sizeof(th_element));
  return (th_vector)_mm512_castsi256_si512(_mm256_maskz_loadu_epi8(bytes, from));
#else
  return th_load_lanes(from, lanes);
#endif
}

/* `length` is at most `longest`, which is a constant. */
TH_INLINE void move_square(char *to, int64_t to_step, const char *from, int64_t from_step,
                           int64_t lines, int64_t length, int longest) {
  th_vector rows[TH_LANES];
#pragma GCC unroll 16
  for (int i = 0; i < TH_LANES; i++) {
    /* Past the last line, that line is read again. */
    from += i > 0 && i < lines ? from_step : 0;
    rows[i] = longest <= TH_LANES / 2 ? load_half(from, length) : th_load_lanes(from, length);
  }
  th_transpose_square(rows);
#pragma GCC unroll 16
  for (int i = 0; i < longest; i++) {
    if (i == length) {
      return;
    }
    to += i > 0 ? to_step : 0;
    th_store_lanes(to, lines, rows[i]);
  }
}

/* Inlined into the loops, these would keep every line's address in memory. */
static __attribute__((noinline)) void move_whole(char *to, int64_t to_step, const char *from,
                                                 int64_t from_step) {
  move_square(to, to_step, from, from_step, TH_LANES, TH_LANES, TH_LANES);
}

static __attribute__((noinline)) void move_part(char *to, int64_t to_step, const char *from,
                                                int64_t from_step, int64_t lines, int64_t length) {
  if (lines < TH_LANES) {
    move_square(to, to_step, from, from_step, lines, length, TH_LANES);
  } else if (length <= TH_LANES / 4) {
    move_square(to, to_step, from, from_step, TH_LANES, length, TH_LANES / 4);
  } else if (length <= TH_LANES / 2) {
    move_square(to, to_step, from, from_step, TH_LANES, length, TH_LANES / 2);
  } else {
    move_square(to, to_step, from, from_step, TH_LANES, length, TH_LANES);
  }
}

th_transpose_loop TH_TABLE(th_transpose, TH_TYPE);
void TH_TABLE(th_transpose, TH_TYPE)(char *to, int64_t to_step, const char *from, int64_t from_step,
                                     int64_t lines, int64_t length) {
  const int64_t bytes = sizeof(th_element);
  for (int64_t line = 0; line < lines; line += TH_LANES) {
    for (int64_t at = 0; at < length; at += TH_LANES) {
      char *target = to + at * to_step + line * bytes;
      const char *source = from + line * from_step + at * bytes;
      if (line + TH_LANES <= lines && at + TH_LANES <= length) {
        move_whole(target, to_step, source, from_step);
      } else {
        move_part(target, to_step, source, from_step, th_smaller(TH_LANES, lines - line),
                  th_smaller(TH_LANES, length - at));
      }
    }
  }
}

th_compress_loop TH_TABLE(th_compress, TH_TYPE);
char *TH_TABLE(th_compress, TH_TYPE)(char *to, const char *from, const char *marks, int64_t count) {
  const th_element *elements = (const th_element *)from;
  th_element *next = (th_element *)to;
#if TH_VECTOR_BYTES == 64
  TH_EACH_VECTOR(
      count, const __m128i bytes = _mm_maskz_loadu_epi8((__mmask16)((1U << lanes) - 1), marks + at);
      const __mmask16 marked = _mm_test_epi8_mask(bytes, bytes);
      const __m512i all = (__m512i)th_load_lanes(elements + at, lanes);
      const int kept = __builtin_popcount(marked);
      const __mmask16 first = (__mmask16)((1U << kept) - 1); if (sizeof(th_element) == 4) {
        _mm512_mask_storeu_epi32(next, first, _mm512_maskz_compress_epi32(marked, all));
      } else {
        _mm512_mask_storeu_epi64(next, (__mmask8)first,
                                 _mm512_maskz_compress_epi64((__mmask8)marked, all));
      } next += kept);
#else
  /* An unmarked element is written too, where the next marked one will overwrite it. */
  while (count > 0 && marks[count - 1] == 0) {
    count--;
  }
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) {
    *next = elements[i];
    next += marks[i] != 0;
  }
#endif
  return (char *)next;
}
