/* A large matrix `a` by the few columns of `b`, for one level and one type. These products are
 * bound by the reading of `a`, so it is read once, in the order of memory, and Half and BFloat16
 * elements are widened in registers.
 *
 * An element's bits do not depend on the rows that it is computed with. */
#include "cpu/loops/loops.h"
#include "cpu/loops/vector.h"

enum { BYTES = sizeof(th_element), HALF_ROOM = TH_SMALL_ROOM / 2 / BYTES, AHEAD_BYTES = 2048 };
enum { TILE_ROWS = 4, TILE_COLUMNS = 4, MERGED_COLUMNS = 8, PAIR = 2 * TH_LANES };

/* `b` as arrays of this type, and where the sums go. */
typedef struct operands {
  const char *a;
  int64_t a_step; /* In bytes, along the dimension of `a` that is not packed. */
  const th_element *b;
  int64_t b_stride; /* Between columns. */
  int64_t depth;
  th_element *c;
  int64_t c_row_stride, c_column_stride;
  th_element alpha, beta;
} operands;

TH_INLINE th_vector load_widened(th_type type, const char *from, int64_t lanes) {
#if TH_REAL_BITS == 32
  if (type != TH_FLOAT) {
    typedef uint16_t halves __attribute__((vector_size(TH_VECTOR_BYTES / 2)));
    halves narrow = {0};
    memcpy(&narrow, from, (size_t)lanes * sizeof(uint16_t));
#if TH_VECTOR_BYTES == 64
    return type == TH_HALF ? (th_vector)_mm512_cvtph_ps((__m256i)narrow)
                           : (th_vector)((th_mask)_mm512_cvtepu16_epi32((__m256i)narrow) << 16);
#elif TH_VECTOR_BYTES == 32
    return type == TH_HALF ? (th_vector)_mm256_cvtph_ps((__m128i)narrow)
                           : (th_vector)((th_mask)_mm256_cvtepu16_epi32((__m128i)narrow) << 16);
#else
    th_vector wide = (th_vector)(__builtin_convertvector(narrow, th_mask) << 16);
    for (int i = 0; type == TH_HALF && i < TH_LANES; i++) {
      wide[i] = th_half_to_float(narrow[i]);
    }
    return wide;
#endif
  }
#endif
  (void)type;
  return th_load_lanes(from, lanes);
}

/* Two vectors' worth of elements. Of BFloat16 they are the even and the odd ones, which a shift and
 * a mask take out of one load. */
TH_INLINE void load_pair(th_vector *pair, th_type type, const char *from) {
  if (type == TH_BFLOAT16) {
    const th_mask both = (th_mask)th_load_lanes(from, TH_LANES);
    pair[0] = (th_vector)(both << 16);
    pair[1] = (th_vector)(both & -65536);
  } else {
    pair[0] = load_widened(type, from, TH_LANES);
    pair[1] = load_widened(type, from + TH_LANES * th_bytes(type), TH_LANES);
  }
}

TH_INLINE void store_sum(const operands *with, int64_t row, int64_t column, th_element sum) {
  th_element *c = with->c + row * with->c_row_stride + column * with->c_column_stride;
  *c = with->beta == 0 ? with->alpha * sum : with->alpha * sum + with->beta * *c;
}

TH_INLINE void add_terms(th_vector sums[TILE_ROWS][TILE_COLUMNS], th_type type, const char *a,
                         int64_t a_step, const th_element *b, int64_t b_stride, int rows,
                         int columns, int64_t lanes) {
  th_vector factors[TILE_ROWS];
#pragma GCC unroll 4
  for (int64_t r = 0; r < rows; r++) {
    factors[r] = load_widened(type, a + r * a_step, lanes);
  }
#pragma GCC unroll 4
  for (int64_t j = 0; j < columns; j++) {
    const th_vector next = th_load_lanes(b + j * b_stride, lanes);
#pragma GCC unroll 4
    for (int r = 0; r < rows; r++) {
      sums[r][j] = th_fma(factors[r], next, sums[r][j]);
    }
  }
}

/* The same for two whole vectors of the only column, which is in the order of load_pair. */
TH_INLINE void add_pairs(th_vector sums[TILE_ROWS][TILE_COLUMNS], th_type type, const char *a,
                         int64_t a_step, const th_element *b, int rows) {
  const th_vector next[] = {th_load_lanes(b, TH_LANES), th_load_lanes(b + TH_LANES, TH_LANES)};
#pragma GCC unroll 4
  for (int64_t r = 0; r < rows; r++) {
    th_vector pair[2];
    load_pair(pair, type, a + r * a_step);
    sums[r][0] = th_fma(pair[0], next[0], sums[r][0]);
    sums[r][1] = th_fma(pair[1], next[1], sums[r][1]);
  }
}

/* The elements of a row that are taken at a time: whole cache lines and whole pairs. */
TH_INLINE int64_t line_length(th_type type) {
  return TH_LINE_BYTES / th_bytes(type) > PAIR ? TH_LINE_BYTES / th_bytes(type) : PAIR;
}

