/* Convolution by cuDNN 8 or 9, if it was there to build with and is there to load. */
#include <limits.h>
#include <stdarg.h>

#include "handles.h"
#include "kernels.h"

/* Doing without cuDNN is much slower, so the first convolution says which way it went, and why. */
__attribute__((format(printf, 2, 3))) static void say_once(atomic_flag *said, const char *format,
                                                           ...) {
  if (said == NULL || !atomic_flag_test_and_set(said)) {
    char text[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "cutorch: %s\n", text);
  }
}

#define WITHOUT "convolutions run without cuDNN, and more slowly: "
static atomic_flag said_why_not = ATOMIC_FLAG_INIT;

#ifndef TH_HAS_CUDNN

int th_cuda_cudnn_version(void) { return 0; }

bool th_cuda_convolve_by_cudnn(const th_convolution_task *task) {
  (void)task;
  if (!th_cuda_is_on(TH_CUDA_WITHOUT_CUDNN)) {
    say_once(&said_why_not, WITHOUT "cudnn.h was not found when cutorch was built");
  }
  return false;
}

#else

#include <cudnn.h>

// clang-format off
#define DESCRIPTOR(X, kind) X(cudnnCreate##kind##Descriptor) X(cudnnDestroy##kind##Descriptor) X(cudnnSet##kind##NdDescriptor)
#define PASS(X, name) X(cudnnConvolution##name) X(cudnnGetConvolution##name##Algorithm_v7) \
  X(cudnnFindConvolution##name##Algorithm) X(cudnnGetConvolution##name##WorkspaceSize)
#define EACH_FUNCTION(X) \
  X(cudnnGetVersion) X(cudnnCreate) X(cudnnDestroy) X(cudnnSetStream) \
  DESCRIPTOR(X, Tensor) DESCRIPTOR(X, Filter) DESCRIPTOR(X, Convolution) \
  X(cudnnSetConvolutionGroupCount) X(cudnnSetConvolutionMathType) \
  PASS(X, Forward) PASS(X, BackwardData) PASS(X, BackwardFilter)
// clang-format on

static struct { EACH_FUNCTION(TH_FUNCTION_FIELD) } dnn;
static th_library library = {.title = "cuDNN",
                             .files = {"libcudnn.so.9", "libcudnn.so.8"},
                             .names = TH_FUNCTION_NAMES(EACH_FUNCTION),
                             .table = &dnn};
TH_HANDLE_KIND(handles, library, dnn, cudnn);

int th_cuda_cudnn_version(void) {
  return th_library_is_there(&library) ? (int)dnn.cudnnGetVersion() : 0;
}

enum {
  MAX_RANK = 2 + TH_MAX_WINDOW_AXES,
  CANDIDATES = 16,
  MOST_WORK_BYTES = 1 << 30,
  KEY_NUMBERS = 9,
  REMEMBERED = 512
};

#define OK(name, ...) (dnn.name(__VA_ARGS__) == CUDNN_STATUS_SUCCESS)

/* A task without its data, and how cuDNN does it. */
typedef struct method {
  int64_t key[KEY_NUMBERS + TH_MAX_WINDOW_AXES * sizeof(th_window) / sizeof(int64_t)];
  cudnnTensorDescriptor_t input, output;
  cudnnFilterDescriptor_t weight;
  cudnnConvolutionDescriptor_t convolution;
  bool timed, tensor_cores;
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

static cudnnDataType_t data_type(th_type type) {
  switch (type) {
    case TH_DOUBLE: return CUDNN_DATA_DOUBLE;
    case TH_FLOAT: return CUDNN_DATA_FLOAT;
    case TH_HALF: return CUDNN_DATA_HALF;
    default: return CUDNN_DATA_BFLOAT16;
  }
}

/* It wants two axes at least. */
static bool describe(method *made, const th_convolution_task *task) {
  const int axes = task->axes < 2 ? 2 : task->axes;
  const cudnnDataType_t type = data_type(task->type);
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
            CUDNN_CROSS_CORRELATION, data_type(th_compute_type(task->type))) &&
         OK(cudnnSetConvolutionGroupCount, made->convolution, (int)task->groups) &&
         OK(cudnnSetConvolutionMathType, made->convolution,
            made->tensor_cores ? CUDNN_TENSOR_OP_MATH : CUDNN_FMA_MATH);
}

/* Plain multiplication keeps floats at their full precision. No way may turn them into halves. */
static bool set_arithmetic(const method *made, cudnnMathType_t suggested) {
  return suggested != CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION &&
         (made->tensor_cores || suggested != CUDNN_TENSOR_OP_MATH) &&
         OK(cudnnSetConvolutionMathType, made->convolution,
            made->tensor_cores ? suggested : CUDNN_FMA_MATH);
}

/* Takes the quickest algorithm in a trial, if the method is timed and the trial can run. Otherwise
 * it takes the first of cuDNN's suggestions that gives the same bits on every run. */
#define CHOOSE(name, suggestion, ...)                                                            \
  do {                                                                                           \
    suggestion found[CANDIDATES];                                                                \
    int count = 0;                                                                               \
    const bool timed = made->timed && OK(cudnnFindConvolution##name##Algorithm, handle,          \
                                         __VA_ARGS__, CANDIDATES, &count, found);                \
    (void)(timed || OK(cudnnGetConvolution##name##Algorithm_v7, handle, __VA_ARGS__, CANDIDATES, \
                       &count, found));                                                          \
    for (int i = 0; i < count && made->algorithm < 0; i++) {                                     \
      const bool suits = found[i].status == CUDNN_STATUS_SUCCESS &&                              \
                         (timed || found[i].determinism == CUDNN_DETERMINISTIC) &&               \
                         set_arithmetic(made, found[i].mathType) &&                              \
                         OK(cudnnGetConvolution##name##WorkspaceSize, handle, __VA_ARGS__,       \
                            found[i].algo, &made->work_bytes) &&                                 \
                         (timed || made->work_bytes <= MOST_WORK_BYTES);                         \
      made->algorithm = suits ? (int)found[i].algo : -1;                                         \
    }                                                                                            \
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
  const bool timed = th_cuda_is_on(TH_CUDA_BENCHMARK) || th_cuda_is_on(TH_CUDA_FASTEST);
  const bool tensor_cores =
      task->type == TH_FLOAT ? th_cuda_is_on(TH_CUDA_TF32) : task->type != TH_DOUBLE;
  method made = {.key = {th_card_entered()->index, task->type, task->pass, task->batch,
                         task->groups, task->inputs, task->outputs, timed, tensor_cores},
                 .timed = timed,
                 .tensor_cores = tensor_cores,
                 .algorithm = -1};
  memcpy(&made.key[KEY_NUMBERS], task->windows, sizeof task->windows);
  for (int i = 0; i < count && i < REMEMBERED; i++) {
    if (memcmp(methods[i].key, made.key, sizeof made.key) == 0) {
      return &methods[i];
    }
  }
  if (describe(&made, task)) {
    /* A trial takes its arrays from the driver, and not from our cache. */
    (void)(timed && th_gpu_make_room());
    choose(&made, handle, task->pass);
  }
  if (th_cuda_is_on(TH_CUDA_VERBOSE)) {
    static const char *const passes[] = {"output", "input's gradient", "weight's gradient"};
    say_once(NULL, "cuDNN finds the %s of %" PRId64 " to %" PRId64 " planes by algorithm %d",
             passes[task->pass], task->inputs, task->outputs, made.algorithm);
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
  th_store(th_compute_type(task->type), &one, 1);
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

static cudnnHandle_t handle_if_any(void) {
  static atomic_flag said_which = ATOMIC_FLAG_INIT;
  if (!th_library_is_there(&library)) {
    say_once(&said_why_not, WITHOUT "%s", library.problem);
    return NULL;
  }
  int status = 0;
  cudnnHandle_t handle = th_handle_if_any(&handles, &status);
  if (handle == NULL) {
    say_once(&said_why_not, WITHOUT "%s cannot start (status %d)", library.path, status);
  } else {
    say_once(&said_which, "convolutions use cuDNN %d, from %s", th_cuda_cudnn_version(),
             library.path);
  }
  return handle;
}

bool th_cuda_convolve_by_cudnn(const th_convolution_task *task) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  const bool wanted = !th_is_failing() && !th_cuda_is_on(TH_CUDA_WITHOUT_CUDNN);
  cudnnHandle_t handle = wanted ? handle_if_any() : NULL;
  if (handle == NULL) {
    return false;
  }
  pthread_mutex_lock(&lock);
  const method *own = counts_in_ints(task) ? method_for(handle, task) : NULL;
  TH_ROOM(work);
  cudnnStatus_t status =
      own != NULL && own->algorithm >= 0 ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_NOT_SUPPORTED;
  if (status == CUDNN_STATUS_SUCCESS && th_room_take(&work, (int64_t)own->work_bytes, 1) != NULL) {
    /* It may still refuse, as for memory that is not aligned. A real fault will come again. */
    status = run(handle, own, task, work.data);
  }
  pthread_mutex_unlock(&lock);
  if (status != CUDNN_STATUS_SUCCESS) {
    say_once(&said_why_not,
             "some " WITHOUT "it refused one of %" PRId64 " to %" PRId64 " planes (status %d)",
             task->inputs, task->outputs, (int)status);
  }
  return status == CUDNN_STATUS_SUCCESS;
}

#endif
