/* Sorting and selection. Elements of every type become unsigned keys in the same order. */
#include "core/scalar.h"
#include "cpu/cpu.h"

/* Up to this many keys are compared with each other; more are sorted by radix. */
enum { FEW = 64 };
/* A round of the radix sort takes up to DIGITS digits off the top of the keys. */
enum { DIGITS = 3, WIDEST_DIGIT = 11 };

typedef struct order_job {
  const th_plan *plan;
  const th_order_task *task;
  int64_t shares;
  int64_t room; /* The length of each of a share's three arrays. */
  /* By position; the positions in order, beneath some bits of their keys; and room for as many. */
  uint64_t *keys, *order, *spare;
  int position_bits;
} order_job;

static int bit_length(uint64_t number) { return number == 0 ? 0 : 64 - __builtin_clzll(number); }

/* Puts a position after those of the first `count` whose keys are no higher. */
static void insert(uint64_t *keys, uint64_t *positions, int64_t count, uint64_t key,
                   uint64_t position) {
  for (; count > 0 && keys[count - 1] > key; count--) {
    keys[count] = keys[count - 1];
    positions[count] = positions[count - 1];
  }
  keys[count] = key;
  positions[count] = position;
}

/* Every pair is compared, which is quicker than the mispredicted branches of any cleverer way. */
static void sort_by_counting(const uint64_t *keys, uint64_t *order, int64_t count) {
  if (count < 2) {
    return;
  }
  int64_t own[FEW];
  uint64_t positions[FEW];
  int64_t ranks[FEW];
  for (int64_t i = 0; i < count; i++) {
    positions[i] = order[i];
    own[i] = (int64_t)(keys[order[i]] ^ (UINT64_C(1) << 63U));
  }
  th_cpu_loops->extremes[TH_LONG]->rank(ranks, own, count, false);
  for (int64_t i = 0; i < count; i++) {
    order[ranks[i]] = positions[i];
  }
}

/* Sorts entries by their `bits` bits from `low` up, and returns whichever array they end in. */
static uint64_t *sort_by_bits(uint64_t *entries, uint64_t *spare, int64_t count, int low, int bits,
                              int widest) {
  const int passes = (bits + widest - 1) / widest;
  const int width = (bits + passes - 1) / passes;
  const uint64_t mask = (UINT64_C(1) << width) - 1;
  int64_t next[1 << WIDEST_DIGIT];
  for (int shift = low; shift < low + bits; shift += width) {
    memset(next, 0, (mask + 1) * sizeof *next);
    for (int64_t i = 0; i < count; i++) {
      next[(entries[i] >> shift) & mask]++;
    }
    for (int64_t digit = 0, start = 0; digit <= (int64_t)mask; digit++) {
      start += next[digit];
      next[digit] = start - next[digit];
    }
    for (int64_t i = 0; i < count; i++) {
      spare[next[(entries[i] >> shift) & mask]++] = entries[i];
    }
    uint64_t *sorted = spare;
    spare = entries;
    entries = sorted;
  }
  return entries;
}

/* Sorts positions stably: by the highest bits in which their keys differ, and then each run that
 * those leave tied. Every round takes at least a digit, which bounds the depth. */
// NOLINTNEXTLINE(misc-no-recursion)
static void sort_positions(const order_job *job, uint64_t *order, uint64_t *spare, int64_t count) {
  const uint64_t *keys = job->keys;
  if (count <= FEW) {
    sort_by_counting(keys, order, count);
    return;
  }
  uint64_t least = UINT64_MAX;
  uint64_t most = 0;
  uint64_t varying = 0;
  for (int64_t i = 0; i < count; i++) {
    const uint64_t key = keys[order[i]];
    least = key < least ? key : least;
    most = key > most ? key : most;
    varying |= key ^ keys[order[0]];
  }
  if (varying == 0) {
    return;
  }
  const int low = job->position_bits;
  const int widest = (int)th_smaller(WIDEST_DIGIT, bit_length((uint64_t)count) - 1);
  const int all_bits = bit_length(most - least) - __builtin_ctzll(varying);
  const int bits = (int)th_smaller(all_bits, th_smaller((int64_t)DIGITS * widest, 64 - low));
  const int dropped = bit_length(most - least) - bits;
  for (int64_t i = 0; i < count; i++) {
    order[i] |= (keys[order[i]] - least) >> dropped << low;
  }
  const uint64_t *sorted = sort_by_bits(order, spare, count, low, bits, widest);
  for (int64_t i = 0, run = 0; i < count; i++) {
    const uint64_t entry = sorted[i];
    order[i] = entry & ((UINT64_C(1) << low) - 1);
    if (bits < all_bits && (i + 1 == count || (sorted[i + 1] ^ entry) >> low != 0)) {
      if (i > run) {
        sort_positions(job, order + run, spare + run, i + 1 - run);
      }
      run = i + 1;
    }
  }
}

