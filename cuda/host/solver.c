/* Factorisations through cuSOLVER. What it lacks of LAPACK's is put together from its parts. */
#include <cusolverDn.h>

#include "handles.h"
#include "kernels.h"

// clang-format off
#define BOTH(X, name) X(cusolverDnS##name) X(cusolverDnD##name)
#define SIZED(X, name) BOTH(X, name) BOTH(X, name##_bufferSize)
#define EACH_FUNCTION(X) \
  X(cusolverDnCreate) X(cusolverDnDestroy) X(cusolverDnSetStream) \
  SIZED(X, getrf) BOTH(X, getrs) SIZED(X, potrf) \
  BOTH(X, potrs) SIZED(X, potri) SIZED(X, syevd) SIZED(X, gesvd) SIZED(X, geqrf) SIZED(X, orgqr) \
  SIZED(X, ormqr)
// clang-format on

static struct { EACH_FUNCTION(TH_FUNCTION_FIELD) } solver;
static th_library library = {.title = "cuSOLVER",
                             .files = {"libcusolver.so.12", "libcusolver.so.11"},
                             .follows_toolkit = true,
                             .names = TH_FUNCTION_NAMES(EACH_FUNCTION),
                             .table = &solver};
TH_HANDLE_KIND(handles, library, solver, cusolverDn);

static bool succeeded(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS) {
    th_cuda_fail(status == CUSOLVER_STATUS_ALLOC_FAILED ? TH_EXHAUSTED : TH_IO_ERROR,
                 "cuSOLVER failed with status %d", (int)status);
  }
  return status == CUSOLVER_STATUS_SUCCESS;
}

/* What one routine needs: a handle, working memory, and a place on the GPU for its status. */
typedef struct call {
  th_type type;
  cusolverDnHandle_t handle;
  int work_size;
  th_room work, info;
} call;

static void end_call(call *done) {
  th_room_leave(&done->work);
  th_room_leave(&done->info);
}

static call begin_call(const th_tensor *a) {
  call made = {.type = a->type, .handle = th_handle(&handles)};
  th_gpu_zero(th_room_take(&made.info, 1, sizeof(int)), sizeof(int));
  return made;
}

/* A positive status is reported as `trouble`, followed by that number. */
static th_status outcome(const call *done, const char *trouble) {
  int info = 0;
  th_gpu_read(&info, done->info.data, sizeof info);
  if (info != 0) {
    th_cuda_fail(info > 0 ? TH_NUMERICAL_ERROR : TH_BAD_ARGUMENT, "%s %d",
                 info > 0 ? trouble : TH_UNEXPECTED_STATUS, info);
  }
  return th_settle(TH_OK);
}

