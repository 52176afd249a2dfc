/* The matrix product on one thread, for one level and one type.
 *
 * Every element sums its terms in order, DEPTH at a time. So its bits depend neither on the tile
 * that it falls in, nor on the layout of the operands. */
#include "cpu/loops/loops.h"
#include "cpu/loops/vector.h"

/* A tile of the result fills the registers. It meets a strip of `a` in the first cache and a panel
 * of `b` in the second. */
enum { ROWS = 6, VECTORS = TH_VECTOR_BYTES == 64 ? 4 : 2, WIDTH = VECTORS * TH_LANES, DEPTH = 256 };
enum { BYTES = sizeof(th_element), BLOCK_COLUMNS = TH_PRODUCT_ROOM / 4 * VECTORS / DEPTH / BYTES };
enum { ROWS_AHEAD = 8, STRIP_STEP = 8 };

typedef struct tile {
  th_element *c;
  const th_element *a, *b;
  int64_t c_stride, a_row_stride, a_column_stride, b_stride;
  int64_t depth;
  int64_t last_lanes;
  th_element alpha, beta;
} tile;

TH_INLINE void store_sum(const tile *t, th_element *c, int64_t lanes, th_vector sum) {
  sum *= t->alpha;
  th_store_lanes(c, lanes,
                 t->beta == 0 ? sum : th_fma(th_splat(t->beta), th_load_lanes(c, lanes), sum));
}

TH_INLINE void multiply_tile(tile t, int rows, int vectors) {
  th_vector sums[ROWS][VECTORS];
#pragma GCC unroll 6
  for (int64_t r = 0; r < rows; r++) {
#pragma GCC unroll 4
    for (int64_t v = 0; v < vectors; v++) {
      sums[r][v] = (th_vector){0};
      __builtin_prefetch(t.c + r * t.c_stride + v * TH_LANES, 1, 2);
    }
  }
#pragma GCC unroll 2
  for (int64_t k = 0; k < t.depth; k++) {
    const th_element *a = t.a + k * t.a_column_stride;
    th_vector b[VECTORS];
#pragma GCC unroll 4
    for (int64_t v = 0; v < vectors; v++) {
      b[v] = th_load_lanes(t.b + k * t.b_stride + v * TH_LANES, TH_LANES);
      if (v * TH_VECTOR_BYTES % TH_LINE_BYTES == 0) {
        __builtin_prefetch(t.b + (k + ROWS_AHEAD) * t.b_stride + v * TH_LANES);
      }
    }
#pragma GCC unroll 6
    for (int64_t r = 0; r < rows; r++) {
      const th_vector factor = th_splat(a[r * t.a_row_stride]);
#pragma GCC unroll 4
      for (int64_t v = 0; v < vectors; v++) {
        sums[r][v] = th_fma(factor, b[v], sums[r][v]);
      }
    }
  }
#pragma GCC unroll 6
  for (int64_t r = 0; r < rows; r++) {
#pragma GCC unroll 4
    for (int64_t v = 0; v < vectors; v++) {
      th_element *c = t.c + r * t.c_stride + v * TH_LANES;
      if (v + 1 < vectors || t.last_lanes == TH_LANES) {
        store_sum(&t, c, TH_LANES, sums[r][v]);
      } else {
        store_sum(&t, c, t.last_lanes, sums[r][v]);
      }
    }
  }
}

// clang-format off
#define EACH_HEIGHT(X, vectors) X(1, vectors) X(2, vectors) X(3, vectors) X(4, vectors) X(5, vectors) X(6, vectors)
#if TH_VECTOR_BYTES == 64
#define EACH_TILE(X) EACH_HEIGHT(X, 1) EACH_HEIGHT(X, 2) EACH_HEIGHT(X, 3) EACH_HEIGHT(X, 4)
#else
#define EACH_TILE(X) EACH_HEIGHT(X, 1) EACH_HEIGHT(X, 2)
#endif
#define TILE_LOOP(rows, vectors) static void tile_##rows##_##vectors(const tile *t) { multiply_tile(*t, rows, vectors); }
#define TILE_ENTRY(rows, vectors) [(rows) - 1][(vectors) - 1] = tile_##rows##_##vectors,
EACH_TILE(TILE_LOOP)
static void (*const tile_loops[ROWS][VECTORS])(const tile *) = {EACH_TILE(TILE_ENTRY)};
// clang-format on

