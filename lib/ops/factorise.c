/* LAPACK's operations. A routine only ever sees packed, column-major copies of its own. */
#include <float.h>
#include <limits.h>

#include "ops/ops.h"

#define WORK_TENSOR(name, like) TH_TYPED_TEMPORARY(name, th_compute_type((like)->type), like)

static const th_factorisations *routines(const th_tensor *tensor) {
  return th_kernels_of(tensor)->factorisations;
}

static int64_t smaller_side(const th_tensor *a) { return th_smaller(a->size[0], a->size[1]); }

static th_status new_matrix(th_tensor *work, int64_t rows, int64_t columns) {
  if (rows > INT_MAX / columns) {
    return th_fail(TH_UNSUPPORTED,
                   "expected matrices of under 2^31 elements, got %" PRId64 "x%" PRId64, rows,
                   columns);
  }
  TH_TRY(th_arrange(work, TH_SHAPE(rows, columns), (int64_t[]){1, rows}));
  return th_back(work);
}

/* LAPACK counts its workspace in 32 bits too, and a count that wraps gets it too little room. */
static th_status expect_workspace(const char *name, const th_tensor *tensor, double elements) {
  return elements < INT_MAX
             ? TH_OK
             : th_fail(TH_UNSUPPORTED,
                       "%s: expected a matrix for which LAPACK's workspace is under 2^31 elements, "
                       "got %s",
                       name, th_describe(tensor));
}

/* For the routines that work on a block of elements for each position along `dim`. */
static th_status expect_blocks(const char *name, const th_tensor *tensor, int64_t dim) {
  enum { LARGEST_BLOCK = 64 };
  return expect_workspace(name, tensor,
                          ((double)th_tensor_size(tensor, dim) + 128) * LARGEST_BLOCK);
}

static th_status take_matrix(th_tensor *work, const char *name, const th_tensor *a,
                             const th_tensor *result) {
  TH_TRY(th_expect_like(name, a, result));
  TH_TRY(th_expect_real(name, a));
  TH_TRY(th_expect_rank(name, a, 2));
  TH_TRY(new_matrix(work, a->size[0], a->size[1]));
  th_copy_apart(work, a);
  return TH_OK;
}

static th_status take_square(th_tensor *work, const th_tensor *a, const th_tensor *result) {
  if (a->rank == 2 && a->size[0] != a->size[1]) {
    return th_fail(TH_BAD_SHAPE, "a: expected a square matrix, got %s", th_describe(a));
  }
  return take_matrix(work, "a", a, result);
}

/* The right-hand sides of a system with the matrix `a`, in the first of `rows` rows. */
static th_status take_sides(th_tensor *work, const th_tensor *b, const th_tensor *a, int64_t rows) {
  TH_TRY(th_expect_like("b", b, a));
  if (b->rank < 1 || b->rank > 2 || b->size[0] != a->size[0]) {
    return th_fail(TH_BAD_SHAPE, "b: expected %" PRId64 " rows for a matrix of size %s, got %s",
                   a->size[0], th_describe(a), th_describe(b));
  }
  TH_TRY(new_matrix(work, rows, b->count / b->size[0]));
  TH_TRY(rows > a->size[0] ? th_fill(work, 0) : TH_OK);
  TH_TEMPORARY(used, work);
  TH_TRY(th_narrow(used, work, 1, 1, a->size[0]));
  return th_copy(used, b);
}

/* An iteration on NaN or infinity may never end. */
static th_status expect_finite(const th_tensor *a) {
  const double largest = th_total_value(TH_REDUCTION_magnitude_max, a, NULL);
  return isfinite(largest)
             ? TH_OK
             : th_fail(TH_OUT_OF_RANGE, "a: expected finite elements, got %g", largest);
}

typedef struct delivery {
  th_tensor *result;
  const th_tensor *value;
  bool column_major;
} delivery;

static th_status open_delivery(th_output *output, delivery item) {
  const th_tensor *result = item.result;
  const th_shape shape = th_shape_of(item.value);
  const bool restride = item.column_major && shape.rank == 2 && result->count != item.value->count;
  return th_output_size(output, shape, restride ? (int64_t[]){1, shape.size[0]} : NULL);
}

