/* A stable merge sort, in which every element finds its own place. The operands are the values,
 * the indices and the source. */

KERNEL(make_keys, order_arguments) {
  EACH(i, with.lanes.count * with.length) {
    char *at[3];
    th_scalar wide;
    locate(at, &with.lanes, 3, i / with.length);
    th_convert(th_wide_type(ELEMENT_TYPE), &wide, ELEMENT_TYPE,
               at[2] + i % with.length * with.along[2]);
    const entry made = {
        th_sorting_key(wide, th_is_integer(ELEMENT_TYPE)) ^ (with.descending ? UINT64_MAX : 0),
        i % with.length};
    with.entries[i] = made;
  }
}

KERNEL(merge_runs, order_arguments) {
  EACH(i, with.lanes.count * with.length) {
    const int64_t place = i % with.length;
    const entry *lane = with.entries + (i - place);
    const entry own = lane[place];
    const bool second = (place & with.run) != 0;
    const int64_t other = th_smaller(with.length, (place & ~(with.run - 1)) ^ with.run);
    int64_t low = other;
    for (int64_t high = th_smaller(with.length, other + with.run); low < high;) {
      const int64_t middle = (low + high) / 2;
      const bool before = lane[middle].key < own.key || (second && lane[middle].key == own.key);
      low = before ? middle + 1 : low;
      high = before ? high : middle;
    }
    with.merged[i - (second ? with.run : 0) + (low - other)] = own;
  }
}

TH_INLINE void give(const order_arguments *with, int64_t lane, int64_t place, int64_t position) {
  char *at[3];
  locate(at, &with->lanes, 3, lane);
  *(th_element *)(at[0] + place * with->along[0]) =
      *(const th_element *)(at[2] + position * with->along[2]);
  *(int64_t *)(at[1] + place * with->along[1]) = position + 1;
}

KERNEL(give_ranks, order_arguments) {
  EACH(i, with.lanes.count * with.wanted) {
    const int64_t lane = i / with.wanted;
    give(&with, lane, i % with.wanted,
         with.entries[lane * with.length + with.skipped + i % with.wanted].position);
  }
}

/* The last of the first of the longest runs of equal keys. */
KERNEL(give_mode, order_arguments) {
  EACH(lane, with.lanes.count) {
    const entry *sorted = with.entries + lane * with.length;
    int64_t best = 0;
    for (int64_t i = 1, length = 1, longest = 1; i < with.length; i++) {
      length = sorted[i].key == sorted[i - 1].key ? length + 1 : 1;
      best = length > longest ? i : best;
      longest = length > longest ? length : longest;
    }
    give(&with, lane, 0, sorted[best].position);
  }
}