static uint64_t flip_for(const order_job *job) { return job->task->descending ? UINT64_MAX : 0; }

/* Counts the keys into buckets, and keeps only the positions in those that hold the wanted ranks.
 * Returns how many that is, and takes the ones that it dropped below them off `skipped`. */
static int64_t narrow_down(const order_job *job, int64_t count, int64_t *skipped) {
  const uint64_t *keys = job->keys;
  uint64_t *order = job->order;
  uint64_t least = UINT64_MAX;
  uint64_t most = 0;
  for (int64_t i = 0; i < count; i++) {
    least = keys[order[i]] < least ? keys[order[i]] : least;
    most = keys[order[i]] > most ? keys[order[i]] : most;
  }
  const int bits = count >= 8192 ? WIDEST_DIGIT : count >= 512 ? 8 : 5;
  const int shift = bit_length((most - least) >> bits);
  int64_t sizes[1 << WIDEST_DIGIT];
  memset(sizes, 0, sizeof *sizes << bits);
  for (int64_t i = 0; i < count; i++) {
    sizes[(keys[order[i]] - least) >> shift]++;
  }
  uint64_t first = 0;
  for (; *skipped >= sizes[first]; first++) {
    *skipped -= sizes[first];
  }
  uint64_t buckets = 0;
  for (int64_t held = 0; held < *skipped + job->plan->lane_size[0]; buckets++) {
    held += sizes[first + buckets];
  }
  int64_t kept = 0;
  for (int64_t i = 0; i < count; i++) {
    const uint64_t position = order[i];
    order[kept] = position;
    kept += ((keys[position] - least) >> shift) - first < buckets;
  }
  return kept;
}

/* The keys of `count` elements of a lane, which is at most a block, from position `first` on. */
static void make_keys(uint64_t *keys, const order_job *job, const char *lane, int64_t first,
                      int64_t count) {
  const th_type type = th_exact_type(job->plan->type[2]);
  const int64_t step = job->plan->lane_step[2];
  th_block block;
  th_cpu_loops->extremes[type]->keys(
      keys, th_pack(&block, type, job->plan->type[2], lane + first * step, step, count), count,
      flip_for(job));
}

/* A short lane without NaN needs no keys. Returns whether it was one, and so is sorted. */
static bool sort_short_lane(const order_job *job, const char *lane) {
  const th_type type = th_exact_type(job->plan->type[2]);
  const th_extreme_loops *loops = th_cpu_loops->extremes[type];
  const int64_t size = job->plan->lane_size[2];
  if (job->task->mode || size > loops->most_ranked) {
    return false;
  }
  th_block block;
  th_block ranks;
  const char *elements =
      th_pack(&block, type, job->plan->type[2], lane, job->plan->lane_step[2], size);
  if (isnan(th_load(type, elements + loops->locate(elements, size, false) * th_bytes(type)))) {
    return false;
  }
  loops->rank(&ranks, elements, size, job->task->descending);
  for (int64_t i = 0; i < size; i++) {
    job->order[type == TH_FLOAT ? ((const int32_t *)&ranks)[i] : ranks.elements[i].integer] =
        (uint64_t)i;
  }
  return true;
}

/* Guesses from a sorted sample between which keys the wanted ranks lie, and keeps only the
 * positions between those. Returns how many, or 0 if the guess was wrong or cannot pay. */
