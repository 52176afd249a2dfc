/* The work on one piece: turn its planes into pixels, transform its tiles, and multiply. */
#include "cpu/winograd/job.h"

/* One thread's part of a piece. */
typedef struct piece {
  th_winograd_job *job;
  th_planes source, target;
  int64_t first_panel, end_panel;
  int64_t first_picture, pictures, first_row, rows;
  char *source_pixels, *target_pixels, *source_terms, *target_terms;
} piece;

/* The first pixel of a tile, along the rows (0) or the columns (1). */
static int64_t tile_start(const th_winograd_job *job, bool is_source, int axis, int64_t tile) {
  return is_source ? tile * job->sides.step - job->padding[axis] : tile * job->sides.target;
}

/* The rows of a picture that a piece needs, and the first of them. */
static th_pixels pixels_of(const piece *p, bool is_source, int64_t *first) {
  const th_planes *own = is_source ? &p->source : &p->target;
  const int64_t top = tile_start(p->job, is_source, 0, p->first_row);
  const int64_t bottom = tile_start(p->job, is_source, 0, p->first_row + p->rows - 1) +
                         (is_source ? p->job->sides.source : p->job->sides.target);
  *first = top > 0 ? top : 0;
  return (th_pixels){is_source ? p->source_pixels : p->target_pixels,
                     th_smaller(own->rows, bottom) - *first, own->columns,
                     th_whole_lines(own->count * p->job->bytes)};
}

/* Moves a piece between its planes and pixels that have their channels side by side. */
static void turn(const piece *p, bool is_source, bool to_planes) {
  const th_planes *own = is_source ? &p->source : &p->target;
  th_transpose_loop *transpose = th_cpu_loops->transpose[p->job->task->type];
  int64_t first = 0;
  const th_pixels pixels = pixels_of(p, is_source, &first);
  const int64_t count = pixels.rows * pixels.columns;
  const int64_t plane_bytes = own->rows * own->columns * p->job->bytes;
  for (int64_t i = 0; i < p->pictures; i++) {
    char *planes = own->data + ((p->first_picture + i) * own->channels + own->first) * plane_bytes +
                   first * own->columns * p->job->bytes;
    char *picture = pixels.data + i * count * pixels.step;
    if (to_planes) {
      transpose(planes, plane_bytes, picture, pixels.step, count, own->count);
    } else {
      transpose(picture, pixels.step, planes, plane_bytes, own->count, count);
    }
  }
}

/* In place of the number of a panel of the target. */
enum { SOURCE = -1 };

/* The matrices that hold the terms of `count` tiles. */
static th_matrices terms_of(const piece *p, int64_t panel, int64_t count) {
  const int64_t bytes = p->job->bytes;
  const int64_t channels = panel == SOURCE ? p->source.count : th_panel_width(p->job, panel);
  const int64_t row_bytes = th_whole_lines(channels * bytes);
  return (th_matrices){
      panel == SOURCE ? p->source_terms : p->target_terms, p->job->terms,     count, channels,
      th_term_matrix_bytes(count, row_bytes) / bytes,      row_bytes / bytes, 1};
}

/* Runs a loop on the tiles from `first` that have these terms. */
static void on_tiles(const piece *p, th_tiles_loop *loop, int64_t panel, int64_t first,
                     const th_matrices *terms) {
  th_winograd_job *job = p->job;
  const bool is_source = panel == SOURCE;
  const int64_t channel = is_source ? p->source.first : panel * job->panel;
  int64_t first_held = 0;
  th_tiles tiles = {
      .pixels = pixels_of(p, is_source, &first_held),
      .channels = terms->columns,
      .terms = {terms->data, terms->row_stride * job->bytes},
      .matrix_step = terms->batch_stride * job->bytes,
      .bias = job->task->bias != NULL ? job->task->bias + channel * job->bytes : NULL};
  char *const pixels = tiles.pixels.data + (is_source ? 0 : channel - p->target.first) * job->bytes;
  const int64_t picture_bytes = tiles.pixels.rows * tiles.pixels.columns * tiles.pixels.step;
  int64_t picture = first / job->across / p->rows;
  int64_t row = first / job->across % p->rows;
  int64_t column = first % job->across;
  for (int64_t done = 0; done < terms->rows; done += tiles.count, column = 0) {
    tiles.count = th_smaller(terms->rows - done, job->across - column);
    tiles.pixels.data = pixels + picture * picture_bytes;
    tiles.top = tile_start(job, is_source, 0, p->first_row + row) - first_held;
    tiles.left = tile_start(job, is_source, 1, column);
    tiles.terms.data = terms->data + done * tiles.terms.step;
    if (!loop(&tiles)) {
      job->not_finite = true;
    }
    row = row + 1 < p->rows ? row + 1 : 0;
    picture += row == 0;
  }
}