/* Sizes every result before it writes any. There are up to three, and the rest are zeroed. */
static th_status deliver(const delivery items[static 3], th_operands inputs) {
  TH_OUTPUT(first, items[0].result);
  TH_OUTPUT(second, items[items[1].result != NULL].result);
  TH_OUTPUT(third, items[items[2].result != NULL ? 2 : 0].result);
  th_output *const outputs[] = {first, second, third};
  int count = 0;
  for (; count < 3 && items[count].result != NULL; count++) {
    const th_type type = items[count].value->type == TH_INT ? TH_INT : inputs[0]->type;
    TH_TRY(th_expect_type("result", items[count].result, type, inputs[0]->device));
    if (count > 0 && (items[count].result == items[0].result ||
                      items[count].result == items[count - 1].result)) {
      return th_fail(TH_BAD_ARGUMENT, "results: expected separate tensors, got one twice");
    }
    TH_TRY(open_delivery(outputs[count], items[count]));
  }
  for (int i = 0; i < count; i++) {
    th_copy_apart(outputs[i]->work, items[i].value);
    th_output_commit(outputs[i]);
  }
  return TH_OK;
}

#define DELIVER(inputs, ...) deliver((delivery[3]){__VA_ARGS__}, inputs)
#define BY_COLUMN(result, value) \
  { result, value, true }
#define BY_ROW(result, value) \
  { result, value, false }

th_status th_gesv(th_tensor *x, th_tensor *lu, const th_tensor *b, const th_tensor *a) {
  WORK_TENSOR(matrix, a);
  WORK_TENSOR(sides, a);
  TH_TRY(take_square(matrix, a, x));
  TH_TRY(take_sides(sides, b, a, a->size[0]));
  TH_TRY(routines(a)->gesv(matrix, sides));
  return DELIVER(TH_OPERANDS(a, b), BY_COLUMN(x, sides), BY_COLUMN(lu, matrix));
}

/* LAPACK notices only an exact zero on the diagonal of the triangular factor. This estimates the
 * factor's least singular value by a step of inverse iteration, with every column scaled to length
 * 1 so that their units do not matter. */
static th_status estimate_least(double *least, const th_tensor *factors) {
  const int64_t side = smaller_side(factors);
  const bool wide = factors->size[1] > side;
  TH_TEMPORARY(corner, factors);
  TH_TEMPORARY(triangle, factors);
  TH_TEMPORARY(lengths, factors);
  TH_TEMPORARY(probe, factors);
  TH_TRY(th_restride(corner, factors, 0, TH_SHAPE(side, side),
                     (int64_t[]){factors->stride[wide], factors->stride[!wide]}));
  TH_TRY(new_matrix(triangle, side, side));
  TH_TRY(th_triangle(triangle, corner, 0, true));
  TH_TRY(th_reduce_along(lengths, triangle, 1, TH_NORM, 2));
  if (!th_is_within(lengths, 0, DBL_MAX)) {
    *least = 1; /* NaN passes on to the solution. */
    return TH_OK;
  }
  TH_TRY(th_map(TH_FORMULA_divide, triangle, TH_OPERANDS(triangle, lengths), 0, 0));
  TH_TRY(new_matrix(probe, side, 1));
  TH_TRY(th_range(probe, 1, (double)side, 1));
  TH_TRY(th_map(TH_FORMULA_sin, probe, TH_OPERANDS(probe), 0, 0));
  double before = 0;
  double after = 0;
  TH_TRY(routines(factors)->trtrs(triangle, probe, true, false, false));
  TH_TRY(th_reduce(&before, probe, TH_NORM, 2));
  TH_TRY(routines(factors)->trtrs(triangle, probe, true, true, false));
  TH_TRY(th_reduce(&after, probe, TH_NORM, 2));
  *least = before / after;
  return TH_OK;
}

/* Works in the type of `matrix` and `sides`. */
static th_status solve_least_squares(double *least, th_tensor *matrix, th_tensor *sides,
                                     const th_tensor *b, const th_tensor *a) {
  TH_TRY(take_matrix(matrix, "a", a, a));
  TH_TRY(take_sides(sides, b, a, a->size[0] + a->size[1] - smaller_side(a)));
  TH_TRY(routines(a)->gels(matrix, sides));
  TH_TRY(th_narrow(sides, sides, 1, 1, a->size[1]));
  return estimate_least(least, matrix);
}