static int64_t narrow_by_sample(const order_job *job, const char *lane, int64_t *skipped) {
  enum { SAMPLE = 1024, MARGIN = 56, LEAST_SIZE = 16 * SAMPLE };
  const int64_t size = job->plan->lane_size[2];
  const int64_t wanted = job->plan->lane_size[0];
  if (job->task->mode || size < LEAST_SIZE || wanted > size / 8) {
    return 0;
  }
  uint64_t *order = job->order;
  for (int64_t i = 0; i < SAMPLE; i++) {
    const int64_t position = th_share_start(size, SAMPLE, i);
    make_keys(job->keys + position, job, lane, position, 1);
    order[i] = (uint64_t)position;
  }
  sort_positions(job, order, job->spare, SAMPLE);
  const double share = (double)SAMPLE / (double)size;
  const int64_t first = (int64_t)((double)*skipped * share) - MARGIN;
  const int64_t last = (int64_t)((double)(*skipped + wanted) * share) + MARGIN;
  const uint64_t least = first < 0 ? 0 : job->keys[order[first]];
  const uint64_t range = (last >= SAMPLE ? UINT64_MAX : job->keys[order[last]]) - least;
  int64_t below = 0;
  int64_t kept = 0;
  for (int64_t done = 0; done < size; done += TH_BLOCK) {
    const int64_t count = th_smaller(TH_BLOCK, size - done);
    uint64_t keys[TH_BLOCK];
    make_keys(keys, job, lane, done, count);
    int64_t known = kept;
    for (int64_t i = 0; i < count; i++) {
      below += keys[i] < least;
      order[kept] = (uint64_t)(done + i);
      kept += keys[i] - least <= range;
    }
    for (; known < kept; known++) {
      job->keys[order[known]] = keys[order[known] - (uint64_t)done];
    }
  }
  if (below > *skipped || below + kept < *skipped + wanted) {
    return 0;
  }
  *skipped -= below;
  return kept;
}

static int64_t take_whole_lane(const order_job *job, const char *lane) {
  const int64_t size = job->plan->lane_size[2];
  for (int64_t done = 0; done < size; done += TH_BLOCK) {
    make_keys(job->keys + done, job, lane, done, th_smaller(TH_BLOCK, size - done));
  }
  for (int64_t i = 0; i < size; i++) {
    job->order[i] = (uint64_t)i;
  }
  return size;
}

/* Sorts as much as the task needs, and returns how many ranks of the order are to be skipped. */
static int64_t sort_lane(const order_job *job, const char *lane) {
  int64_t skipped = job->task->skipped;
  if (sort_short_lane(job, lane)) {
    return skipped;
  }
  int64_t count = narrow_by_sample(job, lane, &skipped);
  count = count > 0 ? count : take_whole_lane(job, lane);
  for (int64_t before = INT64_MAX;
       !job->task->mode && count > FEW && count > 2 * job->plan->lane_size[0] && count < before;) {
    before = count;
    count = narrow_down(job, count, &skipped);
  }
  sort_positions(job, job->order, job->spare, count);
  return skipped;
}

/* Takes in an element that may be among the first `needed`, and returns how many are held. With
 * exactly `needed`, they are in order. More than a few are sorted only once they have doubled. */
static int64_t hold(const order_job *job, int64_t held, int64_t needed, uint64_t key,
                    int64_t position) {
  if (needed <= FEW) {
    if (held < needed || key < job->keys[needed - 1]) {
      insert(job->keys, job->order, th_smaller(held, needed - 1), key, (uint64_t)position);
    }
    return th_smaller(held + 1, needed);
  }
  job->keys[position] = key;
  job->order[held++] = (uint64_t)position;
  if (held == needed || held == 2 * needed) {
    sort_positions(job, job->order, job->spare, held);
    return needed;
  }
  return held;
}

