/* The layers that move a window: pooling, resampling, and unfolding for a convolution. */

TH_INLINE th_span span_of(const th_pool_task *task, int axis, int64_t plane, int64_t position) {
  const int given = axis - (TH_MAX_WINDOW_AXES - task->axes);
  const th_window window = task->windows[axis];
  return task->offsets != 0 && given >= 0
             ? th_fractional_span_at(&window, position, task->offsets[plane * task->axes + given])
             : th_span_at(&window, position);
}

KERNEL(max_pool, th_pool_task) {
  EACH(i, with.planes * with.positions) {
    const int64_t plane = i / with.positions;
    const int64_t row = i % with.positions / with.windows[2].positions;
    const th_span depth = span_of(&with, 0, plane, row / with.windows[1].positions);
    const th_span height = span_of(&with, 1, plane, row % with.windows[1].positions);
    const th_span width = span_of(&with, 2, plane, i % with.windows[2].positions);
    const th_element *x = (const th_element *)with.source + plane * with.extent;
    th_element best = TH_LOWEST;
    int64_t best_at = -1;
    for (int64_t t = 0; t < depth.count; t++) {
      const int64_t sheet = (depth.first + t * with.windows[0].dilation) * with.windows[1].extent;
      for (int64_t h = 0; h < height.count; h++) {
        const int64_t line =
            (sheet + height.first + h * with.windows[1].dilation) * with.windows[2].extent;
        for (int64_t w = 0, at = line + width.first; w < width.count;
             w++, at += with.windows[2].dilation) {
          const bool wins = best_at < 0 || (!(x[at] <= best) && !th_is_nan(best));
          best = wins ? x[at] : best;
          best_at = wins ? at : best_at;
        }
      }
    }
    ((th_element *)with.result)[i] = best;
    with.indices[i] = best_at + 1;
  }
}

/* Into zeros. */
KERNEL(unpool, th_pool_task) {
  EACH(i, with.planes * with.positions) {
    if (with.indices[i] > 0) {
      th_element *target =
          (th_element *)with.result + i / with.positions * with.extent + with.indices[i] - 1;
      add_atomically(ELEMENT_TYPE, (char *)target, (const th_element *)with.source + i);
    }
  }
}

/* Transposed, it adds into zeros. */
KERNEL(resample, th_resample_task) {
  const th_window window = with.window;
  const th_element *x = (const th_element *)with.source;
  th_element *y = (th_element *)with.result;
  EACH(i, with.slices * window.positions * with.inner) {
    const th_taps taps = th_taps_at(&window, with.resampling, i / with.inner % window.positions);
    const int64_t first =
        (i / with.inner / window.positions * window.extent + taps.span.first) * with.inner +
        i % with.inner;
    th_element sum = 0;
    for (int64_t k = 0; k < taps.span.count; k++) {
      const th_element weight = (th_element)(k == 0 ? taps.first_weight : taps.other_weight);
      const th_element term = weight * x[with.transposed ? i : first + k * with.inner];
      sum += term;
      if (with.transposed) {
        add_atomically(ELEMENT_TYPE, (char *)(y + first + k * with.inner), &term);
      }
    }
    if (!with.transposed) {
      y[i] = sum;
    }
  }
}

/* The input's element that element i of the columns stands for, or -1 in the padding. */
TH_INLINE int64_t unfolded_from(const th_convolution_task *task, int64_t i) {
  int64_t position = i % task->positions;
  int64_t k = i / task->positions % task->size;
  int64_t at = 0;
  int64_t stride = 1;
  bool inside = true;
  UNROLLED
  for (int axis = TH_MAX_WINDOW_AXES - 1; axis >= 0; axis--) {
    const th_window w = task->windows[axis];
    const int64_t place = position % w.positions * w.step + k % w.size * w.dilation - w.padding;
    inside = inside && place >= 0 && place < w.extent;
    at += place * stride;
    stride *= w.extent;
    position /= w.positions;
    k /= w.size;
  }
  return inside ? i / task->positions / task->size * task->extent + at : -1;
}

/* On the way to the input, it adds the columns into zeros. */
KERNEL(unfold, unfold_arguments) {
  th_element *input = (th_element *)with.task.input;
  th_element *columns = (th_element *)with.columns;
  EACH(i, with.task.batch * with.task.inputs * with.task.size * with.task.positions) {
    const int64_t at = unfolded_from(&with.task, i);
    if (with.task.pass != TH_TO_INPUT) {
      columns[i] = at < 0 ? 0 : input[at];
    } else if (at >= 0) {
      add_atomically(ELEMENT_TYPE, (char *)(input + at), columns + i);
    }
  }
}
