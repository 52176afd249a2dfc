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
  for (int64_t k = 0; k < t.depth; k++) {
    const th_element *a = t.a + k * t.a_column_stride;
    th_vector b[VECTORS];
#pragma GCC unroll 4
    for (int64_t v = 0; v < vectors; v++) {
      b[v] = th_load_lanes(t.b + k * t.b_stride + v * TH_LANES, TH_LANES);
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

/* Copies `b` into panels of WIDTH columns, with zeros up to the end of the last vector. */
static void pack_panels(th_element *panels, const th_matrices *b, th_transpose_loop *transpose) {
  for (int64_t column = 0; column < b->columns; column += WIDTH) {
    const int64_t columns = th_smaller(WIDTH, b->columns - column);
    const int64_t width = padded(columns);
    const th_element *from = (const th_element *)b->data + column * b->column_stride;
    th_element *to = panels + column * b->rows;
    if (b->column_stride != 1) {
      memset(to, 0, columns < width ? (size_t)(b->rows * width * BYTES) : 0);
      transpose((char *)to, width * BYTES, (const char *)from, b->column_stride * BYTES, columns,
                b->rows);
      continue;
    }
    for (int64_t k = 0, stride = b->row_stride; k < b->rows; k++) {
      TH_EACH_VECTOR(columns, th_store_lanes(to + k * width + at, TH_LANES,
                                             th_load_lanes(from + k * stride + at, lanes)));
    }
  }
}

/* Whether `b` can be read where it lies at no greater cost than a copy. */
static bool suits_as_it_is(const th_matrices *b, int64_t rows) {
  enum { FEW_ROWS = 2 * ROWS, SHORT_STEP = 512 };
  return b->column_stride == 1 && b->columns % TH_LANES == 0 &&
         (rows <= FEW_ROWS || b->row_stride * BYTES <= SHORT_STEP);
}

/* The columns of a strip lie far apart, and would crowd each other out of the cache. */
static void pack_strip(tile *t, th_element *strip, int64_t rows) {
  enum { STEP = 8 };
  for (int64_t k = 0; k < t->depth; k++) {
    TH_EACH_VECTOR(rows, th_store_lanes(strip + k * STEP + at, TH_LANES,
                                        th_load_lanes(t->a + k * t->a_column_stride + at, lanes)));
  }
  t->a = strip;
  t->a_column_stride = STEP;
}

/* `b` is at most DEPTH by BLOCK_COLUMNS. */
static void multiply_block(tile t, const th_matrices *c, const th_matrices *a, const th_matrices *b,
                           const th_element *panels) {
  enum { CROWDED_STEP = 1024 };
  th_element strip[DEPTH * 8 + TH_LANES];
  const int64_t strips = (c->rows + ROWS - 1) / ROWS;
  for (int64_t number = 0, row = 0; number < strips; number++) {
    /* The last two strips share their rows, as a low one leaves the multipliers idle. */
    const int64_t left = c->rows - row;
    const int64_t rows = number + 2 == strips ? (left + 1) / 2 : th_smaller(ROWS, left);
    t.a = (const th_element *)a->data + row * a->row_stride;
    t.a_column_stride = a->column_stride;
    if (a->row_stride == 1 && a->column_stride * BYTES >= CROWDED_STEP && c->columns > WIDTH) {
      pack_strip(&t, strip, rows);
    }
    for (int64_t column = 0; column < c->columns; column += WIDTH) {
      const int64_t columns = th_smaller(WIDTH, c->columns - column);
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
void TH_TABLE(th_product, TH_TYPE)(const th_product_task *task, void *room,
                                   th_transpose_loop *transpose) {
  const th_type type = !TH_REAL_BITS ? TH_LONG : TH_REAL_BITS == 32 ? TH_FLOAT : TH_DOUBLE;
  const int64_t rows = task->c.rows;
  tile t = {.c_stride = task->c.row_stride, .a_row_stride = task->a.row_stride};
  th_store(type, &t.alpha, task->alpha);
  for (int64_t column = 0; column < task->c.columns; column += BLOCK_COLUMNS) {
    const int64_t columns = th_smaller(BLOCK_COLUMNS, task->c.columns - column);
    const th_matrices c = th_part_of(task->c, type, 0, rows, column, columns);
    for (int64_t k = 0; k < task->a.columns; k += DEPTH) {
      t.depth = th_smaller(DEPTH, task->a.columns - k);
      th_store(type, &t.beta, k == 0 ? task->beta : 1);
      const th_matrices a = th_part_of(task->a, type, 0, rows, k, t.depth);
      const th_matrices b = th_part_of(task->b, type, k, t.depth, column, columns);
      const bool packed = !suits_as_it_is(&b, rows);
      if (packed) {
        pack_panels(room, &b, transpose);
      }
      multiply_block(t, &c, &a, &b, packed ? room : NULL);
    }
  }
}
