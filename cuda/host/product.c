/* Matrix products, through cuBLAS, whose matrices are column-major. */
#include <cublas_v2.h>
#include <limits.h>

#include "handles.h"
#include "kernels.h"

// clang-format off
#define EACH_FUNCTION(X) \
  X(cublasCreate) X(cublasDestroy) X(cublasSetStream) X(cublasSetMathMode) \
  X(cublasGemmEx) X(cublasGemmStridedBatchedEx) X(cublasStrsm) X(cublasDtrsm)
// clang-format on

static struct { EACH_FUNCTION(TH_FUNCTION_FIELD) } blas;
static th_library library = {.title = "cuBLAS",
                             .files = {"libcublas.so.13", "libcublas.so.12"},
                             .follows_toolkit = true,
                             .names = TH_FUNCTION_NAMES(EACH_FUNCTION),
                             .table = &blas};
TH_HANDLE_KIND(handles, library, blas, cublas);

static bool succeeded(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    th_cuda_fail(status == CUBLAS_STATUS_ALLOC_FAILED ? TH_EXHAUSTED : TH_IO_ERROR,
                 "cuBLAS failed with status %d", (int)status);
  }
  return status == CUBLAS_STATUS_SUCCESS;
}

static cudaDataType_t data_type(th_type type) {
  switch (type) {
    case TH_DOUBLE: return CUDA_R_64F;
    case TH_FLOAT: return CUDA_R_32F;
    case TH_HALF: return CUDA_R_16F;
    default: return CUDA_R_16BF;
  }
}

/* The tensor cores take BFloat16 from compute capability 8.0. */
bool th_cuda_multiplies_narrow(th_type type) {
  return th_gpu_entered()->capability >= (type == TH_HALF ? 70 : 80);
}

static bool is_column_major(const th_matrices *m) {
  return m->row_stride == 1 && m->column_stride >= m->rows;
}

static cublasOperation_t operation(const th_matrices *m) {
  return is_column_major(m) ? CUBLAS_OP_N : CUBLAS_OP_T;
}

static int leading(const th_matrices *m) {
  return (int)(is_column_major(m) ? m->column_stride : m->row_stride);
}

static void *matrix(const th_matrices *m, th_type type, int64_t number) {
  return m->data + number * m->batch_stride * th_bytes(type);
}

static void multiply_reals(th_product_task task, bool tf32) {
  if (!is_column_major(&task.c)) {
    task = (th_product_task){task.type,
                             task.beta,
                             task.alpha,
                             th_transposed(task.c),
                             th_transposed(task.b),
                             th_transposed(task.a)};
  }
  const th_matrices *a = &task.a;
  const th_matrices *b = &task.b;
  const th_matrices *c = &task.c;
  const th_type type = task.type;
  const int m = (int)c->rows;
  const int n = (int)c->columns;
  const int k = (int)a->columns;
  const cudaDataType_t data = data_type(type);
  const cublasComputeType_t sums = type == TH_DOUBLE          ? CUBLAS_COMPUTE_64F
                                   : type == TH_FLOAT && tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                              : CUBLAS_COMPUTE_32F;
  th_scalar alpha;
  th_scalar beta;
  th_store(th_compute_type(type), &alpha, task.alpha);
  cublasHandle_t own = th_handle(&handles);
  /* Otherwise the parts of a long sum may be rounded to 16 bits before they are added. */
  (void)(own != NULL &&
         succeeded(blas.cublasSetMathMode(own, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)));
  /* Into one matrix, the batch is summed a term at a time. */
  const int64_t most = c->count > 1 ? USHRT_MAX : 1;
  for (int64_t done = 0; done < a->count && !th_is_failing(); done += most) {
    th_store(th_compute_type(type), &beta, c->count == 1 && done > 0 ? 1 : task.beta);
    (void)succeeded(
        c->count == 1
            ? blas.cublasGemmEx(own, operation(a), operation(b), m, n, k, &alpha,
                                matrix(a, type, done), data, leading(a), matrix(b, type, done),
                                data, leading(b), &beta, matrix(c, type, 0), data, leading(c), sums,
                                CUBLAS_GEMM_DEFAULT)
            : blas.cublasGemmStridedBatchedEx(
                  own, operation(a), operation(b), m, n, k, &alpha, matrix(a, type, done), data,
                  leading(a), a->batch_stride, matrix(b, type, done), data, leading(b),
                  b->batch_stride, &beta, matrix(c, type, done), data, leading(c), c->batch_stride,
                  (int)th_smaller(most, c->count - done), sums, CUBLAS_GEMM_DEFAULT));
  }
}

static void multiply_integers(const th_product_task *task) {
  const th_matrices *a = &task->a;
  const th_matrices *b = &task->b;
  const th_matrices *c = &task->c;
  product_arguments with = {(int64_t *)c->data,
                            (int64_t *)a->data,
                            (int64_t *)b->data,
                            c->count,
                            c->count == 1 ? a->count : 1,
                            c->rows,
                            c->columns,
                            a->columns,
                            {c->batch_stride, c->row_stride, c->column_stride},
                            {a->batch_stride, a->row_stride, a->column_stride},
                            {b->batch_stride, b->row_stride, b->column_stride},
                            0,
                            0};
  th_store(TH_LONG, &with.beta, task->beta);
  th_store(TH_LONG, &with.alpha, task->alpha);
  th_launch_each(th_typed_module("product.cu", TH_LONG), "multiply",
                 c->count * c->rows * c->columns, &with);
}

th_status th_cuda_multiply_as(const th_product_task *task, bool tf32) {
  if (task->type == TH_LONG) {
    multiply_integers(task);
  } else {
    multiply_reals(*task, tf32);
  }
  return th_settle(TH_OK);
}

th_status th_cuda_multiply(const th_product_task *task) {
  return th_cuda_multiply_as(task, th_cuda_is_on(TH_CUDA_TF32));
}

void th_cuda_solve_triangle(const th_tensor *a, int64_t size, th_tensor *b, bool upper,
                            bool transposed, bool unit_diagonal) {
  th_scalar one;
  th_store(a->type, &one, 1);
  cublasHandle_t own = th_handle(&handles);
#define SOLVE(routine)                                                                         \
  blas.routine(own, CUBLAS_SIDE_LEFT, upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER, \
               transposed ? CUBLAS_OP_T : CUBLAS_OP_N,                                         \
               unit_diagonal ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, (int)size,             \
               (int)b->size[1], (void *)&one, (void *)th_first(a), (int)a->size[0],            \
               (void *)th_first(b), (int)b->size[0])
  (void)(own != NULL && succeeded(a->type == TH_FLOAT ? SOLVE(cublasStrsm) : SOLVE(cublasDtrsm)));
}
