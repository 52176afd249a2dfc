/* Factorisations through LAPACK's Fortran interface, in which every argument is a pointer. */
#include <limits.h>

#include "cpu/cpu.h"
#include "cpu/openblas.h"

enum { MAX_ARGUMENTS = 16 };
typedef void lapack_routine(void *, void *, void *, void *, void *, void *, void *, void *, void *,
                            void *, void *, void *, void *, void *, void *, void *);

/* In a list of arguments these stand for a work array and its size, which `run` supplies. */
static char markers[2];
#define WORK (&markers[0]), (&markers[0])
#define INTEGER_WORK (&markers[1]), (&markers[1])

#define INT(value) (&(int){(int)(value)})
#define ROWS(matrix) INT((matrix)->size[0])
#define COLUMNS(matrix) INT((matrix)->size[1])
/* A packed matrix and its leading dimension. */
#define MATRIX(matrix) th_first(matrix), ROWS(matrix)
#define LETTER(first, yes, no) (&(char){(first) ? (yes) : (no)})
#define TRIANGLE(upper) LETTER(upper, 'U', 'L')

static int call(th_routine *routine, void *const *arguments, int count) {
  int info = 0;
  void *a[MAX_ARGUMENTS];
  memcpy(a, arguments, sizeof a);
  a[count] = &info;
  /* Fortran takes the length of each one-letter string after the other arguments. */
  for (int i = count + 1; i < MAX_ARGUMENTS; i++) {
    a[i] = (void *)1;
  }
  const int before = th_library_threads(th_thread_count());
  ((lapack_routine *)routine)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10],
                              a[11], a[12], a[13], a[14], a[15]);
  th_library_threads(before);
  return info;
}

/* Asks the routine how much room it wants, and points the marked arguments at that much. */
static th_status supply_work(th_routine *routine, th_type type, void **arguments, int count,
                             th_tensor *const *work, int *sizes) {
  th_scalar wanted[2] = {{0}, {0}};
  int slots[2] = {0, 0};
  for (int i = 0; i + 1 < count; i++) {
    if (arguments[i] == &markers[0] || arguments[i] == &markers[1]) {
      const int kind = arguments[i] == &markers[1];
      slots[kind] = i;
      arguments[i] = &wanted[kind];
      arguments[++i] = &sizes[kind];
    }
  }
  if (slots[0] > 0) {
    (void)call(routine, arguments, count);
  }
  for (int kind = 0; kind < 2 && slots[kind] > 0; kind++) {
    /* A size that came back in a float may have been rounded down. */
    const double size = ceil(th_load(kind == 0 ? type : TH_INT, &wanted[kind]) * (1 + 1e-6));
    arguments[slots[kind]] = NULL;
    if (!(size >= 1 && size <= INT_MAX)) {
      return th_fail(TH_UNSUPPORTED, "expected a matrix within LAPACK's 32-bit sizes");
    }
    sizes[kind] = (int)size;
    TH_TRY(th_allocate(work[kind], TH_SHAPE(sizes[kind], sizeof(double))));
    arguments[slots[kind]] = th_first(work[kind]);
  }
  return TH_OK;
}

/* A positive status from LAPACK is reported as `trouble`, followed by that number. */
static th_status run(const char *name, th_type type, const char *trouble, void *const *given,
                     int count) {
  th_routine *routine = NULL;
  TH_TRY(th_openblas_routine(&routine, name, type));
  void *arguments[MAX_ARGUMENTS] = {NULL};
  memcpy(arguments, given, (size_t)count * sizeof *given);
  TH_SCRATCH(real_work);
  TH_SCRATCH(integer_work);
  int sizes[2] = {-1, -1};
  TH_TRY(supply_work(routine, type, arguments, count, (th_tensor *[]){real_work, integer_work},
                     sizes));
  const int info = call(routine, arguments, count);
  if (info < 0) {
    return th_fail(TH_BAD_ARGUMENT, "LAPACK's %s refused its argument %d", name, -info);
  }
  return info == 0 ? TH_OK : th_fail(TH_NUMERICAL_ERROR, "%s %d", trouble, info);
}

#define RUN(name, a, trouble, ...)                       \
  run(name, (a)->type, trouble, (void *[]){__VA_ARGS__}, \
      sizeof((void *[]){__VA_ARGS__}) / sizeof(void *))

static th_status gesv(th_tensor *a, th_tensor *b) {
  TH_SCRATCH(pivots);
  TH_TRY(th_allocate(pivots, TH_SHAPE(a->size[0], sizeof(int))));
  return RUN("gesv", a, TH_SINGULAR, ROWS(a), COLUMNS(b), MATRIX(a), th_first(pivots), MATRIX(b));
}

