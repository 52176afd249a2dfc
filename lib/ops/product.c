/* Matrix products and the cross product. */
#include <limits.h>

#include "ops/ops.h"

enum { LONG_INNER = 32768, INNER_BLOCK = 8192 };

static const struct product_ranks {
  int left, right, result;
} ranks_of[] = {
    [TH_MATRIX_VECTOR] = {2, 1, 1}, [TH_MATRIX_MATRIX] = {2, 2, 2}, [TH_OUTER_PRODUCT] = {1, 1, 2},
    [TH_BATCH_PRODUCT] = {3, 3, 3}, [TH_BATCH_SUM] = {3, 3, 2},
};

/* A tensor as a batch of matrices, without its data. A vector is a column, or else a row. */
static th_matrices as_matrices(const th_tensor *tensor, bool vector_is_row) {
  const int last = tensor->rank - 1;
  th_matrices m = {NULL, 1, 1, tensor->size[last], 0, 0, tensor->stride[last]};
  if (tensor->rank > 1) {
    m.rows = tensor->size[last - 1];
    m.row_stride = tensor->stride[last - 1];
  } else if (!vector_is_row) {
    m = (th_matrices){NULL, 1, m.columns, 1, 0, m.column_stride, 0};
  }
  if (tensor->rank > 2 && tensor->size[0] > 1) {
    m.count = tensor->size[0];
    m.batch_stride = tensor->stride[0];
  }
  /* The stride of a single row or column is free, and is chosen to suit BLAS. */
  m.column_stride = m.columns == 1 ? 1 : m.column_stride;
  m.row_stride = m.rows > 1 ? m.row_stride : m.column_stride == 1 ? m.columns : 1;
  return m;
}

static bool suits_blas(const th_tensor *tensor, bool vector_is_row, th_type type) {
  const th_matrices m = as_matrices(tensor, vector_is_row);
  return tensor->type == type && m.row_stride <= INT_MAX && m.column_stride <= INT_MAX &&
         ((m.column_stride == 1 && m.row_stride >= m.columns) ||
          (m.row_stride == 1 && m.column_stride >= m.rows));
}

static th_matrices with_data(const th_tensor *tensor, bool vector_is_row, int64_t count) {
  th_matrices m = as_matrices(tensor, vector_is_row);
  m.data = th_first(tensor);
  m.count = count;
  return m;
}

/* Sets the batch size, rows and columns of the product. */
static th_status check_factors(int64_t *sizes, th_product product, const th_tensor *left,
                               const th_tensor *right) {
  TH_TRY(th_expect_rank("left", left, ranks_of[product].left));
  TH_TRY(th_expect_rank("right", right, ranks_of[product].right));
  const th_matrices a = as_matrices(left, false);
  const th_matrices b = as_matrices(right, product == TH_OUTER_PRODUCT);
  if (a.columns != b.rows) {
    return th_fail(TH_BAD_SHAPE,
                   "right: expected %" PRId64 " %s for a left factor of size %s, got %s", a.columns,
                   right->rank == 1 ? "elements" : "rows", th_describe(left), th_describe(right));
  }
  if (a.count != b.count && a.count > 1 && b.count > 1) {
    return th_fail(TH_BAD_SHAPE, "right: expected a batch of %" PRId64 " as in %s, got %s", a.count,
                   th_describe(left), th_describe(right));
  }
  if (a.rows > INT_MAX || a.columns > INT_MAX || b.columns > INT_MAX) {
    return th_fail(TH_UNSUPPORTED, "factors: expected sizes under 2^31, got %s and %s",
                   th_describe(left), th_describe(right));
  }
  sizes[0] = a.count > b.count ? a.count : b.count;
  sizes[1] = a.rows;
  sizes[2] = b.columns;
  return TH_OK;
}

static th_status check_addend(const th_tensor *addend, const th_tensor *result, th_shape shape) {
  TH_TRY(th_expect_like("addend", addend, result));
  if (!th_broadcasts_to(addend, shape) || (addend == result && !th_has_shape(addend, shape))) {
    return th_fail(TH_BAD_SHAPE, "addend: expected size %s, got %s", th_describe_shape(shape).text,
                   th_describe(addend));
  }
  return TH_OK;
}

