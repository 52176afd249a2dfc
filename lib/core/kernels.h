/* The table of kernels that a device supplies.
 *
 * Operations check everything before they call a kernel, so only those that need working memory or
 * can meet a singular matrix return a status. A remote device defers any other failure. The
 * comments list each plan's operands in order. A kernel converts between the types of its operands
 * and the type it computes in. */
#ifndef TH_CORE_KERNELS_H
#define TH_CORE_KERNELS_H

#include "core/formula.h"
#include "core/layers.h"
#include "core/plan.h"
#include "th/random.h"

struct th_fourier_task;
struct th_transformer_kernels;

typedef struct th_map_task {
  const th_formula *formula;
  th_type type;         /* The type to compute in. */
  th_scalar numbers[2]; /* Of that type. */
} th_map_task;

/* A step without a formula converts. Slots past the plan's operands are registers. */
typedef struct th_fused_step {
  th_map_task map;
  int slots[TH_FORMULA_OPERANDS];
  th_type types[TH_FORMULA_OPERANDS];
} th_fused_step;

typedef struct th_fused_task {
  const th_fused_step *steps;
  int count;
  int registers;
  int written; /* How many leading operands of the plan are. */
} th_fused_task;

typedef struct th_reduce_task {
  th_reduction reduction;
  th_type type; /* Float, Double or Long: holds every input exactly. */
  double numbers[2];
} th_reduce_task;

typedef struct th_order_task {
  bool descending;
  bool mode;       /* Give the most frequent element, and not a run of ranks. */
  int64_t skipped; /* The ranks before the first one wanted. */
} th_order_task;

typedef struct th_draw_task {
  th_distribution distribution;
  double a;
  double b;
} th_draw_task;

/* A batch of matrices. Strides are in elements. */
typedef struct th_matrices {
  char *data;
  int64_t count, rows, columns;
  int64_t batch_stride, row_stride, column_stride;
} th_matrices;

static inline th_matrices th_transposed(th_matrices m) {
  return (th_matrices){m.data,         m.count,         m.columns,   m.rows,
                       m.batch_stride, m.column_stride, m.row_stride};
}

static inline th_matrices th_part_of(th_matrices m, th_type type, int64_t row, int64_t rows,
                                     int64_t column, int64_t columns) {
  m.data += (row * m.row_stride + column * m.column_stride) * th_bytes(type);
  m.rows = rows;
  m.columns = columns;
  return m;
}

/* c = beta * c + alpha * a * b. If c is one matrix, it gets the sum over the batch. Each operand
 * has a stride of 1 one way and does not overlap itself the other way. */
typedef struct th_product_task {
  th_type type; /* Float, Double or Long. */
  double beta, alpha;
  th_matrices c, a, b;
} th_product_task;

/* What a positive status from a factorisation means. The number follows. */
#define TH_SINGULAR "a: expected an invertible matrix, got a zero pivot in row"
#define TH_RANK_DEFICIENT \
  "a: expected a matrix of full rank, got a zero on its factor's diagonal in row"
#define TH_INDEFINITE "a: expected a positive definite matrix, got one that is not from row"
#define TH_UNCONVERGED "a: the iteration did not converge; LAPACK's status is"
#define TH_UNEXPECTED_STATUS "LAPACK's status is"

/* LAPACK's routines, in place on Float or Double tensors. A matrix is column-major and packed. */
typedef struct th_factorisations {
  th_status (*gesv)(th_tensor *a, th_tensor *b);
  th_status (*gels)(th_tensor *a, th_tensor *b);
  th_status (*trtrs)(th_tensor *a, th_tensor *b, bool upper, bool transposed, bool unit_diagonal);
  th_status (*inverse)(th_tensor *a);
  th_status (*symeig)(th_tensor *a, th_tensor *values, bool with_vectors, bool upper);
  th_status (*eig)(th_tensor *a, th_tensor *values, th_tensor *vectors);
  th_status (*svd)(th_tensor *a, th_tensor *u, th_tensor *s, th_tensor *vt, bool full);
  th_status (*potrf)(th_tensor *a, bool upper);
  th_status (*potrs)(th_tensor *factor, th_tensor *b, bool upper);
  th_status (*potri)(th_tensor *factor, bool upper);
  th_status (*pstrf)(th_tensor *a, th_tensor *pivots, bool upper, double tolerance);
  th_status (*geqrf)(th_tensor *a, th_tensor *tau);
  th_status (*orgqr)(th_tensor *a, th_tensor *tau);
  th_status (*ormqr)(th_tensor *a, th_tensor *tau, th_tensor *c, bool left, bool transposed);
  /* The LU factors of a square matrix, singular or not, and the Int rows that were exchanged. */
  th_status (*getrf)(th_tensor *a, th_tensor *pivots);
} th_factorisations;

