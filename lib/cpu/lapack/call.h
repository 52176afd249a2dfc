/* Calling LAPACK through its Fortran interface, in which every argument is a pointer. */
#ifndef TH_CPU_LAPACK_CALL_H
#define TH_CPU_LAPACK_CALL_H

#include "cpu/cpu.h"

/* In a list of arguments these stand for a work array and its size, which th_lapack_run supplies.
 */
extern char th_lapack_markers[2];
#define WORK (&th_lapack_markers[0]), (&th_lapack_markers[0])
#define INTEGER_WORK (&th_lapack_markers[1]), (&th_lapack_markers[1])

#define INT(value) (&(int){(int)(value)})
#define ROWS(matrix) INT((matrix)->size[0])
#define COLUMNS(matrix) INT((matrix)->size[1])
/* A packed matrix and its leading dimension. */
#define MATRIX(matrix) th_first(matrix), ROWS(matrix)
#define LETTER(first, yes, no) (&(char){(first) ? (yes) : (no)})
#define TRIANGLE(upper) LETTER(upper, 'U', 'L')

/* OpenBLAS shares out even the smallest steps of a routine, and each costs the waking of its
 * threads and the moving of the matrix between their caches. So a routine gets one thread for so
 * many multiplications, by whether it works on large blocks, narrow panels or single columns. */
#define BY_BLOCKS 0x1p23
#define BY_PANELS 0x1p25
#define BY_COLUMNS 0x1p28

/* The work of factorising `a`, and that of applying its factors to `b`. */
static inline double factorising(const th_tensor *a) {
  return (double)a->count * (double)th_smaller(a->size[0], a->size[1]);
}
static inline double applying(const th_tensor *a, const th_tensor *b) {
  return (double)b->count * (double)th_smaller(a->size[0], a->size[1]);
}

/* A positive status from LAPACK is reported as `trouble`, followed by that number. */
th_status th_lapack_run(const char *name, th_type type, double threads, const char *trouble,
                        void *const *given, int count);

#define RUN(name, a, threads, trouble, ...)                                 \
  th_lapack_run(name, (a)->type, threads, trouble, (void *[]){__VA_ARGS__}, \
                sizeof((void *[]){__VA_ARGS__}) / sizeof(void *))

/* Those of th_factorisations that stand on reflections. */
th_status th_cpu_geqrf(th_tensor *a, th_tensor *tau);
th_status th_cpu_orgqr(th_tensor *a, th_tensor *tau);
th_status th_cpu_gels(th_tensor *a, th_tensor *b);

#endif
