/* The QR factorisation, and least squares. */
#include "cpu/lapack/call.h"

/* LAPACK's usual QR routines take their panels, and all of the last 128 columns, one column at a
 * time. Its newer ones work in blocks throughout, and keep a triangular factor for each panel. */
enum { PANEL = 32, LEAST_PANELLED_SIDE = 16, LEAST_PANELLED_COUNT = 8192 };

static bool suits_panels(const th_tensor *a) {
  return th_smaller(a->size[0], a->size[1]) >= LEAST_PANELLED_SIDE &&
         a->count >= LEAST_PANELLED_COUNT;
}

static char *element_of(const th_tensor *a, int64_t row, int64_t column) {
  return th_first(a) + (column * a->size[0] + row) * th_bytes(a->type);
}

static th_status allocate_panel(th_tensor *room, int64_t length) {
  return th_allocate(room, TH_SHAPE(PANEL, length, sizeof(double)));
}

static int panel_for(const th_tensor *a) {
  return (int)th_smaller(PANEL, th_smaller(a->size[0], a->size[1]));
}

static th_matrices by_column(char *data, int64_t rows, int64_t columns, int64_t stride) {
  return (th_matrices){data, 1, rows, columns, 0, 1, columns > 1 ? stride : 1};
}

/* Zeroes a square above or below its diagonal. */
static void clear_triangle(th_matrices m, th_type type, bool upper) {
  for (int64_t column = 0; column < m.columns; column++) {
    const th_matrices part = th_part_of(m, type, upper ? 0 : column + 1,
                                        upper ? column : m.columns - column - 1, column, 1);
    memset(part.data, 0, (size_t)(part.rows * th_bytes(type)));
  }
}

/* The reflectors of `width` columns from `first`, with the ones and zeros that LAPACK leaves out.
 */
static th_matrices copy_reflectors(th_tensor *room, const th_tensor *a, int64_t first,
                                   int64_t width) {
  const int64_t bytes = th_bytes(a->type);
  const int64_t rows = a->size[0] - first;
  const th_matrices reflectors = by_column(th_first(room), rows, width, rows);
  for (int64_t i = 0; i < width; i++) {
    memcpy(reflectors.data + i * rows * bytes, element_of(a, first, first + i),
           (size_t)(rows * bytes));
    th_store(a->type, reflectors.data + (i * rows + i) * bytes, 1);
  }
  clear_triangle(reflectors, a->type, true);
  return reflectors;
}

/* Multiplies the last rows of `a`, from a column on, by I - V T V'. Our own products share out
 * work of this shape over threads better than OpenBLAS does. */
static th_status reflect(th_tensor *a, int64_t column, th_matrices v, th_matrices t) {
  const int64_t columns = a->size[1] - column;
  TH_SCRATCH(work);
  TH_TRY(allocate_panel(work, 2 * columns));
  const th_matrices c =
      by_column(element_of(a, a->size[0] - v.rows, column), v.rows, columns, a->size[0]);
  const th_matrices along = by_column(th_first(work), v.columns, columns, PANEL);
  const th_matrices mixed =
      by_column(along.data + PANEL * columns * th_bytes(a->type), v.columns, columns, PANEL);
  TH_TRY(th_cpu_multiply(&(th_product_task){a->type, 0, 1, along, th_transposed(v), c}));
  TH_TRY(th_cpu_multiply(&(th_product_task){a->type, 0, 1, mixed, t, along}));
  return th_cpu_multiply(&(th_product_task){a->type, 1, -1, c, v, mixed});
}

static th_status reflect_in_panels(th_tensor *a, th_tensor *triangles) {
  const int64_t side = th_smaller(a->size[0], a->size[1]);
  TH_SCRATCH(work);
  TH_TRY(allocate_panel(triangles, side));
  TH_TRY(allocate_panel(work, a->size[0]));
  for (int64_t first = 0; first < side; first += PANEL) {
    const int64_t width = th_smaller(PANEL, side - first);
    const th_matrices triangle =
        by_column(th_first(triangles) + first * PANEL * th_bytes(a->type), width, width, PANEL);
    TH_TRY(RUN("geqrt", a, 1, TH_UNEXPECTED_STATUS, INT(a->size[0] - first), INT(width), INT(width),
               element_of(a, first, first), ROWS(a), triangle.data, INT(PANEL), th_first(work)));
    if (first + width < a->size[1]) {
      clear_triangle(triangle, a->type, false);
      TH_TRY(reflect(a, first + width, copy_reflectors(work, a, first, width),
                     th_transposed(triangle)));
    }
  }
  return TH_OK;
}

