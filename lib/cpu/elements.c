/* The order in which element-wise work meets memory: in tiles, or past the cache, where that pays.
 */
#include <stddef.h>

#include "cpu/cpu.h"

/* An input that runs across the others is transposed into a tile that stays in the first cache. */
enum { TILE_ROWS = 64, TILE_ROW_BYTES = 256, STAGED_INPUTS = 3, ROWS_AHEAD = 4 };
/* Any other is read where it lies. Lines that are a power of two apart share a few cache sets, so
 * a run then spans at most CACHE_SPAN bytes. */
enum { TILE_LENGTH = 1024, CROWDED_TILE_LENGTH = 16, CACHE_SPAN = 32768 };
/* Below this length a run costs more to start than to do. */
enum { SHORT_RUN = 8, REPEATED_ROWS = 32 };
/* Rows of up to this many elements and bytes are joined, if there are so many of them. */
enum { JOINED_LENGTH = 64, JOINED_BYTES = 256, JOINED_ROWS = 8, JOINED_OPERANDS = 4 };
/* Streaming takes a result of this many bytes, in runs of this many. The piece measured best. */
enum { STREAMED_BYTES = 16384, STREAMED_RUN_BYTES = 128, PIECE_BYTES = 1024 };

typedef struct element_job {
  const th_plan *plan;
  th_run *run;
  void *context;
  int along, across; /* The dimensions of a tile's runs and of its rows. */
  int64_t length;    /* Of a tile's runs. */
  int staged[STAGED_INPUTS];
  int staged_count;
} element_job;

static int64_t tile_side(const element_job *job, int dimension) {
  return dimension == job->along ? job->length : dimension == job->across ? TILE_ROWS : 1;
}

static int64_t tile_count(const element_job *job, int dimension) {
  return th_covering(job->plan->size[dimension], tile_side(job, dimension));
}

static inline void fetch_tile_row(const char *row) {
  for (int line = 0; line < TILE_ROW_BYTES; line += TH_LINE_BYTES) {
    __builtin_prefetch(row + line, 0, 2);
  }
}

static void walk_tile(int64_t number, void *context) {
  const element_job *job = context;
  const th_plan *plan = job->plan;
  char *data[TH_MAX_OPERANDS];
  int64_t along[TH_MAX_OPERANDS];
  int64_t across[TH_MAX_OPERANDS];
  memcpy(data, plan->data, sizeof data);
  memcpy(along, plan->step[job->along], sizeof along);
  memcpy(across, plan->step[job->across], sizeof across);
  int64_t length = 0;
  int64_t rows = 0;
  for (int d = 0; d < plan->rank; d++) {
    const int64_t first = number % tile_count(job, d) * tile_side(job, d);
    const int64_t side = th_smaller(tile_side(job, d), plan->size[d] - first);
    number /= tile_count(job, d);
    th_advance(data, plan, d, first);
    length = d == job->along ? side : length;
    rows = d == job->across ? side : rows;
  }
  alignas(TH_LINE_BYTES) char tiles[STAGED_INPUTS][TILE_ROWS * TILE_ROW_BYTES];
  th_rows next[STAGED_INPUTS];
  for (int slot = 0; slot < job->staged_count; slot++) {
    const int i = job->staged[slot];
    next[slot] = (th_rows){data[i] + length * along[i], along[i]};
    th_cpu_loops->transpose[plan->type[i]](tiles[slot], TILE_ROW_BYTES, data[i], along[i], length,
                                           rows);
    data[i] = tiles[slot];
    along[i] = across[i];
    across[i] = TILE_ROW_BYTES;
  }
  for (int64_t row = 0; row < rows; row++) {
    for (int i = 0; row > 0 && i < plan->operands; i++) {
      data[i] += across[i];
    }
    /* The processor does not foresee such short runs: a line of the next tile, and a later row. */
    for (int slot = 0; slot < job->staged_count; slot++) {
      fetch_tile_row(next[slot].data + row * next[slot].step);
    }
    if (job->staged_count > 0) {
      fetch_tile_row(data[0] + ROWS_AHEAD * across[0]);
    }
    job->run(data, along, length, job->context);
  }
}

/* The longest run whose lines stay in cache, for an operand that moves by `step`. */
static int64_t fitting_length(int64_t step) {
  const int64_t power_of_two = step & -step;
  const int64_t least = th_smaller(step, (int64_t)2 * TH_LINE_BYTES);
  // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a step is longer than an element.
  const int64_t fitting = CACHE_SPAN / (power_of_two > least ? power_of_two : least);
  return fitting > CROWDED_TILE_LENGTH ? fitting : CROWDED_TILE_LENGTH;
}

