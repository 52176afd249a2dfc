/* Convolution by cuDNN 8 or 9, if it was there to build with and is there to load. */
#include "kernels.h"

static bool wanted = true;

void th_cuda_use_cudnn(bool now_wanted) { __atomic_store_n(&wanted, now_wanted, __ATOMIC_RELAXED); }

#ifndef TH_HAS_CUDNN

int th_cuda_cudnn_version(void) { return 0; }

bool th_cuda_convolve_by_cudnn(const th_convolution_task *task) {
  (void)task;
  return false;
}

#else

#include <cudnn.h>

// clang-format off
#define DESCRIPTOR(X, kind) X(cudnnCreate##kind##Descriptor) X(cudnnDestroy##kind##Descriptor) X(cudnnSet##kind##NdDescriptor)
#define PASS(X, name) X(cudnnConvolution##name) X(cudnnGetConvolution##name##Algorithm_v7) X(cudnnGetConvolution##name##WorkspaceSize)
#define EACH_FUNCTION(X) \
  X(cudnnGetVersion) X(cudnnCreate) X(cudnnSetStream) \
  DESCRIPTOR(X, Tensor) DESCRIPTOR(X, Filter) DESCRIPTOR(X, Convolution) \
  X(cudnnSetConvolutionGroupCount) X(cudnnSetConvolutionMathType) \
  PASS(X, Forward) PASS(X, BackwardData) PASS(X, BackwardFilter)
// clang-format on

static struct { EACH_FUNCTION(TH_FUNCTION_FIELD) } dnn;
static th_library library = {.title = "cuDNN",
                             .files = {"libcudnn.so.9", "libcudnn.so.8"},
                             .names = TH_FUNCTION_NAMES(EACH_FUNCTION),
                             .table = &dnn};

int th_cuda_cudnn_version(void) {
  return th_library_is_there(&library) ? (int)dnn.cudnnGetVersion() : 0;
}

enum {
  MAX_RANK = 2 + TH_MAX_WINDOW_AXES,
  CANDIDATES = 8,
  MOST_WORK_BYTES = 1 << 30,
  REMEMBERED = 512
};

#define OK(name, ...) (dnn.name(__VA_ARGS__) == CUDNN_STATUS_SUCCESS)

/* A task without its data, and how cuDNN does it. */
typedef struct method {
  int64_t key[7 + TH_MAX_WINDOW_AXES * sizeof(th_window) / sizeof(int64_t)];
  cudnnTensorDescriptor_t input, output;
  cudnnFilterDescriptor_t weight;
  cudnnConvolutionDescriptor_t convolution;
  int algorithm; /* -1 if there is none. */
  size_t work_bytes;
} method;

static void forget(method *old) {
  (void)(old->input != NULL && OK(cudnnDestroyTensorDescriptor, old->input));
  (void)(old->output != NULL && OK(cudnnDestroyTensorDescriptor, old->output));
  (void)(old->weight != NULL && OK(cudnnDestroyFilterDescriptor, old->weight));
  (void)(old->convolution != NULL && OK(cudnnDestroyConvolutionDescriptor, old->convolution));
}

static bool describe_tensor(cudnnTensorDescriptor_t *made, cudnnDataType_t type, int rank,
                            const int *sizes) {
  int strides[MAX_RANK];
  for (int i = rank - 1, stride = 1; i >= 0; stride *= sizes[i--]) {
    strides[i] = stride;
  }
  return OK(cudnnCreateTensorDescriptor, made) &&
         OK(cudnnSetTensorNdDescriptor, *made, type, rank, sizes, strides);
}

/* It wants two axes at least. Plain multiplication keeps floats at their full precision. */
static bool describe(method *made, const th_convolution_task *task) {
  const int axes = task->axes < 2 ? 2 : task->axes;
  const cudnnDataType_t type = task->type == TH_FLOAT ? CUDNN_DATA_FLOAT : CUDNN_DATA_DOUBLE;
  int input[MAX_RANK] = {(int)task->batch, (int)task->inputs};
  int output[MAX_RANK] = {(int)task->batch, (int)task->outputs};
  int weight[MAX_RANK] = {(int)task->outputs, (int)(task->inputs / task->groups)};
  int padding[TH_MAX_WINDOW_AXES];
  int steps[TH_MAX_WINDOW_AXES];
  int dilations[TH_MAX_WINDOW_AXES];
  for (int i = 0; i < axes; i++) {
    const th_window *window = &task->windows[TH_MAX_WINDOW_AXES - axes + i];
    input[2 + i] = (int)window->extent;
    output[2 + i] = (int)window->positions;
    weight[2 + i] = (int)window->size;
    padding[i] = (int)window->padding;
    steps[i] = (int)window->step;
    dilations[i] = (int)window->dilation;
  }
  return describe_tensor(&made->input, type, 2 + axes, input) &&
         describe_tensor(&made->output, type, 2 + axes, output) &&
         OK(cudnnCreateFilterDescriptor, &made->weight) &&
         OK(cudnnSetFilterNdDescriptor, made->weight, type, CUDNN_TENSOR_NCHW, 2 + axes, weight) &&
         OK(cudnnCreateConvolutionDescriptor, &made->convolution) &&
         OK(cudnnSetConvolutionNdDescriptor, made->convolution, axes, padding, steps, dilations,
            CUDNN_CROSS_CORRELATION, type) &&
         OK(cudnnSetConvolutionGroupCount, made->convolution, (int)task->groups) &&
         OK(cudnnSetConvolutionMathType, made->convolution, CUDNN_FMA_MATH);
}

