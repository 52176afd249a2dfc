/* Finding the least or greatest elements without widening them, for one level and one type. A NaN
 * beats every number, and the first of equals wins. */
#include "cpu/loops/loops.h"
#include "cpu/loops/vector.h"

enum { GROUP = 4 * TH_LANES, AHEAD_BYTES = 4096, MERGED_ROWS = 8 };

/* Reverses the order of elements where the least is wanted. */
TH_INLINE th_vector oriented(th_vector a, bool least) {
#if TH_REAL_BITS
  return least ? -a : a;
#else
  return least ? ~a : a;
#endif
}

/* The highest in each lane of up to a GROUP of elements. A NaN among them shows in `sum`. */
TH_INLINE th_vector group_top(const th_element *x, int64_t count, bool least, th_vector *sum) {
  th_vector top = th_splat(TH_LOWEST);
  th_vector own = {0};
  TH_EACH_VECTOR(count, const th_vector next = th_load_lanes(x + at, lanes);
                 const th_vector ranked = th_only(lanes, oriented(next, least), TH_LOWEST);
                 own = at == 0 ? next : own + next;
                 top = at == 0 ? ranked : th_higher(ranked, top));
  *sum += own;
  return top;
}

#if TH_REAL_BITS
/* The first NaN, or else `count`. */
static int64_t find_nan(const th_element *x, int64_t count) {
  TH_EACH_VECTOR(
      count, const uint64_t found = th_lane_bits(th_is_nan(th_load_lanes(x + at, lanes)));
      if (found != 0) { return at + __builtin_ctzll(found); });
  return count;
}
#endif

TH_INLINE int64_t locate(const th_element *x, int64_t count, bool least) {
  th_vector best = th_splat(TH_LOWEST);
  th_vector sum = {0};
  th_mask where = {0}; /* The start of the group in which each lane's best first stands. */
  th_mask here = {0};
  for (int64_t at = 0; at < count; at += GROUP, here += GROUP) {
    for (int line = 0; line < 4 * TH_VECTOR_BYTES; line += TH_LINE_BYTES) {
      __builtin_prefetch((const char *)(x + at) + AHEAD_BYTES + line);
    }
    const th_vector top = at + GROUP <= count ? group_top(x + at, GROUP, least, &sum)
                                              : group_top(x + at, count - at, least, &sum);
    where = (th_mask)th_blend(top > best, (th_vector)here, (th_vector)where);
    best = th_higher(top, best);
  }
#if TH_REAL_BITS
  const int64_t nan = th_lane_bits(th_is_nan(sum)) != 0 ? find_nan(x, count) : count;
  if (nan < count) {
    return nan;
  }
#endif
  const th_vector top = th_highest_everywhere(best);
  int64_t first = count;
  for (uint64_t lanes = th_lane_bits(best == top); lanes != 0; lanes &= lanes - 1) {
    first = th_smaller(first, where[__builtin_ctzll(lanes)]);
  }
  /* Where in the group, without a branch that would be mispredicted. */
  uint64_t found = 0;
  TH_EACH_VECTOR(th_smaller(GROUP, count - first),
                 found |= th_lane_bits(oriented(th_load_lanes(x + first + at, lanes), least) == top)
                          << at);
  return first + __builtin_ctzll(found);
}

static int64_t locate_either(const void *x, int64_t count, bool least) {
  return least ? locate(x, count, true) : locate(x, count, false);
}

/* For each lane, the best so far and its position. */
typedef struct leaders {
  th_vector best, where;
} leaders;

/* Takes in a few rows, of which the first is at `position`. Given a `sum`, it is quicker and
 * overlooks NaN, but adds the elements to that, where it shows. */
TH_INLINE leaders challenge(leaders held, th_rows rows, int64_t position, int64_t length,
                            int64_t lanes, bool least, th_vector *sum) {
  th_mask here = (th_mask){0} + (th_lane)position;
#pragma GCC unroll 8
  for (int64_t row = 0; row < length; row++, here += 1) {
    const char *elements = rows.data + row * rows.step;
    const th_vector next = oriented(th_load_lanes(elements, lanes), least);
    __builtin_prefetch(elements + MERGED_ROWS * rows.step, 0, 2);
    const th_mask wins =
        sum != NULL ? next > held.best : ~(next <= held.best) & ~th_is_nan(held.best);
    held.where = th_blend(wins, (th_vector)here, held.where);
    held.best = sum != NULL ? th_higher(next, held.best) : th_blend(wins, next, held.best);
    if (sum != NULL) {
      *sum += next;
    }
  }
  return held;
}

