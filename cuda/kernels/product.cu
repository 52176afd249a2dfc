/* The product of Long matrices, which cuBLAS lacks. */

KERNEL(multiply, product_arguments) {
  EACH(i, with.results * with.rows * with.columns) {
    const int64_t column = i % with.columns;
    const int64_t row = i / with.columns % with.rows;
    const int64_t matrix = i / with.columns / with.rows;
    uint64_t sum = 0;
    for (int64_t term = matrix; term < matrix + with.terms; term++) {
      const int64_t *a = with.a + term * with.a_stride[0] + row * with.a_stride[1];
      const int64_t *b = with.b + term * with.b_stride[0] + column * with.b_stride[2];
      for (int64_t k = 0; k < with.inner; k++) {
        sum += (uint64_t)a[k * with.a_stride[2]] * (uint64_t)b[k * with.b_stride[1]];
      }
    }
    int64_t *c =
        with.c + matrix * with.c_stride[0] + row * with.c_stride[1] + column * with.c_stride[2];
    *c = (int64_t)((uint64_t)with.alpha * sum +
                   (with.beta == 0 ? 0 : (uint64_t)with.beta * (uint64_t)*c));
  }
}
