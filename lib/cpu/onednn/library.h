/* oneDNN, which is loaded at first use. Versions 2 and 3 differ only in how a layout and a plan are
 * made, and that difference stays in library.c. */
#ifndef TH_CPU_ONEDNN_LIBRARY_H
#define TH_CPU_ONEDNN_LIBRARY_H

#include <oneapi/dnnl/dnnl.h>

#include "cpu/cpu.h"

#if DNNL_VERSION_MAJOR >= 3
typedef const_dnnl_memory_desc_t th_layout;
// clang-format off
#define TH_EACH_VERSIONED_FUNCTION(X) \
  X(memory_desc_create_with_tag) X(memory_desc_destroy) \
  X(convolution_forward_primitive_desc_create) X(convolution_backward_data_primitive_desc_create) \
  X(convolution_backward_weights_primitive_desc_create)
// clang-format on
#else
typedef const dnnl_memory_desc_t *th_layout;
// clang-format off
#define TH_EACH_VERSIONED_FUNCTION(X) \
  X(memory_desc_init_by_tag) X(primitive_desc_create) \
  X(dilated_convolution_forward_desc_init) X(dilated_convolution_backward_data_desc_init) \
  X(dilated_convolution_backward_weights_desc_init)
// clang-format on
#endif

// clang-format off
#define TH_EACH_DNNL_FUNCTION(X) \
  X(engine_create) X(stream_create) X(stream_destroy) X(memory_create) X(memory_destroy) \
  X(memory_desc_equal) X(memory_desc_get_size) X(reorder_primitive_desc_create) \
  X(primitive_desc_destroy) X(primitive_desc_query_md) \
  X(primitive_attr_create) X(primitive_attr_set_scratchpad_mode) \
  X(primitive_create) X(primitive_execute) X(primitive_destroy) X(sgemm) TH_EACH_VERSIONED_FUNCTION(X)
// clang-format on

typedef struct th_onednn {
#define TH_DNNL_FIELD(name) __typeof__(dnnl_##name) *(name);
  TH_EACH_DNNL_FUNCTION(TH_DNNL_FIELD)
  dnnl_engine_t engine;
  dnnl_primitive_attr_t own_scratch; /* Makes a primitive use working memory that we give it. */
} th_onednn;

/* Filled in by th_load_onednn, which says whether that worked. */
extern th_onednn th_dnnl;
bool th_load_onednn(void);

/* Any failure but a lack of memory leaves the task to our own kernels. */
#define TH_DNNL_TRY(call)                                                                         \
  do {                                                                                            \
    const dnnl_status_t tried_ = (call);                                                          \
    if (tried_ != dnnl_success) {                                                                 \
      return tried_ == dnnl_out_of_memory ? th_fail(TH_EXHAUSTED, "not enough memory for oneDNN") \
                                          : TH_UNSUPPORTED;                                       \
    }                                                                                             \
  } while (0)

/* A convolution's arrays. The first three are in the order of the passes that write them. */
enum {
  TH_DNNL_OUTPUT = TH_TO_OUTPUT,
  TH_DNNL_INPUT = TH_TO_INPUT,
  TH_DNNL_WEIGHT = TH_TO_WEIGHT,
  TH_DNNL_BIAS,
  TH_DNNL_ARRAYS
};

/* A convolution in oneDNN's terms. It starts as zeros. */
typedef struct th_dnnl_problem {
  dnnl_memory_desc_t packed[TH_DNNL_ARRAYS]; /* Our row-major layouts. */
  dnnl_memory_desc_t any[TH_DNNL_ARRAYS];    /* The same sizes, in a layout that oneDNN chooses. */
  dnnl_dims_t steps, gaps, padding;
} th_dnnl_problem;

th_status th_dnnl_describe(th_dnnl_problem *problem, const th_convolution_task *task);
void th_dnnl_forget(th_dnnl_problem *problem);
th_layout th_dnnl_packed(const th_dnnl_problem *problem, int array);
/* A backward pass needs the plan of the forward one as its `hint`. */
th_status th_dnnl_plan(dnnl_primitive_desc_t *plan, const th_dnnl_problem *problem,
                       th_convolution_pass pass, bool biased, dnnl_primitive_desc_t hint);

#endif
