/* Matrix products: their shares for threads, and OpenBLAS for a matrix by a vector. */
#include <stdatomic.h>

#include "cpu/cpu.h"
#include "cpu/openblas.h"

/* About this many multiplications take the time of one element-wise addition. */
enum { PRODUCTS_PER_ADDITION = 16 };
/* A share is whole tiles of the product's loops. */
enum { ROW_UNIT = 6, COLUMN_UNIT_BYTES = 256, SMALL_ROOM = 32768 };
/* OpenBLAS's bits depend on where a vector is cut, so its pieces are fixed. It has working memory
 * for only so many callers at once, and a small product does not repay the call. */
enum { VECTOR_PIECE = 256, MAX_CALLERS = 64, SMALL_MATRIX = 256 };

typedef void gemv_routine(const char *, const int *, const int *, const void *, const void *,
                          const int *, const void *, const int *, const void *, void *,
                          const int *);

/* Each matrix of the result is cut into a grid of pieces. */
typedef struct product_job {
  th_product_task task;
  gemv_routine *gemv;
  int64_t piece_rows, piece_columns;
  int64_t down, across;
  int threads;
  char *room; /* NULL if that on the stack is enough. */
} product_job;

static int64_t covering(int64_t length, int64_t unit) { return (length - 1) / unit + 1; }

static void transpose_task(th_product_task *task) {
  const th_matrices left = th_transposed(task->b);
  task->b = th_transposed(task->a);
  task->a = left;
  task->c = th_transposed(task->c);
}

/* The result and `b` are columns. */
static void multiply_vector(gemv_routine *gemv, const th_product_task *task) {
  const th_matrices *a = &task->a;
  const th_matrices *c = &task->c;
  const bool by_column = a->row_stride == 1 && a->column_stride >= a->rows;
  const int sizes[] = {(int)a->rows, (int)a->columns};
  th_scalar factors[2] = {{0}, {0}};
  th_store(task->type, &factors[0], task->alpha);
  th_store(task->type, &factors[1], task->beta);
  for (int64_t i = 0; task->beta == 0 && i < c->rows; i++) {
    th_store(task->type, c->data + i * c->row_stride * th_bytes(task->type),
             0); /* gemv may keep a NaN. */
  }
  gemv(by_column ? "N" : "T", &sizes[!by_column], &sizes[by_column], &factors[0], a->data,
       &(int){(int)(by_column ? a->column_stride : a->row_stride)}, task->b.data,
       &(int){(int)task->b.row_stride}, &factors[1], c->data, &(int){(int)c->row_stride});
}

/* Does one matrix of the result, which may be the sum over a batch. */
static void multiply_matrix(const product_job *job, th_product_task task, int64_t matrix,
                            void *room) {
  const int64_t bytes = th_bytes(task.type);
  const int64_t terms = task.c.count == 1 ? task.a.count : 1;
  task.c.data += matrix * task.c.batch_stride * bytes;
  for (int64_t term = 0, step = matrix; term < terms; term++, step = 1) {
    task.beta = term > 0 ? 1 : task.beta;
    task.a.data += step * task.a.batch_stride * bytes;
    task.b.data += step * task.b.batch_stride * bytes;
    if (job->gemv != NULL) {
      multiply_vector(job->gemv, &task);
    } else {
      th_cpu_loops->product[task.type](&task, room, th_cpu_loops->transpose[task.type]);
    }
  }
}

static void multiply_share(int64_t share, void *context) {
  const product_job *job = context;
  const th_product_task *whole = &job->task;
  const int64_t grid = job->down * job->across;
  const int64_t end = th_share_start(whole->c.count * grid, job->threads, share + 1);
  alignas(TH_LINE_BYTES) char small_room[SMALL_ROOM];
  void *room = job->room != NULL ? job->room + share * TH_PRODUCT_ROOM : small_room;
  for (int64_t piece = th_share_start(whole->c.count * grid, job->threads, share); piece < end;
       piece++) {
    if (grid == 1) {
      multiply_matrix(job, *whole, piece, room);
      continue;
    }
    const int64_t row = piece % job->down * job->piece_rows;
    const int64_t column = piece % grid / job->down * job->piece_columns;
    const int64_t rows = th_smaller(job->piece_rows, whole->c.rows - row);
    const int64_t columns = th_smaller(job->piece_columns, whole->c.columns - column);
    th_product_task task = *whole;
    task.c = th_part_of(task.c, task.type, row, rows, column, columns);
    task.a = th_part_of(task.a, task.type, row, rows, 0, task.a.columns);
    task.b = th_part_of(task.b, task.type, 0, task.b.rows, column, columns);
    multiply_matrix(job, task, piece / grid, room);
  }
}

