/* cuBLAS's products and triangular solve, from their column-major definitions. */
#include <cublas_v2.h>

#include "standin.h"

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
  *handle = standin_new_handle("cuBLAS");
  return *handle != NULL ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  return standin_free_handle(handle, "cuBLAS"), CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  REQUIRE(handle != NULL && mode == CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
  return CUBLAS_STATUS_SUCCESS;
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
  th_type type;
  int m, n, k;
  double alpha, beta;
  operand a, b, c;
  bool lower, unit;
} problem;

static int64_t place(operand matrix, int64_t row, int64_t column) {
  return matrix.operation == CUBLAS_OP_N ? row + column * matrix.leading
                                         : column + row * matrix.leading;
}

static bool is_valid(operand matrix, th_type type, int rows, int columns) {
  const bool plain = matrix.operation == CUBLAS_OP_N;
  return standin_holds_matrix(matrix.data, (size_t)th_bytes(type), plain ? rows : columns,
                              plain ? columns : rows, matrix.leading);
}

#define AT(matrix, row, column) standin_get(p->matrix.data, p->type, place(p->matrix, row, column))

static void multiply(void *arguments) {
  const problem *p = arguments;
  for (int i = 0; i < p->m; i++) {
    for (int j = 0; j < p->n; j++) {
      double sum = 0;
      for (int k = 0; k < p->k; k++) {
        sum += AT(a, i, k) * AT(b, k, j);
      }
      standin_put((void *)p->c.data, p->type, place(p->c, i, j),
                  p->alpha * sum + (p->beta == 0 ? 0 : p->beta * AT(c, i, j)));
    }
  }
}

static cublasStatus_t queue_product(cublasHandle_t handle, problem p) {
  if (!is_valid(p.a, p.type, p.m, p.k) || !is_valid(p.b, p.type, p.k, p.n) ||
      !is_valid(p.c, p.type, p.m, p.n)) {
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
      standin_put((void *)p->c.data, p->type, place(p->c, i, j),
                  p->unit ? rest : rest / AT(a, i, i));
    }
  }
}

static cublasStatus_t queue_solve(cublasHandle_t handle, cublasSideMode_t side, problem p) {
  if (side != CUBLAS_SIDE_LEFT || !is_valid(p.a, p.type, p.m, p.m) ||
      !is_valid(p.c, p.type, p.m, p.n)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  standin_queue(standin_stream_of(handle), substitute, &p, sizeof p, true);
  return CUBLAS_STATUS_SUCCESS;
}

static th_type type_of(cudaDataType type) {
  return type == CUDA_R_64F   ? TH_DOUBLE
         : type == CUDA_R_32F ? TH_FLOAT
         : type == CUDA_R_16F ? TH_HALF
                              : TH_BFLOAT16;
}

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n, int k,
    const void *alpha, const void *a, cudaDataType a_type, int lda, long long a_step, const void *b,
    cudaDataType b_type, int ldb, long long b_step, const void *beta, void *c, cudaDataType c_type,
    int ldc, long long c_step, int count, cublasComputeType_t sums, cublasGemmAlgo_t algorithm) {
  const th_type type = type_of(c_type);
  const bool tf32 = sums == CUBLAS_COMPUTE_32F_FAST_TF32 && type == TH_FLOAT;
  REQUIRE(a_type == c_type && b_type == c_type && algorithm == CUBLAS_GEMM_DEFAULT &&
          (tf32 || sums == (type == TH_DOUBLE ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F)));
  standin_note("multiply %s", tf32 ? "TF32" : standin_type_name(type));
  problem p = {.type = type,
               .m = m,
               .n = n,
               .k = k,
               .alpha = th_load(th_compute_type(type), alpha),
               .beta = th_load(th_compute_type(type), beta)};
  cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
  for (int64_t i = 0; i < count && status == CUBLAS_STATUS_SUCCESS; i++) {
    p.a = (operand){(const char *)a + i * a_step * th_bytes(type), on_a, lda};
    p.b = (operand){(const char *)b + i * b_step * th_bytes(type), on_b, ldb};
    p.c = (operand){(char *)c + i * c_step * th_bytes(type), CUBLAS_OP_N, ldc};
    status = queue_product(handle, p);
  }
  return status;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b,
                            int m, int n, int k, const void *alpha, const void *a,
                            cudaDataType a_type, int lda, const void *b, cudaDataType b_type,
                            int ldb, const void *beta, void *c, cudaDataType c_type, int ldc,
                            cublasComputeType_t sums, cublasGemmAlgo_t algorithm) {
  return cublasGemmStridedBatchedEx(handle, on_a, on_b, m, n, k, alpha, a, a_type, lda, 0, b,
                                    b_type, ldb, 0, beta, c, c_type, ldc, 0, 1, sums, algorithm);
}

// NOLINTBEGIN(bugprone-macro-parentheses): an argument is a type.
#define SOLVE(name, real, constant)                                                        \
  cublasStatus_t name(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill, \
                      cublasOperation_t on_a, cublasDiagType_t diagonal, int m, int n,     \
                      const real *alpha, const real *a, int lda, real *b, int ldb) {       \
    return queue_solve(handle, side,                                                       \
                       (problem){.type = constant,                                         \
                                 .m = m,                                                   \
                                 .n = n,                                                   \
                                 .alpha = *alpha,                                          \
                                 .a = {a, on_a, lda},                                      \
                                 .c = {b, CUBLAS_OP_N, ldb},                               \
                                 .lower = fill == CUBLAS_FILL_MODE_LOWER,                  \
                                 .unit = diagonal == CUBLAS_DIAG_UNIT});                   \
  }
// NOLINTEND(bugprone-macro-parentheses)
SOLVE(cublasStrsm, float, TH_FLOAT)
SOLVE(cublasDtrsm, double, TH_DOUBLE)
