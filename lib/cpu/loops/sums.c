/* Sums of floats, for one level. Widening every term would cost more than reading it, so a few
 * terms at a time are added pairwise as floats, and only those sums are widened and accumulated.
 *
 * The error is then that of a few roundings, however long the sum. A total that may have left the
 * range of a float on the way is worked out again in doubles, as is a lone short sum. */
#include "cpu/loops/loops.h"
#include "cpu/loops/square.h"

enum { GROUP = 8, HALF_LANES = TH_LANES / 2, SHORT_SUM = 32, MOST_COLUMNS = 1024 };

typedef double doubles __attribute__((vector_size(TH_VECTOR_BYTES)));

typedef struct rule {
  th_reduction id;
  int tensors;
  th_vector (*term)(th_vector a, th_vector b, th_vector s, th_vector t);
} rule;

#define TH_REDUCTION(name, types, tensors, identity, combine, term)                     \
  TH_INLINE th_vector term_##name(th_vector a, th_vector b, th_vector s, th_vector t) { \
    (void)b, (void)s, (void)t;                                                          \
    return term;                                                                        \
  }                                                                                     \
  enum { TENSORS_##name = (tensors) };
#include "core/reductions.def"
#undef TH_REDUCTION

TH_INLINE doubles widened_half(th_vector a, int half) {
  typedef float floats __attribute__((vector_size(TH_VECTOR_BYTES / 2)));
  const union {
    th_vector whole;
    floats halves[2];
  } parts = {a};
#if TH_VECTOR_BYTES == 64
  return _mm512_cvtps_pd(parts.halves[half]);
#elif TH_VECTOR_BYTES == 32
  return _mm256_cvtps_pd(parts.halves[half]);
#else
  return __builtin_convertvector(parts.halves[half], doubles);
#endif
}

TH_INLINE double sum_of_lanes(doubles a) {
  typedef double pair __attribute__((vector_size(16)));
  union {
    doubles whole;
    pair pairs[HALF_LANES / 2];
  } parts = {a};
#pragma GCC unroll 2
  for (int half = HALF_LANES / 4; half > 0; half /= 2) {
#pragma GCC unroll 2
    for (int i = 0; i < half; i++) {
      parts.pairs[i] += parts.pairs[i + half];
    }
  }
  return parts.pairs[0][0] + parts.pairs[0][1];
}

/* The lanes past the end are zero, and so are their terms. */
TH_INLINE th_vector term_at(rule by, const char *a, const char *b, int64_t lanes) {
  const th_vector first = th_load_lanes(a, lanes);
  return by.term(first, by.tensors > 1 ? th_load_lanes(b, lanes) : first, first, first);
}

/* The sum of `count` vectors of terms, which is at most GROUP. */
TH_INLINE th_vector group_sum(rule by, const char *a, const char *b, const int64_t *steps,
                              int count, int64_t lanes) {
  th_vector sums[GROUP];
#pragma GCC unroll 8
  for (int i = 0; i < count; i++) {
    sums[i] = term_at(by, a + i * steps[0], b + i * steps[1], lanes);
  }
#pragma GCC unroll 3
  for (int half = count / 2; half > 0; half /= 2) {
#pragma GCC unroll 4
    for (int i = 0; i < half; i++) {
      sums[i] += sums[i + half];
    }
  }
  return sums[0];
}

/* A total must be above this in magnitude. Products, unlike sums, can fall below the range. */
TH_INLINE float least_trusted(rule by) {
  return by.id != TH_REDUCTION_sum && by.id != TH_REDUCTION_magnitude_sum ? 0x1p-80F : -1;
}

TH_INLINE bool is_trusted(rule by, double total) {
  return (fabs(total) < INFINITY) & (fabs(total) > least_trusted(by));
}

TH_INLINE const th_reduction_loops *in_doubles(rule by) {
  return &TH_OWN_LOOPS.reduce[TH_FLOAT][by.id];
}

TH_INLINE th_terms row_of(rule by, const th_terms *terms, int64_t row) {
  const char *a = (const char *)terms->a + row * terms->row_steps[0];
  const char *b = by.tensors > 1 ? (const char *)terms->b + row * terms->row_steps[1] : a;
  return (th_terms){.a = a,
                    .b = b,
                    .count = terms->count,
                    .numbers = terms->numbers,
                    .rows = 1,
                    .row_steps = {terms->row_steps[0], terms->row_steps[1]}};
}

TH_INLINE void add_if_trusted(rule by, th_scalar *total, double sum, th_terms row) {
  if (is_trusted(by, sum)) {
    total->real += sum;
  } else {
    in_doubles(by)->fold(total, &row);
  }
}

/* Adds `vectors` vectors from each row, starting `at` so many elements. */
TH_INLINE void add_groups(doubles *sums, rule by, const th_terms *terms, int rows, int64_t at,
                          int vectors, int64_t lanes) {
  static const int64_t steps[] = {TH_VECTOR_BYTES, TH_VECTOR_BYTES};
#pragma GCC unroll 4
  for (int r = 0; r < rows; r++) {
    const th_terms row = row_of(by, terms, r);
    const th_vector sum =
        group_sum(by, (const char *)((const float *)row.a + at),
                  (const char *)((const float *)row.b + at), steps, vectors, lanes);
    sums[r] += widened_half(sum, 0) + widened_half(sum, 1);
  }
}

TH_INLINE void fold_rows(rule by, th_scalar *totals, th_terms terms, int rows) {
  doubles sums[TH_MANY_ROWS] = {{0}};
  int64_t at = 0;
  for (; at + (int64_t)GROUP * TH_LANES <= terms.count; at += (int64_t)GROUP * TH_LANES) {
    add_groups(sums, by, &terms, rows, at, GROUP, TH_LANES);
  }
#pragma GCC unroll 3
  for (int vectors = GROUP / 2; vectors > 0; vectors /= 2) {
    if (at + (int64_t)vectors * TH_LANES <= terms.count) {
      add_groups(sums, by, &terms, rows, at, vectors, TH_LANES);
      at += (int64_t)vectors * TH_LANES;
    }
  }
  if (at < terms.count) {
    add_groups(sums, by, &terms, rows, at, 1, terms.count - at);
  }
#pragma GCC unroll 4
  for (int r = 0; r < rows; r++) {
    add_if_trusted(by, totals + r, sum_of_lanes(sums[r]), row_of(by, &terms, r));
  }
}

/* Lane i of the result is the sum of the lanes of vector i. Each round halves the vectors. */
TH_INLINE th_vector sum_of_each(th_vector *vectors) {
#pragma GCC unroll 4
  for (int bit = TH_LANES / 2; bit > 0; bit /= 2) {
#pragma GCC unroll 8
    for (int i = 0; i < bit; i++) {
      th_exchange_lanes(&vectors[i], &vectors[i + bit], bit);
      vectors[i] += vectors[i + bit];
    }
  }
  return vectors[0];
}

/* Takes up to as many short rows as a vector has lanes. A row's last vector starts `last` bytes
 * into it. */
TH_INLINE void fold_short_rows(rule by, th_scalar *totals, th_terms terms, int64_t rows,
                               int64_t last) {
  const char *a = terms.a;
  const char *b = terms.b;
  th_vector sums[TH_LANES];
#pragma GCC unroll 16
  for (int r = 0; r < TH_LANES; r++) {
    th_vector sum = term_at(by, a + last, b + last, terms.count - last / (int64_t)sizeof(float));
    for (int64_t at = 0; at < last; at += TH_VECTOR_BYTES) {
      sum += term_at(by, a + at, b + at, TH_LANES);
    }
    sums[r] = sum;
    a += r + 1 < rows ? terms.row_steps[0] : 0;
    b += r + 1 < rows ? terms.row_steps[1] : 0;
  }
  const th_vector sum = sum_of_each(sums);
  const th_vector size = th_abs(sum);
  if (rows == TH_LANES && th_all((size < INFINITY) & (size > least_trusted(by)))) {
    for (int half = 0; half < 2; half++) {
      th_scalar *own = totals + (int64_t)half * HALF_LANES;
      th_store_lanes(own, TH_LANES,
                     (th_vector)((doubles)th_load_lanes(own, TH_LANES) + widened_half(sum, half)));
    }
    return;
  }
  for (int r = 0; r < rows; r++) {
    add_if_trusted(by, totals + r, sum[r], row_of(by, &terms, r));
  }
}

TH_INLINE void fold(rule by, th_scalar *totals, const th_terms *terms) {
  if (terms->rows > 1 && terms->count <= (int64_t)GROUP * TH_LANES) {
    const int64_t last = (terms->count - 1) / TH_LANES * TH_VECTOR_BYTES;
    for (int64_t first = 0; first < terms->rows; first += TH_LANES) {
      const int64_t rows = th_smaller(TH_LANES, terms->rows - first);
      if (last == 0 && rows == TH_LANES) {
        fold_short_rows(by, totals + first, row_of(by, terms, first), TH_LANES, 0);
      } else {
        fold_short_rows(by, totals + first, row_of(by, terms, first), rows, last);
      }
    }
  } else if (terms->count < SHORT_SUM) {
    in_doubles(by)->fold(totals, terms);
  } else if (terms->rows > 1) {
    for (int64_t first = 0; first < terms->rows; first += TH_MANY_ROWS) {
      fold_rows(by, totals + first, row_of(by, terms, first), TH_MANY_ROWS);
    }
  } else {
    fold_rows(by, totals, *terms, 1);
  }
}

TH_INLINE void add_rows(doubles *sums, rule by, th_terms terms, int64_t first, int rows) {
  const th_terms row = row_of(by, &terms, first);
  TH_EACH_VECTOR(terms.count,
                 const th_vector sum = group_sum(by, (const char *)((const float *)row.a + at),
                                                 (const char *)((const float *)row.b + at),
                                                 terms.row_steps, rows, lanes);
                 sums[at / HALF_LANES] += widened_half(sum, 0);
                 sums[at / HALF_LANES + 1] += widened_half(sum, 1));
}

TH_INLINE void merge(rule by, th_scalar *totals, const th_terms *terms) {
  if (terms->rows < SHORT_SUM || terms->count > MOST_COLUMNS) {
    in_doubles(by)->merge(totals, terms);
    return;
  }
  union {
    doubles vectors[MOST_COLUMNS / HALF_LANES];
    th_scalar each[MOST_COLUMNS];
  } sums;
  const size_t bytes = (size_t)(terms->count + TH_LANES - 1) / TH_LANES * 2 * sizeof(doubles);
  memset(&sums, 0, bytes);
  int64_t row = 0;
  for (; row + GROUP <= terms->rows; row += GROUP) {
    add_rows(sums.vectors, by, *terms, row, GROUP);
  }
  if (row + GROUP / 2 <= terms->rows) {
    add_rows(sums.vectors, by, *terms, row, GROUP / 2);
    row += GROUP / 2;
  }
  for (; row < terms->rows; row++) {
    add_rows(sums.vectors, by, *terms, row, 1);
  }
  int64_t doubted = 0;
  for (int64_t i = 0; i < terms->count; i++) {
    doubted += !is_trusted(by, sums.each[i].real);
  }
  if (doubted > 0) {
    th_scalar again[MOST_COLUMNS];
    memset(again, 0, bytes);
    in_doubles(by)->merge(again, terms);
    for (int64_t i = 0; i < terms->count; i++) {
      sums.each[i] = is_trusted(by, sums.each[i].real) ? sums.each[i] : again[i];
    }
  }
  for (int64_t i = 0; i < terms->count; i++) {
    totals[i].real += sums.each[i].real;
  }
}

#define EACH_SUM(X) X(sum) X(dot) X(magnitude_sum) X(square_sum) X(squared_distance)
#define SUM_LOOPS(name)                                                               \
  static const rule rule_##name = {TH_REDUCTION_##name, TENSORS_##name, term_##name}; \
  static void fold_##name(th_scalar *totals, const th_terms *terms) {                 \
    fold(rule_##name, totals, terms);                                                 \
  }                                                                                   \
  static void merge_##name(th_scalar *totals, const th_terms *terms) {                \
    merge(rule_##name, totals, terms);                                                \
  }
#define SUM_ENTRY(name) [TH_REDUCTION_##name] = {.fold = fold_##name, .merge = merge_##name},
EACH_SUM(SUM_LOOPS)

const th_reduction_loops TH_TABLE(th_float_sums, FLOAT)[TH_REDUCTION_COUNT] = {EACH_SUM(SUM_ENTRY)};
