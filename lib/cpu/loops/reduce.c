/* The loops of each reduction, for one level and one type of source, TH_SOURCE. The vectors hold
 * the wide type. */
#include "cpu/loops/loops.h"
#include "cpu/loops/square.h"

enum { MERGED_ROWS = 8, AHEAD_BYTES = 512 };

typedef TH_SOURCE source;
typedef source source_vector __attribute__((vector_size(TH_LANES * sizeof(source))));

typedef struct reduction {
  int tensors;
  th_element identity;
  th_vector (*combine)(th_vector total, th_vector term);
  th_vector (*term)(th_vector a, th_vector b, th_vector s, th_vector t);
} reduction;

/* The terms, with their numbers in vectors. */
typedef struct input {
  const void *a, *b;
  int64_t count;
  int64_t row_steps[2], running_step;
  int64_t rows;
  th_vector s, t;
} input;

TH_INLINE input input_of(const th_terms *terms) {
  return (input){terms->a,
                 terms->b,
                 terms->count,
                 {terms->row_steps[0], terms->row_steps[1]},
                 terms->running_step,
                 terms->rows,
                 th_splat((th_element)terms->numbers[0]),
                 th_splat((th_element)terms->numbers[1])};
}

TH_INLINE th_vector widen(const void *array, int64_t at, int64_t count) {
  const source *first = (const source *)array + at;
  source_vector narrow;
  if (count == TH_LANES) {
    memcpy(&narrow, first, sizeof narrow);
  } else {
    const th_vector bytes = th_read(first, count * (int64_t)sizeof(source));
    memcpy(&narrow, &bytes, sizeof narrow);
  }
  /* GCC would convert floats in two halves. */
#if TH_VECTOR_BYTES == 64 && TH_SOURCE_BITS == 32
  return _mm512_cvtps_pd(narrow);
#elif TH_VECTOR_BYTES == 32 && TH_SOURCE_BITS == 32
  return _mm256_cvtps_pd(narrow);
#else
  return __builtin_convertvector(narrow, th_vector);
#endif
}

TH_INLINE th_vector term_at(reduction rule, const input *terms, int64_t at, int64_t count) {
  const th_vector a = widen(terms->a, at, count);
  const th_vector b = rule.tensors > 1 ? widen(terms->b, at, count) : a;
  return rule.term(a, b, terms->s, terms->t);
}

/* Some processors convert floats in their adders. Adding as term * 1 + total gives the same bits,
 * and leaves the adders to the conversions. */
TH_INLINE th_vector combine_widened(reduction rule, th_vector total, th_vector term) {
#if TH_SOURCE_BITS == 32 && TH_VECTOR_BYTES > 16
  if (rule.combine == th_plus) {
    th_vector one = th_splat(1);
    __asm__("" : "+v"(one)); /* Or the compiler would make it an addition again. */
    return th_fma(term, one, total);
  }
#endif
  return rule.combine(total, term);
}

TH_INLINE th_vector total_in_every_lane(const th_scalar *total) {
  th_element value = 0;
  memcpy(&value, total, sizeof value);
  return th_splat(value);
}

TH_INLINE void start(reduction rule, th_scalar *totals, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    memcpy(&totals[i], &rule.identity, sizeof *totals);
  }
}

TH_INLINE void join(reduction rule, th_scalar *total, th_scalar part) {
  th_write(total, rule.combine(total_in_every_lane(total), total_in_every_lane(&part)),
           sizeof *total);
}

TH_INLINE input row_of(reduction rule, const input *terms, int64_t row) {
  return (input){.a = (const char *)terms->a + row * terms->row_steps[0],
                 .b = rule.tensors > 1 ? (const char *)terms->b + row * terms->row_steps[1] : NULL,
                 .count = terms->count,
                 .row_steps = {terms->row_steps[0], terms->row_steps[1]},
                 .s = terms->s,
                 .t = terms->t};
}