#define CALL(a) __attribute__((cleanup(end_call))) call own = begin_call(a)
#define SOLVER(name, ...)                                                             \
  (!th_is_failing() &&                                                                \
   succeeded(own.type == TH_FLOAT ? solver.cusolverDnS##name(own.handle, __VA_ARGS__) \
                                  : solver.cusolverDnD##name(own.handle, __VA_ARGS__)))
/* Asks how much working memory a routine wants, and takes that. */
#define PREPARE(name, ...)                                         \
  (void)(SOLVER(name##_bufferSize, __VA_ARGS__, &own.work_size) && \
         th_room_take(&own.work, own.work_size, (size_t)th_bytes(own.type)))
#define RUN(trouble, name, ...) \
  ((void)SOLVER(name, __VA_ARGS__, own.info.data), outcome(&own, trouble))
#define WORK own.work.data, own.work_size

#define DATA(tensor) ((void *)th_first(tensor))
#define ROWS(matrix) ((int)(matrix)->size[0])
#define COLUMNS(matrix) ((int)(matrix)->size[1])
/* A packed matrix and its leading dimension. */
#define MATRIX(matrix) DATA(matrix), ROWS(matrix)
#define TRIANGLE(upper) ((upper) ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER)

/* A packed, column-major copy of the transpose. */
static th_status turn(th_tensor *turned, const th_tensor *a) {
  TH_TRY(th_clone(turned, a));
  return th_transpose(turned, turned, 1, 2);
}

static th_status copy_turned(th_tensor *a, th_tensor *turned) {
  TH_TRY(th_transpose(turned, turned, 1, 2));
  return th_copy(a, turned);
}

/* The triangular routines would divide by a zero without a word. */
static th_status expect_diagonal(const th_tensor *a, const char *trouble) {
  TH_HELD(diagonal, a->type, a->device);
  TH_HELD(copy, TH_DOUBLE, th_cpu());
  TH_TRY(th_diag(diagonal, a, 0));
  TH_TRY(th_clone(copy, diagonal));
  for (int64_t i = 0; i < copy->count; i++) {
    if (((const double *)DATA(copy))[i] == 0) {
      th_cuda_fail(TH_NUMERICAL_ERROR, "%s %" PRId64, trouble, i + 1);
    }
  }
  return th_settle(TH_OK);
}

static th_status gesv(th_tensor *a, th_tensor *b) {
  CALL(a);
  TH_ROOM(pivots);
  PREPARE(getrf, ROWS(a), ROWS(a), MATRIX(a));
  (void)th_room_take(&pivots, ROWS(a), sizeof(int));
  TH_TRY(RUN(TH_SINGULAR, getrf, ROWS(a), ROWS(a), MATRIX(a), own.work.data, pivots.data));
  return RUN(TH_UNEXPECTED_STATUS, getrs, CUBLAS_OP_N, ROWS(a), COLUMNS(b), MATRIX(a), pivots.data,
             MATRIX(b));
}

static th_status getrf(th_tensor *a, th_tensor *pivots) {
  CALL(a);
  PREPARE(getrf, ROWS(a), ROWS(a), MATRIX(a));
  (void)SOLVER(getrf, ROWS(a), ROWS(a), MATRIX(a), own.work.data, DATA(pivots), own.info.data);
  return th_settle(TH_OK);
}

static th_status inverse(th_tensor *a) {
  TH_HELD(solution, a->type, a->device);
  TH_TRY(th_eye(solution, ROWS(a), 0));
  TH_TRY(th_transpose(solution, solution, 1, 2));
  TH_TRY(gesv(a, solution));
  return th_copy(a, solution);
}

static th_status trtrs(th_tensor *a, th_tensor *b, bool upper, bool transposed,
                       bool unit_diagonal) {
  TH_TRY(unit_diagonal ? TH_OK : expect_diagonal(a, TH_SINGULAR));
  th_cuda_solve_triangle(a, ROWS(a), b, upper, transposed, unit_diagonal);
  return th_settle(TH_OK);
}

static th_status geqrf(th_tensor *a, th_tensor *tau) {
  CALL(a);
  PREPARE(geqrf, ROWS(a), COLUMNS(a), MATRIX(a));
  return RUN(TH_UNEXPECTED_STATUS, geqrf, ROWS(a), COLUMNS(a), MATRIX(a), DATA(tau), WORK);
}

static th_status orgqr(th_tensor *a, th_tensor *tau) {
  CALL(a);
  PREPARE(orgqr, ROWS(a), COLUMNS(a), ROWS(tau), MATRIX(a), DATA(tau));
  return RUN(TH_UNEXPECTED_STATUS, orgqr, ROWS(a), COLUMNS(a), ROWS(tau), MATRIX(a), DATA(tau),
             WORK);
}

static th_status ormqr(th_tensor *a, th_tensor *tau, th_tensor *c, bool left, bool transposed) {
  const cublasSideMode_t side = left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
  const cublasOperation_t operation = transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  CALL(a);
  PREPARE(ormqr, side, operation, ROWS(c), COLUMNS(c), ROWS(tau), MATRIX(a), DATA(tau), MATRIX(c));
  return RUN(TH_UNEXPECTED_STATUS, ormqr, side, operation, ROWS(c), COLUMNS(c), ROWS(tau),
             MATRIX(a), DATA(tau), MATRIX(c), WORK);
}

/* A wide system has the least-norm solution Q * (R^-T * b), from the QR of its transpose. */
static th_status gels(th_tensor *a, th_tensor *b) {
  const bool wide = ROWS(a) < COLUMNS(a);
  TH_HELD(turned, a->type, a->device);
  TH_HELD(tau, a->type, a->device);
  TH_TRY(wide ? turn(turned, a) : TH_OK);
  th_tensor *tall = wide ? turned : a;
  TH_TRY(th_resize(tau, 1, &tall->size[1], NULL));
  TH_TRY(geqrf(tall, tau));
  TH_TRY(expect_diagonal(tall, TH_RANK_DEFICIENT));
  TH_TRY(wide ? TH_OK : ormqr(tall, tau, b, true, true));
  th_cuda_solve_triangle(tall, COLUMNS(tall), b, true, wide, false);
  TH_TRY(wide ? ormqr(tall, tau, b, true, false) : th_settle(TH_OK));
  return wide ? copy_turned(a, turned) : TH_OK;
}

static th_status symeig(th_tensor *a, th_tensor *values, bool with_vectors, bool upper) {
  const cusolverEigMode_t mode =
      with_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
  CALL(a);
  PREPARE(syevd, mode, TRIANGLE(upper), ROWS(a), MATRIX(a), DATA(values));
  return RUN(TH_UNCONVERGED, syevd, mode, TRIANGLE(upper), ROWS(a), MATRIX(a), DATA(values), WORK);
}

static th_status tall_svd(th_tensor *a, th_tensor *u, th_tensor *s, th_tensor *vt, bool full) {
  const signed char job = full ? 'A' : 'S';
  CALL(a);
  TH_ROOM(unconverged);
  PREPARE(gesvd, ROWS(a), COLUMNS(a));
  (void)th_room_take(&unconverged, s->count, sizeof(double));
  return RUN(TH_UNCONVERGED, gesvd, job, job, ROWS(a), COLUMNS(a), MATRIX(a), DATA(s), MATRIX(u),
             MATRIX(vt), WORK, unconverged.data);
}

/* cuSOLVER takes no matrix that is wider than it is tall. */
static th_status svd(th_tensor *a, th_tensor *u, th_tensor *s, th_tensor *vt, bool full) {
  if (ROWS(a) >= COLUMNS(a)) {
    return tall_svd(a, u, s, vt, full);
  }
  TH_HELD(turned, a->type, a->device);
  TH_HELD(v, a->type, a->device);
  TH_HELD(ut, a->type, a->device);
  TH_TRY(turn(turned, a));
  TH_TRY(turn(v, vt));
  TH_TRY(turn(ut, u));
  TH_TRY(tall_svd(turned, v, s, ut, full));
  TH_TRY(copy_turned(u, ut));
  return copy_turned(vt, v);
}

static th_status potrf(th_tensor *a, bool upper) {
  CALL(a);
  PREPARE(potrf, TRIANGLE(upper), ROWS(a), MATRIX(a));
  return RUN(TH_INDEFINITE, potrf, TRIANGLE(upper), ROWS(a), MATRIX(a), WORK);
}

static th_status potrs(th_tensor *factor, th_tensor *b, bool upper) {
  CALL(factor);
  return RUN(TH_UNEXPECTED_STATUS, potrs, TRIANGLE(upper), ROWS(factor), COLUMNS(b), MATRIX(factor),
             MATRIX(b));
}

static th_status potri(th_tensor *factor, bool upper) {
  TH_TRY(expect_diagonal(factor, TH_SINGULAR));
  CALL(factor);
  PREPARE(potri, TRIANGLE(upper), ROWS(factor), MATRIX(factor));
  return RUN(TH_SINGULAR, potri, TRIANGLE(upper), ROWS(factor), MATRIX(factor), WORK);
}

static th_status eig(th_tensor *a, th_tensor *values, th_tensor *vectors) {
  (void)a, (void)values, (void)vectors;
  return th_cuda_refuse("the eigenproblem of a general matrix");
}

static th_status pstrf(th_tensor *a, th_tensor *pivots, bool upper, double tolerance) {
  (void)a, (void)pivots, (void)upper, (void)tolerance;
  return th_cuda_refuse("the pivoted Cholesky factorisation");
}

const th_factorisations th_cuda_factorisations = {gesv,  gels,  trtrs, inverse, symeig,
                                                  eig,   svd,   potrf, potrs,   potri,
                                                  pstrf, geqrf, orgqr, ormqr,   getrf};
