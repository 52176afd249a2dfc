/* Moving bytes, for one level: past the cache, and in rows too short to repay a call for each. */
#include "cpu/loops/loops.h"
#include "cpu/loops/vector.h"

#if TH_VECTOR_BYTES > 16
TH_INLINE void stream_lines(char *to, const char *from, int64_t bytes) {
#pragma GCC unroll 2
  for (int64_t at = 0; at < bytes; at += TH_VECTOR_BYTES) {
    th_stream(to + at, th_read(from + at, TH_VECTOR_BYTES));
  }
}

TH_INLINE void stream_row(char *to, const char *from, int64_t bytes) {
  const int64_t head = th_smaller(bytes, (int64_t)(-(uintptr_t)to % TH_LINE_BYTES));
  const int64_t end = head + (bytes - head) / TH_LINE_BYTES * TH_LINE_BYTES;
  if (head > 0) {
    memcpy(to, from, (size_t)head);
  }
  stream_lines(to + head, from + head, end - head);
  if (end < bytes) {
    memcpy(to + end, from + end, (size_t)(bytes - end));
  }
}

static void stream(th_rows to, th_rows from, int64_t bytes, int64_t count) {
  for (int64_t row = 0; row < count; row++) {
    stream_row(to.data + row * to.step, from.data + row * from.step, bytes);
  }
}
#else
#define stream NULL
#endif

/* Rows of at least `piece` bytes. The last piece of each overlaps the one before. */
TH_INLINE void copy_pieces(th_rows to, th_rows from, int64_t bytes, int64_t count, int64_t piece) {
  for (int64_t row = 0; row < count; row++) {
    char *target = to.data + row * to.step;
    const char *source = from.data + row * from.step;
    for (int64_t at = 0; at + piece < bytes; at += piece) {
      memcpy(target + at, source + at, (size_t)piece);
      __asm__(""); /* Or the compiler would call memcpy after all. */
    }
    memcpy(target + bytes - piece, source + bytes - piece, (size_t)piece);
  }
}

static void copy_rows(th_rows to, th_rows from, int64_t bytes, int64_t count) {
  if (bytes >= TH_VECTOR_BYTES) {
    copy_pieces(to, from, bytes, count, TH_VECTOR_BYTES);
#if TH_VECTOR_BYTES > 16
  } else if (bytes >= 16) {
    copy_pieces(to, from, bytes, count, 16);
#endif
  } else if (bytes >= 8) {
    copy_pieces(to, from, bytes, count, 8);
  } else if (bytes >= 4) {
    copy_pieces(to, from, bytes, count, 4);
  } else {
    copy_pieces(to, from, bytes, count, 1);
  }
}

TH_INLINE void spread(char *to, th_rows from, int64_t bytes, int64_t count, int64_t size) {
  for (int64_t row = 0; row < count; row++) {
    uint64_t element = 0;
    memcpy(&element, from.data + row * from.step, (size_t)size);
    const th_vector copies =
        th_splat((th_element)(element * (UINT64_MAX / (UINT64_MAX >> (64 - 8 * size)))));
    for (int64_t at = 0; at < bytes; at += TH_VECTOR_BYTES) {
      th_write(to + row * bytes + at, copies, TH_VECTOR_BYTES);
    }
  }
}

static void spread_rows(char *to, th_rows from, int64_t size, int64_t bytes, int64_t count) {
  switch (size) {
    case 1: spread(to, from, bytes, count, 1); break;
    case 2: spread(to, from, bytes, count, 2); break;
    case 4: spread(to, from, bytes, count, 4); break;
    default: spread(to, from, bytes, count, 8);
  }
}

const th_row_loops TH_TABLE(th_row_loops, LONG) = {stream, copy_rows, spread_rows};