/* A Float result may also have factors of Half or BFloat16. */
static th_status check_type(const char *name, const th_tensor *factor, const th_tensor *result) {
  const bool mixes = result->type == TH_FLOAT && th_compute_type(factor->type) == TH_FLOAT;
  return mixes ? th_expect_type(name, factor, factor->type, result->device)
               : th_expect_like(name, factor, result);
}

/* The type in which the kernel reads a factor of a product in `type`. */
static th_type type_read(const th_tensor *factor, th_type type) {
  return type == TH_FLOAT && factor->device->kernels->multiply_mixed != NULL ? factor->type : type;
}

static th_status multiply(const th_tensor *work, const th_product_task *task, th_type a_type,
                          th_type b_type) {
  const th_kernels *kernels = th_kernels_of(work);
  return a_type == task->type && b_type == task->type
             ? kernels->multiply(task)
             : kernels->multiply_mixed(task, a_type, b_type);
}

/* BLAS adds floats to a float, which loses digits over a long inner dimension. So such a product
 * is taken a block at a time into `work`, and the blocks are added in double. */
static th_status multiply_in_blocks(th_tensor *work, th_product_task task, th_type a_type,
                                    th_type b_type) {
  TH_TYPED_TEMPORARY(total, TH_DOUBLE, work);
  TH_TRY(th_full(total, work->rank, work->size, 0));
  TH_TRY(task.beta != 0 ? th_map(TH_FORMULA_add, total, TH_OPERANDS(total, work), task.beta, 0)
                        : TH_OK);
  task.beta = 0;
  const th_product_task whole = task;
  for (int64_t done = 0; done < whole.a.columns; done += INNER_BLOCK) {
    task.a.columns = task.b.rows = th_smaller(INNER_BLOCK, whole.a.columns - done);
    task.a.data = whole.a.data + done * whole.a.column_stride * th_bytes(a_type);
    task.b.data = whole.b.data + done * whole.b.row_stride * th_bytes(b_type);
    TH_TRY(multiply(work, &task, a_type, b_type));
    TH_TRY(th_map(TH_FORMULA_add, total, TH_OPERANDS(total, work), 1, 0));
  }
  th_copy_apart(work, total);
  return TH_OK;
}

/* For integers with a factor that is not whole: the product is exact, and the sum is then cut. */
// NOLINTNEXTLINE(misc-no-recursion)
static th_status multiply_and_cut(th_product product, th_tensor *result, double beta,
                                  const th_tensor *addend, double alpha, const th_tensor *left,
                                  const th_tensor *right) {
  if (!isfinite(alpha) || !isfinite(beta)) {
    return th_fail(TH_OUT_OF_RANGE, "beta and alpha: expected finite numbers, got %g and %g", beta,
                   alpha);
  }
  TH_TYPED_TEMPORARY(whole, TH_LONG, result);
  TH_TEMPORARY(long_left, whole);
  TH_TEMPORARY(long_right, whole);
  TH_TYPED_TEMPORARY(sum, TH_DOUBLE, result);
  TH_TRY(th_pack_as(&left, long_left));
  TH_TRY(th_pack_as(&right, long_right));
  TH_TRY(th_multiply(product, whole, 0, NULL, 1, left, right));
  TH_TRY(th_expect_exact_in_double("product", whole));
  TH_TRY(th_clone(sum, whole));
  TH_TRY(th_map(TH_FORMULA_multiply_number, sum, TH_OPERANDS(sum), alpha, 0));
  if (addend != NULL && beta != 0) {
    TH_TRY(th_expect_exact_in_double("addend", addend));
    TH_TRY(th_map(TH_FORMULA_add, sum, TH_OPERANDS(sum, addend), beta, 0));
  }
  th_copy_apart(whole, sum);
  return th_map(TH_FORMULA_add_number, result, TH_OPERANDS(whole), 0, 0);
}

