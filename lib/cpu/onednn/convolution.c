/* Float convolution by oneDNN. Each array is reordered into the
 * layout that it prefers, and the result back. It keeps its own cache of compiled kernels. */
#include "cpu/layers/convolution.h"

#ifndef TH_ONEDNN_PATH

th_status th_convolve_by_onednn(const th_convolution_task *task) {
  (void)task;
  return TH_UNSUPPORTED;
}

#else

#include "cpu/onednn/library.h"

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
    th_dnnl.memory_destroy(done->arguments[i].memory);
  }
  th_dnnl.stream_destroy(done->stream);
  th_dnnl.primitive_destroy(done->primitive);
  th_dnnl.primitive_desc_destroy(done->plan);
}

#define STEP(name) __attribute__((cleanup(end_step))) step name = {0}

static th_status give(step *to, int role, th_layout layout, void *data) {
  TH_DNNL_TRY(
      th_dnnl.memory_create(&to->arguments[to->count].memory, layout, th_dnnl.engine, data));
  to->arguments[to->count++].arg = role;
  return TH_OK;
}

static int64_t room_for(th_layout layout) {
  /* Past the smallest blocks, which are not aligned. */
  enum { ALIGNED_BYTES = 1024 };
  return (int64_t)th_dnnl.memory_desc_get_size(layout) + ALIGNED_BYTES;
}

static th_status run(step *next) {
  th_layout layout = th_dnnl.primitive_desc_query_md(next->plan, dnnl_query_scratchpad_md, 0);
  TH_SCRATCH(scratch);
  TH_TRY(th_allocate(scratch, TH_SHAPE(room_for(layout))));
  TH_TRY(give(next, DNNL_ARG_SCRATCHPAD, layout, th_first(scratch)));
  TH_DNNL_TRY(th_dnnl.primitive_create(&next->primitive, next->plan));
  TH_DNNL_TRY(th_dnnl.stream_create(&next->stream, th_dnnl.engine, dnnl_stream_default_flags));
  TH_DNNL_TRY(
      th_dnnl.primitive_execute(next->primitive, next->stream, next->count, next->arguments));
  return TH_OK;
}

static th_status reorder(th_layout to_layout, void *to, th_layout from_layout, void *from) {
  STEP(copy);
  TH_DNNL_TRY(th_dnnl.reorder_primitive_desc_create(
      &copy.plan, from_layout, th_dnnl.engine, to_layout, th_dnnl.engine, th_dnnl.own_scratch));
  TH_TRY(give(&copy, DNNL_ARG_FROM, from_layout, from));
  TH_TRY(give(&copy, DNNL_ARG_TO, to_layout, to));
  return run(&copy);
}

enum { ARRAYS = TH_DNNL_BIAS };

static const int roles[ARRAYS][ARRAYS] = {
    [TH_TO_OUTPUT] = {DNNL_ARG_DST, DNNL_ARG_SRC, DNNL_ARG_WEIGHTS},
    [TH_TO_INPUT] = {DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_SRC, DNNL_ARG_WEIGHTS},
    [TH_TO_WEIGHT] = {DNNL_ARG_DIFF_DST, DNNL_ARG_SRC, DNNL_ARG_DIFF_WEIGHTS},
};

/* Gives `*prepared` an array of the task in the layout that the convolution wants. */
static th_status prepare(char **prepared, th_tensor *copy, const th_convolution_task *task,
                         int array, th_layout wanted, th_layout packed) {
  char *const data = *prepared;
  if (th_dnnl.memory_desc_equal(wanted, packed)) {
    return TH_OK;
  }
  const th_kept_filters kept = array == TH_DNNL_WEIGHT
                                   ? th_find_kept_filters(task, room_for(wanted))
                                   : (th_kept_filters){NULL, NULL};
  if (kept.data != NULL) {
    *prepared = kept.data;
    TH_TRY(*kept.filled ? TH_OK : reorder(wanted, kept.data, packed, data));
    *kept.filled = true;
    return TH_OK;
  }
  TH_TRY(th_allocate(copy, TH_SHAPE(room_for(wanted))));
  *prepared = th_first(copy);
  return array == (int)task->pass ? TH_OK : reorder(wanted, *prepared, packed, data);
}

static th_status convolve(const th_convolution_task *task) {
  __attribute__((cleanup(th_dnnl_forget))) th_dnnl_problem problem = {0};
  STEP(hint);
  STEP(convolution);
  TH_TRY(th_dnnl_describe(&problem, task));
  TH_TRY(task->pass == TH_TO_OUTPUT
             ? TH_OK
             : th_dnnl_plan(&hint.plan, &problem, TH_TO_OUTPUT, false, NULL));
  TH_TRY(th_dnnl_plan(&convolution.plan, &problem, task->pass, task->bias != NULL, hint.plan));
  TH_SCRATCH(output);
  TH_SCRATCH(input);
  TH_SCRATCH(weight);
  th_tensor *const copies[ARRAYS] = {output, input, weight};
  char *const data[ARRAYS] = {task->output, task->input, task->weight};
  th_layout layouts[ARRAYS];
  const int written = (int)task->pass;
  for (int array = 0; array < ARRAYS; array++) {
    const int role = roles[written][array];
    char *prepared = data[array];
    layouts[array] =
        th_dnnl.primitive_desc_query_md(convolution.plan, dnnl_query_exec_arg_md, role);
    TH_TRY(prepare(&prepared, copies[array], task, array, layouts[array],
                   th_dnnl_packed(&problem, array)));
    TH_TRY(give(&convolution, role, layouts[array], prepared));
  }
  if (task->bias != NULL) {
    TH_TRY(give(&convolution, DNNL_ARG_BIAS, th_dnnl_packed(&problem, TH_DNNL_BIAS), task->bias));
  }
  TH_TRY(run(&convolution));
  return copies[written]->rank == 0 ? TH_OK
                                    : reorder(th_dnnl_packed(&problem, written), data[written],
                                              layouts[written], th_first(copies[written]));
}

/* Its kernels count in 32 bits, and are not made for windows that hold only padding. Its backward
 * ones put input channels in a vector's lanes, and lose to ours on the few channels of a picture.
 */
static bool suits(const th_convolution_task *task) {
  enum { FEW_CHANNELS = 4 };
  bool fits = (task->pass == TH_TO_OUTPUT || task->inputs > FEW_CHANNELS) &&
              task->inputs * task->extent < INT32_MAX / 16 &&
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
  if (!suits(task) || !th_load_onednn()) {
    return TH_UNSUPPORTED;
  }
  const int before = th_library_threads(th_thread_count());
  const th_status status = convolve(task);
  th_library_threads(before);
  return status;
}

#endif
