/* Large Float products by oneDNN, where its AVX-512 kernels beat our own loops. The tiles follow
 * from the sizes alone, so the thread count changes no bit. */
#include "cpu/cpu.h"

#ifndef TH_ONEDNN_PATH

bool th_multiply_by_onednn(const th_product_task *task) {
  (void)task;
  return false;
}

#else

#include "cpu/onednn/library.h"

/* Fewer tiles would leave threads idle, and smaller ones would spend their time in packing. */
enum { TILE_ROWS = 256, TILE_COLUMNS = 512, LEAST_TILES = 8, LEAST_INNER = 256 };

typedef struct tiled_job {
  const th_product_task *task;
  int64_t down, across;
} tiled_job;

/* Where part `number` of a side starts: the parts are near equal, in whole vectors. */
static int64_t part_start(int64_t length, int64_t parts, int64_t number) {
  enum { LANES = 16 };
  return th_smaller(length, th_share_start(th_covering(length, LANES), parts, number) * LANES);
}

static char order_of(const th_matrices *m) { return m->column_stride == 1 ? 'N' : 'T'; }

static int64_t leading_stride(const th_matrices *m) {
  return m->column_stride == 1 ? m->row_stride : m->column_stride;
}

static void multiply_tile(int64_t number, void *context) {
  const tiled_job *job = context;
  th_product_task t = *job->task;
  const int64_t row = part_start(t.c.rows, job->down, number % job->down);
  const int64_t column = part_start(t.c.columns, job->across, number / job->down);
  const int64_t rows = part_start(t.c.rows, job->down, number % job->down + 1) - row;
  const int64_t columns = part_start(t.c.columns, job->across, number / job->down + 1) - column;
  t.c = th_part_of(t.c, TH_FLOAT, row, rows, column, columns);
  t.a = th_part_of(t.a, TH_FLOAT, row, rows, 0, t.a.columns);
  t.b = th_part_of(t.b, TH_FLOAT, 0, t.b.rows, column, columns);
  if (th_dnnl.sgemm(order_of(&t.a), order_of(&t.b), rows, columns, t.a.columns, (float)t.alpha,
                    (const float *)t.a.data, leading_stride(&t.a), (const float *)t.b.data,
                    leading_stride(&t.b), (float)t.beta, (float *)t.c.data,
                    t.c.row_stride) != dnnl_success) {
    /* It found no memory for its panels. */
    th_multiply_without_room(&t);
  }
}

bool th_multiply_by_onednn(const th_product_task *task) {
  const th_matrices *c = &task->c;
  const tiled_job job = {task, th_covering(c->rows, TILE_ROWS),
                         th_covering(c->columns, TILE_COLUMNS)};
  /* With a factor of 0, it would not pass on the NaNs in the matrices. */
  if (c->rows < TILE_ROWS || c->columns < TILE_COLUMNS || task->a.columns < LEAST_INNER ||
      job.down * job.across < LEAST_TILES || task->a.count > 1 || (float)task->alpha == 0 ||
      strcmp(th_cpu_level(), "avx512") != 0 || !th_load_onednn()) {
    return false;
  }
  const int threads = th_team_size();
  const int before = th_library_threads(1);
  th_parallel(threads, job.down * job.across, multiply_tile, (void *)&job);
  th_library_threads(before);
  return true;
}

#endif