static void part_even_and_odd(th_element *b, int64_t count) {
  const th_mask even = 2 * th_lane_positions();
  for (int64_t at = 0; at < count - count % line_length(TH_BFLOAT16); at += PAIR) {
    const th_vector low = th_load_lanes(b + at, TH_LANES);
    const th_vector high = th_load_lanes(b + at + TH_LANES, TH_LANES);
    th_store_lanes(b + at, TH_LANES, th_shuffle(low, high, even));
    th_store_lanes(b + at + TH_LANES, TH_LANES, th_shuffle(low, high, even + 1));
  }
}

/* The dot products of `rows` rows, which are `apart`, with `columns` columns. */
TH_INLINE void dot_tile(const operands *with, th_type type, int64_t row, int64_t apart, int rows,
                        int64_t column, int columns, bool in_pairs) {
  const int64_t bytes = th_bytes(type);
  const int64_t line = line_length(type);
  const int64_t a_step = apart * with->a_step;
  const char *a = with->a + row * with->a_step;
  const th_element *b = with->b + column * with->b_stride;
  th_vector sums[TILE_ROWS][TILE_COLUMNS] = {{{0}}};
  int64_t k = 0;
  for (; k + line <= with->depth; k += line) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < rows * line * bytes / TH_LINE_BYTES; i++) {
      __builtin_prefetch(a + i % rows * a_step + i / rows * TH_LINE_BYTES + k * bytes +
                         AHEAD_BYTES);
    }
#pragma GCC unroll 8
    for (int64_t at = 0; at < line; at += in_pairs ? PAIR : TH_LANES) {
      const char *first = a + (k + at) * bytes;
      if (!in_pairs) {
        add_terms(sums, type, first, a_step, b + k + at, with->b_stride, rows, columns, TH_LANES);
      } else {
        add_pairs(sums, type, first, a_step, b + k + at, rows);
      }
    }
  }
  TH_EACH_VECTOR(with->depth - k, add_terms(sums, type, a + (k + at) * bytes, a_step, b + k + at,
                                            with->b_stride, rows, columns, lanes));
#pragma GCC unroll 4
  for (int r = 0; r < rows; r++) {
#pragma GCC unroll 4
    for (int j = 0; j < columns; j++) {
      store_sum(with, row + r * apart, column + j,
                th_lane_sum(in_pairs ? sums[r][0] + sums[r][1] : sums[r][j]));
    }
  }
}

TH_INLINE void dot_columns(const operands *with, th_type type, int64_t row, int64_t apart, int rows,
                           int64_t columns) {
  if (columns == 1) {
    dot_tile(with, type, row, apart, rows, 0, 1, true);
    return;
  }
  int64_t column = 0;
  for (; column + TILE_COLUMNS <= columns; column += TILE_COLUMNS) {
    dot_tile(with, type, row, apart, rows, column, TILE_COLUMNS, false);
  }
  for (; column + 2 <= columns; column += 2) {
    dot_tile(with, type, row, apart, rows, column, 2, false);
  }
  if (column < columns) {
    dot_tile(with, type, row, apart, rows, column, 1, false);
  }
}

/* The rows of a tile lie far apart, so that each is a stream that goes on into the next tile. */
TH_INLINE void dot_rows(const operands *with, th_type type, int64_t count, int rows,
                        int64_t columns) {
  const int64_t apart = count / rows;
  for (int64_t row = 0; row < apart; row++) {
    dot_columns(with, type, row, apart, rows, columns);
  }
  for (int64_t row = apart * rows; row < count; row++) {
    dot_columns(with, type, row, 0, 1, columns);
  }
}

TH_INLINE void by_rows(const operands *with, th_type type, int64_t rows, int64_t columns) {
  if (columns == 1) {
    dot_rows(with, type, rows, TILE_ROWS, 1);
  } else {
    /* Without AVX-512, only three rows of sums fit in the registers. */
    dot_rows(with, type, rows, TH_VECTOR_BYTES == 64 ? TILE_ROWS : TILE_ROWS - 1, columns);
  }
}

/* Adds `count` columns of `a`, each times its factor, to the sums. They lie far `apart`, for the
 * reason that the rows of a tile do. */
TH_INLINE void add_columns(th_element *sums, int64_t rows, th_type type, const char *a,
                           int64_t a_step, const th_element *b, int64_t apart, int count) {
  th_vector factors[MERGED_COLUMNS];
#pragma GCC unroll 8
  for (int64_t k = 0; k < count; k++) {
    factors[k] = th_splat(b[k * apart]);
  }
  int64_t row = 0;
  for (; row + PAIR <= rows; row += PAIR) {
    th_vector added[2] = {{0}};
#pragma GCC unroll 8
    for (int64_t k = 0; k < count; k++) {
      th_vector pair[2];
      load_pair(pair, type, a + row * th_bytes(type) + k * a_step);
      added[0] = th_fma(factors[k], pair[0], added[0]);
      added[1] = th_fma(factors[k], pair[1], added[1]);
    }
    th_store_lanes(sums + row, TH_LANES, th_load_lanes(sums + row, TH_LANES) + added[0]);
    th_store_lanes(sums + row + TH_LANES, TH_LANES,
                   th_load_lanes(sums + row + TH_LANES, TH_LANES) + added[1]);
  }
  for (; row < rows; row += TH_LANES) {
    const int64_t lanes = th_smaller(TH_LANES, rows - row);
    th_vector added = {0};
    for (int64_t k = 0; k < count; k++) {
      added = th_fma(th_splat(b[k * apart]),
                     load_widened(type, a + row * th_bytes(type) + k * a_step, lanes), added);
    }
    th_store_lanes(sums + row, TH_LANES, th_load_lanes(sums + row, TH_LANES) + added);
  }
}