th_status th_cpu_geqrf(th_tensor *a, th_tensor *tau) {
  if (!suits_panels(a)) {
    return RUN("geqrf", a, 1, TH_UNEXPECTED_STATUS, ROWS(a), COLUMNS(a), MATRIX(a), th_first(tau),
               WORK);
  }
  TH_SCRATCH(triangles);
  TH_TRY(reflect_in_panels(a, triangles));
  const int64_t bytes = th_bytes(a->type);
  for (int64_t i = 0; i < tau->count; i++) {
    th_copy_element(th_first(tau) + i * bytes,
                    th_first(triangles) + (i * PANEL + i % panel_for(a)) * bytes, bytes);
  }
  return TH_OK;
}

static void set_to_identity(th_tensor *a, int64_t first, int64_t end) {
  for (int64_t column = first; column < end; column++) {
    memset(element_of(a, 0, column), 0, (size_t)(a->size[0] * th_bytes(a->type)));
    th_store(a->type, element_of(a, column, column), 1);
  }
}

/* Applies the panels of reflectors to the identity, last first. */
th_status th_cpu_orgqr(th_tensor *a, th_tensor *tau) {
  if (!suits_panels(a)) {
    return RUN("orgqr", a, 1, TH_UNEXPECTED_STATUS, ROWS(a), COLUMNS(a), INT(tau->count), MATRIX(a),
               th_first(tau), WORK);
  }
  TH_SCRATCH(panel);
  TH_SCRATCH(room);
  TH_TRY(allocate_panel(panel, a->size[0]));
  TH_TRY(allocate_panel(room, PANEL));
  set_to_identity(a, tau->count, a->size[1]);
  for (int64_t end = tau->count; end > 0; end -= PANEL) {
    const int64_t width = th_smaller(PANEL, end);
    const int64_t first = end - width;
    const th_matrices reflectors = copy_reflectors(panel, a, first, width);
    const th_matrices triangle = by_column(th_first(room), width, width, PANEL);
    set_to_identity(a, first, end);
    TH_TRY(RUN("larft", a, 1, TH_UNEXPECTED_STATUS, &(char){'F'}, &(char){'C'},
               INT(reflectors.rows), INT(width), reflectors.data, INT(reflectors.rows),
               th_first(tau) + first * th_bytes(a->type), triangle.data, INT(PANEL)));
    clear_triangle(triangle, a->type, false);
    TH_TRY(reflect(a, first, reflectors, triangle));
  }
  return TH_OK;
}

/* Whether LAPACK's gels would leave the matrix as it is, and not scale it to stay in range. */
static bool needs_no_scaling(const th_tensor *matrix) {
  th_plan plan;
  th_scalar sum;
  th_plan_build(&plan, TH_OPERANDS(matrix), TH_NO_AXIS, TH_ANY_ORDER);
  th_cpu_reduce_all(&plan, &(th_reduce_task){TH_REDUCTION_magnitude_sum, matrix->type, {0}}, &sum);
  return sum.real > 1e-15 && sum.real < 1e25;
}

th_status th_cpu_gels(th_tensor *a, th_tensor *b) {
  if (a->size[0] < a->size[1] || !suits_panels(a) || !needs_no_scaling(a) || !needs_no_scaling(b)) {
    return RUN("gels", a, (factorising(a) + applying(a, b)) / BY_PANELS, TH_RANK_DEFICIENT,
               &(char){'N'}, ROWS(a), COLUMNS(a), COLUMNS(b), MATRIX(a), MATRIX(b), WORK);
  }
  TH_SCRATCH(triangles);
  TH_SCRATCH(work);
  TH_TRY(allocate_panel(work, b->size[1]));
  TH_TRY(reflect_in_panels(a, triangles));
  TH_TRY(RUN("gemqrt", a, applying(a, b) / BY_PANELS, TH_UNEXPECTED_STATUS, &(char){'L'},
             &(char){'T'}, ROWS(b), COLUMNS(b), COLUMNS(a), INT(panel_for(a)), MATRIX(a),
             th_first(triangles), INT(PANEL), MATRIX(b), th_first(work)));
  return RUN("trtrs", a, applying(a, b) / BY_PANELS, TH_RANK_DEFICIENT, &(char){'U'}, &(char){'N'},
             &(char){'N'}, COLUMNS(a), COLUMNS(b), MATRIX(a), MATRIX(b));
}
