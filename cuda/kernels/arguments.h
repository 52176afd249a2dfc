/* What the host passes to kernels. Both sides compile this. */
#ifndef TH_CUDA_ARGUMENTS_H
#define TH_CUDA_ARGUMENTS_H

#include "core/layers.h"
#include "philox.h"

enum {
  MAX_THREADS = 256, /* In a block. Their number is a power of two. */
  PACK = 4,          /* The neighbouring elements that one thread takes, if they are aligned. */
  WALK_OPERANDS = 12,
  WALK_RANK = 24,
  WALK_STEPS = 96,
  MAX_PROGRAM_STEPS = 128,
  TILE = 1024, /* The entries that a block sorts in its shared memory. */
};

/* A plan that fits a kernel's 4 KB of arguments. Dimension d of operand i moves by
 * step[d * operands + i] bytes. */
typedef struct walk {
  int64_t count;
  int64_t rank;
  char *data[WALK_OPERANDS];
  int64_t size[WALK_RANK];
  int64_t step[WALK_STEPS];
} walk;

/* A kernel declares only as many numbers as it has. */
#define PROGRAM_ARGUMENTS(steps)     \
  typedef struct program_arguments { \
    walk elements;                   \
    th_scalar numbers[2 * (steps)];  \
  } program_arguments

enum { FIRST, SECOND, RESULT, INDICES, LANE_OPERANDS };

/* Each lane is cut into `parts`, and `members` threads of a block share each part. */
typedef struct lane_arguments {
  walk lanes;
  int64_t lane_count, length, parts, part_length;
  int64_t along[LANE_OPERANDS];
  char *partials; /* A state for each part of each lane. */
  double numbers[2];
  th_type result_type;
  int members;
  bool interleaved;   /* Neighbouring threads take neighbouring lanes. */
  bool whole;         /* There is one lane, and `lanes` walks its elements. */
  bool from_partials; /* They are the terms. */
  bool least;
} lane_arguments;

/* The operands are the picked elements, the indices and the first slice; or a tensor and its mask.
 */
typedef struct move_arguments {
  walk elements;
  int64_t slice_step;
  char *packed;
  const int64_t *ranks; /* For each element, the marks up to and with its own. */
} move_arguments;

/* A th_index_rule that holds its own name. */
typedef struct index_rule {
  double low, high, spared;
  bool whole;
  char name[95];
} index_rule;

/* The first thread to meet a bad index claims this, and fills it in. */
typedef struct bad_index {
  uint32_t claimed;
  int64_t position;
  double value;
  index_rule rule;
} bad_index;

typedef struct screen_arguments {
  walk elements;
  index_rule rule;
  bad_index *found;
} screen_arguments;

typedef struct sequence_arguments {
  walk elements;
  double first, span, parts;
} sequence_arguments;

typedef struct draw_arguments {
  walk elements;
  th_philox_task task;
} draw_arguments;

typedef struct histogram_arguments {
  walk lanes;
  int64_t length, along, bins, bin_step;
  double low, high;
} histogram_arguments;

typedef struct entry {
  uint64_t key;
  int64_t position;
} entry;

/* Each lane has `length` entries, in sorted runs of `run`. Only the first `kept` ranks matter. */
typedef struct order_arguments {
  walk lanes;
  int64_t source_length, length, run, kept, skipped;
  int64_t along[3];
  entry *entries, *merged;
  bool descending;
} order_arguments;

/* How many entries are left once the runs are merged in pairs, and each is cut to `kept`. */
static inline int64_t merged_length(int64_t length, int64_t run, int64_t kept) {
  return length / (2 * run) * th_smaller(2 * run, kept) + th_smaller(length % (2 * run), kept);
}

typedef struct product_arguments {
  int64_t *c;
  const int64_t *a, *b;
  int64_t results, terms, rows, columns, inner;
  int64_t c_stride[3], a_stride[3], b_stride[3]; /* Between matrices, rows and columns. */
  int64_t beta, alpha;
} product_arguments;

typedef struct pair {
  double first, second;
} pair;

/* A lane is a row, a channel or all the labels. It is cut into parts, and a block takes each. */
typedef struct statistics_arguments {
  int64_t lanes, length, parts, part_length;
  pair *partials; /* For each part of each lane, if a lane has several. */
  bool given;     /* Whether there is nothing to measure. */
  union {
    th_softmax_task softmax;
    th_class_loss_task loss;
    th_normalise_task norm;
  };
} statistics_arguments;

/* `columns` is samples x inputs x window elements x positions. */
typedef struct unfold_arguments {
  th_convolution_task task;
  char *columns;
} unfold_arguments;

#endif