static void walk_tiles(element_job *job, int written) {
  const th_plan *plan = job->plan;
  for (int i = 0; i < plan->operands; i++) {
    const int64_t step = plan->step[job->along][i];
    const int64_t bytes = th_bytes(plan->type[i]);
    if (i >= written && job->along == 0 && plan->size[job->across] >= SHORT_RUN && step > bytes &&
        plan->step[job->across][i] == bytes && th_cpu_loops->transpose[plan->type[i]] != NULL &&
        job->staged_count < STAGED_INPUTS) {
      job->staged[job->staged_count++] = i;
      job->length = th_smaller(job->length, TILE_ROW_BYTES / bytes);
    } else if (step > bytes) {
      job->length = th_smaller(job->length, fitting_length(step));
    }
  }
  int64_t tiles = 1;
  for (int d = 0; d < plan->rank; d++) {
    tiles *= tile_count(job, d);
  }
  th_parallel(th_threads_for(plan->count, 2), tiles, walk_tile, job);
}

/* A dimension along which some operand moves in shorter steps than along the innermost, or 0. */
static int crossing_dimension(const th_plan *plan) {
  for (int i = 0; i < plan->operands; i++) {
    int best = 0;
    for (int d = 1; d < plan->rank; d++) {
      best = plan->step[d][i] != 0 && plan->step[d][i] < plan->step[best][i] ? d : best;
    }
    if (best > 0) {
      return best;
    }
  }
  return 0;
}

bool th_starts_streaming(const th_plan *plan) {
  const int64_t step = plan->step[0][0];
  if (plan->count * step < STREAMED_BYTES || th_cpu_streaming_bytes == INT64_MAX ||
      th_cpu_loops->rows->stream == NULL || plan->visit != TH_ANY_ORDER ||
      step != th_bytes(plan->type[0]) || plan->size[0] * step < STREAMED_RUN_BYTES) {
    return false;
  }
  /* The ends of a run that is not whole cache lines are written through the cache. */
  const uintptr_t ends = (uintptr_t)plan->data[0] | (uintptr_t)(plan->size[0] * step) |
                         (uintptr_t)(plan->rank > 1 ? plan->step[1][0] : 0);
  if (ends % TH_LINE_BYTES != 0 && plan->size[0] * step < PIECE_BYTES) {
    return false;
  }
  int64_t bytes = step;
  for (int i = 1; i < plan->operands; i++) {
    if (plan->data[i] == plan->data[0]) {
      return false;
    }
    bytes += plan->step[0][i] != 0 ? th_bytes(plan->type[i]) : 0;
  }
  return th_cpu_claim_cold(plan->data[0], plan->count * step) ||
         plan->count >= th_cpu_streaming_bytes / bytes;
}

/* Works a piece at a time into the first cache, and streams it from there. */
static void streaming_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  const element_job *job = context;
  const th_plan *plan = job->plan;
  th_block block;
  char *at[TH_MAX_OPERANDS];
  memcpy(at, data, sizeof at);
  const int64_t whole = PIECE_BYTES / step[0];
  const int64_t to_line = th_elements_to_line(data[0], step[0], whole);
  for (int64_t done = 0, length = to_line > 0 ? to_line : whole; done < count;
       done += length, length = whole) {
    length = th_smaller(length, count - done);
    at[0] = (char *)&block;
    for (int i = 1; i < plan->operands; i++) {
      at[i] = data[i] + done * step[i];
    }
    job->run(at, step, length, job->context);
    th_cpu_loops->rows->stream((th_rows){data[0] + done * step[0], 0}, (th_rows){at[0], 0},
                               length * step[0], 1);
  }
}

/* Whether an operand goes on from the end of a row to the next in its usual step. */
static bool runs_on(const th_plan *plan, int operand) {
  return plan->step[1][operand] == plan->step[0][operand] * plan->size[0];
}

/* The one input that gives every short row the same elements while the other operands go on, or 0.
 */
static int repeated_input(const th_plan *plan, int written) {
  if (plan->rank != 2 || plan->size[1] < REPEATED_ROWS || plan->size[0] > TH_BLOCK / 4) {
    return 0;
  }
  int repeated = 0;
  for (int i = 0; i < plan->operands; i++) {
    if (!runs_on(plan, i)) {
      if (repeated > 0 || i < written || plan->step[1][i] != 0) {
        return 0;
      }
      repeated = i;
    }
  }
  return repeated;
}

