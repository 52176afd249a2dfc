/* Attention in tiles, with a softmax that is corrected as each tile of keys arrives.
 *
 * A tile of queries is transposed, so it is the packed right factor of every product, and keys and
 * values are read where they lie. The way back computes each tile's scores again. One thread does
 * all that adds to the same elements, so the thread count changes no bit. */
#include <stdatomic.h>

#include "cpu/layers/transformer.h"

/* A tile of scores stays in the first cache. Fewer queries than FEW_QUERIES would leave most lanes
 * of a vector idle, so each is done alone. */
enum { TILE_QUERIES = 64, TILE_KEYS = 96, FEW_QUERIES = 3, PRODUCTS_PER_ADDITION = 4 };

typedef struct attention_job {
  const th_attention_task *task;
  const th_transformer_loops *loops;
  int64_t queries, keys, size, value_size;
  int64_t group; /* The heads of q that share one of k and v. */
  int64_t pieces;
  int64_t room_bytes;
  char *room;
  _Atomic int64_t next_piece;
  _Atomic th_status status;
} attention_job;

/* Some queries of one head, and the working memory that is left for them. */
typedef struct query_tile {
  attention_job *job;
  int64_t head, first, count;
  int64_t width; /* The count, rounded up to whole cache lines. */
  char *room;
} query_tile;

/* Matrix number `head` of a tensor, counting through its leading dimensions in row-major order. */
static th_matrices matrix_of(const th_tensor *tensor, int64_t head) {
  const int last = tensor->rank - 1;
  int64_t offset = 0;
  for (int axis = last - 2; axis >= 0; axis--) {
    offset += head % tensor->size[axis] * tensor->stride[axis];
    head /= tensor->size[axis];
  }
  const int64_t rows = tensor->size[last - 1];
  const int64_t columns = tensor->size[last];
  return (th_matrices){.data = th_first(tensor) + offset * th_bytes(tensor->type),
                       .count = 1,
                       .rows = rows,
                       .columns = columns,
                       .row_stride = rows > 1 ? tensor->stride[last - 1] : columns,
                       .column_stride = columns > 1 ? tensor->stride[last] : 1};
}

/* The tile's own rows of a tensor that has one for each query. */
static th_matrices query_rows(const query_tile *tile, const th_tensor *tensor) {
  const th_matrices all = matrix_of(tensor, tile->head);
  return th_part_of(all, tensor->type, tile->first, tile->count, 0, all.columns);
}

static th_matrices key_rows(const query_tile *tile, const th_tensor *tensor, int64_t first,
                            int64_t count) {
  const th_matrices all = matrix_of(tensor, tile->head / tile->job->group);
  return th_part_of(all, tensor->type, first, count, 0, all.columns);
}

static char *logs_of(const query_tile *tile) {
  const th_tensor *logs = tile->job->task->logs;
  return th_first(logs) + (tile->head * tile->job->queries + tile->first) * th_bytes(logs->type);
}

static int64_t bytes_of(const query_tile *tile, int64_t elements) {
  return elements * th_bytes(tile->job->task->type);
}

/* Takes working memory for `rows` rows with a column for each query. */
static th_matrices take_rows(query_tile *tile, int64_t rows) {
  const th_matrices taken = {tile->room, 1, rows, tile->width, 0, tile->width, 1};
  tile->room += bytes_of(tile, rows * tile->width);
  return taken;
}

static th_matrices take_zeros(query_tile *tile, int64_t rows) {
  memset(tile->room, 0, (size_t)bytes_of(tile, rows * tile->width));
  return take_rows(tile, rows);
}

static void transpose(const query_tile *tile, th_matrices to, th_matrices from, int64_t rows,
                      int64_t columns) {
  th_cpu_loops->transpose[tile->job->task->type](to.data, bytes_of(tile, to.row_stride), from.data,
                                                 bytes_of(tile, from.row_stride), rows, columns);
}

static th_matrices take_transposed(query_tile *tile, th_matrices rows) {
  const th_matrices turned =
      (tile->count < tile->width ? take_zeros : take_rows)(tile, rows.columns);
  transpose(tile, turned, rows, rows.rows, rows.columns);
  return turned;
}

/* c = beta * c + alpha * a * b */
static void multiply(const query_tile *tile, th_matrices c, double beta, double alpha,
                     th_matrices a, th_matrices b) {
  const th_status status =
      th_cpu_multiply(&(th_product_task){tile->job->task->type, beta, alpha, c, a, b});
  if (status != TH_OK) {
    tile->job->status = status;
  }
}

