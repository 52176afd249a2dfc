/* Sorting and selection. Elements of every type become unsigned keys in the same order. */
#include "cpu/cpu.h"

/* Up to this many of the lowest keys are kept in order by insertion; more are sorted by radix. */
enum { FEW = 48 };

typedef struct entry {
  uint64_t key;
  int64_t position;
} entry;

typedef struct order_job {
  const th_plan *plan;
  const th_order_task *task;
  int64_t shares;
  int64_t room; /* The entries that one share works in. */
  entry *entries;
} order_job;

/* Both zeros get one key, and every NaN the key after infinity's. The low bits that a float leaves
 * at zero stay so, which saves radix passes. */
static uint64_t key_of(th_scalar element, bool integer) {
  const uint64_t middle = UINT64_C(1) << 63U;
  const uint64_t infinity = UINT64_C(0x7FF) << 52U;
  if (integer) {
    return (uint64_t)element.integer + middle;
  }
  const uint64_t magnitude = (uint64_t)element.integer & ~middle;
  if (magnitude > infinity) {
    return middle + infinity + (UINT64_C(1) << 51U);
  }
  return element.integer < 0 ? middle - magnitude : middle + magnitude;
}

/* Keeps the `limit` lowest of the entries seen so far, in order. */
static void insert(entry *entries, int64_t limit, entry added) {
  int64_t at = added.position;
  if (at >= limit) {
    if (added.key >= entries[limit - 1].key) {
      return;
    }
    at = limit - 1;
  }
  for (; at > 0 && entries[at - 1].key > added.key; at--) {
    entries[at] = entries[at - 1];
  }
  entries[at] = added;
}

/* Returns whichever of the two arrays ends up sorted. */
static entry *radix_sort(entry *entries, entry *spare, int64_t count) {
  uint64_t varying = 0;
  for (int64_t i = 0; i < count; i++) {
    varying |= entries[i].key ^ entries[0].key;
  }
  while (varying != 0) {
    const int shift = __builtin_ctzll(varying);
    varying &= ~(UINT64_C(0xFF) << shift);
    int64_t next[257] = {0};
    for (int64_t i = 0; i < count; i++) {
      next[((entries[i].key >> shift) & 0xFFU) + 1]++;
    }
    for (int digit = 1; digit < 256; digit++) {
      next[digit] += next[digit - 1];
    }
    for (int64_t i = 0; i < count; i++) {
      spare[next[(entries[i].key >> shift) & 0xFFU]++] = entries[i];
    }
    entry *sorted = spare;
    spare = entries;
    entries = sorted;
  }
  return entries;
}

static int64_t ranks_needed(const th_plan *plan, const th_order_task *task) {
  return task->mode ? plan->lane_size[2] : task->skipped + plan->lane_size[0];
}

static const entry *sort_lane(const order_job *job, const char *lane) {
  const th_plan *plan = job->plan;
  const int64_t size = plan->lane_size[2];
  const int64_t needed = ranks_needed(plan, job->task);
  const bool integer = th_is_integer(plan->type[2]);
  const uint64_t flip = job->task->descending ? UINT64_MAX : 0;
  th_block block;
  for (int64_t done = 0; done < size; done += TH_BLOCK) {
    const int64_t count = th_smaller(TH_BLOCK, size - done);
    const th_scalar *elements =
        th_pack(&block, th_wide_type(plan->type[2]), plan->type[2],
                lane + done * plan->lane_step[2], plan->lane_step[2], count);
    for (int64_t i = 0; i < count; i++) {
      const entry made = {key_of(elements[i], integer) ^ flip, done + i};
      if (needed <= FEW) {
        insert(job->entries, needed, made);
      } else {
        job->entries[made.position] = made;
      }
    }
  }
  return needed <= FEW ? job->entries : radix_sort(job->entries, job->entries + size, size);
}

/* The last entry of the first of the longest runs of equal keys. */
static const entry *most_frequent(const entry *sorted, int64_t count) {
  const entry *best = sorted;
  int64_t longest = 1;
  for (int64_t i = 1, length = 1; i < count; i++) {
    length = sorted[i].key == sorted[i - 1].key ? length + 1 : 1;
    if (length > longest) {
      longest = length;
      best = &sorted[i];
    }
  }
  return best;
}

static void order_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  const order_job *job = context;
  const th_plan *plan = job->plan;
  for (int64_t lane = 0; lane < count; lane++) {
    const char *source = data[2] + lane * step[2];
    const entry *sorted = sort_lane(job, source);
    const entry *wanted =
        job->task->mode ? most_frequent(sorted, plan->lane_size[2]) : sorted + job->task->skipped;
    for (int64_t i = 0; i < plan->lane_size[0]; i++) {
      th_copy_element(data[0] + lane * step[0] + i * plan->lane_step[0],
                      source + wanted[i].position * plan->lane_step[2], th_bytes(plan->type[0]));
      *(int64_t *)(data[1] + lane * step[1] + i * plan->lane_step[1]) = wanted[i].position + 1;
    }
  }
}

static void order_share(int64_t number, void *context) {
  order_job share = *(const order_job *)context;
  share.entries += number * share.room;
  th_walk_range(share.plan, th_share_start(share.plan->count, share.shares, number),
                th_share_start(share.plan->count, share.shares, number + 1), order_run, &share);
}

th_status th_cpu_order(const th_plan *plan, const th_order_task *task) {
  const int threads = th_threads_for(plan->count, plan->lane_size[2]);
  const bool few = ranks_needed(plan, task) <= FEW;
  const int64_t length = few ? FEW : plan->lane_size[2];
  TH_SCRATCH(scratch);
  TH_TRY(th_allocate(scratch, TH_SHAPE(threads, 2, length, sizeof(entry))));
  order_job job = {plan, task, threads, 2 * length, (entry *)th_first(scratch)};
  th_parallel(threads, threads, order_share, &job);
  return TH_OK;
}
