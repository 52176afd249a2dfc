/* Matrix products: the choice of a loop, and the shares for threads. */
#include "cpu/cpu.h"

/* About this many multiplications take the time of one element-wise addition. */
enum { PRODUCTS_PER_ADDITION = 16 };
/* A share is whole tiles of the product's loops, and whole cache lines of a thin result. */
enum { ROW_UNIT = 6, COLUMN_UNIT_BYTES = 256, THIN_ROW_UNIT = 16 };

/* Each matrix of the result is cut into a grid of pieces. */
typedef struct product_job {
  th_product_task task;
  th_product_form form;
  th_product_loop *loop;
  int64_t piece_rows, piece_columns;
  int64_t down, across;
  int threads;
  char *room; /* NULL if that on the stack is enough. */
} product_job;

static void transpose_job(product_job *job) {
  const th_matrices left = th_transposed(job->task.b);
  job->task.b = th_transposed(job->task.a);
  job->task.a = left;
  job->task.c = th_transposed(job->task.c);
  job->form = (th_product_form){job->form.b, job->form.a, job->form.reach};
}

/* Does one matrix of the result, which may be the sum over a batch. */
static void multiply_matrix(const product_job *job, th_product_task task, int64_t matrix,
                            void *room) {
  const int64_t terms = task.c.count == 1 ? task.a.count : 1;
  task.c.data += matrix * task.c.batch_stride * th_bytes(task.type);
  for (int64_t term = 0, step = matrix; term < terms; term++, step = 1) {
    task.beta = term > 0 ? 1 : task.beta;
    task.a.data += step * task.a.batch_stride * th_bytes(job->form.a);
    task.b.data += step * task.b.batch_stride * th_bytes(job->form.b);
    job->loop(&task, job->form, room);
  }
}

static void multiply_share(int64_t share, void *context) {
  const product_job *job = context;
  const th_product_task *whole = &job->task;
  const int64_t grid = job->down * job->across;
  const int64_t end = th_share_start(whole->c.count * grid, job->threads, share + 1);
  alignas(TH_LINE_BYTES) char small_room[TH_SMALL_ROOM];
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
    task.a = th_part_of(task.a, job->form.a, row, rows, 0, task.a.columns);
    task.b = th_part_of(task.b, job->form.b, 0, task.b.rows, column, columns);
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
    const int64_t columns = th_smaller(c->columns, th_covering(c->columns, across * unit) * unit);
    const int64_t down = th_covering(job->threads / across, c->count);
    const int64_t rows = th_smaller(c->rows, th_covering(c->rows, down * ROW_UNIT) * ROW_UNIT);
    const int64_t pieces = c->count * th_covering(c->rows, rows) * th_covering(c->columns, columns);
    const int64_t cost = th_covering(pieces, job->threads) * (rows + PACKING_ROWS) * columns;
    if (cost < least) {
      least = cost;
      job->piece_rows = rows;
      job->piece_columns = columns;
    }
  }
}

static void run(product_job *job) {
  const th_matrices *c = &job->task.c;
  job->down = job->piece_rows >= c->rows ? 1 : th_covering(c->rows, job->piece_rows);
  job->across = job->piece_columns >= c->columns ? 1 : th_covering(c->columns, job->piece_columns);
  job->threads = (int)th_smaller(job->threads, c->count * job->down * job->across);
  th_parallel(job->threads, job->threads, multiply_share, job);
}

/* Whether a matrix by so few columns is done sooner than the matrix could be packed for tiles. */
static bool is_thin(const th_matrices *a, int64_t columns) {
  enum { SMALL_MATRIX = 256, SHORT_ROW = 8, LONG_ROW = 128, LONG_COLUMN = 256 };
  enum { FEW_FOR_ROWS = 8, FEW_FOR_COLUMNS = 4 };
  if (columns == 1) {
    return a->rows * a->columns > SMALL_MATRIX && a->columns >= SHORT_ROW;
  }
  return a->column_stride == 1
             ? columns <= FEW_FOR_ROWS && a->columns >= LONG_ROW
             : columns <= FEW_FOR_COLUMNS && a->rows >= LONG_COLUMN && a->columns >= SHORT_ROW;
}

static void multiply_thin(product_job *job) {
  const th_matrices *a = &job->task.a;
  const int64_t matrices = job->task.c.count;
  job->loop = th_cpu_loops->thin_product[job->task.type];
  job->threads = th_threads_for(matrices * a->rows, a->columns * job->task.c.columns / 2);
  const int64_t pieces = th_covering(job->threads, matrices);
  job->piece_rows = th_covering(a->rows, pieces * THIN_ROW_UNIT) * THIN_ROW_UNIT;
  run(job);
}

/* Whether the task is a large matrix by its own transpose, and gives a new result. */
static bool is_symmetric(const product_job *job) {
  enum { LEAST_SIDE = 32, LEAST_INNER = 32 };
  const th_product_task *task = &job->task;
  return task->a.data == task->b.data && task->a.row_stride == task->b.column_stride &&
         task->a.column_stride == task->b.row_stride && task->c.rows == task->c.columns &&
         job->form.a == job->form.b && task->a.count == 1 && task->beta == 0 &&
         task->c.rows >= LEAST_SIDE && task->a.columns >= LEAST_INNER;
}

