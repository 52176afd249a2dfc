/* Float convolution by oneDNN 2, which is loaded at first use. Each array is reordered into the
 * layout that it prefers, and the result back. It keeps its own cache of compiled kernels. */
#include "cpu/layers/convolution.h"

#ifndef TH_ONEDNN_PATH

th_status th_convolve_by_onednn(const th_convolution_task *task) {
  (void)task;
  return TH_UNSUPPORTED;
}

#else

#include <dlfcn.h>
#include <oneapi/dnnl/dnnl.h>
#include <pthread.h>

// clang-format off
#define EACH_FUNCTION(X) \
  X(engine_create) X(stream_create) X(stream_destroy) X(memory_create) X(memory_destroy) \
  X(memory_desc_init_by_tag) X(memory_desc_equal) X(memory_desc_get_size) \
  X(dilated_convolution_forward_desc_init) X(dilated_convolution_backward_data_desc_init) \
  X(dilated_convolution_backward_weights_desc_init) X(reorder_primitive_desc_create) \
  X(primitive_desc_create) X(primitive_desc_destroy) X(primitive_desc_query_md) \
  X(primitive_attr_create) X(primitive_attr_set_scratchpad_mode) \
  X(primitive_create) X(primitive_execute) X(primitive_destroy)
// clang-format on

static struct {
#define FIELD(name) __typeof__(dnnl_##name) *(name);
  EACH_FUNCTION(FIELD)
  dnnl_engine_t engine; /* NULL if the library could not be loaded. */
  dnnl_primitive_attr_t own_scratch;
} dnnl;

