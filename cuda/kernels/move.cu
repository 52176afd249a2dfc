/* Work on elements of any type: moving them by index and by mask, counting, and adding a bias. */

/* Gives Longs, with 0 in place of each bad index. */
KERNEL(screen, screen_arguments) {
  EACH(position, with.elements.count) {
    char *at[2];
    locate(at, &with.elements, 2, position);
    const double value = th_load(ELEMENT_TYPE, at[1]);
    const bool good =
        value == with.rule.spared || (value >= with.rule.low && value < with.rule.high + 1 &&
                                      (!with.rule.whole || value == trunc(value)));
    *(int64_t *)at[0] = good ? (int64_t)value : 0;
    if (!good && swap_if_32(&with.found->claimed, 0, 1) == 0) {
      with.found->position = position;
      with.found->value = value;
      with.found->rule = with.rule;
    }
  }
}

/* NULL for an index of 0. */
TH_INLINE char *indexed(char **at, const move_arguments *with, int64_t position) {
  locate(at, &with->elements, 3, position);
  const int64_t index = *(const int64_t *)at[1];
  return index != 0 ? at[2] + (index - 1) * with->slice_step : 0;
}

KERNEL(gather, move_arguments) {
  EACH(position, with.elements.count) {
    char *at[3];
    const th_element *source = (const th_element *)indexed(at, &with, position);
    *(th_element *)at[0] = source != 0 ? *source : 0;
  }
}

KERNEL(scatter, move_arguments) {
  EACH(position, with.elements.count) {
    char *at[3];
    th_element *target = (th_element *)indexed(at, &with, position);
    if (target != 0) {
      *target = *(const th_element *)at[0];
    }
  }
}

KERNEL(scatter_add, move_arguments) {
  EACH(position, with.elements.count) {
    char *at[3];
    char *target = indexed(at, &with, position);
    if (target != 0) {
      add_atomically(ELEMENT_TYPE, target, at[0]);
    }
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
      add_64(at[0] +
                 (int64_t)th_place_among_bins(value, ELEMENT_TYPE, with.low, with.high, with.bins) *
                     with.bin_step,
             1);
    }
  }
}

KERNEL(add_bias, th_convolution_task) {
  EACH(i, with.batch * with.outputs * with.positions) {
    add_to(ELEMENT_TYPE, (th_element *)with.output + i,
           (const th_element *)with.bias + i / with.positions % with.outputs);
  }
}
