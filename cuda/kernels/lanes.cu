/* Reductions, extremes and scans. The order of accumulation follows from the sizes alone.
 *
 * The host defines the wide th_element and ELEMENT_TYPE, FIRST_TYPE, SECOND_TYPE, the rule's
 * TENSORS, IDENTITY, COMBINE and TERM, and LOCATES for an extreme that keeps its position. */

typedef struct state {
  th_element value;
#if LOCATES
  int64_t position; /* From 1, or 0 before any. */
#endif
} state;

TH_INLINE state identity(void) {
  state empty = {IDENTITY};
  return empty;
}

TH_INLINE state combine(state x, state y, bool least) {
#if LOCATES
  const bool tied = x.value == y.value || (th_is_nan(x.value) && th_is_nan(y.value));
  const bool beats = th_is_nan(y.value) || (least ? y.value < x.value : y.value > x.value);
  return y.position != 0 && (x.position == 0 || (tied ? y.position < x.position : beats)) ? y : x;
#else
  x.value = COMBINE(x.value, y.value);
  return x;
#endif
}

TH_INLINE state term_of(const lane_arguments *with, const char *first, const char *second,
                        int64_t position) {
  const th_element s = (th_element)with->numbers[0];
  const th_element t = (th_element)with->numbers[1];
  TAKE(a, FIRST_TYPE, first);
  TAKE(b, TENSORS > 1 ? SECOND_TYPE : FIRST_TYPE, TENSORS > 1 ? second : first);
  state term = {TERM};
#if LOCATES
  term.position = position + 1;
#endif
  return term;
}

/* One thread's place in a part of a lane. */
typedef struct share {
  char *at[LANE_OPERANDS];
  int64_t lane, part, begin, end;
  int member;
  int gap; /* Between the threads of one lane. */
  bool exists;
} share;

TH_INLINE int64_t job_count(const lane_arguments *with) {
  return ((with->lane_count - 1) / (THREADS / with->members) + 1) * with->parts;
}

TH_INLINE share share_of(const lane_arguments *with, int64_t job) {
  const int side_by_side = THREADS / with->members;
  share own;
  own.member = with->interleaved ? THREAD / side_by_side : THREAD % with->members;
  own.gap = with->interleaved ? side_by_side : 1;
  own.lane = job / with->parts * side_by_side +
             (with->interleaved ? THREAD % side_by_side : THREAD / with->members);
  own.part = job % with->parts;
  own.begin = own.part * with->part_length;
  own.end = th_smaller(with->length, own.begin + with->part_length);
  own.exists = own.lane < with->lane_count;
  locate(own.at, &with->lanes, LANE_OPERANDS, own.exists ? own.lane : 0);
  return own;
}

TH_INLINE state term_along(const lane_arguments *with, const share *own, int64_t position) {
  return term_of(with, own->at[FIRST] + position * with->along[FIRST],
                 own->at[SECOND] + position * with->along[SECOND], position);
}

TH_INLINE state term_at(const lane_arguments *with, const share *own, int64_t position) {
  if (with->from_partials) {
    return ((const state *)with->partials)[own->lane * with->length + position];
  }
  if (!with->whole) {
    return term_along(with, own, position);
  }
  char *at[LANE_OPERANDS];
  locate(at, &with->lanes, LANE_OPERANDS, position);
  return term_of(with, at[FIRST], at[SECOND], position);
}

TH_INLINE state fold(const lane_arguments *with, const share *own) {
  state total = identity();
  const int64_t stride = with->members;
  int64_t position = own->begin + own->member;
  /* Several reads in flight at once hide the memory's latency. */
  for (; !with->whole && !with->from_partials && position + 7 * stride < own->end;
       position += 8 * stride) {
    state terms[8];
    UNROLLED
    for (int k = 0; k < 8; k++) {
      terms[k] = term_along(with, own, position + k * stride);
    }
    UNROLLED
    for (int k = 0; k < 8; k++) {
      total = combine(total, terms[k], with->least);
    }
  }
  for (; position < own->end; position += stride) {
    total = combine(total, term_at(with, own, position), with->least);
  }
  return total;
}

/* Leaves the partials if a lane has several parts, and otherwise the result. */
COOPERATIVE(reduce, lane_arguments) {
  SHARED state held[MAX_THREADS];
  EACH_BLOCK(job, job_count(&with)) {
    const share own = share_of(&with, job);
    state total = own.exists ? fold(&with, &own) : identity();
    for (int half = with.members / 2; half > 0; half /= 2) {
      if (own.member >= half && own.member < 2 * half) {
        held[THREAD] = total;
      }
      BARRIER();
      total = own.member < half ? combine(total, held[THREAD + half * own.gap], with.least) : total;
    }
    if (own.exists && own.member == 0 && with.parts > 1) {
      ((state *)with.partials)[own.lane * with.parts + own.part] = total;
    } else if (own.exists && own.member == 0) {
      th_convert(with.result_type, own.at[RESULT], ELEMENT_TYPE, &total.value);
#if LOCATES
      *(int64_t *)own.at[INDICES] = total.position;
#endif
    }
    BARRIER();
  }
}

#if SCANS
/* Starts each part from the partials of those before it. */
COOPERATIVE(scan, lane_arguments) {
  SHARED state held[MAX_THREADS];
  EACH_BLOCK(job, job_count(&with)) {
    const share own = share_of(&with, job);
    state carried = identity();
    for (int64_t part = 0; own.exists && part < own.part; part++) {
      carried =
          combine(carried, ((const state *)with.partials)[own.lane * with.parts + part], false);
    }
    for (int64_t first = own.begin; first < own.end; first += with.members) {
      const int64_t position = first + own.member;
      const bool inside = own.exists && position < own.end;
      state total = inside ? term_at(&with, &own, position) : identity();
      total = own.member == 0 ? combine(carried, total, false) : total;
      for (int reach = 1; reach < with.members; reach *= 2) {
        held[THREAD] = total;
        BARRIER();
        total = own.member >= reach ? combine(held[THREAD - reach * own.gap], total, false) : total;
        BARRIER();
      }
      if (inside) {
        th_convert(with.result_type, own.at[RESULT] + position * with.along[RESULT], ELEMENT_TYPE,
                   &total.value);
      }
      held[THREAD] = total;
      BARRIER();
      carried = held[THREAD + (with.members - 1 - own.member) * own.gap];
      BARRIER();
    }
  }
}
#endif
