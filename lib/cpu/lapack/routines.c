/* The factorisations that are a call or two of LAPACK. */
#include "cpu/lapack/call.h"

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

static th_status ormqr(th_tensor *a, th_tensor *tau, th_tensor *c, bool left, bool transposed) {
  return RUN("ormqr", a, applying(a, c) / BY_PANELS, TH_UNEXPECTED_STATUS, LETTER(left, 'L', 'R'),
             LETTER(transposed, 'T', 'N'), ROWS(c), COLUMNS(c), INT(tau->count), MATRIX(a),
             th_first(tau), MATRIX(c), WORK);
}

const th_factorisations th_cpu_factorisations = {gesv,  th_cpu_gels,  trtrs,        inverse, symeig,
                                                 eig,   svd,          potrf,        potrs,   potri,
                                                 pstrf, th_cpu_geqrf, th_cpu_orgqr, ormqr,   getrf};