th_status th_gels(th_tensor *x, th_tensor *factors, const th_tensor *b, const th_tensor *a) {
  WORK_TENSOR(matrix, a);
  WORK_TENSOR(sides, a);
  TH_TYPED_TEMPORARY(wide_matrix, TH_DOUBLE, a);
  TH_TYPED_TEMPORARY(wide_sides, TH_DOUBLE, a);
  double least = 0;
  TH_TRY(expect_blocks("b", b, 2));
  TH_TRY(solve_least_squares(&least, matrix, sides, b, a));
  /* Rounding errors can grow with the longer side. Where those of floats may hide the answer, the
   * system is solved again in double, which leaves only the rounding of the elements themselves. */
  const double terms = (double)(a->size[0] + a->size[1]);
  const bool single = matrix->type == TH_FLOAT;
  const bool again = single && !(least > terms * FLT_EPSILON);
  TH_TRY(again ? solve_least_squares(&least, wide_matrix, wide_sides, b, a) : TH_OK);
  if (!(least > (single ? 2 * FLT_EPSILON : terms * DBL_EPSILON))) {
    return th_fail(TH_NUMERICAL_ERROR,
                   "a: expected a matrix of full rank, got %s that depend on each other; "
                   "torch.pinverse(a) * b gives the solution of least norm",
                   a->size[0] < a->size[1] ? "rows" : "columns");
  }
  return DELIVER(TH_OPERANDS(a, b), BY_COLUMN(x, again ? wide_sides : sides),
                 BY_COLUMN(factors, again ? wide_matrix : matrix));
}

th_status th_trtrs(th_tensor *x, th_tensor *copy, const th_tensor *b, const th_tensor *a,
                   bool upper, bool transposed, bool unit_diagonal) {
  WORK_TENSOR(matrix, a);
  WORK_TENSOR(sides, a);
  TH_TRY(take_square(matrix, a, x));
  TH_TRY(take_sides(sides, b, a, a->size[0]));
  TH_TRY(routines(a)->trtrs(matrix, sides, upper, transposed, unit_diagonal));
  return DELIVER(TH_OPERANDS(a, b), BY_COLUMN(x, sides), BY_COLUMN(copy, matrix));
}

th_status th_inverse(th_tensor *result, const th_tensor *a) {
  WORK_TENSOR(matrix, a);
  TH_TRY(take_square(matrix, a, result));
  TH_TRY(routines(a)->inverse(matrix));
  return DELIVER(TH_OPERANDS(a), BY_COLUMN(result, matrix));
}

th_status th_determinant(const th_tensor *a, double *numbers) {
  WORK_TENSOR(matrix, a);
  WORK_TENSOR(diagonal, a);
  TH_TYPED_TEMPORARY(pivots, TH_INT, a);
  TH_TYPED_TEMPORARY(factors, TH_DOUBLE, &(th_tensor){.device = th_cpu()});
  TH_TYPED_TEMPORARY(rows, TH_INT, factors);
  TH_TRY(take_square(matrix, a, a));
  TH_TRY(th_allocate(pivots, TH_SHAPE(a->size[0])));
  TH_TRY(routines(a)->getrf(matrix, pivots));
  TH_TRY(th_diag(diagonal, matrix, 0));
  TH_TRY(th_clone(factors, diagonal));
  TH_TRY(th_clone(rows, pivots));
  /* The exponent is kept apart, so that the product cannot leave the range on the way. */
  double fraction = th_is_within(matrix, -INFINITY, INFINITY) ? 1 : NAN;
  int exponent = 0;
  for (int64_t i = 0; i < factors->count; i++) {
    const double factor = ((const double *)th_first(factors))[i];
    int own = 0;
    int carried = 0;
    fraction = frexp(fraction * frexp(factor, &own), &carried);
    fraction = ((const int32_t *)th_first(rows))[i] == i + 1 ? fraction : -fraction;
    exponent += isfinite(fraction) ? own + carried : 0;
  }
  numbers[0] = fraction == 0 ? 0 : ldexp(fraction, exponent);
  numbers[1] = isnan(fraction) ? NAN : (double)((fraction > 0) - (fraction < 0));
  numbers[2] = log(2 * fabs(fraction)) + (exponent - 1) * M_LN2;
  return TH_OK;
}

th_status th_symeig(th_tensor *values, th_tensor *vectors, const th_tensor *a, bool with_vectors,
                    bool upper) {
  WORK_TENSOR(matrix, a);
  WORK_TENSOR(spectrum, a);
  const double side = (double)th_tensor_size(a, 1);
  TH_TRY(expect_workspace("a", a, with_vectors ? 2 * side * (side + 4) : 0));
  TH_TRY(take_square(matrix, a, values));
  TH_TRY(th_triangle(matrix, matrix, 0, upper));
  TH_TRY(expect_finite(matrix));
  TH_TRY(th_allocate(spectrum, TH_SHAPE(a->size[0])));
  TH_TRY(routines(a)->symeig(matrix, spectrum, with_vectors, upper));
  return DELIVER(TH_OPERANDS(a), BY_ROW(values, spectrum), BY_COLUMN(vectors, matrix));
}

