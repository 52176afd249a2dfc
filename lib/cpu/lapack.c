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

static th_status call(int *info, th_routine *routine, void *const *arguments, int count,
                      int threads) {
  void *a[MAX_ARGUMENTS];
  memcpy(a, arguments, sizeof a);
  a[count] = info;
  /* Fortran takes the length of each one-letter string after the other arguments. */
  for (int i = count + 1; i < MAX_ARGUMENTS; i++) {
    a[i] = (void *)1;
  }
  th_openblas_call entered;
  TH_TRY(th_openblas_enter(&entered, threads));
  ((lapack_routine *)routine)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10],
                              a[11], a[12], a[13], a[14], a[15]);
  th_openblas_leave(&entered);
  return TH_OK;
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
    TH_TRY(call(&(int){0}, routine, arguments, count, 1));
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

/* OpenBLAS shares out even the smallest steps of a routine, and each costs the waking of its
 * threads and the moving of the matrix between their caches. So a routine gets one thread for so
 * many multiplications, by whether it works on large blocks, narrow panels or single columns. */
#define BY_BLOCKS 0x1p23
#define BY_PANELS 0x1p25
#define BY_COLUMNS 0x1p28

/* The work of factorising `a`, and that of applying its factors to `b`. */
static double factorising(const th_tensor *a) {
  return (double)a->count * (double)th_smaller(a->size[0], a->size[1]);
}
static double applying(const th_tensor *a, const th_tensor *b) {
  return (double)b->count * (double)th_smaller(a->size[0], a->size[1]);
}

/* A positive status from LAPACK is reported as `trouble`, followed by that number. */
static th_status run(const char *name, th_type type, double threads, const char *trouble,
                     void *const *given, int count) {
  th_routine *routine = NULL;
  TH_TRY(th_openblas_routine(&routine, name, type));
  void *arguments[MAX_ARGUMENTS] = {NULL};
  memcpy(arguments, given, (size_t)count * sizeof *given);
  TH_SCRATCH(real_work);
  TH_SCRATCH(integer_work);
  int sizes[2] = {-1, -1};
  TH_TRY(supply_work(routine, type, arguments, count, (th_tensor *[]){real_work, integer_work},
                     sizes));
  int info = 0;
  TH_TRY(call(&info, routine, arguments, count, (int)fmax(1, fmin(threads, th_thread_count()))));
  if (info < 0) {
    return th_fail(TH_BAD_ARGUMENT, "LAPACK's %s refused its argument %d", name, -info);
  }
  return info == 0 ? TH_OK : th_fail(TH_NUMERICAL_ERROR, "%s %d", trouble, info);
}

#define RUN(name, a, threads, trouble, ...)                       \
  run(name, (a)->type, threads, trouble, (void *[]){__VA_ARGS__}, \
      sizeof((void *[]){__VA_ARGS__}) / sizeof(void *))

static th_status gesv(th_tensor *a, th_tensor *b) {
  TH_SCRATCH(pivots);
  TH_TRY(th_allocate(pivots, TH_SHAPE(a->size[0], sizeof(int))));
  return RUN("gesv", a, (factorising(a) + applying(a, b)) / BY_BLOCKS, TH_SINGULAR, ROWS(a),
             COLUMNS(b), MATRIX(a), th_first(pivots), MATRIX(b));
}

static th_status trtrs(th_tensor *a, th_tensor *b, bool upper, bool transposed,
                       bool unit_diagonal) {
  return RUN("trtrs", a, applying(a, b) / BY_BLOCKS, TH_SINGULAR, TRIANGLE(upper),
             LETTER(transposed, 'T', 'N'), LETTER(unit_diagonal, 'U', 'N'), ROWS(a), COLUMNS(b),
             MATRIX(a), MATRIX(b));
}

static th_status getrf(th_tensor *a, th_tensor *pivots) {
  const th_status status = RUN("getrf", a, factorising(a) / BY_BLOCKS, TH_SINGULAR, ROWS(a),
                               ROWS(a), MATRIX(a), th_first(pivots));
  return status == TH_NUMERICAL_ERROR ? TH_OK : status;
}

static th_status inverse(th_tensor *a) {
  TH_SCRATCH(pivots);
  TH_TRY(th_allocate(pivots, TH_SHAPE(a->size[0], sizeof(int))));
  TH_TRY(RUN("getrf", a, factorising(a) / BY_BLOCKS, TH_SINGULAR, ROWS(a), ROWS(a), MATRIX(a),
             th_first(pivots)));
  return RUN("getri", a, factorising(a) / BY_BLOCKS, TH_SINGULAR, ROWS(a), MATRIX(a),
             th_first(pivots), WORK);
}

static th_status symeig(th_tensor *a, th_tensor *values, bool with_vectors, bool upper) {
  return RUN("syevd", a, factorising(a) / BY_COLUMNS, TH_UNCONVERGED,
             LETTER(with_vectors, 'V', 'N'), TRIANGLE(upper), ROWS(a), MATRIX(a), th_first(values),
             WORK, INTEGER_WORK);
}

