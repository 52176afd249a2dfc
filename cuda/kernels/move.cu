/* Moving elements by index and by mask. */

TH_INLINE char *indexed(char **at, const move_arguments *with, int64_t position) {
  locate(at, &with->elements, 3, position);
  return at[2] + (*(const int64_t *)at[1] - 1) * with->slice_step;
}

KERNEL(gather, move_arguments) {
  EACH(position, with.elements.count) {
    char *at[3];
    const th_element value = *(const th_element *)indexed(at, &with, position);
    *(th_element *)at[0] = value;
  }
}

KERNEL(scatter, move_arguments) {
  EACH(position, with.elements.count) {
    char *at[3];
    th_element *target = (th_element *)indexed(at, &with, position);
    *target = *(const th_element *)at[0];
  }
}

KERNEL(scatter_add, move_arguments) {
  EACH(position, with.elements.count) {
    char *at[3];
    char *target = indexed(at, &with, position);
    add_atomically(ELEMENT_TYPE, target, at[0]);
  }
}

TH_INLINE void move_marked(const move_arguments *with, bool to_packed) {
  EACH(position, with->elements.count) {
    char *at[2];
    locate(at, &with->elements, 2, position);
    if (*at[1] != 0) {
      th_element *slot = (th_element *)with->packed + with->ranks[position] - 1;
      *(to_packed ? slot : (th_element *)at[0]) = *(to_packed ? (th_element *)at[0] : slot);
    }
  }
}

KERNEL(collect, move_arguments) { move_marked(&with, true); }

KERNEL(distribute, move_arguments) { move_marked(&with, false); }

KERNEL(histogram, histogram_arguments) {
  EACH(i, with.lanes.count * with.length) {
    char *at[2];
    locate(at, &with.lanes, 2, i / with.length);
    const double value = th_load(ELEMENT_TYPE, at[1] + i % with.length * with.along);
    if (value >= with.low && value <= with.high) {
      add_64(at[0] + th_bin_of(value, ELEMENT_TYPE, with.low, with.high, with.bins) * with.bin_step,
             1);
    }
  }
}
