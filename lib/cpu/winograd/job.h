/* Convolution by Winograd's method, which multiplies about half as often as the plain one. Tiles
 * and filters are transformed, and each of their terms is then a matrix product over the channels.
 * This goes a piece of the batch at a time, so no whole array is reordered.
 *
 * The order of every sum follows from the sizes alone, so the thread count changes no bit. */
#ifndef TH_CPU_WINOGRAD_JOB_H
#define TH_CPU_WINOGRAD_JOB_H

#include <stdatomic.h>

#include "cpu/layers/convolution.h"
#include "cpu/loops/winograd.h"

/* The target's channels go in panels, which are as wide as a tile of the matrix product. */
enum { TH_PANEL_BYTES = 4 * TH_LINE_BYTES };

/* The terms of this many tiles stay in the second cache, and still repay a pass over the filters.
 */
enum { TH_CHUNK_TILES = 120 };

/* A packed batch of pictures, and which of its channels are meant. */
typedef struct th_planes {
  char *data;
  int64_t channels, rows, columns;
  int64_t first, count;
} th_planes;

typedef struct th_winograd_job {
  const th_convolution_task *task;
  const th_winograd_loops *loops;
  th_winograd_sides sides;
  int64_t bytes, terms;
  /* For the weight's gradient, the target is read too. */
  th_planes source, target;
  int64_t padding[2];
  int64_t down, across; /* The tiles of a picture. */
  /* A piece is a band of rows of tiles, or a few whole pictures. */
  int64_t pictures, band, bands, pieces;
  int64_t panels, panel; /* How many, and the channels in each but the last. */
  /* The work is a grid: runs of pieces, by runs of panels, by runs of the source's channels. */
  int64_t runs, target_parts, source_parts;
  int threads;
  /* For each panel and term, a matrix with a row for each channel of the source. The weight's
   * gradient has such a set for each run of pieces. */
  char *filters;
  int64_t filter_row_bytes, filter_matrix_bytes, filter_set_bytes;
  /* Each thread has room for the pixels and the terms of the source and of the target. */
  char *room;
  int64_t room_bytes[4];
  atomic_bool not_finite;
} th_winograd_job;

/* An odd number of lines keeps the terms' matrices out of each other's cache sets. */
static inline int64_t th_term_matrix_bytes(int64_t rows, int64_t row_bytes) {
  return (rows * row_bytes / TH_LINE_BYTES | 1) * TH_LINE_BYTES;
}

static inline int64_t th_panel_width(const th_winograd_job *job, int64_t panel) {
  return th_smaller(job->panel, job->target.channels - panel * job->panel);
}

/* One channel's row in the first of a panel's matrices of filters. */
static inline char *th_filter_row(const th_winograd_job *job, int64_t panel, int64_t channel) {
  return job->filters + panel * job->terms * job->filter_matrix_bytes +
         channel * job->filter_row_bytes;
}

/* Does one thread's share of the grid. The context is the job. */
th_task th_winograd_share;

#endif