typedef struct th_kernels {
  /* result, source */
  void (*copy)(const th_plan *plan);
  /* result, a, b, c */
  void (*map)(const th_plan *plan, const th_map_task *task);
  /* a result that no step reads first, then any others */
  th_status (*fuse)(const th_plan *plan, const th_fused_task *task);
  /* result, row-major: element i becomes first + i * span / parts */
  void (*sequence)(const th_plan *plan, double first, double span, double parts);

  /* a, b; the total has the wide type */
  void (*reduce_all)(const th_plan *plan, const th_reduce_task *task, th_scalar *total);
  /* lanes of result, a, b */
  void (*reduce)(const th_plan *plan, const th_reduce_task *task);
  /* lanes of result, a */
  void (*scan)(const th_plan *plan, const th_reduce_task *task);
  /* lanes of values, indices, source: the first greatest or least element, or the first NaN */
  void (*extremes)(const th_plan *plan, bool least);
  /* lanes of Long counts, source: adds to the counts */
  void (*histogram)(const th_plan *plan, double low, double high);
  /* lanes of values, indices, source */
  th_status (*order)(const th_plan *plan, const th_order_task *task);

  /* picked, indices, the first slice of the indexed tensor, whose slices are `step` bytes apart */
  void (*gather)(const th_plan *plan, int64_t step);
  void (*scatter)(const th_plan *plan, int64_t step, bool accumulate);
  /* tensor, mask, row-major: moves the marked elements to or from a packed array */
  void (*masked_move)(const th_plan *plan, char *packed, bool to_packed);

  th_status (*multiply)(const th_product_task *task);
  /* The same for Float, where the factors hold Float, Half or BFloat16 elements. If it is NULL,
   * they are converted first. */
  th_status (*multiply_mixed)(const th_product_task *task, th_type a_type, th_type b_type);
  /* Whether products and convolutions take this 16-bit type as it is, and sum in float. May be
   * NULL. */
  bool (*multiplies_narrow)(th_type type);
  /* Computes again, from the rows of `a` and `b`, each squared distance that is below its row's
   * bound. All are contiguous, and Float or Double. NULL where no product is needed for speed. */
  void (*mend_distances)(const th_tensor *squares, const th_tensor *a, const th_tensor *b,
                         const th_tensor *bounds);
  /* NULL if the device has no library for it. */
  th_status (*fourier)(const struct th_fourier_task *task);
  const th_factorisations *factorisations;
  const th_layer_kernels *layers;
  /* If it is NULL, those layers are composed of other operations. */
  const struct th_transformer_kernels *transformer;

  /* result, row-major */
  void (*draw)(const th_plan *plan, th_generator *generator, const th_draw_task *task);
  /* Into host memory. Only the CPU has it. */
  void (*draw_numbers)(double *values, int64_t count, th_generator *generator,
                       const th_draw_task *task);
  /* These take contiguous Long results and contiguous Double weights. */
  void (*randperm)(th_tensor *result, th_generator *generator);
  th_status (*multinomial)(th_tensor *indices, th_generator *generator, const th_tensor *weights,
                           bool replace);
  th_status (*alias_setup)(th_tensor *aliases, th_tensor *weights);
  void (*alias_draw)(th_tensor *indices, th_generator *generator, const th_tensor *aliases,
                     const th_tensor *thresholds);
} th_kernels;

/* The kernels that are called next from the table run on the tensor's device. */
static inline const th_kernels *th_kernels_of(const th_tensor *tensor) {
  if (tensor->device->kind != NULL) {
    tensor->device->kind->enter(tensor->device);
  }
  return tensor->device->kernels;
}

/* The type of the tasks in which a tensor's device multiplies and convolves it. */
static inline th_type th_product_type(const th_tensor *tensor) {
  const th_kernels *kernels = tensor->device->kernels;
  return kernels->multiplies_narrow != NULL && th_compute_type(tensor->type) != tensor->type &&
                 th_kernels_of(tensor)->multiplies_narrow(tensor->type)
             ? tensor->type
             : th_exact_type(tensor->type);
}

#endif