/* Enough chains, shared among the rows, to hide the latency of an addition. */
TH_INLINE void fold_rows(reduction rule, th_scalar *totals, input terms, int rows) {
  enum { CHAINS = 8 };
  const int64_t stride = CHAINS / rows * (int64_t)TH_LANES;
  th_vector chains[CHAINS];
  int64_t at = 0;
#pragma GCC unroll 8
  for (int c = 0; c < CHAINS; c++) {
    chains[c] = th_splat(rule.identity);
  }
  for (; at + stride <= terms.count; at += stride) {
#pragma GCC unroll 8
    for (int64_t c = 0; c < CHAINS; c++) {
      const input row = row_of(rule, &terms, c % rows);
      chains[c] =
          combine_widened(rule, chains[c], term_at(rule, &row, at + c / rows * TH_LANES, TH_LANES));
    }
  }
#pragma GCC unroll 3
  for (int half = CHAINS / 2; half >= rows && at > 0; half /= 2) {
#pragma GCC unroll 4
    for (int c = 0; c < half; c++) {
      chains[c] = rule.combine(chains[c], chains[c + half]);
    }
  }
#pragma GCC unroll 4
  for (int r = 0; r < rows; r++) {
    const input row = row_of(rule, &terms, r);
    th_vector sum = chains[r];
    for (int64_t next = at; next < terms.count; next += TH_LANES) {
      const int64_t lanes = th_smaller(TH_LANES, terms.count - next);
      sum = rule.combine(sum, th_only(lanes, term_at(rule, &row, next, lanes), rule.identity));
    }
#pragma GCC unroll 3
    for (int bit = TH_LANES / 2; bit > 0; bit /= 2) {
      sum = rule.combine(sum, th_shuffle(sum, sum, th_lane_positions() ^ bit));
    }
    th_write(totals + r, rule.combine(total_in_every_lane(totals + r), sum), sizeof *totals);
  }
}

TH_INLINE void fold(reduction rule, th_scalar *totals, input terms) {
  if (terms.rows > 1) {
    for (int64_t first = 0; first < terms.rows; first += TH_MANY_ROWS) {
      fold_rows(rule, totals + first, row_of(rule, &terms, first), TH_MANY_ROWS);
    }
  } else {
    fold_rows(rule, totals, terms, 1);
  }
}

/* The rows meet each other first, which keeps the chain through the totals short. */
TH_INLINE void merge_at(reduction rule, th_scalar *totals, const input *terms, int rows, int64_t at,
                        int64_t lanes) {
  th_vector sums[MERGED_ROWS];
#pragma GCC unroll 8
  for (int r = 0; r < rows; r++) {
    const input row = row_of(rule, terms, r);
    sums[r] = term_at(rule, &row, at, lanes);
  }
#pragma GCC unroll 3
  for (int half = rows / 2; half > 0; half /= 2) {
#pragma GCC unroll 4
    for (int r = 0; r < half; r++) {
      sums[r] = combine_widened(rule, sums[r], sums[r + half]);
    }
  }
  th_store_lanes(totals + at, TH_LANES,
                 rule.combine(th_load_lanes(totals + at, TH_LANES), sums[0]));
}

TH_INLINE void merge(reduction rule, th_scalar *totals, input terms) {
  for (int64_t left = terms.rows; left > 0;) {
    const int64_t rows = left < MERGED_ROWS ? 1 : MERGED_ROWS;
    if (rows == 1) {
      TH_EACH_VECTOR(terms.count, merge_at(rule, totals, &terms, 1, at, lanes));
    } else {
      TH_EACH_VECTOR(terms.count, merge_at(rule, totals, &terms, MERGED_ROWS, at, lanes));
    }
    const input next = row_of(rule, &terms, rows);
    terms.a = next.a;
    terms.b = next.b;
    left -= rows;
  }
}

/* Takes a square of terms from as many rows as a vector has lanes. Transposed, each row has a lane,
 * and so combines its terms in the same order as it would alone. */
