/* Finding the least or greatest elements without widening them, for one level and one type. A NaN
 * beats every number, and the first of equals wins. */
#include "cpu/loops/loops.h"
#include "cpu/loops/vector.h"

enum { GROUP = 4 * TH_LANES, AHEAD_BYTES = 2048 };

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

TH_INLINE th_vector highest_everywhere(th_vector a) {
#pragma GCC unroll 4
  for (int bit = 1; bit < TH_LANES; bit *= 2) {
    a = th_higher(a, th_shuffle(a, a, th_lane_positions() ^ bit));
  }
  return a;
}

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
  const th_vector top = highest_everywhere(best);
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

TH_INLINE th_mask beats(th_vector a, th_vector b, bool least) {
  return ~(least ? a >= b : a <= b) & ~th_is_nan(b);
}

static void merge(void *values, void *positions, const void *elements, int64_t count,
                  int64_t position, bool least) {
  th_element *best = values;
  th_element *where = positions;
  const th_vector here = (th_vector)((th_mask){0} + (th_lane)position);
  TH_EACH_VECTOR(
      count, const th_vector next = th_load_lanes((const th_element *)elements + at, lanes);
      const th_vector held = position == 1 ? next : th_load_lanes(best + at, TH_LANES);
      const th_mask wins = beats(next, held, least);
      th_store_lanes(best + at, TH_LANES, th_blend(wins, next, held)); th_store_lanes(
          where + at, TH_LANES,
          position == 1 ? here : th_blend(wins, here, th_load_lanes(where + at, TH_LANES))));
}

static int64_t skip(const void *elements, int64_t count, const void *bound, bool least) {
  const th_vector limit = th_splat(*(const th_element *)bound);
  TH_EACH_VECTOR(
      count, const th_vector next = th_load_lanes((const th_element *)elements + at, lanes);
      const uint64_t found = th_lane_bits(~(least ? next >= limit : next <= limit));
      if (found != 0) { return th_smaller(count, at + __builtin_ctzll(found)); });
  return count;
}

static void rank(void *ranks, const void *elements, int64_t count) {
  const th_element *x = elements;
  for (int64_t at = 0; at < count; at += TH_LANES) {
    const int64_t lanes = th_smaller(TH_LANES, count - at);
    const th_vector own = th_load_lanes(x + at, lanes);
    th_mask ahead = {0};
    for (int64_t i = 0; i < at; i++) {
      ahead -= x[i] <= own;
    }
    for (int64_t i = 0; i < lanes; i++) {
      ahead -= (x[at + i] < own) | ((x[at + i] == own) & ~th_first_lanes(i + 1));
    }
    for (int64_t i = at + lanes; i < count; i++) {
      ahead -= x[i] < own;
    }
    th_store_lanes((th_lane *)ranks + at, lanes, (th_vector)ahead);
  }
}

const th_extreme_loops TH_TABLE(th_extreme_loops, TH_TYPE)[] = {{locate_either, merge, skip, rank}};