/* The column at which a share of the upper triangle starts, so that all have the same area. */
static int64_t triangle_start(const product_job *job, int64_t share) {
  const int64_t side = job->task.c.columns;
  const int64_t unit = TH_LINE_BYTES / th_bytes(job->task.type);
  const double lines = round(sqrt((double)share / job->threads) * (double)side / (double)unit);
  return share == job->threads ? side : th_smaller(side, (int64_t)lines * unit);
}

/* Computes some columns down to the diagonal, and mirrors them into the rows of those numbers. */
static void multiply_triangle(int64_t share, void *context) {
  enum { BAND = 16 };
  const product_job *job = context;
  const int64_t first = triangle_start(job, share);
  const int64_t end = triangle_start(job, share + 1);
  const th_matrices c = job->task.c;
  th_product_task task = job->task;
  task.c = th_part_of(c, task.type, 0, end, first, end - first);
  task.a = th_part_of(task.a, job->form.a, 0, end, 0, task.a.columns);
  task.b = th_part_of(task.b, job->form.b, 0, task.b.rows, first, end - first);
  job->loop(&task, (th_product_form){job->form.a, job->form.b, first},
            job->room + share * TH_PRODUCT_ROOM);
  const int64_t bytes = th_bytes(task.type);
  const int64_t step = c.row_stride * bytes;
  for (int64_t band = first; band < end; band += BAND) {
    const int64_t rows = th_smaller(BAND, end - band);
    th_cpu_loops->transpose[task.type](c.data + band * step, step, c.data + band * bytes, step,
                                       band, rows);
    for (int64_t row = band + 1; row < band + rows; row++) {
      th_cpu_loops->cast[task.type][task.type](c.data + row * step + band * bytes, bytes,
                                               c.data + band * step + row * bytes, step,
                                               row - band);
    }
  }
}

th_status th_cpu_multiply_mixed(const th_product_task *task, th_type a_type, th_type b_type) {
  product_job job = {.task = *task,
                     .form = {a_type, b_type, task->c.rows + task->c.columns},
                     .loop = th_cpu_loops->product[task->type],
                     .piece_rows = INT64_MAX,
                     .piece_columns = INT64_MAX};
  const th_matrices *c = &job.task.c;
  const int64_t inner = task->a.columns;
  const bool wide = c->columns > c->rows;
  const th_matrices large = wide ? th_transposed(task->b) : task->a;
  if (task->type != TH_LONG && is_thin(&large, wide ? c->rows : c->columns)) {
    if (wide) {
      transpose_job(&job);
    }
    multiply_thin(&job);
    return TH_OK;
  }
  if (c->columns > 1 && c->column_stride != 1) {
    transpose_job(&job);
  }
  job.threads = th_threads_for(c->count * c->rows * c->columns, inner / PRODUCTS_PER_ADDITION + 1);
  const bool symmetric = is_symmetric(&job);
  if (!symmetric && a_type == TH_FLOAT && b_type == TH_FLOAT && th_multiply_by_onednn(&job.task)) {
    return TH_OK;
  }
  TH_SCRATCH(scratch);
  if (symmetric || th_covering(c->columns * th_bytes(task->type), TH_LINE_BYTES) * inner >
                       TH_SMALL_ROOM / TH_LINE_BYTES) {
    TH_TRY(th_allocate(scratch, TH_SHAPE(job.threads, TH_PRODUCT_ROOM)));
    job.room = th_first(scratch);
  }
  if (symmetric) {
    th_parallel(job.threads, job.threads, multiply_triangle, &job);
    return TH_OK;
  }
  if (job.threads > 1) {
    choose_grid(&job);
  }
  run(&job);
  return TH_OK;
}

/* Two cache lines of columns at a time, which the small room holds at any depth that the loop
 * takes. */
void th_multiply_without_room(const th_product_task *task) {
  alignas(TH_LINE_BYTES) char room[TH_SMALL_ROOM];
  const int64_t most = TH_LINE_BYTES / th_bytes(task->type) * 2;
  const th_product_form form = {task->type, task->type, task->c.rows + task->c.columns};
  for (int64_t column = 0; column < task->c.columns; column += most) {
    const int64_t columns = th_smaller(most, task->c.columns - column);
    th_product_task part = *task;
    part.c = th_part_of(task->c, task->type, 0, task->c.rows, column, columns);
    part.b = th_part_of(task->b, task->type, 0, task->b.rows, column, columns);
    th_cpu_loops->product[task->type](&part, form, room);
  }
}

/* Whether it is one product that takes less time to do than to plan. */
static bool is_tiny(const th_product_task *task) {
  enum { TINY_SIDE = 16 };
  return task->a.count == 1 && task->c.column_stride == 1 && task->c.rows <= TINY_SIDE &&
         task->c.columns <= TINY_SIDE && task->a.columns <= TINY_SIDE;
}

th_status th_cpu_multiply(const th_product_task *task) {
  if (is_tiny(task)) {
    th_multiply_without_room(task);
    return TH_OK;
  }
  return th_cpu_multiply_mixed(task, task->type, task->type);
}