/* Finds the first `needed` in order, and skips over the elements that cannot displace the last. */
static void select_first(const order_job *job, const char *lane, int64_t needed) {
  const th_plan *plan = job->plan;
  const th_type type = th_exact_type(plan->type[2]);
  const int64_t bytes = th_bytes(type);
  const int64_t step = plan->lane_step[2];
  th_block block;
  th_scalar bound = {0};
  int64_t held = 0;
  for (int64_t done = 0; done < plan->lane_size[2]; done += TH_BLOCK) {
    const int64_t count = th_smaller(TH_BLOCK, plan->lane_size[2] - done);
    const char *elements = th_pack(&block, type, plan->type[2], lane + done * step, step, count);
    for (int64_t i = 0; i < count; i++) {
      i += held < needed ? 0
                         : th_cpu_loops->extremes[type]->skip(elements + i * bytes, count - i,
                                                              &bound, !job->task->descending);
      if (i == count) {
        break;
      }
      th_scalar wide;
      th_convert(th_wide_type(type), &wide, type, elements + i * bytes);
      held =
          hold(job, held, needed, th_sorting_key(wide, type == TH_LONG) ^ flip_for(job), done + i);
      if (held == needed) {
        th_convert(type, &bound, plan->type[2], lane + (int64_t)job->order[needed - 1] * step);
      }
    }
  }
  if (held > needed) {
    sort_positions(job, job->order, job->spare, held);
  }
}

/* The last of the first of the longest runs of equal keys. */
static const uint64_t *most_frequent(const order_job *job, int64_t count) {
  const uint64_t *order = job->order;
  const uint64_t *best = order;
  int64_t longest = 1;
  for (int64_t i = 1, length = 1; i < count; i++) {
    length = job->keys[order[i]] == job->keys[order[i - 1]] ? length + 1 : 1;
    if (length > longest) {
      longest = length;
      best = &order[i];
    }
  }
  return best;
}

/* How many of the first ranks to select, or 0 to sort them all. */
static int64_t few_needed(const th_plan *plan, const th_order_task *task) {
  const int64_t needed = task->skipped + plan->lane_size[0];
  return !task->mode && (needed <= FEW ? 48 : 96) * needed < plan->lane_size[2] ? needed : 0;
}

static void order_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  const order_job *job = context;
  const th_plan *plan = job->plan;
  const int64_t few = few_needed(plan, job->task);
  const int64_t bytes = th_bytes(plan->type[0]);
  const int64_t along[] = {plan->lane_step[0], plan->lane_step[1], plan->lane_step[2]};
  for (int64_t lane = 0; lane < count; lane++) {
    char *values = data[0] + lane * step[0];
    char *indices = data[1] + lane * step[1];
    const char *source = data[2] + lane * step[2];
    int64_t skipped = job->task->skipped;
    if (few > 0) {
      select_first(job, source, few);
    } else {
      skipped = sort_lane(job, source);
    }
    const uint64_t *wanted =
        job->task->mode ? most_frequent(job, plan->lane_size[2]) : job->order + skipped;
    for (int64_t i = 0, length = plan->lane_size[0]; i < length; i++) {
      const int64_t position = (int64_t)wanted[i];
      th_copy_element(values + i * along[0], source + position * along[2], bytes);
      *(int64_t *)(indices + i * along[1]) = position + 1;
    }
  }
}

static void order_share(int64_t number, void *context) {
  order_job share = *(const order_job *)context;
  share.keys += 3 * number * share.room;
  share.order = share.keys + share.room;
  share.spare = share.order + share.room;
  th_walk_range(share.plan, th_share_start(share.plan->count, share.shares, number),
                th_share_start(share.plan->count, share.shares, number + 1), order_run, &share);
}

th_status th_cpu_order(const th_plan *plan, const th_order_task *task) {
  const int64_t length = plan->lane_size[2];
  const int threads = th_threads_for(plan->count, length);
  const int64_t few = few_needed(plan, task);
  const int64_t room = few > 0 && few <= FEW ? FEW : length;
  TH_SCRATCH(scratch);
  TH_TRY(th_allocate(scratch, TH_SHAPE(threads, 3, room, sizeof(uint64_t))));
  order_job job = {plan,
                   task,
                   threads,
                   room,
                   (uint64_t *)th_first(scratch),
                   NULL,
                   NULL,
                   bit_length((uint64_t)length)};
  th_parallel(threads, threads, order_share, &job);
  return TH_OK;
}