TH_INLINE th_vector prefix_square(reduction rule, th_vector totals, const input *terms,
                                  char *running, int64_t at, int64_t lanes) {
  th_vector square[TH_LANES];
#pragma GCC unroll 8
  for (int r = 0; r < TH_LANES; r++) {
    const input row = row_of(rule, terms, r);
    square[r] = term_at(rule, &row, at, lanes);
  }
  th_transpose_square(square);
#pragma GCC unroll 8
  for (int i = 0; i < TH_LANES; i++) {
    square[i] = totals = i < lanes ? rule.combine(totals, square[i]) : totals;
  }
  th_transpose_square(square);
#pragma GCC unroll 8
  for (int r = 0; r < TH_LANES; r++) {
    const source_vector narrow = __builtin_convertvector(square[r], source_vector);
    source *to = (source *)(running + r * terms->running_step) + at;
    __builtin_prefetch((char *)to + AHEAD_BYTES, 1);
    memcpy(to, &narrow, (size_t)lanes * sizeof(source));
  }
  return totals;
}

TH_INLINE void prefix(reduction rule, th_scalar *totals, input terms, char *running) {
  int64_t first = 0;
  for (; first + TH_LANES <= terms.rows; first += TH_LANES) {
    input rows = row_of(rule, &terms, first);
    rows.running_step = terms.running_step;
    th_vector sums = th_load_lanes(totals + first, TH_LANES);
    TH_EACH_VECTOR(
        terms.count,
        sums = prefix_square(rule, sums, &rows, running + first * terms.running_step, at, lanes));
    th_store_lanes(totals + first, TH_LANES, sums);
  }
  for (; first < terms.rows; first++) {
    const source *row = row_of(rule, &terms, first).a;
    th_vector sum = total_in_every_lane(totals + first);
    for (int64_t at = 0; at < terms.count; at++) {
      const th_vector a = {row[at]};
      sum = rule.combine(sum, rule.term(a, a, terms.s, terms.t));
      ((source *)(running + first * terms.running_step))[at] = (source)sum[0];
    }
    th_write(totals + first, sum, sizeof *totals);
  }
}

#define REDUCTION_LOOPS(name, tensors, identity, combine, term)                                   \
  TH_INLINE th_vector term_##name(th_vector a, th_vector b, th_vector s, th_vector t) {           \
    (void)b, (void)s, (void)t;                                                                    \
    return term;                                                                                  \
  }                                                                                               \
  static const reduction rule_##name = {tensors, identity, combine, term_##name};                 \
  static void start_##name(th_scalar *totals, int64_t count) {                                    \
    start(rule_##name, totals, count);                                                            \
  }                                                                                               \
  static void join_##name(th_scalar *total, th_scalar part) { join(rule_##name, total, part); }   \
  static void fold_##name(th_scalar *total, const th_terms *terms) {                              \
    fold(rule_##name, total, input_of(terms));                                                    \
  }                                                                                               \
  static void merge_##name(th_scalar *totals, const th_terms *terms) {                            \
    merge(rule_##name, totals, input_of(terms));                                                  \
  }                                                                                               \
  static void prefix_##name(th_scalar *total, const th_terms *terms, void *running) {             \
    if (TH_REDUCTION_##name == TH_REDUCTION_sum || TH_REDUCTION_##name == TH_REDUCTION_product) { \
      prefix(rule_##name, total, input_of(terms), running);                                       \
    }                                                                                             \
  }
#define TH_REDUCTION(name, types, ...) TH_IF_##types(REDUCTION_LOOPS(name, __VA_ARGS__))
#include "core/reductions.def"
#undef TH_REDUCTION

const th_reduction_loops TH_TABLE(th_reduction_loops, TH_TYPE)[TH_REDUCTION_COUNT] = {
#define TH_REDUCTION(name, types, ...)                                                         \
  TH_IF_##types([TH_REDUCTION_##name] = {start_##name, join_##name, fold_##name, merge_##name, \
                                         prefix_##name}, )
#include "core/reductions.def"
};
