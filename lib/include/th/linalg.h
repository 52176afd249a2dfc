/* Products, convolutions and factorisations. */
#ifndef TH_LINALG_H
#define TH_LINALG_H

#include "th/tensor.h"

typedef enum th_product {
  TH_MATRIX_VECTOR,
  TH_MATRIX_MATRIX,
  TH_OUTER_PRODUCT,
  TH_BATCH_PRODUCT, /* A product for each matrix of a batch. */
  TH_BATCH_SUM,     /* The sum of those products. */
} th_product;

/* result = beta * addend + alpha * left * right, for every element type. The addend is broadcast.
 * Its values are ignored if beta is 0, and it may be NULL. */
TH_API th_status th_multiply(th_product product, th_tensor *result, double beta,
                             const th_tensor *addend, double alpha, const th_tensor *left,
                             const th_tensor *right);
TH_API th_status th_cross(th_tensor *result, const th_tensor *a, const th_tensor *b, int64_t dim);
/* `gain` times the squared distance between each slice of `a` and each slice of `b`. */
TH_API th_status th_match(th_tensor *result, const th_tensor *a, const th_tensor *b, double gain);
/* The Euclidean distance between each row of `a` and each row of `b`. */
TH_API th_status th_cdist(th_tensor *result, const th_tensor *a, const th_tensor *b);
/* The discrete Fourier transform along the last dimension. A complex tensor has one more, of
 * size 2. The inverse divides by the length. With `real` the signal is real, and its spectrum is
 * the first length / 2 + 1 numbers. Only the real inverse uses `length`. */
TH_API th_status th_fourier(th_tensor *result, const th_tensor *source, bool inverse, bool real,
                            int64_t length);
/* Convolves (`flip`) or correlates over the last 2 or 3 dimensions. One more leading dimension on
 * both pairs planes with kernels; two more on the kernel make a bank, summed over the planes. */
TH_API th_status th_convolve(th_tensor *result, const th_tensor *input, const th_tensor *kernel,
                             int dimensions, bool flip, bool full);

/* Loads OpenBLAS, and gives its version and the name of its kernels, or why it did not load. */
TH_API const char *th_blas_description(void);

/* LAPACK, for real types. Matrices come back column-major, except V, R and the eigenvalues of
 * th_eig; a result that has the right element count is filled where it lies. A
 * vector `b` is a column. */

TH_API th_status th_gesv(th_tensor *x, th_tensor *lu, const th_tensor *b, const th_tensor *a);
TH_API th_status th_gels(th_tensor *x, th_tensor *factors, const th_tensor *b, const th_tensor *a);
TH_API th_status th_trtrs(th_tensor *x, th_tensor *copy, const th_tensor *b, const th_tensor *a,
                          bool upper, bool transposed, bool unit_diagonal);
TH_API th_status th_inverse(th_tensor *result, const th_tensor *a);
/* Writes three numbers to host memory: the determinant, its sign, and the logarithm of its
 * magnitude. */
TH_API th_status th_determinant(const th_tensor *a, double *numbers);
TH_API th_status th_symeig(th_tensor *values, th_tensor *vectors, const th_tensor *a,
                           bool with_vectors, bool upper);
/* `values` has a row of real and imaginary part for each eigenvalue. */
TH_API th_status th_eig(th_tensor *values, th_tensor *vectors, const th_tensor *a,
                        bool with_vectors);
TH_API th_status th_svd(th_tensor *u, th_tensor *s, th_tensor *v, const th_tensor *a, bool full);
TH_API th_status th_potrf(th_tensor *factor, const th_tensor *a, bool upper);
TH_API th_status th_potrs(th_tensor *x, const th_tensor *b, const th_tensor *factor, bool upper);
TH_API th_status th_potri(th_tensor *result, const th_tensor *factor, bool upper);
/* `pivots` is an Int tensor. A negative tolerance asks for LAPACK's default. */
TH_API th_status th_pstrf(th_tensor *factor, th_tensor *pivots, const th_tensor *a, bool upper,
                          double tolerance);
TH_API th_status th_qr(th_tensor *q, th_tensor *r, const th_tensor *a);
TH_API th_status th_geqrf(th_tensor *packed, th_tensor *tau, const th_tensor *a);
TH_API th_status th_orgqr(th_tensor *q, const th_tensor *packed, const th_tensor *tau);
TH_API th_status th_ormqr(th_tensor *result, const th_tensor *packed, const th_tensor *tau,
                          const th_tensor *c, bool left, bool transposed);

#endif