/* The grid that leaves the busiest thread least to do. Each piece packs its own columns of `b`. */
static void choose_grid(product_job *job) {
  enum { PACKING_ROWS = 16 };
  const th_matrices *c = &job->task.c;
  const int64_t unit = COLUMN_UNIT_BYTES / th_bytes(job->task.type);
  int64_t least = INT64_MAX;
  for (int64_t across = 1; across <= job->threads; across++) {
    const int64_t columns = th_smaller(c->columns, covering(c->columns, across * unit) * unit);
    const int64_t down = covering(job->threads / across, c->count);
    const int64_t rows = th_smaller(c->rows, covering(c->rows, down * ROW_UNIT) * ROW_UNIT);
    const int64_t pieces = c->count * covering(c->rows, rows) * covering(c->columns, columns);
    const int64_t cost = covering(pieces, job->threads) * (rows + PACKING_ROWS) * columns;
    if (cost < least) {
      least = cost;
      job->piece_rows = rows;
      job->piece_columns = columns;
    }
  }
}

static void run(product_job *job) {
  const th_matrices *c = &job->task.c;
  job->down = job->piece_rows >= c->rows ? 1 : covering(c->rows, job->piece_rows);
  job->across = job->piece_columns >= c->columns ? 1 : covering(c->columns, job->piece_columns);
  job->threads = (int)th_smaller(job->threads, c->count * job->down * job->across);
  th_parallel(job->threads, job->threads, multiply_share, job);
}

static th_status multiply_vectors(product_job *job) {
  static _Atomic(th_routine *) found[TH_TYPE_COUNT];
  th_routine *routine = found[job->task.type];
  if (routine == NULL) {
    TH_TRY(th_openblas_routine(&routine, "gemv", job->task.type));
    found[job->task.type] = routine;
  }
  if (job->task.c.columns > 1) {
    transpose_task(&job->task);
  }
  const th_matrices *a = &job->task.a;
  job->gemv = (gemv_routine *)routine;
  job->piece_rows = VECTOR_PIECE;
  job->threads =
      (int)th_smaller(MAX_CALLERS, th_threads_for(job->task.c.count * a->rows, a->columns / 2));
  const int before = th_library_threads(1);
  run(job);
  th_library_threads(before);
  return TH_OK;
}

th_status th_cpu_multiply(const th_product_task *task) {
  product_job job = {.task = *task, .piece_rows = INT64_MAX, .piece_columns = INT64_MAX};
  const th_matrices *c = &job.task.c;
  const int64_t inner = task->a.columns;
  if ((c->rows == 1 || c->columns == 1) && task->type != TH_LONG &&
      c->rows * c->columns * inner > SMALL_MATRIX) {
    return multiply_vectors(&job);
  }
  if (c->columns > 1 && c->column_stride != 1) {
    transpose_task(&job.task);
  }
  job.threads = th_threads_for(c->count * c->rows * c->columns, inner / PRODUCTS_PER_ADDITION + 1);
  if (job.threads > 1) {
    choose_grid(&job);
  }
  TH_SCRATCH(scratch);
  if (covering(c->columns * th_bytes(task->type), TH_LINE_BYTES) * inner >
      SMALL_ROOM / TH_LINE_BYTES) {
    TH_TRY(th_allocate(scratch, TH_SHAPE(job.threads, TH_PRODUCT_ROOM)));
    job.room = th_first(scratch);
  }
  run(&job);
  return TH_OK;
}
