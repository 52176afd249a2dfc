/* Squared distances that a matrix product got too roughly, done again from the differences. */
#include "cpu/cpu.h"

typedef struct distances_job {
  const th_tensor *squares, *a, *b, *bounds;
} distances_job;

static void mend_row(int64_t row, void *context) {
  const distances_job *job = context;
  const th_type type = job->a->type;
  const int64_t bytes = th_bytes(type);
  const int64_t width = job->a->size[1];
  const int64_t columns = job->b->size[0];
  char *squares = th_first(job->squares) + row * columns * bytes;
  const char *bound = th_first(job->bounds) + row * bytes;
  th_terms terms = {.a = th_first(job->a) + row * width * bytes,
                    .count = width,
                    .numbers = (const double[]){0, 0},
                    .rows = 1};
  for (int64_t at = 0; at < columns; at++) {
    at += th_cpu_loops->extremes[type]->skip(squares + at * bytes, columns - at, bound, true);
    if (at < columns) {
      th_scalar total = {.real = 0};
      terms.b = th_first(job->b) + at * width * bytes;
      th_cpu_loops->reduce[type][TH_REDUCTION_squared_distance].fold(&total, &terms);
      th_store(type, squares + at * bytes, total.real);
    }
  }
}

void th_cpu_mend_distances(const th_tensor *squares, const th_tensor *a, const th_tensor *b,
                           const th_tensor *bounds) {
  th_parallel(th_threads_for(a->size[0], b->size[0]), a->size[0], mend_row,
              &(distances_job){squares, a, b, bounds});
}