/* The keys that the tile's last query may see. */
static int64_t keys_in_sight(const query_tile *tile) {
  const attention_job *job = tile->job;
  const int64_t later = job->task->causal ? job->queries - tile->first - tile->count : 0;
  return later < job->keys ? job->keys - later : 0;
}

/* Fills `scores` for as many keys as it has rows, from `key` on. */
static th_score_tile score(const query_tile *tile, th_matrices scores, int64_t key,
                           th_matrices turned_queries) {
  const attention_job *job = tile->job;
  const th_attention_task *task = job->task;
  multiply(tile, scores, 0, task->scale, key_rows(tile, task->k, key, scores.rows), turned_queries);
  th_sight sight = {
      .queries = tile->count,
      .ahead = task->causal ? job->keys - job->queries + tile->first - key : job->keys};
  if (task->mask != NULL) {
    const th_matrices mask = query_rows(tile, task->mask);
    sight.mask = (const uint8_t *)mask.data + key * mask.column_stride;
    sight.query_step = mask.row_stride;
    sight.key_step = mask.column_stride;
  }
  const th_score_tile scored = {scores.data, scores.rows, scores.columns};
  job->loops->hide(&scored, &sight);
  return scored;
}

static void attend_to_nothing(const query_tile *tile) {
  const th_matrices output = query_rows(tile, tile->job->task->output);
  memset(output.data, 0, (size_t)bytes_of(tile, output.rows * output.columns));
  for (int64_t i = 0; i < tile->count; i++) {
    th_store(tile->job->task->type, logs_of(tile) + bytes_of(tile, i), INFINITY);
  }
}

static th_matrices as_column(th_matrices row) {
  return (th_matrices){row.data, 1, row.columns, 1, 0, 1, 1};
}

static void attend_alone(query_tile *tile, int64_t keys) {
  const th_attention_task *task = tile->job->task;
  const th_matrices scores = take_rows(tile, keys);
  score(tile, scores, 0, as_column(query_rows(tile, task->q)));
  th_store(task->type, logs_of(tile), tile->job->loops->weigh_all(scores.data, keys));
  multiply(tile, as_column(query_rows(tile, task->output)), 0, 1,
           th_transposed(key_rows(tile, task->v, 0, keys)), scores);
}

static void attend_together(query_tile *tile, int64_t keys) {
  const attention_job *job = tile->job;
  const th_attention_task *task = job->task;
  const th_matrices queries = take_transposed(tile, query_rows(tile, task->q));
  const th_matrices output = take_rows(tile, job->value_size);
  th_matrices scores = take_rows(tile, TILE_KEYS);
  char *highest = take_rows(tile, 1).data;
  const th_running_softmax running = {highest, take_rows(tile, 1).data, output.data, output.rows};
  for (int64_t key = 0; key < keys; key += TILE_KEYS) {
    scores.rows = th_smaller(TILE_KEYS, keys - key);
    const th_score_tile scored = score(tile, scores, key, queries);
    job->loops->weigh(&scored, &running, key == 0);
    multiply(tile, output, key > 0, 1, th_transposed(key_rows(tile, task->v, key, scores.rows)),
             scores);
  }
  job->loops->finish(&running, tile->width);
  transpose(tile, query_rows(tile, task->output), output, output.rows, tile->count);
  memcpy(logs_of(tile), highest, (size_t)bytes_of(tile, tile->count));
}