th_status th_eig(th_tensor *values, th_tensor *vectors, const th_tensor *a, bool with_vectors) {
  WORK_TENSOR(matrix, a);
  WORK_TENSOR(spectrum, a);
  WORK_TENSOR(basis, a);
  TH_TRY(take_square(matrix, a, values));
  TH_TRY(expect_finite(matrix));
  TH_TRY(new_matrix(spectrum, a->size[0], 2));
  TH_TRY(with_vectors ? new_matrix(basis, a->size[0], a->size[0]) : TH_OK);
  TH_TRY(routines(a)->eig(matrix, spectrum, basis));
  return DELIVER(TH_OPERANDS(a), BY_ROW(values, spectrum),
                 BY_COLUMN(with_vectors ? vectors : NULL, basis));
}

th_status th_svd(th_tensor *u, th_tensor *s, th_tensor *v, const th_tensor *a, bool full) {
  WORK_TENSOR(matrix, a);
  WORK_TENSOR(left, a);
  WORK_TENSOR(singular, a);
  WORK_TENSOR(right, a);
  const double least = a->rank == 2 ? (double)smaller_side(a) : 0;
  const double most = least > 0 ? (double)a->count / least : 0;
  TH_TRY(expect_workspace("a", a, 4 * least * (least + 2) + (full ? 64 * most : 0)));
  TH_TRY(take_matrix(matrix, "a", a, u));
  TH_TRY(expect_finite(matrix));
  TH_TRY(new_matrix(left, a->size[0], full ? a->size[0] : smaller_side(a)));
  TH_TRY(new_matrix(right, full ? a->size[1] : smaller_side(a), a->size[1]));
  TH_TRY(th_allocate(singular, TH_SHAPE(smaller_side(a))));
  TH_TRY(routines(a)->svd(matrix, left, singular, right, full));
  TH_TRY(th_transpose(right, right, 1, 2));
  return DELIVER(TH_OPERANDS(a), BY_COLUMN(u, left), BY_ROW(s, singular), BY_ROW(v, right));
}

th_status th_potrf(th_tensor *factor, const th_tensor *a, bool upper) {
  WORK_TENSOR(matrix, a);
  TH_TRY(take_square(matrix, a, factor));
  TH_TRY(routines(a)->potrf(matrix, upper));
  /* OpenBLAS does not notice NaN, which always reaches the diagonal. */
  WORK_TENSOR(diagonal, a);
  TH_TRY(th_diag(diagonal, matrix, 0));
  if (!th_is_within(diagonal, 0, DBL_MAX)) {
    return th_fail(TH_NUMERICAL_ERROR,
                   "a: expected a positive definite matrix, got one with NaN or infinity");
  }
  TH_TRY(th_triangle(matrix, matrix, 0, upper));
  return DELIVER(TH_OPERANDS(a), BY_COLUMN(factor, matrix));
}

th_status th_potrs(th_tensor *x, const th_tensor *b, const th_tensor *factor, bool upper) {
  WORK_TENSOR(matrix, factor);
  WORK_TENSOR(sides, factor);
  TH_TRY(take_square(matrix, factor, x));
  TH_TRY(take_sides(sides, b, factor, factor->size[0]));
  TH_TRY(routines(factor)->potrs(matrix, sides, upper));
  return DELIVER(TH_OPERANDS(factor, b), BY_COLUMN(x, sides));
}

th_status th_potri(th_tensor *result, const th_tensor *factor, bool upper) {
  WORK_TENSOR(matrix, factor);
  WORK_TENSOR(mirrored, factor);
  TH_TRY(take_square(matrix, factor, result));
  TH_TRY(routines(factor)->potri(matrix, upper));
  TH_TRY(th_triangle(matrix, matrix, 0, upper));
  TH_TRY(th_triangle(mirrored, matrix, upper ? 1 : -1, upper));
  TH_TRY(th_transpose(mirrored, mirrored, 1, 2));
  TH_TRY(th_map(TH_FORMULA_add, matrix, TH_OPERANDS(matrix, mirrored), 1, 0));
  return DELIVER(TH_OPERANDS(factor), BY_COLUMN(result, matrix));
}

