/* Loading oneDNN, and the calls that differ between its versions 2 and 3. */
#include "cpu/layers/convolution.h"

#ifdef TH_ONEDNN_PATH

#include <dlfcn.h>
#include <pthread.h>

#include "cpu/onednn/library.h"

th_onednn th_dnnl;

static void load(void) {
  void *library = dlopen(TH_ONEDNN_PATH, RTLD_NOW | RTLD_NODELETE);
  bool found = library != NULL;
#define FIND(name)                                           \
  if (found) {                                               \
    *(void **)&th_dnnl.name = dlsym(library, "dnnl_" #name); \
    found = th_dnnl.name != NULL;                            \
  }
  TH_EACH_DNNL_FUNCTION(FIND)
  if (found && th_dnnl.primitive_attr_create(&th_dnnl.own_scratch) == dnnl_success) {
    th_dnnl.primitive_attr_set_scratchpad_mode(th_dnnl.own_scratch, dnnl_scratchpad_mode_user);
    th_dnnl.engine_create(&th_dnnl.engine, dnnl_cpu, 0);
  }
}

bool th_load_onednn(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  return th_dnnl.engine != NULL;
}

enum {
  OUTPUT = TH_DNNL_OUTPUT,
  INPUT = TH_DNNL_INPUT,
  WEIGHT = TH_DNNL_WEIGHT,
  BIAS = TH_DNNL_BIAS
};

#if DNNL_VERSION_MAJOR >= 3

#define MAKE_LAYOUT th_dnnl.memory_desc_create_with_tag

void th_dnnl_forget(th_dnnl_problem *problem) {
  for (int array = 0; array < TH_DNNL_ARRAYS; array++) {
    th_dnnl.memory_desc_destroy(problem->packed[array]);
    th_dnnl.memory_desc_destroy(problem->any[array]);
  }
}

th_layout th_dnnl_packed(const th_dnnl_problem *problem, int array) {
  return problem->packed[array];
}

th_status th_dnnl_plan(dnnl_primitive_desc_t *plan, const th_dnnl_problem *problem,
                       th_convolution_pass pass, bool biased, dnnl_primitive_desc_t hint) {
  const th_dnnl_problem *p = problem;
  const dnnl_memory_desc_t *any = p->any;
  if (pass == TH_TO_OUTPUT) {
    TH_DNNL_TRY(th_dnnl.convolution_forward_primitive_desc_create(
        plan, th_dnnl.engine, dnnl_forward_training, dnnl_convolution_direct, any[INPUT],
        any[WEIGHT], biased ? p->packed[BIAS] : NULL, any[OUTPUT], p->steps, p->gaps, p->padding,
        p->padding, th_dnnl.own_scratch));
  } else if (pass == TH_TO_INPUT) {
    TH_DNNL_TRY(th_dnnl.convolution_backward_data_primitive_desc_create(
        plan, th_dnnl.engine, dnnl_convolution_direct, any[INPUT], any[WEIGHT], any[OUTPUT],
        p->steps, p->gaps, p->padding, p->padding, hint, th_dnnl.own_scratch));
  } else {
    TH_DNNL_TRY(th_dnnl.convolution_backward_weights_primitive_desc_create(
        plan, th_dnnl.engine, dnnl_convolution_direct, any[INPUT], any[WEIGHT], NULL, any[OUTPUT],
        p->steps, p->gaps, p->padding, p->padding, hint, th_dnnl.own_scratch));
  }
  return TH_OK;
}

#else

#define MAKE_LAYOUT th_dnnl.memory_desc_init_by_tag

void th_dnnl_forget(th_dnnl_problem *problem) { (void)problem; }

th_layout th_dnnl_packed(const th_dnnl_problem *problem, int array) {
  return &problem->packed[array];
}

th_status th_dnnl_plan(dnnl_primitive_desc_t *plan, const th_dnnl_problem *problem,
                       th_convolution_pass pass, bool biased, dnnl_primitive_desc_t hint) {
  const th_dnnl_problem *p = problem;
  const dnnl_memory_desc_t *any = p->any;
  dnnl_convolution_desc_t operation;
  if (pass == TH_TO_OUTPUT) {
    TH_DNNL_TRY(th_dnnl.dilated_convolution_forward_desc_init(
        &operation, dnnl_forward_training, dnnl_convolution_direct, &any[INPUT], &any[WEIGHT],
        biased ? &p->packed[BIAS] : NULL, &any[OUTPUT], p->steps, p->gaps, p->padding, p->padding));
  } else if (pass == TH_TO_INPUT) {
    TH_DNNL_TRY(th_dnnl.dilated_convolution_backward_data_desc_init(
        &operation, dnnl_convolution_direct, &any[INPUT], &any[WEIGHT], &any[OUTPUT], p->steps,
        p->gaps, p->padding, p->padding));
  } else {
    TH_DNNL_TRY(th_dnnl.dilated_convolution_backward_weights_desc_init(
        &operation, dnnl_convolution_direct, &any[INPUT], &any[WEIGHT], NULL, &any[OUTPUT],
        p->steps, p->gaps, p->padding, p->padding));
  }
  TH_DNNL_TRY(
      th_dnnl.primitive_desc_create(plan, &operation, th_dnnl.own_scratch, th_dnnl.engine, hint));
  return TH_OK;
}

#endif

th_status th_dnnl_describe(th_dnnl_problem *problem, const th_convolution_task *task) {
  static const dnnl_format_tag_t row_major[] = {[1] = dnnl_a, dnnl_ab,    dnnl_abc,
                                                dnnl_abcd,    dnnl_abcde, dnnl_abcdef};
  dnnl_dims_t sizes[TH_DNNL_ARRAYS] = {
      [OUTPUT] = {task->batch, task->outputs},
      [INPUT] = {task->batch, task->inputs},
      [WEIGHT] = {task->groups, task->outputs / task->groups, task->inputs / task->groups},
      [BIAS] = {task->outputs},
  };
  for (int i = 0; i < task->axes; i++) {
    const th_window *window = &task->windows[TH_MAX_WINDOW_AXES - task->axes + i];
    sizes[OUTPUT][2 + i] = window->positions;
    sizes[INPUT][2 + i] = window->extent;
    sizes[WEIGHT][3 + i] = window->size;
    problem->steps[i] = window->step;
    problem->gaps[i] = window->dilation - 1;
    problem->padding[i] = window->padding;
  }
  for (int array = 0; array < TH_DNNL_ARRAYS; array++) {
    const bool with_groups = array == WEIGHT && task->groups > 1;
    const int rank = array == BIAS ? 1 : task->axes + 2 + with_groups;
    const int64_t *first = sizes[array] + (array == WEIGHT && !with_groups);
    TH_DNNL_TRY(MAKE_LAYOUT(&problem->packed[array], rank, first, dnnl_f32, row_major[rank]));
    TH_DNNL_TRY(MAKE_LAYOUT(&problem->any[array], rank, first, dnnl_f32, dnnl_format_tag_any));
  }
  return TH_OK;
}

#endif
