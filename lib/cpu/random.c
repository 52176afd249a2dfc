/* Random fills and sampling. */
#include "cpu/cpu.h"
#include "random/generator.h"

typedef struct draw_job {
  th_generator *generator;
  const th_draw_task *task;
} draw_job;

static void produce_draws(th_scalar *elements, int64_t count, void *context) {
  const draw_job *job = context;
  th_cpu_loops->sample(&elements->real, count, job->generator, job->task);
}

void th_cpu_draw_numbers(double *values, int64_t count, th_generator *generator,
                         const th_draw_task *task) {
  th_cpu_loops->sample(values, count, generator, task);
}

void th_cpu_draw(const th_plan *plan, th_generator *generator, const th_draw_task *task) {
  th_cpu_generate(plan, TH_DOUBLE, produce_draws, &(draw_job){generator, task});
}

void th_cpu_randperm(th_tensor *result, th_generator *generator) {
  int64_t *places = (int64_t *)th_first(result);
  for (int64_t i = 0; i < result->count; i++) {
    places[i] = i + 1;
  }
  for (int64_t i = 0; i + 1 < result->count; i++) {
    const int64_t other = i + (int64_t)th_next_below(generator, (uint64_t)(result->count - i));
    const int64_t held = places[i];
    places[i] = places[other];
    places[other] = held;
  }
}

/* Weights are the leaves of a binary tree of sums, so that a sample and a removal each take a
 * logarithmic time. Node n has the children 2n and 2n + 1. */
static int64_t sample_leaf(const double *tree, int64_t leaves, double uniform) {
  double target = uniform * tree[1];
  int64_t node = 1;
  while (node < leaves) {
    node *= 2;
    if (tree[node + 1] > 0 && (target > tree[node] || tree[node] == 0)) {
      target -= tree[node++];
    }
  }
  return node;
}

static void remove_leaf(double *tree, int64_t leaf) {
  tree[leaf] = 0;
  for (int64_t node = leaf / 2; node >= 1; node /= 2) {
    tree[node] = tree[2 * node] + tree[2 * node + 1];
  }
}

th_status th_cpu_multinomial(th_tensor *indices, th_generator *generator, const th_tensor *weights,
                             bool replace) {
  const int64_t categories = weights->size[weights->rank - 1];
  const int64_t samples = indices->size[indices->rank - 1];
  int64_t leaves = 1;
  while (leaves < categories) {
    leaves *= 2;
  }
  TH_SCRATCH(scratch);
  TH_TRY(th_allocate(scratch, TH_SHAPE(2, leaves, sizeof(double))));
  double *tree = (double *)th_first(scratch);
  memset(tree, 0, (size_t)scratch->count);
  int64_t *next = (int64_t *)th_first(indices);
  for (int64_t start = 0; start < weights->count; start += categories) {
    memcpy(tree + leaves, (double *)th_first(weights) + start, (size_t)categories * sizeof *tree);
    for (int64_t node = leaves - 1; node >= 1; node--) {
      tree[node] = tree[2 * node] + tree[2 * node + 1];
    }
    for (int64_t i = 0; i < samples; i++) {
      const int64_t leaf = sample_leaf(tree, leaves, th_next_uniform(generator));
      *next++ = leaf - leaves + 1;
      if (!replace) {
        remove_leaf(tree, leaf);
      }
    }
  }
  return TH_OK;
}

/* The weights come with a mean of 1, and leave as the thresholds. */
th_status th_cpu_alias_setup(th_tensor *aliases, th_tensor *weights) {
  const int64_t count = weights->count;
  TH_SCRATCH(scratch);
  TH_TRY(th_allocate(scratch, TH_SHAPE(count, sizeof(int64_t))));
  int64_t *alias = (int64_t *)th_first(aliases);
  double *share = (double *)th_first(weights);
  /* Categories below the mean are stacked from the front, and the others from the back. */
  int64_t *stacks = (int64_t *)th_first(scratch);
  int64_t poor = 0;
  int64_t rich = count;
  for (int64_t i = 0; i < count; i++) {
    alias[i] = i + 1;
    stacks[share[i] < 1 ? poor++ : --rich] = i;
  }
  while (poor > 0 && rich < count) {
    const int64_t taker = stacks[--poor];
    const int64_t giver = stacks[rich];
    alias[taker] = giver + 1;
    share[giver] -= 1 - share[taker];
    if (share[giver] < 1) {
      stacks[poor++] = stacks[rich++];
    }
  }
  for (int64_t i = 0; i < count; i++) {
    share[i] = alias[i] == i + 1 ? 1 : share[i];
  }
  return TH_OK;
}

void th_cpu_alias_draw(th_tensor *indices, th_generator *generator, const th_tensor *aliases,
                       const th_tensor *thresholds) {
  int64_t *drawn = (int64_t *)th_first(indices);
  const int64_t *alias = (const int64_t *)th_first(aliases);
  const double *threshold = (const double *)th_first(thresholds);
  for (int64_t i = 0; i < indices->count; i++) {
    const int64_t category = (int64_t)(th_next_uniform(generator) * (double)aliases->count);
    drawn[i] = th_next_uniform(generator) < threshold[category] ? category + 1 : alias[category];
  }
}
