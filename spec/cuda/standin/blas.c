/* cuBLAS's products and triangular solve, from their column-major definitions. */
#include <cublas_v2.h>

#include "standin.h"

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
  return *handle = standin_new_handle(), CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return ((standin_handle *)handle)->stream = stream, CUBLAS_STATUS_SUCCESS;
}

typedef struct operand {
  const void *data;
  cublasOperation_t operation;
  int leading;
} operand;

typedef struct problem {
  size_t bytes;
  int m, n, k;
  double alpha, beta;
  operand a, b, c;
  bool lower, unit;
} problem;

static int64_t place(operand matrix, int64_t row, int64_t column) {
  return matrix.operation == CUBLAS_OP_N ? row + column * matrix.leading
                                         : column + row * matrix.leading;
}

static bool is_valid(operand matrix, size_t bytes, int rows, int columns) {
  const bool plain = matrix.operation == CUBLAS_OP_N;
  return standin_holds_matrix(matrix.data, bytes, plain ? rows : columns, plain ? columns : rows,
                              matrix.leading);
}

#define AT(matrix, row, column) standin_get(p->matrix.data, p->bytes, place(p->matrix, row, column))

static void multiply(void *arguments) {
  const problem *p = arguments;
  for (int i = 0; i < p->m; i++) {
    for (int j = 0; j < p->n; j++) {
      double sum = 0;
      for (int k = 0; k < p->k; k++) {
        sum += AT(a, i, k) * AT(b, k, j);
      }
      standin_put((void *)p->c.data, p->bytes, place(p->c, i, j),
                  p->alpha * sum + (p->beta == 0 ? 0 : p->beta * AT(c, i, j)));
    }
  }
}

static cublasStatus_t queue_product(cublasHandle_t handle, problem p) {
  if (!is_valid(p.a, p.bytes, p.m, p.k) || !is_valid(p.b, p.bytes, p.k, p.n) ||
      !is_valid(p.c, p.bytes, p.m, p.n)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  standin_queue(standin_stream_of(handle), multiply, &p, sizeof p, true);
  return CUBLAS_STATUS_SUCCESS;
}

static void substitute(void *arguments) {
  const problem *p = arguments;
  const bool forwards = p->lower == (p->a.operation == CUBLAS_OP_N);
  for (int j = 0; j < p->n; j++) {
    for (int step = 0; step < p->m; step++) {
      const int i = forwards ? step : p->m - 1 - step;
      double rest = p->alpha * AT(c, i, j);
      for (int k = forwards ? 0 : i + 1; k < (forwards ? i : p->m); k++) {
        rest -= AT(a, i, k) * AT(c, k, j);
      }
      standin_put((void *)p->c.data, p->bytes, place(p->c, i, j),
                  p->unit ? rest : rest / AT(a, i, i));
    }
  }
}

static cublasStatus_t queue_solve(cublasHandle_t handle, cublasSideMode_t side, problem p) {
  if (side != CUBLAS_SIDE_LEFT || !is_valid(p.a, p.bytes, p.m, p.m) ||
      !is_valid(p.c, p.bytes, p.m, p.n)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  standin_queue(standin_stream_of(handle), substitute, &p, sizeof p, true);
  return CUBLAS_STATUS_SUCCESS;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define ROUTINES(real, gemm, batched, trsm)                                                       \
  cublasStatus_t gemm(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b,      \
                      int m, int n, int k, const real *alpha, const real *a, int lda,             \
                      const real *b, int ldb, const real *beta, real *c, int ldc) {               \
    return queue_product(handle, (problem){sizeof(real),                                          \
                                           m,                                                     \
                                           n,                                                     \
                                           k,                                                     \
                                           *alpha,                                                \
                                           *beta,                                                 \
                                           {a, on_a, lda},                                        \
                                           {b, on_b, ldb},                                        \
                                           {c, CUBLAS_OP_N, ldc},                                 \
                                           false,                                                 \
                                           false});                                               \
  }                                                                                               \
  cublasStatus_t batched(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b,   \
                         int m, int n, int k, const real *alpha, const real *a, int lda,          \
                         long long a_step, const real *b, int ldb, long long b_step,              \
                         const real *beta, real *c, int ldc, long long c_step, int count) {       \
    cublasStatus_t status = CUBLAS_STATUS_SUCCESS;                                                \
    for (int i = 0; i < count && status == CUBLAS_STATUS_SUCCESS; i++) {                          \
      status = gemm(handle, on_a, on_b, m, n, k, alpha, a + i * a_step, lda, b + i * b_step, ldb, \
                    beta, c + i * c_step, ldc);                                                   \
    }                                                                                             \
    return status;                                                                                \
  }                                                                                               \
  cublasStatus_t trsm(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill,        \
                      cublasOperation_t on_a, cublasDiagType_t diagonal, int m, int n,            \
                      const real *alpha, const real *a, int lda, real *b, int ldb) {              \
    return queue_solve(handle, side,                                                              \
                       (problem){sizeof(real),                                                    \
                                 m,                                                               \
                                 n,                                                               \
                                 m,                                                               \
                                 *alpha,                                                          \
                                 0,                                                               \
                                 {a, on_a, lda},                                                  \
                                 {0},                                                             \
                                 {b, CUBLAS_OP_N, ldb},                                           \
                                 fill == CUBLAS_FILL_MODE_LOWER,                                  \
                                 diagonal == CUBLAS_DIAG_UNIT});                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)
ROUTINES(float, cublasSgemm, cublasSgemmStridedBatched, cublasStrsm)
ROUTINES(double, cublasDgemm, cublasDgemmStridedBatched, cublasDtrsm)