static th_status gels(th_tensor *a, th_tensor *b) {
  return RUN("gels", a, TH_RANK_DEFICIENT, &(char){'N'}, ROWS(a), COLUMNS(a), COLUMNS(b), MATRIX(a),
             MATRIX(b), WORK);
}

static th_status trtrs(th_tensor *a, th_tensor *b, bool upper, bool transposed,
                       bool unit_diagonal) {
  return RUN("trtrs", a, TH_SINGULAR, TRIANGLE(upper), LETTER(transposed, 'T', 'N'),
             LETTER(unit_diagonal, 'U', 'N'), ROWS(a), COLUMNS(b), MATRIX(a), MATRIX(b));
}

static th_status inverse(th_tensor *a) {
  TH_SCRATCH(pivots);
  TH_TRY(th_allocate(pivots, TH_SHAPE(a->size[0], sizeof(int))));
  TH_TRY(RUN("getrf", a, TH_SINGULAR, ROWS(a), ROWS(a), MATRIX(a), th_first(pivots)));
  return RUN("getri", a, TH_SINGULAR, ROWS(a), MATRIX(a), th_first(pivots), WORK);
}

static th_status symeig(th_tensor *a, th_tensor *values, bool with_vectors, bool upper) {
  return RUN("syevd", a, TH_UNCONVERGED, LETTER(with_vectors, 'V', 'N'), TRIANGLE(upper), ROWS(a),
             MATRIX(a), th_first(values), WORK, INTEGER_WORK);
}

static th_status eig(th_tensor *a, th_tensor *values, th_tensor *vectors) {
  char *imaginary = th_first(values) + a->size[0] * th_bytes(a->type);
  const bool with_vectors = vectors->rank > 0;
  return RUN("geev", a, TH_UNCONVERGED, &(char){'N'}, LETTER(with_vectors, 'V', 'N'), ROWS(a),
             MATRIX(a), th_first(values), imaginary, NULL, INT(1),
             with_vectors ? th_first(vectors) : NULL, ROWS(a), WORK);
}

static th_status svd(th_tensor *a, th_tensor *u, th_tensor *s, th_tensor *vt, bool full) {
  TH_SCRATCH(integers);
  TH_TRY(th_allocate(integers, TH_SHAPE(8, s->count, sizeof(int))));
  return RUN("gesdd", a, TH_UNCONVERGED, LETTER(full, 'A', 'S'), ROWS(a), COLUMNS(a), MATRIX(a),
             th_first(s), MATRIX(u), MATRIX(vt), WORK, th_first(integers));
}

static th_status potrf(th_tensor *a, bool upper) {
  return RUN("potrf", a, TH_INDEFINITE, TRIANGLE(upper), ROWS(a), MATRIX(a));
}

static th_status potrs(th_tensor *factor, th_tensor *b, bool upper) {
  return RUN("potrs", factor, TH_UNEXPECTED_STATUS, TRIANGLE(upper), ROWS(factor), COLUMNS(b),
             MATRIX(factor), MATRIX(b));
}

static th_status potri(th_tensor *factor, bool upper) {
  return RUN("potri", factor, TH_SINGULAR, TRIANGLE(upper), ROWS(factor), MATRIX(factor));
}

static th_status pstrf(th_tensor *a, th_tensor *pivots, bool upper, double tolerance) {
  TH_SCRATCH(work);
  TH_TRY(th_allocate(work, TH_SHAPE(2, a->size[0], sizeof(double))));
  th_scalar limit;
  th_store(a->type, &limit, tolerance);
  return RUN("pstrf", a,
             "a: expected a positive semidefinite matrix of full rank; LAPACK's status is",
             TRIANGLE(upper), ROWS(a), MATRIX(a), th_first(pivots), INT(0), &limit, th_first(work));
}

static th_status geqrf(th_tensor *a, th_tensor *tau) {
  return RUN("geqrf", a, TH_UNEXPECTED_STATUS, ROWS(a), COLUMNS(a), MATRIX(a), th_first(tau), WORK);
}

static th_status orgqr(th_tensor *a, th_tensor *tau) {
  return RUN("orgqr", a, TH_UNEXPECTED_STATUS, ROWS(a), COLUMNS(a), INT(tau->count), MATRIX(a),
             th_first(tau), WORK);
}

static th_status ormqr(th_tensor *a, th_tensor *tau, th_tensor *c, bool left, bool transposed) {
  return RUN("ormqr", a, TH_UNEXPECTED_STATUS, LETTER(left, 'L', 'R'), LETTER(transposed, 'T', 'N'),
             ROWS(c), COLUMNS(c), INT(tau->count), MATRIX(a), th_first(tau), MATRIX(c), WORK);
}

const th_factorisations th_cpu_factorisations = {
    gesv, gels, trtrs, inverse, symeig, eig, svd, potrf, potrs, potri, pstrf, geqrf, orgqr, ormqr};
