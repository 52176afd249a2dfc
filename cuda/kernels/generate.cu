/* Elements that follow from their position: sequences and random numbers. */

KERNEL(sequence, sequence_arguments) {
  EACH(position, with.elements.count) {
    char *at[1];
    locate(at, &with.elements, 1, position);
    if (th_is_integer(ELEMENT_TYPE)) {
      th_store_integer(ELEMENT_TYPE, at[0],
                       (int64_t)((uint64_t)(int64_t)with.first +
                                 (uint64_t)position * (uint64_t)(int64_t)with.span));
    } else {
      th_store(ELEMENT_TYPE, at[0], with.first + (double)position * with.span / with.parts);
    }
  }
}

KERNEL(draw, draw_arguments) {
  th_philox_task task = with.task;
  task.single = th_compute_type(ELEMENT_TYPE) == TH_FLOAT; /* As a constant, it halves the code. */
  EACH(position, with.elements.count) {
    char *at[1];
    locate(at, &with.elements, 1, position);
    th_philox_store(ELEMENT_TYPE, at[0], task, th_philox(task.seed, task.call, (uint64_t)position));
  }
}

KERNEL(sample, th_sample_task) {
  EACH(i, with.count) {
    th_sample_category(&with, i);
  }
}