static int64_t padded(int64_t columns) { return (columns + TH_LANES - 1) / TH_LANES * TH_LANES; }

/* `count` packed elements as this type: themselves, or a copy in `room`. */
static const th_element *widened(th_element *room, th_type type, const char *from, int64_t count) {
  if (type == TH_OWN_TYPE) {
    return (const th_element *)from;
  }
  TH_OWN_LOOPS.cast[TH_OWN_TYPE][type]((char *)room, BYTES, from, th_bytes(type), count);
  return room;
}

/* These two copy `b` into panels of WIDTH columns, with zeros up to the end of the last vector.
 * This one goes row by row, since memory is read fastest in long runs. */
static void pack_rows(th_element *panels, const th_matrices *b, th_type type) {
  const int64_t whole = b->columns / WIDTH * WIDTH;
  const int64_t rest = b->columns - whole;
  const int64_t step = b->row_stride * th_bytes(type);
  th_element room[BLOCK_COLUMNS];
  for (int64_t k = 0; k < b->rows; k++) {
    for (int64_t line = 0; line < b->columns * th_bytes(type); line += TH_LINE_BYTES) {
      __builtin_prefetch(b->data + (k + 2) * step + line);
    }
    const th_element *from = widened(room, type, b->data + k * step, b->columns);
    for (int64_t column = 0; column < whole; column += WIDTH) {
      TH_EACH_VECTOR(WIDTH, th_store_lanes(panels + column * b->rows + k * WIDTH + at, lanes,
                                           th_load_lanes(from + column + at, lanes)));
    }
    TH_EACH_VECTOR(rest, th_store_lanes(panels + whole * b->rows + k * padded(rest) + at, TH_LANES,
                                        th_load_lanes(from + whole + at, lanes)));
  }
}

/* A vector's worth of columns at a time. */
static void pack_columns(th_element *panels, const th_matrices *b, th_type type) {
  const int64_t step = b->column_stride * th_bytes(type);
  th_element room[TH_LANES][DEPTH];
  for (int64_t column = 0; column < b->columns; column += TH_LANES) {
    const int64_t first = column / WIDTH * WIDTH;
    const int64_t width = padded(th_smaller(WIDTH, b->columns - first));
    const int64_t count = th_smaller(TH_LANES, b->columns - column);
    const char *from = b->data + column * step;
    th_element *to = panels + first * b->rows + column - first;
    for (int64_t k = 0; count < TH_LANES && k < b->rows; k++) {
      th_store_lanes(to + k * width, TH_LANES, (th_vector){0});
    }
    for (int64_t i = 0; type != TH_OWN_TYPE && i < count; i++) {
      (void)widened(room[i], type, from + i * step, b->rows);
    }
    TH_OWN_LOOPS.transpose[TH_OWN_TYPE](
        (char *)to, width * BYTES, type == TH_OWN_TYPE ? from : (const char *)room,
        type == TH_OWN_TYPE ? step : (int64_t)sizeof *room, count, b->rows);
  }
}

/* Whether `b` can be read where it lies at no greater cost than a copy. */
static bool suits_as_it_is(const th_matrices *b, int64_t rows) {
  enum { FEW_ROWS = 2 * ROWS, SHORT_STEP = 512 };
  return b->column_stride == 1 && b->columns % TH_LANES == 0 &&
         (rows <= FEW_ROWS || b->row_stride * BYTES <= SHORT_STEP);
}

/* Points the tile at `rows` rows of `a`. They are copied if they have another type, or if their
 * columns lie so far apart that they would crowd each other out of the cache. */
