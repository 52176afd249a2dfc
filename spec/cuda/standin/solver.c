/* cuSOLVER's routines, which are documented as LAPACK's with other arguments. */
#include <cusolverDn.h>
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>

#include "standin.h"

enum { MAX_ARGUMENTS = 16, WORK_SIZE = 300, OWN_WORK_SIZE = 1 << 20 };

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle) {
  *handle = standin_new_handle("cuSOLVER");
  return *handle != NULL ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_INTERNAL_ERROR;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  return standin_free_handle(handle, "cuSOLVER"), CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  return ((standin_handle *)handle)->stream = stream, CUSOLVER_STATUS_SUCCESS;
}

/* An argument is a pointer, or else a number or a letter that is passed by its address. */
typedef struct call {
  char name[16];
  void *pointers[MAX_ARGUMENTS];
  int numbers[MAX_ARGUMENTS];
} call;

static void run(void *arguments) {
  typedef void *p;
  call *own = arguments;
  p a[MAX_ARGUMENTS];
  for (int i = 0; i < MAX_ARGUMENTS; i++) {
    a[i] = own->pointers[i] != NULL ? own->pointers[i] : &own->numbers[i];
  }
  const union {
    void *found;
    void (*call)(p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p);
  } routine = {dlsym(dlopen(OPENBLAS, RTLD_NOW), own->name)};
  routine.call(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12],
               a[13], a[14], a[15]);
}

/* The letters of `kinds` stand for a number, a pointer on the device, a matrix (its rows, columns,
 * data and leading dimension) and working memory. */
static cusolverStatus_t lapack(cusolverDnHandle_t handle, size_t bytes, const char *name,
                               const char *kinds, ...) {
  static double work[2][OWN_WORK_SIZE];
  call job = {0};
  (void)snprintf(job.name, sizeof job.name, "%c%s_", bytes == sizeof(float) ? 's' : 'd', name);
  va_list given;
  va_start(given, kinds);
  bool valid = true;
  int at = 0;
  for (int works = 0; *kinds != '\0'; kinds++) {
    if (*kinds == 'n') {
      job.numbers[at++] = va_arg(given, int);
    } else if (*kinds == 'p') {
      job.pointers[at] = va_arg(given, void *);
      valid = standin_holds(job.pointers[at++], 1) && valid;
    } else if (*kinds == 'm') {
      const int rows = va_arg(given, int);
      const int columns = va_arg(given, int);
      job.pointers[at] = va_arg(given, void *);
      job.numbers[at + 1] = va_arg(given, int);
      valid = standin_holds_matrix(job.pointers[at], bytes, rows, columns, job.numbers[at + 1]) &&
              valid;
      at += 2;
    } else {
      job.pointers[at++] = work[works++];
      job.numbers[at++] = OWN_WORK_SIZE;
    }
  }
  va_end(given);
  /* Fortran takes the length of each letter after the other arguments. */
  for (; at < MAX_ARGUMENTS; at++) {
    job.pointers[at] = (void *)1;
  }
  if (valid) {
    standin_queue(standin_stream_of(handle), run, &job, sizeof job, true);
  }
  return valid ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_INVALID_VALUE;
}

#define LAPACK(name, ...) lapack(handle, sizeof *a, #name, __VA_ARGS__)
#define WITH_WORK(size, ...)                                            \
  ((size) == WORK_SIZE && standin_holds(work, WORK_SIZE * sizeof *work) \
       ? LAPACK(__VA_ARGS__)                                            \
       : CUSOLVER_STATUS_INVALID_VALUE)
#define FILL (fill == CUBLAS_FILL_MODE_UPPER ? 'U' : 'L')
#define OPERATION (operation == CUBLAS_OP_N ? 'N' : 'T')
#define ROUTINE(T, name, ...) \
  cusolverStatus_t cusolverDn##T##name(cusolverDnHandle_t handle, __VA_ARGS__)
#define SIZE(T, name, ...)                                \
  ROUTINE(T, name##_bufferSize, __VA_ARGS__, int *size) { \
    return *size = WORK_SIZE, CUSOLVER_STATUS_SUCCESS;    \
  }