th_status th_pstrf(th_tensor *factor, th_tensor *pivots, const th_tensor *a, bool upper,
                   double tolerance) {
  WORK_TENSOR(matrix, a);
  TH_TYPED_TEMPORARY(order, TH_INT, a);
  TH_TRY(take_square(matrix, a, factor));
  TH_TRY(th_triangle(matrix, matrix, 0, upper));
  TH_TRY(expect_finite(matrix));
  TH_TRY(th_allocate(order, TH_SHAPE(a->size[0])));
  TH_TRY(routines(a)->pstrf(matrix, order, upper, tolerance));
  return DELIVER(TH_OPERANDS(a), BY_COLUMN(factor, matrix), BY_ROW(pivots, order));
}

static th_status reflect(th_tensor *matrix, th_tensor *scales, const th_tensor *a,
                         const th_tensor *result) {
  TH_TRY(expect_blocks("a", a, 2));
  TH_TRY(take_matrix(matrix, "a", a, result));
  TH_TRY(th_allocate(scales, TH_SHAPE(smaller_side(a))));
  return routines(a)->geqrf(matrix, scales);
}

th_status th_geqrf(th_tensor *packed, th_tensor *tau, const th_tensor *a) {
  WORK_TENSOR(matrix, a);
  WORK_TENSOR(scales, a);
  TH_TRY(reflect(matrix, scales, a, packed));
  return DELIVER(TH_OPERANDS(a), BY_COLUMN(packed, matrix), BY_ROW(tau, scales));
}

th_status th_qr(th_tensor *q, th_tensor *r, const th_tensor *a) {
  WORK_TENSOR(matrix, a);
  WORK_TENSOR(scales, a);
  WORK_TENSOR(top, a);
  WORK_TENSOR(triangle, a);
  TH_TRY(reflect(matrix, scales, a, q));
  TH_TRY(th_narrow(top, matrix, 1, 1, scales->count));
  TH_TRY(th_triangle(triangle, top, 0, true));
  TH_TRY(th_narrow(matrix, matrix, 2, 1, scales->count));
  TH_TRY(routines(a)->orgqr(matrix, scales));
  return DELIVER(TH_OPERANDS(a), BY_COLUMN(q, matrix), BY_ROW(r, triangle));
}

static th_status take_reflectors(th_tensor *matrix, th_tensor *scales, const th_tensor *packed,
                                 const th_tensor *tau, const th_tensor *result) {
  TH_TRY(take_matrix(matrix, "packed", packed, result));
  TH_TRY(th_expect_like("tau", tau, result));
  if (tau->rank != 1 || tau->count > smaller_side(packed)) {
    return th_fail(TH_BAD_SHAPE, "tau: expected a vector of up to %" PRId64 " for %s, got %s",
                   smaller_side(packed), th_describe(packed), th_describe(tau));
  }
  return th_clone(scales, tau);
}

th_status th_orgqr(th_tensor *q, const th_tensor *packed, const th_tensor *tau) {
  WORK_TENSOR(matrix, packed);
  WORK_TENSOR(scales, packed);
  TH_TRY(take_reflectors(matrix, scales, packed, tau, q));
  TH_TRY(th_narrow(matrix, matrix, 2, 1, smaller_side(packed)));
  TH_TRY(routines(packed)->orgqr(matrix, scales));
  return DELIVER(TH_OPERANDS(packed), BY_COLUMN(q, matrix));
}

th_status th_ormqr(th_tensor *result, const th_tensor *packed, const th_tensor *tau,
                   const th_tensor *c, bool left, bool transposed) {
  WORK_TENSOR(matrix, packed);
  WORK_TENSOR(scales, packed);
  WORK_TENSOR(product, packed);
  TH_TRY(take_reflectors(matrix, scales, packed, tau, result));
  TH_TRY(expect_blocks("c", c, left ? 2 : 1));
  TH_TRY(take_matrix(product, "c", c, result));
  if (c->size[left ? 0 : 1] != packed->size[0]) {
    return th_fail(TH_BAD_SHAPE, "c: expected %" PRId64 " %s for reflectors of size %s, got %s",
                   packed->size[0], left ? "rows" : "columns", th_describe(packed), th_describe(c));
  }
  TH_TRY(routines(packed)->ormqr(matrix, scales, product, left, transposed));
  return DELIVER(TH_OPERANDS(packed, c), BY_COLUMN(result, product));
}
