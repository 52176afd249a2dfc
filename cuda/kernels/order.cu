/* A stable merge sort, in which every entry finds its own place. Entries that fall past the wanted
 * ranks are dropped at each merge, so the top k of a lane cost little more than reading it. The
 * operands are the values, the indices and the source. */

/* The first place from `low` to `high` whose key is not below `key`, or with `past_equal` above it.
 */
TH_INLINE int64_t place_of(const entry *lane, int64_t low, int64_t high, uint64_t key,
                           bool past_equal) {
  while (low < high) {
    const int64_t middle = (low + high) / 2;
    const bool before = lane[middle].key < key || (past_equal && lane[middle].key == key);
    low = before ? middle + 1 : low;
    high = before ? high : middle;
  }
  return low;
}

/* Moves one entry to its place in the merge of its run with the neighbouring one. */
TH_INLINE void merge_one(entry *merged, const entry *lane, int64_t place, int64_t length,
                         int64_t run, int64_t kept) {
  const int64_t number = place / run;
  const int64_t other = th_smaller(length, (number ^ 1) * run);
  const entry own = lane[place];
  const int64_t rank =
      place - number * run +
      place_of(lane, other, th_smaller(length, other + run), own.key, number % 2 == 1) - other;
  if (rank < kept) {
    merged[number / 2 * th_smaller(2 * run, kept) + rank] = own;
  }
}

TH_INLINE entry entry_of(const order_arguments *with, const char *source, int64_t position) {
  th_scalar wide;
  th_convert(th_wide_type(ELEMENT_TYPE), &wide, ELEMENT_TYPE, source + position * with->along[2]);
  const entry made = {
      th_sorting_key(wide, th_is_integer(ELEMENT_TYPE)) ^ (with->descending ? UINT64_MAX : 0),
      position};
  return made;
}

/* Leaves one run for each tile of each lane. */
COOPERATIVE(sort_tiles, order_arguments) {
  SHARED entry held[2][TILE];
  const int64_t tiles = (with.source_length - 1) / TILE + 1;
  EACH_BLOCK(job, with.lanes.count * tiles) {
    char *at[3];
    locate(at, &with.lanes, 3, job / tiles);
    const int64_t first = job % tiles * TILE;
    int64_t length = th_smaller(TILE, with.source_length - first);
    int side = 0;
    EACH_IN_BLOCK(i, length) {
      held[side][i] = entry_of(&with, at[2], first + i);
    }
    BARRIER();
    for (int64_t run = 1; run < length; run = th_smaller(2 * run, with.kept)) {
      EACH_IN_BLOCK(i, length) {
        merge_one(held[1 - side], held[side], i, length, run, with.kept);
      }
      length = merged_length(length, run, with.kept);
      side = 1 - side;
      BARRIER();
    }
    EACH_IN_BLOCK(i, length) {
      with.entries[job / tiles * with.length + job % tiles * with.run + i] = held[side][i];
    }
    BARRIER();
  }
}

KERNEL(merge_runs, order_arguments) {
  const int64_t left = merged_length(with.length, with.run, with.kept);
  EACH(i, with.lanes.count * with.length) {
    const int64_t lane = i / with.length;
    merge_one(with.merged + lane * left, with.entries + lane * with.length, i % with.length,
              with.length, with.run, with.kept);
  }
}

TH_INLINE void give(const order_arguments *with, int64_t lane, int64_t place, int64_t rank) {
  char *at[3];
  locate(at, &with->lanes, 3, lane);
  const int64_t position = with->entries[lane * with->length + rank].position;
  *(th_element *)(at[0] + place * with->along[0]) =
      *(const th_element *)(at[2] + position * with->along[2]);
  *(int64_t *)(at[1] + place * with->along[1]) = position + 1;
}

KERNEL(give_ranks, order_arguments) {
  const int64_t wanted = with.kept - with.skipped;
  EACH(i, with.lanes.count * wanted) {
    give(&with, i / wanted, i % wanted, with.skipped + i % wanted);
  }
}

/* The last entry of each stretch of equal keys bids for its lane. The longest wins, and then the
 * earliest. A lane's best bid is in the key of its entry of `merged`, which starts at zero. */
KERNEL(measure_repeats, order_arguments) {
  EACH(i, with.lanes.count * with.length) {
    const int64_t place = i % with.length;
    const entry *lane = with.entries + (i - place);
    if (place + 1 == with.length || lane[place + 1].key != lane[place].key) {
      const int64_t repeats = place + 1 - place_of(lane, 0, place, lane[place].key, false);
      const uint64_t bid = (uint64_t)repeats << 32U | (UINT32_MAX - (uint64_t)place);
      uint64_t *best = &with.merged[i / with.length].key;
      if (bid > *best) {
        raise_64(best, bid);
      }
    }
  }
}

KERNEL(give_mode, order_arguments) {
  EACH(lane, with.lanes.count) {
    give(&with, lane, 0, UINT32_MAX - (uint32_t)with.merged[lane].key);
  }
}