static th_status eig(th_tensor *a, th_tensor *values, th_tensor *vectors) {
  char *imaginary = th_first(values) + a->size[0] * th_bytes(a->type);
  const bool with_vectors = vectors->rank > 0;
  return RUN("geev", a, factorising(a) / BY_COLUMNS, TH_UNCONVERGED, &(char){'N'},
             LETTER(with_vectors, 'V', 'N'), ROWS(a), MATRIX(a), th_first(values), imaginary, NULL,
             INT(1), with_vectors ? th_first(vectors) : NULL, ROWS(a), WORK);
}

static th_status svd(th_tensor *a, th_tensor *u, th_tensor *s, th_tensor *vt, bool full) {
  TH_SCRATCH(integers);
  TH_TRY(th_allocate(integers, TH_SHAPE(8, s->count, sizeof(int))));
  return RUN("gesdd", a, factorising(a) / BY_COLUMNS, TH_UNCONVERGED, LETTER(full, 'A', 'S'),
             ROWS(a), COLUMNS(a), MATRIX(a), th_first(s), MATRIX(u), MATRIX(vt), WORK,
             th_first(integers));
}

static th_status potrf(th_tensor *a, bool upper) {
  return RUN("potrf", a, factorising(a) / BY_PANELS, TH_INDEFINITE, TRIANGLE(upper), ROWS(a),
             MATRIX(a));
}

static th_status potrs(th_tensor *factor, th_tensor *b, bool upper) {
  return RUN("potrs", factor, applying(factor, b) / BY_BLOCKS, TH_UNEXPECTED_STATUS,
             TRIANGLE(upper), ROWS(factor), COLUMNS(b), MATRIX(factor), MATRIX(b));
}

static th_status potri(th_tensor *factor, bool upper) {
  return RUN("potri", factor, factorising(factor) / BY_PANELS, TH_SINGULAR, TRIANGLE(upper),
             ROWS(factor), MATRIX(factor));
}

static th_status pstrf(th_tensor *a, th_tensor *pivots, bool upper, double tolerance) {
  TH_SCRATCH(work);
  TH_TRY(th_allocate(work, TH_SHAPE(2, a->size[0], sizeof(double))));
  th_scalar limit;
  th_store(a->type, &limit, tolerance);
  return RUN("pstrf", a, factorising(a) / BY_COLUMNS,
             "a: expected a positive semidefinite matrix of full rank; LAPACK's status is",
             TRIANGLE(upper), ROWS(a), MATRIX(a), th_first(pivots), INT(0), &limit, th_first(work));
}

/* LAPACK's usual QR routines take their panels, and all of the last 128 columns, one column at a
 * time. Its newer ones work in blocks throughout, and keep a triangular factor for each panel. */
enum { PANEL = 32, LEAST_PANELLED_SIDE = 16, LEAST_PANELLED_COUNT = 8192 };

static bool suits_panels(const th_tensor *a) {
  return th_smaller(a->size[0], a->size[1]) >= LEAST_PANELLED_SIDE &&
         a->count >= LEAST_PANELLED_COUNT;
}

static char *element_of(const th_tensor *a, int64_t row, int64_t column) {
  return th_first(a) + (column * a->size[0] + row) * th_bytes(a->type);
}

static th_status allocate_panel(th_tensor *room, int64_t length) {
  return th_allocate(room, TH_SHAPE(PANEL, length, sizeof(double)));
}

static int panel_for(const th_tensor *a) {
  return (int)th_smaller(PANEL, th_smaller(a->size[0], a->size[1]));
}

static th_status reflect_in_panels(th_tensor *a, th_tensor *triangles) {
  TH_SCRATCH(work);
  TH_TRY(allocate_panel(triangles, a->size[1]));
  TH_TRY(allocate_panel(work, a->size[1]));
  return RUN("geqrt", a, factorising(a) / BY_PANELS, TH_UNEXPECTED_STATUS, ROWS(a), COLUMNS(a),
             INT(panel_for(a)), MATRIX(a), th_first(triangles), INT(PANEL), th_first(work));
}

static th_status geqrf(th_tensor *a, th_tensor *tau) {
  if (!suits_panels(a)) {
    return RUN("geqrf", a, 1, TH_UNEXPECTED_STATUS, ROWS(a), COLUMNS(a), MATRIX(a), th_first(tau),
               WORK);
  }
  TH_SCRATCH(triangles);
  TH_TRY(reflect_in_panels(a, triangles));
  const int64_t bytes = th_bytes(a->type);
  for (int64_t i = 0; i < tau->count; i++) {
    th_copy_element(th_first(tau) + i * bytes,
                    th_first(triangles) + (i * PANEL + i % panel_for(a)) * bytes, bytes);
  }
  return TH_OK;
}