/* With copies of that input side by side, many rows make one run. */
static void walk_repeated(const element_job *job, int repeated) {
  const th_plan *plan = job->plan;
  const th_type type = plan->type[repeated];
  const int64_t length = plan->size[0];
  const int64_t bytes = th_bytes(type);
  const int64_t fitting =
      th_smaller(plan->size[1] / 8, (int64_t)sizeof(th_block) / (length * bytes));
  const int64_t copies = INT64_C(1) << (63 - __builtin_clzll((uint64_t)fitting));
  th_block block;
  for (int64_t copy = 0; copy < copies; copy++) {
    th_cpu_loops->cast[type][type]((char *)&block + copy * length * bytes, bytes,
                                   plan->data[repeated], plan->step[0][repeated], length);
  }
  th_plan wide;
  memcpy(&wide, plan, offsetof(th_plan, step[2]));
  wide.data[repeated] = (char *)&block;
  wide.step[0][repeated] = bytes;
  wide.size[0] = copies * length;
  wide.size[1] = th_covering(plan->size[1], copies); /* The count ends the last one early. */
  for (int i = 0; i < plan->operands; i++) {
    wide.step[1][i] *= copies;
  }
  th_walk(&wide, 1, job->run, job->context);
}

static bool joins_rows(const th_plan *plan, int written) {
  bool joins = written == 1 && plan->operands <= JOINED_OPERANDS &&
               plan->size[0] <= JOINED_LENGTH && plan->size[1] >= JOINED_ROWS;
  for (int i = 0; joins && i < plan->operands; i++) {
    const int64_t bytes = th_bytes(plan->type[i]);
    joins = runs_on(plan, i) || (plan->size[0] * bytes <= JOINED_BYTES &&
                                 (plan->step[0][i] == bytes || (plan->step[0][i] == 0 && i > 0)));
  }
  return joins;
}

/* Takes whole rows. Those that lie apart are copied side by side, so that many make one run. */
static void joined_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  const element_job *job = context;
  const th_plan *plan = job->plan;
  const th_row_loops *loops = th_cpu_loops->rows;
  const int64_t length = plan->size[0];
  const int64_t most = TH_BLOCK / 2 / length;
  th_block blocks[JOINED_OPERANDS];
  char *at[TH_MAX_OPERANDS];
  int64_t along[TH_MAX_OPERANDS];
  for (int64_t done = 0; done < count; done += most) {
    const int64_t rows = th_smaller(most, count - done);
    for (int i = 0; i < plan->operands; i++) {
      const th_rows own = {data[i] + done * step[i], step[i]};
      const int64_t size = th_bytes(plan->type[i]);
      const bool copied = !runs_on(plan, i);
      at[i] = copied ? (char *)&blocks[i] : own.data;
      along[i] = copied ? size : plan->step[0][i];
      if (copied && plan->step[0][i] == 0) {
        loops->spread(at[i], own, size, length * size, rows);
      } else if (copied && i > 0) {
        loops->copy((th_rows){at[i], length * size}, own, length * size, rows);
      }
    }
    job->run(at, along, rows * length, job->context);
    if (!runs_on(plan, 0)) {
      const int64_t bytes = length * th_bytes(plan->type[0]);
      loops->copy((th_rows){data[0] + done * step[0], step[0]}, (th_rows){(char *)blocks, bytes},
                  bytes, rows);
    }
  }
}

void th_walk_elements(const th_plan *plan, int written, th_run *run, void *context) {
  element_job job = {.plan = plan, .run = run, .context = context, .length = TILE_LENGTH};
  if (plan->rank > 1 && plan->visit == TH_ANY_ORDER) {
    const int repeated = repeated_input(plan, written);
    if (repeated > 0) {
      walk_repeated(&job, repeated);
      return;
    }
    if (joins_rows(plan, written)) {
      th_plan rows;
      th_plan_of_rows(&rows, plan);
      th_walk(&rows, plan->size[0], joined_run, &job);
      return;
    }
    job.along = plan->size[0] < SHORT_RUN && plan->size[1] > plan->size[0];
    job.across = job.along == 0 ? crossing_dimension(plan) : 0;
  }
  if (job.along != job.across) {
    walk_tiles(&job, written);
  } else if (plan->size[0] >= PIECE_BYTES && th_starts_streaming(plan)) {
    th_walk(plan, 1, streaming_run, &job);
  } else {
    th_walk(plan, 1, run, context);
  }
}
