#include "cpu/lapack/call.h"

#include <limits.h>

#include "cpu/lapack/openblas.h"

enum { MAX_ARGUMENTS = 16 };
typedef void lapack_routine(void *, void *, void *, void *, void *, void *, void *, void *, void *,
                            void *, void *, void *, void *, void *, void *, void *);

char th_lapack_markers[2];

static th_status call(int *info, th_routine *routine, void *const *arguments, int count,
                      int threads) {
  void *a[MAX_ARGUMENTS];
  memcpy(a, arguments, sizeof a);
  a[count] = info;
  /* Fortran takes the length of each one-letter string after the other arguments. */
  for (int i = count + 1; i < MAX_ARGUMENTS; i++) {
    a[i] = (void *)1;
  }
  th_openblas_call entered;
  TH_TRY(th_openblas_enter(&entered, threads));
  ((lapack_routine *)routine)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10],
                              a[11], a[12], a[13], a[14], a[15]);
  th_openblas_leave(&entered);
  return TH_OK;
}

/* Asks the routine how much room it wants, and points the marked arguments at that much. */
static th_status supply_work(th_routine *routine, th_type type, void **arguments, int count,
                             th_tensor *const *work, th_scalar *wanted, int *sizes) {
  int slots[2] = {0, 0};
  for (int i = 0; i + 1 < count; i++) {
    if (arguments[i] == &th_lapack_markers[0] || arguments[i] == &th_lapack_markers[1]) {
      const int kind = arguments[i] == &th_lapack_markers[1];
      slots[kind] = i;
      arguments[i] = &wanted[kind];
      arguments[++i] = &sizes[kind];
    }
  }
  if (slots[0] > 0) {
    TH_TRY(call(&(int){0}, routine, arguments, count, 1));
  }
  for (int kind = 0; kind < 2 && slots[kind] > 0; kind++) {
    /* A size that came back in a float may have been rounded down. */
    const double size = ceil(th_load(kind == 0 ? type : TH_INT, &wanted[kind]) * (1 + 1e-6));
    arguments[slots[kind]] = NULL;
    if (!(size >= 1 && size <= INT_MAX)) {
      return th_fail(TH_UNSUPPORTED, "expected a matrix within LAPACK's 32-bit sizes");
    }
    sizes[kind] = (int)size;
    TH_TRY(th_allocate(work[kind], TH_SHAPE(sizes[kind], sizeof(double))));
    arguments[slots[kind]] = th_first(work[kind]);
  }
  return TH_OK;
}

th_status th_lapack_run(const char *name, th_type type, double threads, const char *trouble,
                        void *const *given, int count) {
  th_routine *routine = NULL;
  TH_TRY(th_openblas_routine(&routine, name, type));
  void *arguments[MAX_ARGUMENTS] = {NULL};
  memcpy(arguments, given, (size_t)count * sizeof *given);
  TH_SCRATCH(real_work);
  TH_SCRATCH(integer_work);
  th_scalar wanted[2] = {{0}, {0}};
  int sizes[2] = {-1, -1};
  TH_TRY(supply_work(routine, type, arguments, count, (th_tensor *[]){real_work, integer_work},
                     wanted, sizes));
  int info = 0;
  TH_TRY(call(&info, routine, arguments, count, (int)fmax(1, fmin(threads, th_thread_count()))));
  if (info < 0) {
    return th_fail(TH_BAD_ARGUMENT, "LAPACK's %s refused its argument %d", name, -info);
  }
  return info == 0 ? TH_OK : th_fail(TH_NUMERICAL_ERROR, "%s %d", trouble, info);
}