static void take_strip(tile *t, th_element *strip, const th_matrices *a, th_type type,
                       bool is_reused) {
  enum { CROWDED_STEP = 1024 };
  const int64_t bytes = th_bytes(type);
  t->a = strip;
  if (type != TH_OWN_TYPE) {
    for (int64_t r = 0; r < a->rows; r++) {
      TH_OWN_LOOPS.cast[TH_OWN_TYPE][type]((char *)(strip + r * DEPTH), BYTES,
                                           a->data + r * a->row_stride * bytes,
                                           a->column_stride * bytes, a->columns);
    }
    t->a_row_stride = DEPTH;
    t->a_column_stride = 1;
  } else if (a->row_stride == 1 && a->column_stride * BYTES >= CROWDED_STEP && is_reused) {
    for (int64_t k = 0; k < a->columns; k++) {
      const th_element *from = (const th_element *)a->data + k * a->column_stride;
      __builtin_prefetch((const char *)from + TH_LINE_BYTES, 0, 2);
      TH_EACH_VECTOR(a->rows, th_store_lanes(strip + k * STRIP_STEP + at, TH_LANES,
                                             th_load_lanes(from + at, lanes)));
    }
    t->a_row_stride = 1;
    t->a_column_stride = STRIP_STEP;
  } else {
    t->a = (const th_element *)a->data;
    t->a_row_stride = a->row_stride;
    t->a_column_stride = a->column_stride;
  }
}

/* A row of `a` is too short for the processor to notice it in time. */
static void fetch_row(const th_matrices *a, th_type type, int64_t row) {
  const int64_t bytes = th_bytes(type);
  for (int64_t line = 0; a->column_stride == 1 && row < a->rows && line < a->columns * bytes;
       line += TH_LINE_BYTES) {
    __builtin_prefetch(a->data + row * a->row_stride * bytes + line, 0, 2);
  }
}

/* `b` is at most DEPTH by BLOCK_COLUMNS. */
static void multiply_block(tile t, const th_matrices *c, const th_matrices *a, th_type a_type,
                           int64_t reach, const th_matrices *b, const th_element *panels) {
  th_element strip[DEPTH * STRIP_STEP + TH_LANES];
  const int64_t strips = (c->rows + ROWS - 1) / ROWS;
  for (int64_t number = 0, row = 0; number < strips && row - c->columns < reach; number++) {
    /* The last two strips share their rows, as a low one leaves the multipliers idle. */
    const int64_t left = c->rows - row;
    const int64_t rows = number + 2 == strips ? (left + 1) / 2 : th_smaller(ROWS, left);
    const th_matrices own = th_part_of(*a, a_type, row, rows, 0, a->columns);
    take_strip(&t, strip, &own, a_type, c->columns > WIDTH);
    for (int64_t column = 0; column < c->columns; column += WIDTH) {
      const int64_t columns = th_smaller(WIDTH, c->columns - column);
      if (panels != NULL && column < (int64_t)ROWS * WIDTH) {
        fetch_row(a, a_type, row + rows + column / WIDTH);
      }
      if (row - (column + columns - 1) > reach) {
        continue;
      }
      t.c = (th_element *)c->data + row * c->row_stride + column;
      t.b = panels != NULL ? panels + column * t.depth : (const th_element *)b->data + column;
      t.b_stride = panels != NULL ? padded(columns) : b->row_stride;
      t.last_lanes = columns - padded(columns) + TH_LANES;
      // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): a strip has at least one row.
      tile_loops[rows - 1][(columns - 1) / TH_LANES](&t);
    }
    row += rows;
  }
}

th_product_loop TH_TABLE(th_product, TH_TYPE);
void TH_TABLE(th_product, TH_TYPE)(const th_product_task *task, th_product_form form, void *room) {
  const int64_t rows = task->c.rows;
  tile t = {.c_stride = task->c.row_stride};
  th_store(TH_OWN_TYPE, &t.alpha, task->alpha);
  for (int64_t column = 0; column < task->c.columns; column += BLOCK_COLUMNS) {
    const int64_t columns = th_smaller(BLOCK_COLUMNS, task->c.columns - column);
    const th_matrices c = th_part_of(task->c, TH_OWN_TYPE, 0, rows, column, columns);
    for (int64_t k = 0; k < task->a.columns; k += DEPTH) {
      t.depth = th_smaller(DEPTH, task->a.columns - k);
      th_store(TH_OWN_TYPE, &t.beta, k == 0 ? task->beta : 1);
      const th_matrices a = th_part_of(task->a, form.a, 0, rows, k, t.depth);
      const th_matrices b = th_part_of(task->b, form.b, k, t.depth, column, columns);
      const bool packed = form.b != TH_OWN_TYPE || !suits_as_it_is(&b, rows);
      if (packed) {
        (b.column_stride == 1 ? pack_rows : pack_columns)(room, &b, form.b);
      }
      multiply_block(t, &c, &a, form.a, form.reach + column, &b, packed ? room : NULL);
    }
  }
}