/* Where add_columns leaves the sum of a row. */
TH_INLINE int64_t place_of(int64_t row, int64_t rows, th_type type) {
  const int64_t within = row % PAIR;
  return type == TH_BFLOAT16 && row < rows / PAIR * PAIR
             ? row - within + within % 2 * TH_LANES + within / 2
             : row;
}

TH_INLINE void by_columns(const operands *with, th_type type, int64_t rows, int64_t columns,
                          th_element *sums) {
  const int64_t most = HALF_ROOM / columns / TH_LANES * TH_LANES;
  for (int64_t row = 0; row < rows; row += most) {
    const int64_t height = th_smaller(most, rows - row);
    const int64_t stride = (height + TH_LANES - 1) / TH_LANES * TH_LANES;
    memset(sums, 0, (size_t)(columns * stride * BYTES));
    const int64_t apart = with->depth / MERGED_COLUMNS;
    const char *a = with->a + row * th_bytes(type);
    for (int64_t k = 0; k < apart; k++) {
      for (int64_t j = 0; j < columns; j++) {
        add_columns(sums + j * stride, height, type, a + k * with->a_step, apart * with->a_step,
                    with->b + j * with->b_stride + k, apart, MERGED_COLUMNS);
      }
    }
    for (int64_t k = apart * MERGED_COLUMNS; k < with->depth; k++) {
      for (int64_t j = 0; j < columns; j++) {
        add_columns(sums + j * stride, height, type, a + k * with->a_step, 0,
                    with->b + j * with->b_stride + k, 0, 1);
      }
    }
    for (int64_t j = 0; j < columns; j++) {
      for (int64_t i = 0; i < height; i++) {
        store_sum(with, row + i, j, sums[j * stride + place_of(i, height, type)]);
      }
    }
  }
}

TH_INLINE void multiply(const th_product_task *task, operands with, th_type type, void *sums) {
  if (task->a.column_stride == 1) {
    with.a_step = task->a.row_stride * th_bytes(type);
    by_rows(&with, type, task->c.rows, task->c.columns);
  } else {
    with.a_step = task->a.column_stride * th_bytes(type);
    by_columns(&with, type, task->c.rows, task->c.columns, sums);
  }
}

th_product_loop TH_TABLE(th_thin_product, TH_TYPE);
void TH_TABLE(th_thin_product, TH_TYPE)(const th_product_task *task, th_product_form form,
                                        void *room) {
  const th_matrices *b = &task->b;
  const bool parts = form.a == TH_BFLOAT16 && b->columns == 1 && task->a.column_stride == 1;
  const bool packs = parts || form.b != TH_OWN_TYPE || b->row_stride != 1;
  const int64_t for_sums = task->a.column_stride == 1 ? 0 : HALF_ROOM;
  const int64_t for_b = TH_SMALL_ROOM / BYTES - for_sums;
  const int64_t most = packs ? for_b / b->columns / TH_LANES * TH_LANES : b->rows;
  th_element *packed = (th_element *)room + for_sums;
  operands with = {.b_stride = packs ? most : b->column_stride,
                   .c = (th_element *)task->c.data,
                   .c_row_stride = task->c.row_stride,
                   .c_column_stride = task->c.column_stride};
  th_store(TH_OWN_TYPE, &with.alpha, task->alpha);
  for (int64_t k = 0; k < b->rows; k += most) {
    with.depth = th_smaller(most, b->rows - k);
    with.a = task->a.data + k * task->a.column_stride * th_bytes(form.a);
    with.b = packs ? packed : (const th_element *)b->data;
    th_store(TH_OWN_TYPE, &with.beta, k == 0 ? task->beta : 1);
    for (int64_t j = 0; packs && j < b->columns; j++) {
      TH_OWN_LOOPS.cast[TH_OWN_TYPE][form.b]((char *)(packed + j * most), BYTES,
                                             th_part_of(*b, form.b, k, 1, j, 1).data,
                                             b->row_stride * th_bytes(form.b), with.depth);
    }
    if (parts) {
      part_even_and_odd(packed, with.depth);
    }
    if (TH_REAL_BITS == 32 && form.a == TH_HALF) {
      multiply(task, with, TH_HALF, room);
    } else if (TH_REAL_BITS == 32 && form.a == TH_BFLOAT16) {
      multiply(task, with, TH_BFLOAT16, room);
    } else {
      multiply(task, with, TH_OWN_TYPE, room);
    }
  }
}