static void set_to_identity(th_tensor *a, int64_t first, int64_t end) {
  for (int64_t column = first; column < end; column++) {
    memset(element_of(a, 0, column), 0, (size_t)(a->size[0] * th_bytes(a->type)));
    th_store(a->type, element_of(a, column, column), 1);
  }
}

/* Applies the panels of reflectors to the identity, last first. */
static th_status orgqr(th_tensor *a, th_tensor *tau) {
  if (!suits_panels(a)) {
    return RUN("orgqr", a, 1, TH_UNEXPECTED_STATUS, ROWS(a), COLUMNS(a), INT(tau->count), MATRIX(a),
               th_first(tau), WORK);
  }
  const int64_t bytes = th_bytes(a->type);
  TH_SCRATCH(panel);
  TH_SCRATCH(triangle);
  TH_SCRATCH(work);
  TH_TRY(allocate_panel(panel, a->size[0]));
  TH_TRY(allocate_panel(triangle, PANEL));
  TH_TRY(allocate_panel(work, a->size[1]));
  set_to_identity(a, tau->count, a->size[1]);
  for (int64_t end = tau->count; end > 0; end -= PANEL) {
    const int64_t width = th_smaller(PANEL, end);
    const int64_t first = end - width;
    int *const rows = INT(a->size[0] - first);
    char *const reflectors = th_first(panel) + first * bytes;
    memcpy(th_first(panel), element_of(a, 0, first), (size_t)(width * a->size[0] * bytes));
    set_to_identity(a, first, end);
    TH_TRY(RUN("larft", a, 1, TH_UNEXPECTED_STATUS, &(char){'F'}, &(char){'C'}, rows, INT(width),
               reflectors, ROWS(a), th_first(tau) + first * bytes, th_first(triangle), INT(PANEL)));
    TH_TRY(RUN("gemqrt", a, factorising(a) / BY_PANELS, TH_UNEXPECTED_STATUS, &(char){'L'},
               &(char){'N'}, rows, INT(a->size[1] - first), INT(width), INT(width), reflectors,
               ROWS(a), th_first(triangle), INT(PANEL), element_of(a, first, first), ROWS(a),
               th_first(work)));
  }
  return TH_OK;
}

/* Whether LAPACK's gels would leave the matrix as it is, and not scale it to stay in range. */
static bool needs_no_scaling(const th_tensor *matrix) {
  th_plan plan;
  th_scalar sum;
  th_plan_build(&plan, TH_OPERANDS(matrix), TH_NO_AXIS, TH_ANY_ORDER);
  th_cpu_reduce_all(&plan, &(th_reduce_task){TH_REDUCTION_magnitude_sum, matrix->type, {0}}, &sum);
  return sum.real > 1e-15 && sum.real < 1e25;
}

static th_status gels(th_tensor *a, th_tensor *b) {
  if (a->size[0] < a->size[1] || !suits_panels(a) || !needs_no_scaling(a) || !needs_no_scaling(b)) {
    return RUN("gels", a, (factorising(a) + applying(a, b)) / BY_PANELS, TH_RANK_DEFICIENT,
               &(char){'N'}, ROWS(a), COLUMNS(a), COLUMNS(b), MATRIX(a), MATRIX(b), WORK);
  }
  TH_SCRATCH(triangles);
  TH_SCRATCH(work);
  TH_TRY(allocate_panel(work, b->size[1]));
  TH_TRY(reflect_in_panels(a, triangles));
  TH_TRY(RUN("gemqrt", a, applying(a, b) / BY_PANELS, TH_UNEXPECTED_STATUS, &(char){'L'},
             &(char){'T'}, ROWS(b), COLUMNS(b), COLUMNS(a), INT(panel_for(a)), MATRIX(a),
             th_first(triangles), INT(PANEL), MATRIX(b), th_first(work)));
  return RUN("trtrs", a, applying(a, b) / BY_PANELS, TH_RANK_DEFICIENT, &(char){'U'}, &(char){'N'},
             &(char){'N'}, COLUMNS(a), COLUMNS(b), MATRIX(a), MATRIX(b));
}

static th_status ormqr(th_tensor *a, th_tensor *tau, th_tensor *c, bool left, bool transposed) {
  return RUN("ormqr", a, applying(a, c) / BY_PANELS, TH_UNEXPECTED_STATUS, LETTER(left, 'L', 'R'),
             LETTER(transposed, 'T', 'N'), ROWS(c), COLUMNS(c), INT(tau->count), MATRIX(a),
             th_first(tau), MATRIX(c), WORK);
}

const th_factorisations th_cpu_factorisations = {gesv,  gels,  trtrs, inverse, symeig,
                                                 eig,   svd,   potrf, potrs,   potri,
                                                 pstrf, geqrf, orgqr, ormqr,   getrf};
