/* For the layers that first sum over a row, a channel or the labels, and then use the sums.
 *
 * Each has NAME_measure, which gives a pair of numbers for one part of a lane, and NAME_finish,
 * which writes that part's results from the pair of the whole lane. All of a block's threads call
 * both. */

typedef struct part {
  int64_t lane, begin, end;
} part;

#define EACH_IN_PART(i) for (int64_t i = own.begin + THREAD; i < own.end; i += THREADS)

/* The sum, or the greatest, of every thread's value. */
TH_INLINE double over_block(double *held, double value, bool greatest) {
  held[THREAD] = value;
  BARRIER();
  for (int half = THREADS / 2; half > 0; half /= 2) {
    if (THREAD < half) {
      const double other = held[THREAD + half];
      held[THREAD] = !greatest ? held[THREAD] + other : other > held[THREAD] ? other : held[THREAD];
    }
    BARRIER();
  }
  value = held[0];
  BARRIER();
  return value;
}

TH_INLINE pair make_pair(double first, double second) {
  const pair made = {first, second};
  return made;
}

TH_INLINE pair sums_over_block(double *held, double first, double second) {
  first = over_block(held, first, false);
  return make_pair(first, over_block(held, second, false));
}

TH_INLINE pair join_sums(double *held, const pair *partials, int64_t count) {
  pair sums = {0, 0};
  EACH_IN_BLOCK(i, count) {
    sums.first += partials[i].first;
    sums.second += partials[i].second;
  }
  return sums_over_block(held, sums.first, sums.second);
}

TH_INLINE part part_of(const statistics_arguments *with, int64_t job) {
  const int64_t begin = job % with->parts * with->part_length;
  const part own = {job / with->parts, begin, th_smaller(with->length, begin + with->part_length)};
  return own;
}

#define IN_PARTS(name, join)                                                            \
  COOPERATIVE(name##_parts, statistics_arguments) {                                     \
    SHARED double held[MAX_THREADS];                                                    \
    EACH_BLOCK(job, with.lanes * with.parts) {                                          \
      const pair measured = name##_measure(held, &with, part_of(&with, job));           \
      if (THREAD == 0) {                                                                \
        with.partials[job] = measured;                                                  \
      }                                                                                 \
    }                                                                                   \
  }                                                                                     \
  COOPERATIVE(name, statistics_arguments) {                                             \
    SHARED double held[MAX_THREADS];                                                    \
    EACH_BLOCK(job, with.lanes * with.parts) {                                          \
      const part own = part_of(&with, job);                                             \
      name##_finish(&with, own,                                                         \
                    with.given ? make_pair(0, 0)                                        \
                    : with.parts > 1                                                    \
                        ? join(held, with.partials + own.lane * with.parts, with.parts) \
                        : name##_measure(held, &with, own));                            \
    }                                                                                   \
  }

TH_INLINE double element_or(const void *vector, int64_t at, double otherwise) {
  return vector != 0 ? ((const th_element *)vector)[at] : otherwise;
}