// NOLINTNEXTLINE(misc-no-recursion): multiply_and_cut calls it once, with whole factors.
th_status th_multiply(th_product product, th_tensor *result, double beta, const th_tensor *addend,
                      double alpha, const th_tensor *left, const th_tensor *right) {
  int64_t sizes[3];
  TH_TRY(check_type("left", left, result));
  TH_TRY(check_type("right", right, result));
  TH_TRY(check_factors(sizes, product, left, right));
  const int rank = ranks_of[product].result;
  const th_shape shape = th_shape_from(rank, rank == 3 ? sizes : sizes + 1);
  TH_TRY(addend != NULL ? check_addend(addend, result, shape) : TH_OK);
  if (th_is_integer(result->type) &&
      (th_round_to(TH_LONG, alpha) != alpha || th_round_to(TH_LONG, beta) != beta)) {
    return multiply_and_cut(product, result, beta, addend, alpha, left, right);
  }

  /* A batch is summed into the result a term at a time, which 16 bits would round too often. */
  const th_type type =
      product == TH_BATCH_SUM ? th_exact_type(result->type) : th_product_type(result);
  const bool outer = product == TH_OUTER_PRODUCT;
  TH_TYPED_TEMPORARY(packed_left, type_read(left, type), left);
  TH_TYPED_TEMPORARY(packed_right, type_read(right, type), right);
  TH_TRY(suits_blas(left, false, packed_left->type) ? TH_OK : th_pack_as(&left, packed_left));
  TH_TRY(suits_blas(right, outer, packed_right->type) ? TH_OK : th_pack_as(&right, packed_right));
  TH_OUTPUT(output, result);
  TH_TRY(th_output_open(output, shape, TH_OPERANDS(left, right), TH_APART));
  const bool in_blocks = type == TH_FLOAT && !outer && left->size[left->rank - 1] > LONG_INNER;
  TH_TRY(suits_blas(output->work, false, type) && !in_blocks ? TH_OK
                                                             : th_output_detour(output, type));

  beta = addend != NULL ? th_round_to(th_compute_type(type), beta) : 0;
  if (beta != 0) {
    TH_TRY(th_copy(output->work, addend));
  }
  const th_product_task task = {type,
                                beta,
                                alpha,
                                with_data(output->work, false, rank == 3 ? sizes[0] : 1),
                                with_data(left, false, sizes[0]),
                                with_data(right, outer, sizes[0])};
  TH_TRY(in_blocks ? multiply_in_blocks(output->work, task, left->type, right->type)
                   : multiply(result, &task, left->type, right->type));
  th_output_commit(output);
  return TH_OK;
}

/* result = a[first] * b[second] - a[second] * b[first], with positions along `dim`. */
static th_status cross_component(th_tensor *result, const th_tensor *a, const th_tensor *b,
                                 int64_t dim, int64_t first, int64_t second) {
  TH_TEMPORARY(left, a);
  TH_TEMPORARY(right, b);
  TH_TRY(th_narrow(left, a, dim, first, 1));
  TH_TRY(th_narrow(right, b, dim, second, 1));
  TH_TRY(th_map(TH_FORMULA_multiply, result, TH_OPERANDS(left, right), 0, 0));
  TH_TRY(th_narrow(left, a, dim, second, 1));
  TH_TRY(th_narrow(right, b, dim, first, 1));
  return th_map(TH_FORMULA_addcmul, result, TH_OPERANDS(result, left, right), -1, 0);
}

th_status th_cross(th_tensor *result, const th_tensor *a, const th_tensor *b, int64_t dim) {
  TH_TRY(th_expect_like("a", a, result));
  TH_TRY(th_expect_like("b", b, result));
  TH_TEMPORARY(left, a);
  TH_TEMPORARY(right, b);
  TH_TRY(th_broadcast(left, a, b));
  TH_TRY(th_broadcast(right, b, a));
  a = left;
  b = right;
  if (th_tensor_size(a, dim) != 3) {
    return th_fail(TH_BAD_SHAPE, "dim: expected a dimension of size 3 in %s, got %" PRId64,
                   th_describe(a), dim);
  }
  TH_OUTPUT(output, result);
  TH_TRY(th_output_size(output, th_shape_of(a), NULL));
  TH_TRY(th_output_detour(output, th_compute_type(a->type)));
  TH_TEMPORARY(component, output->work);
  for (int64_t i = 1; i <= 3; i++) {
    TH_TRY(th_narrow(component, output->work, dim, i, 1));
    TH_TRY(cross_component(component, a, b, dim, i % 3 + 1, (i + 1) % 3 + 1));
  }
  th_output_commit(output);
  return TH_OK;
}