static void load(void) {
  void *library = dlopen(TH_ONEDNN_PATH, RTLD_NOW | RTLD_NODELETE);
  bool found = library != NULL;
#define FIND(name)                                        \
  if (found) {                                            \
    *(void **)&dnnl.name = dlsym(library, "dnnl_" #name); \
    found = dnnl.name != NULL;                            \
  }
  EACH_FUNCTION(FIND)
  if (found && dnnl.primitive_attr_create(&dnnl.own_scratch) == dnnl_success) {
    dnnl.primitive_attr_set_scratchpad_mode(dnnl.own_scratch, dnnl_scratchpad_mode_user);
    dnnl.engine_create(&dnnl.engine, dnnl_cpu, 0);
  }
}

#define DNNL_TRY(call)                                                                            \
  do {                                                                                            \
    const dnnl_status_t tried_ = (call);                                                          \
    if (tried_ != dnnl_success) {                                                                 \
      return tried_ == dnnl_out_of_memory ? th_fail(TH_EXHAUSTED, "not enough memory for oneDNN") \
                                          : TH_UNSUPPORTED;                                       \
    }                                                                                             \
  } while (0)

enum { MAX_ARRAYS = 5 };

/* One primitive and its arguments. */
typedef struct step {
  dnnl_primitive_desc_t plan;
  dnnl_primitive_t primitive;
  dnnl_stream_t stream;
  int count;
  dnnl_exec_arg_t arguments[MAX_ARRAYS];
} step;

static void end_step(step *done) {
  for (int i = 0; i < done->count; i++) {
    dnnl.memory_destroy(done->arguments[i].memory);
  }
  dnnl.stream_destroy(done->stream);
  dnnl.primitive_destroy(done->primitive);
  dnnl.primitive_desc_destroy(done->plan);
}

#define STEP(name) __attribute__((cleanup(end_step))) step name = {0}

static th_status give(step *to, int role, const dnnl_memory_desc_t *layout, void *data) {
  DNNL_TRY(dnnl.memory_create(&to->arguments[to->count].memory, layout, dnnl.engine, data));
  to->arguments[to->count++].arg = role;
  return TH_OK;
}

static th_status allocate(th_tensor *scratch, const dnnl_memory_desc_t *layout) {
  /* Past the smallest blocks, which are not aligned. */
  enum { ALIGNED_BYTES = 1024 };
  return th_allocate(scratch, TH_SHAPE((int64_t)dnnl.memory_desc_get_size(layout) + ALIGNED_BYTES));
}

static th_status run(step *next) {
  const dnnl_memory_desc_t *layout =
      dnnl.primitive_desc_query_md(next->plan, dnnl_query_scratchpad_md, 0);
  TH_SCRATCH(scratch);
  TH_TRY(allocate(scratch, layout));
  TH_TRY(give(next, DNNL_ARG_SCRATCHPAD, layout, th_first(scratch)));
  DNNL_TRY(dnnl.primitive_create(&next->primitive, next->plan));
  DNNL_TRY(dnnl.stream_create(&next->stream, dnnl.engine, dnnl_stream_default_flags));
  DNNL_TRY(dnnl.primitive_execute(next->primitive, next->stream, next->count, next->arguments));
  return TH_OK;
}

static th_status reorder(const dnnl_memory_desc_t *to_layout, void *to,
                         const dnnl_memory_desc_t *from_layout, void *from) {
  STEP(copy);
  DNNL_TRY(dnnl.reorder_primitive_desc_create(&copy.plan, from_layout, dnnl.engine, to_layout,
                                              dnnl.engine, dnnl.own_scratch));
  TH_TRY(give(&copy, DNNL_ARG_FROM, from_layout, from));
  TH_TRY(give(&copy, DNNL_ARG_TO, to_layout, to));
  return run(&copy);
}

/* The arrays, in the order of the passes that write them. */
enum { OUTPUT = TH_TO_OUTPUT, INPUT = TH_TO_INPUT, WEIGHT = TH_TO_WEIGHT, ARRAYS };

static const int roles[ARRAYS][ARRAYS] = {
    [TH_TO_OUTPUT] = {DNNL_ARG_DST, DNNL_ARG_SRC, DNNL_ARG_WEIGHTS},
    [TH_TO_INPUT] = {DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_SRC, DNNL_ARG_WEIGHTS},
    [TH_TO_WEIGHT] = {DNNL_ARG_DIFF_DST, DNNL_ARG_SRC, DNNL_ARG_DIFF_WEIGHTS},
};

typedef struct problem {
  dnnl_memory_desc_t packed[ARRAYS], any[ARRAYS], bias;
  dnnl_dims_t steps, gaps, padding;
} problem;

static th_status describe(problem *made, const th_convolution_task *task) {
  static const dnnl_format_tag_t row_major[] = {[3] = dnnl_abc, dnnl_abcd, dnnl_abcde, dnnl_abcdef};
  dnnl_dims_t sizes[ARRAYS] = {
      [OUTPUT] = {task->batch, task->outputs},
      [INPUT] = {task->batch, task->inputs},
      [WEIGHT] = {task->groups, task->outputs / task->groups, task->inputs / task->groups},
  };
  for (int i = 0; i < task->axes; i++) {
    const th_window *window = &task->windows[TH_MAX_WINDOW_AXES - task->axes + i];
    sizes[OUTPUT][2 + i] = window->positions;
    sizes[INPUT][2 + i] = window->extent;
    sizes[WEIGHT][3 + i] = window->size;
    made->steps[i] = window->step;
    made->gaps[i] = window->dilation - 1;
    made->padding[i] = window->padding;
  }
  for (int array = 0; array < ARRAYS; array++) {
    const bool with_groups = array == WEIGHT && task->groups > 1;
    const int rank = task->axes + 2 + with_groups;
    const int64_t *first = sizes[array] + (array == WEIGHT && !with_groups);
    DNNL_TRY(
        dnnl.memory_desc_init_by_tag(&made->packed[array], rank, first, dnnl_f32, row_major[rank]));
    DNNL_TRY(dnnl.memory_desc_init_by_tag(&made->any[array], rank, first, dnnl_f32,
                                          dnnl_format_tag_any));
  }
  DNNL_TRY(
      dnnl.memory_desc_init_by_tag(&made->bias, 1, (dnnl_dims_t){task->outputs}, dnnl_f32, dnnl_a));
  return TH_OK;
}

static th_status make_plan(step *made, const th_convolution_task *task, const problem *p) {
  const dnnl_memory_desc_t *any = p->any;
  dnnl_convolution_desc_t forward;
  dnnl_convolution_desc_t backward;
  STEP(hint);
  DNNL_TRY(dnnl.dilated_convolution_forward_desc_init(
      &forward, dnnl_forward_training, dnnl_convolution_direct, &any[INPUT], &any[WEIGHT],
      task->bias != NULL ? &p->bias : NULL, &any[OUTPUT], p->steps, p->gaps, p->padding,
      p->padding));
  DNNL_TRY(dnnl.primitive_desc_create(task->pass == TH_TO_OUTPUT ? &made->plan : &hint.plan,
                                      &forward, dnnl.own_scratch, dnnl.engine, NULL));
  if (task->pass == TH_TO_OUTPUT) {
    return TH_OK;
  }
  DNNL_TRY(task->pass == TH_TO_INPUT
               ? dnnl.dilated_convolution_backward_data_desc_init(
                     &backward, dnnl_convolution_direct, &any[INPUT], &any[WEIGHT], &any[OUTPUT],
                     p->steps, p->gaps, p->padding, p->padding)
               : dnnl.dilated_convolution_backward_weights_desc_init(
                     &backward, dnnl_convolution_direct, &any[INPUT], &any[WEIGHT], NULL,
                     &any[OUTPUT], p->steps, p->gaps, p->padding, p->padding));
  DNNL_TRY(
      dnnl.primitive_desc_create(&made->plan, &backward, dnnl.own_scratch, dnnl.engine, hint.plan));
  return TH_OK;
}

static th_status convolve(const th_convolution_task *task) {
  problem described;
  STEP(convolution);
  TH_TRY(describe(&described, task));
  TH_TRY(make_plan(&convolution, task, &described));
  TH_SCRATCH(output);
  TH_SCRATCH(input);
  TH_SCRATCH(weight);
  th_tensor *const copies[ARRAYS] = {[OUTPUT] = output, [INPUT] = input, [WEIGHT] = weight};
  char *const data[ARRAYS] = {
      [OUTPUT] = task->output, [INPUT] = task->input, [WEIGHT] = task->weight};
  const dnnl_memory_desc_t *layouts[ARRAYS];
  const int written = (int)task->pass;
  for (int array = 0; array < ARRAYS; array++) {
    const int role = roles[written][array];
    layouts[array] = dnnl.primitive_desc_query_md(convolution.plan, dnnl_query_exec_arg_md, role);
    const bool suits = dnnl.memory_desc_equal(layouts[array], &described.packed[array]);
    TH_TRY(suits ? TH_OK : allocate(copies[array], layouts[array]));
    TH_TRY(give(&convolution, role, layouts[array], suits ? data[array] : th_first(copies[array])));
    if (!suits && array != written) {
      TH_TRY(
          reorder(layouts[array], th_first(copies[array]), &described.packed[array], data[array]));
    }
  }
  TH_TRY(task->bias != NULL ? give(&convolution, DNNL_ARG_BIAS, &described.bias, task->bias)
                            : TH_OK);
  TH_TRY(run(&convolution));
  return copies[written]->rank == 0 ? TH_OK
                                    : reorder(&described.packed[written], data[written],
                                              layouts[written], th_first(copies[written]));
}

/* Its kernels count in 32 bits, and are not made for windows that hold only padding. */
static bool suits(const th_convolution_task *task) {
  bool fits = task->inputs * task->extent < INT32_MAX / 16 &&
              task->outputs * task->positions < INT32_MAX / 16;
  for (int i = 0; i < TH_MAX_WINDOW_AXES; i++) {
    const th_window *window = &task->windows[i];
    const int64_t reach = (window->size - 1) * window->dilation;
    fits = fits && window->padding <= reach && window->padding <= window->extent &&
           window->step <= window->extent && window->dilation <= window->extent;
  }
  return fits;
}

th_status th_convolve_by_onednn(const th_convolution_task *task) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  if (dnnl.engine == NULL || !suits(task)) {
    return TH_UNSUPPORTED;
  }
  const int before = th_library_threads(th_thread_count());
  const th_status status = convolve(task);
  th_library_threads(before);
  return status;
}

#endif