static void multiply_terms(const th_winograd_job *job, th_product_task task) {
  /* With whole vectors in its rows, `b` is read where it lies. */
  task.c.columns = task.b.columns =
      th_covering(task.b.columns, job->loops->lanes) * job->loops->lanes;
  const th_product_form form = {task.type, task.type, task.c.rows + task.c.columns};
  for (int term = 0; term < job->terms; term++) {
    th_cpu_loops->product[task.type](&task, form, NULL);
    task.c.data += task.c.batch_stride * job->bytes;
    task.a.data += task.a.batch_stride * job->bytes;
    task.b.data += task.b.batch_stride * job->bytes;
  }
}

static void do_chunk(const piece *p, int64_t run, int64_t first, int64_t count, bool starts_run) {
  const th_winograd_job *job = p->job;
  const th_type type = job->task->type;
  const th_matrices source = terms_of(p, SOURCE, count);
  on_tiles(p, job->loops->from_inputs, SOURCE, first, &source);
  for (int64_t panel = p->first_panel; panel < p->end_panel; panel++) {
    const th_matrices target = terms_of(p, panel, count);
    th_matrices filters = {th_filter_row(job, panel, p->source.first),
                           job->terms,
                           source.columns,
                           target.columns,
                           job->filter_matrix_bytes / job->bytes,
                           job->filter_row_bytes / job->bytes,
                           1};
    if (job->task->pass == TH_TO_WEIGHT) {
      filters.data += run * job->filter_set_bytes;
      on_tiles(p, job->loops->from_gradients, panel, first, &target);
      multiply_terms(
          job, (th_product_task){type, !starts_run, 1, filters, th_transposed(source), target});
    } else {
      multiply_terms(job, (th_product_task){type, 0, 1, target, source, filters});
      on_tiles(p, job->loops->to_outputs, panel, first, &target);
    }
  }
}

static void do_piece(piece *p, int64_t number, int64_t run, bool starts_run) {
  const th_winograd_job *job = p->job;
  p->first_picture = number / job->bands * job->pictures;
  p->pictures = th_smaller(job->pictures, job->task->batch - p->first_picture);
  p->first_row = number % job->bands * job->band;
  p->rows = th_smaller(job->band, job->down - p->first_row);
  turn(p, true, false);
  if (job->task->pass == TH_TO_WEIGHT) {
    turn(p, false, false);
  }
  const int64_t tiles = p->pictures * p->rows * job->across;
  const int64_t chunks = th_covering(tiles, TH_CHUNK_TILES);
  for (int64_t chunk = 0; chunk < chunks; chunk++) {
    const int64_t first = th_share_start(tiles, chunks, chunk);
    do_chunk(p, run, first, th_share_start(tiles, chunks, chunk + 1) - first,
             starts_run && chunk == 0);
  }
  if (job->task->pass != TH_TO_WEIGHT) {
    turn(p, false, true);
  }
}

static void take_channels(piece *p, int64_t target_part, int64_t source_part) {
  const th_winograd_job *job = p->job;
  p->first_panel = th_share_start(job->panels, job->target_parts, target_part);
  p->end_panel = th_share_start(job->panels, job->target_parts, target_part + 1);
  p->target.first = p->first_panel * job->panel;
  p->target.count = th_smaller(p->end_panel * job->panel, p->target.channels) - p->target.first;
  p->source.first = th_share_start(p->source.channels, job->source_parts, source_part);
  p->source.count =
      th_share_start(p->source.channels, job->source_parts, source_part + 1) - p->source.first;
}

void th_winograd_share(int64_t number, void *context) {
  th_winograd_job *job = context;
  const int64_t *room = job->room_bytes;
  piece p = {.job = job, .source = job->source, .target = job->target};
  p.source_pixels = job->room + number * (room[0] + room[1] + room[2] + room[3]);
  p.target_pixels = p.source_pixels + room[0];
  p.source_terms = p.target_pixels + room[1];
  p.target_terms = p.source_terms + room[2];
  const int64_t cells = job->runs * job->target_parts * job->source_parts;
  const int64_t end = th_share_start(cells, job->threads, number + 1);
  for (int64_t cell = th_share_start(cells, job->threads, number); cell < end; cell++) {
    const int64_t run = cell % job->runs;
    take_channels(&p, cell / job->runs % job->target_parts, cell / job->runs / job->target_parts);
    const int64_t first = th_share_start(job->pieces, job->runs, run);
    for (int64_t at = first; at < th_share_start(job->pieces, job->runs, run + 1); at++) {
      do_piece(&p, at, run, at == first);
    }
  }
}
