/* Matrix products. The result is cut into fixed tiles, each computed by one thread, because
 * OpenBLAS's own threading changes the low bits with the thread count. */
#include <stdatomic.h>

#include "cpu/cpu.h"
#include "cpu/openblas.h"

enum { TILE = 512 };
/* BLAS does about this many multiplications in the time of one element-wise addition. */
enum { PRODUCTS_PER_ADDITION = 8 };

typedef void gemm_routine(const char *, const char *, const int *, const int *, const int *,
                          const void *, const void *, const int *, const void *, const int *,
                          const void *, void *, const int *);
typedef void gemv_routine(const char *, const int *, const int *, const void *, const void *,
                          const int *, const void *, const int *, const void *, void *,
                          const int *);

typedef struct product_job {
  const th_product_task *task;
  gemm_routine *gemm;
  gemv_routine *gemv;
  int64_t row_tiles, column_tiles;
} product_job;

static bool is_column_major(const th_matrices *m) {
  return m->row_stride == 1 && m->column_stride >= m->rows;
}

static const char *blas_letter(const th_matrices *m) { return is_column_major(m) ? "N" : "T"; }

static int leading(const th_matrices *m) {
  return (int)(is_column_major(m) ? m->column_stride : m->row_stride);
}

static void multiply_integers(const th_matrices *c, int64_t beta, int64_t alpha,
                              const th_matrices *a, const th_matrices *b) {
  for (int64_t j = 0; j < c->columns; j++) {
    int64_t *column = (int64_t *)c->data + j * c->column_stride;
    for (int64_t i = 0; i < c->rows; i++) {
      column[i * c->row_stride] = beta == 0 ? 0 : beta * column[i * c->row_stride];
    }
    for (int64_t k = 0; k < a->columns; k++) {
      const int64_t *left = (const int64_t *)a->data + k * a->column_stride;
      const int64_t factor =
          alpha * ((const int64_t *)b->data)[k * b->row_stride + j * b->column_stride];
      for (int64_t i = 0; i < c->rows; i++) {
        column[i * c->row_stride] += factor * left[i * a->row_stride];
      }
    }
  }
}

static void multiply_tile(const product_job *job, th_matrices c, double beta, th_matrices a,
                          th_matrices b) {
  /* BLAS wants a column-major result, or one column. Otherwise it can compute the transpose. */
  if (c.columns > 1 && (c.rows == 1 || !is_column_major(&c))) {
    const th_matrices left = th_transposed(b);
    b = th_transposed(a);
    a = left;
    c = th_transposed(c);
  }
  const th_type type = job->task->type;
  th_scalar factors[2] = {{0}, {0}};
  th_store(type, &factors[0], job->task->alpha);
  th_store(type, &factors[1], beta);
  const int m = (int)c.rows;
  const int k = (int)a.columns;
  if (type == TH_LONG) {
    multiply_integers(&c, factors[1].integer, factors[0].integer, &a, &b);
  } else if (c.columns == 1) {
    const bool plain = is_column_major(&a);
    for (int64_t i = 0; beta == 0 && i < c.rows; i++) {
      th_store(type, c.data + i * c.row_stride * th_bytes(type), 0); /* gemv may keep a NaN. */
    }
    job->gemv(blas_letter(&a), plain ? &m : &k, plain ? &k : &m, &factors[0], a.data,
              &(int){leading(&a)}, b.data, &(int){(int)b.row_stride}, &factors[1], c.data,
              &(int){(int)c.row_stride});
  } else {
    job->gemm(blas_letter(&a), blas_letter(&b), &m, &(int){(int)c.columns}, &k, &factors[0], a.data,
              &(int){leading(&a)}, b.data, &(int){leading(&b)}, &factors[1], c.data,
              &(int){leading(&c)});
  }
}

static th_matrices part_of(th_matrices m, th_type type, int64_t matrix, int64_t row, int64_t rows,
                           int64_t column, int64_t columns) {
  m.data +=
      (matrix * m.batch_stride + row * m.row_stride + column * m.column_stride) * th_bytes(type);
  m.rows = rows;
  m.columns = columns;
  return m;
}

static void tile_task(int64_t number, void *context) {
  const product_job *job = context;
  const th_product_task *task = job->task;
  const int64_t column = number % job->column_tiles * TILE;
  const int64_t row = number / job->column_tiles % job->row_tiles * TILE;
  const int64_t first = number / job->column_tiles / job->row_tiles;
  const int64_t rows = th_smaller(TILE, task->c.rows - row);
  const int64_t columns = th_smaller(TILE, task->c.columns - column);
  const int64_t inner = task->a.columns;
  const int64_t end = task->c.count == 1 ? task->a.count : first + 1;
  for (int64_t matrix = first; matrix < end; matrix++) {
    multiply_tile(job, part_of(task->c, task->type, first, row, rows, column, columns),
                  matrix == first ? task->beta : 1,
                  part_of(task->a, task->type, matrix, row, rows, 0, inner),
                  part_of(task->b, task->type, matrix, 0, inner, column, columns));
  }
}

static th_status find_routines(product_job *job) {
  static _Atomic(th_routine *) found[2][2];
  _Atomic(th_routine *) *routines = found[job->task->type == TH_DOUBLE];
  for (int i = 0; i < 2; i++) {
    th_routine *routine = routines[i];
    if (routine == NULL) {
      TH_TRY(th_openblas_routine(&routine, i == 0 ? "gemm" : "gemv", job->task->type));
      routines[i] = routine;
    }
  }
  job->gemm = (gemm_routine *)atomic_load(&routines[0]);
  job->gemv = (gemv_routine *)atomic_load(&routines[1]);
  return TH_OK;
}

th_status th_cpu_multiply(const th_product_task *task) {
  /* OpenBLAS has working memory for only so many callers at once. */
  enum { MAX_CALLERS = 64 };
  const th_matrices *c = &task->c;
  product_job job = {task, NULL, NULL, (c->rows - 1) / TILE + 1, (c->columns - 1) / TILE + 1};
  if (task->type != TH_LONG) {
    TH_TRY(find_routines(&job));
  }
  const int threads =
      th_threads_for(c->count * c->rows * c->columns, task->a.columns / PRODUCTS_PER_ADDITION + 1);
  const int before = th_library_threads(1);
  th_parallel((int)th_smaller(threads, MAX_CALLERS), c->count * job.row_tiles * job.column_tiles,
              tile_task, &job);
  th_library_threads(before);
  return TH_OK;
}