#pragma GCC diagnostic ignored "-Wunused-parameter"
// clang-format off
// NOLINTBEGIN
#define ROUTINES(T, real) \
  SIZE(T, getrf, int m, int n, real *a, int lda) \
  ROUTINE(T, getrf, int m, int n, real *a, int lda, real *work, int *pivots, int *info) { \
    return WITH_WORK(WORK_SIZE, getrf, "nnmpp", m, n, m, n, a, lda, pivots, info); } \
  ROUTINE(T, getrs, cublasOperation_t operation, int n, int sides, const real *a, int lda, const int *pivots, real *b, int ldb, int *info) { \
    return LAPACK(getrs, "nnnmpmp", OPERATION, n, sides, n, n, a, lda, pivots, n, sides, b, ldb, info); } \
  SIZE(T, potrf, cublasFillMode_t fill, int n, real *a, int lda) \
  ROUTINE(T, potrf, cublasFillMode_t fill, int n, real *a, int lda, real *work, int size, int *info) { \
    return WITH_WORK(size, potrf, "nnmp", FILL, n, n, n, a, lda, info); } \
  ROUTINE(T, potrs, cublasFillMode_t fill, int n, int sides, const real *a, int lda, real *b, int ldb, int *info) { \
    return LAPACK(potrs, "nnnmmp", FILL, n, sides, n, n, a, lda, n, sides, b, ldb, info); } \
  SIZE(T, potri, cublasFillMode_t fill, int n, real *a, int lda) \
  ROUTINE(T, potri, cublasFillMode_t fill, int n, real *a, int lda, real *work, int size, int *info) { \
    return WITH_WORK(size, potri, "nnmp", FILL, n, n, n, a, lda, info); } \
  SIZE(T, syevd, cusolverEigMode_t mode, cublasFillMode_t fill, int n, const real *a, int lda, const real *w) \
  ROUTINE(T, syevd, cusolverEigMode_t mode, cublasFillMode_t fill, int n, real *a, int lda, real *w, real *work, int size, int *info) { \
    return WITH_WORK(size, syevd, "nnnmpwwp", mode == CUSOLVER_EIG_MODE_VECTOR ? 'V' : 'N', FILL, n, n, n, a, lda, w, info); } \
  SIZE(T, gesvd, int m, int n) \
  ROUTINE(T, gesvd, signed char left, signed char right, int m, int n, real *a, int lda, real *s, real *u, int ldu, real *vt, int ldvt, real *work, int size, real *rest, int *info) { \
    return WITH_WORK(m >= n ? size : 0, gesvd, "nnnnmpmmwp", left, right, m, n, m, n, a, lda, s, m, left == 'A' ? m : n, u, ldu, n, n, vt, ldvt, info); } \
  SIZE(T, geqrf, int m, int n, real *a, int lda) \
  ROUTINE(T, geqrf, int m, int n, real *a, int lda, real *tau, real *work, int size, int *info) { \
    return WITH_WORK(size, geqrf, "nnmpwp", m, n, m, n, a, lda, tau, info); } \
  SIZE(T, orgqr, int m, int n, int k, const real *a, int lda, const real *tau) \
  ROUTINE(T, orgqr, int m, int n, int k, real *a, int lda, const real *tau, real *work, int size, int *info) { \
    return WITH_WORK(size, orgqr, "nnnmpwp", m, n, k, m, n, a, lda, tau, info); } \
  SIZE(T, ormqr, cublasSideMode_t side, cublasOperation_t operation, int m, int n, int k, const real *a, int lda, const real *tau, const real *c, int ldc) \
  ROUTINE(T, ormqr, cublasSideMode_t side, cublasOperation_t operation, int m, int n, int k, const real *a, int lda, const real *tau, real *c, int ldc, real *work, int size, int *info) { \
    return WITH_WORK(size, ormqr, "nnnnnmpmwp", side == CUBLAS_SIDE_LEFT ? 'L' : 'R', OPERATION, m, n, k, side == CUBLAS_SIDE_LEFT ? m : n, k, a, lda, tau, m, n, c, ldc, info); }
ROUTINES(S, float)
ROUTINES(D, double)
// NOLINTEND
// clang-format on