/* Takes a few rows of one vector's columns into their extremes so far. */
TH_INLINE void merge_columns(th_element *best, th_element *where, th_rows rows, int64_t position,
                             int64_t length, int64_t lanes, bool least) {
  const bool starts = position == 1;
  const leaders before = {
      oriented(th_load_lanes(starts ? (const void *)rows.data : best, lanes), least),
      starts ? (th_vector)((th_mask){0} + 1) : th_load_lanes(where, TH_LANES)};
  th_vector sum = before.best;
  leaders after = challenge(before, rows, position, length, lanes, least, &sum);
  if (TH_REAL_BITS && th_lane_bits(th_is_nan(sum)) != 0) {
    after = challenge(before, rows, position, length, lanes, least, NULL);
  }
  th_store_lanes(best, TH_LANES, oriented(after.best, least));
  th_store_lanes(where, TH_LANES, after.where);
}

TH_INLINE void merge(th_element *best, th_element *where, th_rows rows, int64_t done,
                     int64_t length, int64_t count, bool least) {
  for (int64_t row = 0; row < length; row += MERGED_ROWS) {
    th_element *first = (th_element *)(rows.data + row * rows.step);
    const int64_t few = th_smaller(MERGED_ROWS, length - row);
    TH_EACH_VECTOR(count,
                   merge_columns(best + at, where + at, (th_rows){(char *)(first + at), rows.step},
                                 done + row + 1, few, lanes, least));
  }
}

static void merge_either(void *values, void *positions, th_rows rows, int64_t done, int64_t length,
                         int64_t count, bool least) {
  if (least) {
    merge(values, positions, rows, done, length, count, true);
  } else {
    merge(values, positions, rows, done, length, count, false);
  }
}

static int64_t skip(const void *elements, int64_t count, const void *bound, bool least) {
  const th_vector limit = th_splat(*(const th_element *)bound);
  TH_EACH_VECTOR(
      count, const th_vector next = th_load_lanes((const th_element *)elements + at, lanes);
      const uint64_t found = th_lane_bits(~(least ? next >= limit : next <= limit));
      if (found != 0) { return th_smaller(count, at + __builtin_ctzll(found)); });
  return count;
}

TH_INLINE th_mask precedes(th_element x, th_vector own, bool descending, bool or_ties) {
  return descending ? (or_ties ? x >= own : x > own) : (or_ties ? x <= own : x < own);
}

/* In each lane, minus the number of elements that precede its own. */
TH_INLINE th_mask count_preceding(const th_element *x, int64_t count, th_vector own,
                                  bool descending, bool or_ties) {
  th_mask total = {0};
  int64_t i = 0;
  for (; i + 4 <= count; i += 4) {
    total +=
        (precedes(x[i], own, descending, or_ties) + precedes(x[i + 1], own, descending, or_ties)) +
        (precedes(x[i + 2], own, descending, or_ties) +
         precedes(x[i + 3], own, descending, or_ties));
  }
  for (; i < count; i++) {
    total += precedes(x[i], own, descending, or_ties);
  }
  return total;
}

TH_INLINE void rank(th_lane *ranks, const th_element *x, int64_t count, bool descending) {
  for (int64_t at = 0; at < count; at += TH_LANES) {
    const int64_t lanes = th_smaller(TH_LANES, count - at);
    const th_vector own = th_load_lanes(x + at, lanes);
    th_mask ahead = -count_preceding(x, at, own, descending, true) -
                    count_preceding(x + at, count - at, own, descending, false);
    th_mask later = th_lane_positions();
    for (int64_t i = 0; i < lanes; i++, later -= 1) {
      ahead -= (x[at + i] == own) & (later > 0);
    }
    th_store_lanes(ranks + at, lanes, (th_vector)ahead);
  }
}

static void rank_either(void *ranks, const void *elements, int64_t count, bool descending) {
  if (descending) {
    rank(ranks, elements, count, true);
  } else {
    rank(ranks, elements, count, false);
  }
}

static void make_keys(uint64_t *keys, const void *elements, int64_t count, uint64_t flip) {
  for (int64_t i = 0; i < count; i++) {
    th_scalar wide;
    th_convert(th_wide_type(TH_OWN_TYPE), &wide, TH_OWN_TYPE, (const th_element *)elements + i);
    keys[i] = th_sorting_key(wide, !TH_REAL_BITS) ^ flip;
  }
}

const th_extreme_loops TH_TABLE(th_extreme_loops, TH_TYPE)[] = {
    {locate_either, merge_either, skip, rank_either, (int64_t)16 * TH_LANES, make_keys}};