/* Takes the first of cuDNN's suggestions that gives the same bits on every run. */
#define CHOOSE(name, suggestion, ...)                                                          \
  do {                                                                                         \
    suggestion found[CANDIDATES];                                                              \
    int count = 0;                                                                             \
    (void)OK(cudnnGetConvolution##name##Algorithm_v7, handle, __VA_ARGS__, CANDIDATES, &count, \
             found);                                                                           \
    for (int i = 0; i < count && made->algorithm < 0; i++) {                                   \
      const bool suits = found[i].status == CUDNN_STATUS_SUCCESS &&                            \
                         found[i].determinism == CUDNN_DETERMINISTIC &&                        \
                         OK(cudnnGetConvolution##name##WorkspaceSize, handle, __VA_ARGS__,     \
                            found[i].algo, &made->work_bytes) &&                               \
                         made->work_bytes <= MOST_WORK_BYTES;                                  \
      made->algorithm = suits ? (int)found[i].algo : -1;                                       \
    }                                                                                          \
  } while (0)

static void choose(method *made, cudnnHandle_t handle, th_convolution_pass pass) {
  if (pass == TH_TO_OUTPUT) {
    CHOOSE(Forward, cudnnConvolutionFwdAlgoPerf_t, made->input, made->weight, made->convolution,
           made->output);
  } else if (pass == TH_TO_INPUT) {
    CHOOSE(BackwardData, cudnnConvolutionBwdDataAlgoPerf_t, made->weight, made->output,
           made->convolution, made->input);
  } else {
    CHOOSE(BackwardFilter, cudnnConvolutionBwdFilterAlgoPerf_t, made->input, made->output,
           made->convolution, made->weight);
  }
}

/* Choosing takes longer than a small convolution, so the latest methods are remembered. */
static const method *method_for(cudnnHandle_t handle, const th_convolution_task *task) {
  static method methods[REMEMBERED];
  static int count;
  method made = {.key = {th_gpu_entered()->index, task->type, task->pass, task->batch, task->groups,
                         task->inputs, task->outputs},
                 .algorithm = -1};
  memcpy(&made.key[7], task->windows, sizeof task->windows);
  for (int i = 0; i < count && i < REMEMBERED; i++) {
    if (memcmp(methods[i].key, made.key, sizeof made.key) == 0) {
      return &methods[i];
    }
  }
  if (describe(&made, task)) {
    choose(&made, handle, task->pass);
  }
  method *slot = &methods[count % REMEMBERED];
  count = count + 1 < 2 * REMEMBERED ? count + 1 : REMEMBERED;
  forget(slot);
  *slot = made;
  return slot;
}

static cudnnStatus_t run(cudnnHandle_t handle, const method *own, const th_convolution_task *task,
                         void *work) {
  th_scalar one;
  const th_scalar zero = {0};
  th_store(task->type, &one, 1);
  switch (task->pass) {
    case TH_TO_OUTPUT:
      return dnn.cudnnConvolutionForward(handle, &one, own->input, task->input, own->weight,
                                         task->weight, own->convolution, own->algorithm, work,
                                         own->work_bytes, &zero, own->output, task->output);
    case TH_TO_INPUT:
      return dnn.cudnnConvolutionBackwardData(handle, &one, own->weight, task->weight, own->output,
                                              task->output, own->convolution, own->algorithm, work,
                                              own->work_bytes, &zero, own->input, task->input);
    default:
      return dnn.cudnnConvolutionBackwardFilter(
          handle, &one, own->input, task->input, own->output, task->output, own->convolution,
          own->algorithm, work, own->work_bytes, &zero, own->weight, task->weight);
  }
}

static bool counts_in_ints(const th_convolution_task *task) {
  return task->batch * task->inputs * task->extent < INT32_MAX &&
         task->batch * task->outputs * task->positions < INT32_MAX &&
         task->outputs * (task->inputs / task->groups) * task->size < INT32_MAX;
}

bool th_cuda_convolve_by_cudnn(const th_convolution_task *task) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static cudnnHandle_t handles[TH_MAX_GPUS];
  CUstream stream = th_gpu_stream();
  if (th_is_failing() || !__atomic_load_n(&wanted, __ATOMIC_RELAXED) || !counts_in_ints(task) ||
      !th_library_is_there(&library)) {
    return false;
  }
  pthread_mutex_lock(&lock);
  cudnnHandle_t *handle = &handles[th_gpu_entered()->index];
  const method *own =
      (*handle != NULL || OK(cudnnCreate, handle)) && OK(cudnnSetStream, *handle, stream)
          ? method_for(*handle, task)
          : NULL;
  TH_ROOM(work);
  bool taken = own != NULL && own->algorithm >= 0;
  if (taken && th_room_take(&work, (int64_t)own->work_bytes, 1) != NULL) {
    /* It may still refuse, as for memory that is not aligned. A real fault will come again. */
    taken = run(*handle, own, task, work.data) == CUDNN_STATUS_SUCCESS;
  }
  pthread_mutex_unlock(&lock);
  return taken;
}

#endif