static void attend_back(query_tile *tile, int64_t keys) {
  const attention_job *job = tile->job;
  const th_attention_task *task = job->task;
  const th_matrices queries = query_rows(tile, task->q);
  const th_matrices given = query_rows(tile, task->gradient);
  const th_matrices turned_queries = take_transposed(tile, queries);
  const th_matrices turned_given = take_transposed(tile, given);
  const th_matrices of_queries = take_zeros(tile, job->size);
  th_matrices weights = take_rows(tile, TILE_KEYS);
  th_matrices of_scores = take_rows(tile, TILE_KEYS);
  char *logs = take_zeros(tile, 1).data;
  char *dots = take_zeros(tile, 1).data;
  memcpy(logs, logs_of(tile), (size_t)bytes_of(tile, tile->count));
  job->loops->dot_rows(dots, given.data, query_rows(tile, task->output).data, tile->count,
                       job->value_size);
  for (int64_t key = 0; key < keys; key += TILE_KEYS) {
    const int64_t count = th_smaller(TILE_KEYS, keys - key);
    weights.rows = of_scores.rows = count;
    const th_score_tile scored = score(tile, weights, key, turned_queries);
    multiply(tile, of_scores, 0, 1, key_rows(tile, task->v, key, count), turned_given);
    job->loops->weigh_gradient(&scored, of_scores.data, logs, dots);
    multiply(tile, key_rows(tile, task->v_gradient, key, count), 1, 1,
             th_part_of(weights, task->type, 0, count, 0, tile->count), given);
    multiply(tile, key_rows(tile, task->k_gradient, key, count), 1, task->scale,
             th_part_of(of_scores, task->type, 0, count, 0, tile->count), queries);
    multiply(tile, of_queries, 1, task->scale, th_transposed(key_rows(tile, task->k, key, count)),
             of_scores);
  }
  transpose(tile, query_rows(tile, task->q_gradient), of_queries, job->size, tile->count);
}

static bool goes_alone(const attention_job *job) {
  return job->queries < FEW_QUERIES && job->task->gradient == NULL;
}

static int64_t tiles_of_head(const attention_job *job) {
  return goes_alone(job) ? job->queries : th_covering(job->queries, TILE_QUERIES);
}

static void do_tile(query_tile tile, int64_t number) {
  const attention_job *job = tile.job;
  const int64_t most = goes_alone(job) ? 1 : TILE_QUERIES;
  const int64_t unit = goes_alone(job) ? 1 : TH_LINE_BYTES / th_bytes(job->task->type);
  tile.head = number / tiles_of_head(job);
  tile.first = number % tiles_of_head(job) * most;
  tile.count = th_smaller(most, job->queries - tile.first);
  tile.width = (tile.count + unit - 1) / unit * unit;
  const int64_t keys = keys_in_sight(&tile);
  if (job->task->gradient != NULL) {
    attend_back(&tile, keys);
  } else if (keys == 0) {
    attend_to_nothing(&tile);
  } else {
    (goes_alone(job) ? attend_alone : attend_together)(&tile, keys);
  }
}

/* On the way back, a piece is all the tiles that add to one head of k and v. */
static int64_t tiles_of_piece(const attention_job *job) {
  return job->task->gradient != NULL ? job->group * tiles_of_head(job) : 1;
}

/* Causal tiles differ in cost, so each thread takes the next piece when it is free. */
static void do_share(int64_t share, void *context) {
  attention_job *job = context;
  const query_tile blank = {.job = job, .room = job->room + share * job->room_bytes};
  const int64_t tiles = tiles_of_piece(job);
  for (int64_t piece = job->next_piece++; piece < job->pieces; piece = job->next_piece++) {
    for (int64_t i = 0; i < tiles; i++) {
      do_tile(blank, piece * tiles + i);
    }
  }
}

th_status th_cpu_attend(const th_attention_task *task) {
  const int last = task->q->rank - 1;
  attention_job job = {.task = task,
                       .loops = th_cpu_loops->transformer[task->type],
                       .queries = task->q->size[last - 1],
                       .keys = task->k->size[last - 1],
                       .size = task->q->size[last],
                       .value_size = task->v->size[last],
                       .group = task->q->size[last - 2] / task->k->size[last - 2]};
  const int64_t rows = task->q->count / job.size;
  job.pieces = rows / job.queries * tiles_of_head(&job) / tiles_of_piece(&job);
  const int64_t cost = job.keys * (job.size + job.value_size) / PRODUCTS_PER_ADDITION + 1;
  const int threads = (int)th_smaller(job.pieces, th_threads_for(rows, cost));
  const int64_t elements = goes_alone(&job)
                               ? job.keys
                               : (2 * (job.size + TILE_KEYS + 1) + job.value_size) * TILE_QUERIES;
  job.room_bytes = (elements * th_bytes(task->type) / TH_LINE_BYTES + 1) * TH_LINE_BYTES;
  TH_SCRATCH(scratch);
  TH_TRY(th_allocate(scratch, TH_SHAPE(threads, job.room_bytes)));
  job.room = th_first(scratch);
  th_parallel(threads, threads, do_share, &job);
  /* A worker's message stayed on its own thread. */
  return job.status == TH_OK ? TH_OK : th_fail(job.status, "not enough memory for a tile");
}
