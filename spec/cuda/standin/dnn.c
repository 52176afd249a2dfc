/* cuDNN's convolutions of packed arrays, from their definition as a cross-correlation. */
#include <cudnn.h>

#include "standin.h"

enum { MAX_AXES = 3, WORK_BYTES = 1000, QUICKEST = 0, REPEATABLE = 1 };

/* A descriptor of any kind. */
typedef struct shape {
  int rank, groups;
  th_type type;
  cudnnMathType_t arithmetic;
  int size[2 + MAX_AXES], padding[MAX_AXES], step[MAX_AXES], dilation[MAX_AXES];
} shape;

size_t cudnnGetVersion(void) { return CUDNN_VERSION; }

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
  *handle = standin_setting("STANDIN_BROKEN_CUDNN", 0) ? NULL : standin_new_handle("cuDNN");
  return *handle != NULL ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_INTERNAL_ERROR;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  return standin_free_handle(handle, "cuDNN"), CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  return ((standin_handle *)handle)->stream = stream, CUDNN_STATUS_SUCCESS;
}

static void *new_shape(void) { return calloc(1, sizeof(shape)); }

#define DESCRIPTOR(kind)                                                         \
  cudnnStatus_t cudnnCreate##kind##Descriptor(cudnn##kind##Descriptor_t *made) { \
    return *made = new_shape(), CUDNN_STATUS_SUCCESS;                            \
  }                                                                              \
  cudnnStatus_t cudnnDestroy##kind##Descriptor(cudnn##kind##Descriptor_t old) {  \
    return free(old), CUDNN_STATUS_SUCCESS;                                      \
  }
DESCRIPTOR(Tensor)
DESCRIPTOR(Filter)
DESCRIPTOR(Convolution)

static cudnnStatus_t set_sizes(shape *own, cudnnDataType_t type, int rank, const int *sizes) {
  REQUIRE(rank >= 4 && rank <= 2 + MAX_AXES);
  own->rank = rank;
  own->type = type == CUDNN_DATA_DOUBLE  ? TH_DOUBLE
              : type == CUDNN_DATA_FLOAT ? TH_FLOAT
              : type == CUDNN_DATA_HALF  ? TH_HALF
                                         : TH_BFLOAT16;
  memcpy(own->size, sizes, (size_t)rank * sizeof *sizes);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetTensorNdDescriptor(cudnnTensorDescriptor_t own, cudnnDataType_t type,
                                         int rank, const int sizes[], const int strides[]) {
  for (int i = rank - 1, stride = 1; i >= 0; stride *= sizes[i--]) {
    REQUIRE(strides[i] == stride);
  }
  return set_sizes((shape *)own, type, rank, sizes);
}

cudnnStatus_t cudnnSetFilterNdDescriptor(cudnnFilterDescriptor_t own, cudnnDataType_t type,
                                         cudnnTensorFormat_t format, int rank, const int sizes[]) {
  REQUIRE(format == CUDNN_TENSOR_NCHW);
  return set_sizes((shape *)own, type, rank, sizes);
}

cudnnStatus_t cudnnSetConvolutionNdDescriptor(cudnnConvolutionDescriptor_t given, int axes,
                                              const int padding[], const int step[],
                                              const int dilation[], cudnnConvolutionMode_t mode,
                                              cudnnDataType_t type) {
  REQUIRE(axes >= 2 && axes <= MAX_AXES && mode == CUDNN_CROSS_CORRELATION &&
          type <= CUDNN_DATA_DOUBLE);
  shape *own = (shape *)given;
  *own = (shape){.rank = axes, .groups = 1};
  for (int i = 0; i < axes; i++) {
    REQUIRE(padding[i] >= 0 && step[i] > 0 && dilation[i] > 0);
    own->padding[i] = padding[i];
    own->step[i] = step[i];
    own->dilation[i] = dilation[i];
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetConvolutionGroupCount(cudnnConvolutionDescriptor_t own, int groups) {
  return ((shape *)own)->groups = groups, CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetConvolutionMathType(cudnnConvolutionDescriptor_t own, cudnnMathType_t type) {
  return ((shape *)own)->arithmetic = type, CUDNN_STATUS_SUCCESS;
}

enum { INPUT, WEIGHT, OUTPUT, ARRAYS };

typedef struct problem {
  shape shapes[ARRAYS], window;
  void *data[ARRAYS];
  int written;
} problem;

static int64_t count_from(const shape *own, int first) {
  int64_t count = 1;
  for (int i = first; i < own->rank; i++) {
    count *= own->size[i];
  }
  return count;
}

/* The input's element that an element of the output meets through one of the weight, or -1. */
static int64_t meeting(const problem *p, int64_t output, int64_t weight) {
  const shape *x = &p->shapes[INPUT];
  const shape *w = &p->shapes[WEIGHT];
  const shape *y = &p->shapes[OUTPUT];
  int64_t at = 0;
  for (int i = x->rank - 1; i >= 2; output /= y->size[i], weight /= w->size[i], i--) {
    const int64_t place = output % y->size[i] * p->window.step[i - 2] +
                          weight % w->size[i] * p->window.dilation[i - 2] -
                          p->window.padding[i - 2];
    if (place < 0 || place >= x->size[i]) {
      return -1;
    }
    at += place * count_from(x, i + 1);
  }
  const int64_t plane =
      output % y->size[1] / (y->size[1] / p->window.groups) * w->size[1] + weight % w->size[1];
  return at + (output / y->size[1] * x->size[1] + plane) * count_from(x, 2);
}

static void convolve(void *arguments) {
  const problem *p = arguments;
  const th_type type = p->shapes[INPUT].type;
  const shape *y = &p->shapes[OUTPUT];
  const int64_t filter = count_from(&p->shapes[WEIGHT], 1);
  const int one = (p->written + 1) % ARRAYS;
  const int other = (p->written + 2) % ARRAYS;
  const int64_t count = count_from(&p->shapes[p->written], 0);
  double *sums = calloc((size_t)count, sizeof *sums);
  REQUIRE(sums != NULL);
  for (int64_t i = 0; i < count_from(y, 0) * filter; i++) {
    const int64_t weight = i / filter / count_from(y, 2) % y->size[1] * filter + i % filter;
    const int64_t at[ARRAYS] = {meeting(p, i / filter, weight), weight, i / filter};
    if (at[INPUT] >= 0) {
      sums[at[p->written]] +=
          standin_get(p->data[one], type, at[one]) * standin_get(p->data[other], type, at[other]);
    }
  }
  for (int64_t i = 0; i < count; i++) {
    standin_put(p->data[p->written], type, i, sums[i]);
  }
  free(sums);
}

static cudnnStatus_t queue(cudnnHandle_t handle, const problem *p, int algorithm, const void *work,
                           const void *alpha, const void *beta) {
  const shape *x = &p->shapes[INPUT];
  const shape *w = &p->shapes[WEIGHT];
  const shape *y = &p->shapes[OUTPUT];
  REQUIRE(algorithm <= REPEATABLE && standin_holds(work, WORK_BYTES) &&
          standin_get(alpha, th_compute_type(x->type), 0) == 1 &&
          standin_get(beta, th_compute_type(x->type), 0) == 0);
  REQUIRE(x->size[0] == y->size[0] && w->size[0] == y->size[1] &&
          w->size[1] * p->window.groups == x->size[1]);
  for (int i = 0; i < p->window.rank; i++) {
    REQUIRE(y->size[2 + i] == 1 + (x->size[2 + i] + 2 * p->window.padding[i] -
                                   (w->size[2 + i] - 1) * p->window.dilation[i] - 1) /
                                      p->window.step[i]);
  }
  for (int i = 0; i < ARRAYS; i++) {
    REQUIRE(p->shapes[i].rank == p->window.rank + 2 &&
            standin_holds(p->data[i], (size_t)(count_from(&p->shapes[i], 0) * th_bytes(x->type))));
  }
  standin_note("convolve %s %s %s", standin_type_name(x->type),
               p->window.arithmetic == CUDNN_FMA_MATH ? "plainly" : "on tensor cores",
               algorithm == QUICKEST ? "quickly" : "repeatably");
  standin_queue(standin_stream_of(handle), convolve, p, sizeof *p, true);
  return CUDNN_STATUS_SUCCESS;
}

#define INPUT_TYPE cudnnTensorDescriptor_t
#define OUTPUT_TYPE cudnnTensorDescriptor_t
#define WEIGHT_TYPE cudnnFilterDescriptor_t
#define ARRAY(array, described, pointer) \
  .shapes[array] = *(shape *)(described), .data[array] = (void *)(pointer)

#pragma GCC diagnostic ignored "-Wunused-parameter"
// clang-format off
// NOLINTBEGIN
/* The first suggestion is one that may change from run to run. */
#define PASS(name, brief, one, other, result) \
  cudnnStatus_t cudnnGetConvolution##name##Algorithm_v7(cudnnHandle_t handle, one##_TYPE a, other##_TYPE b, cudnnConvolutionDescriptor_t window, result##_TYPE c, int most, int *count, cudnnConvolution##brief##AlgoPerf_t *found) { \
    found[0] = (cudnnConvolution##brief##AlgoPerf_t){.determinism = CUDNN_NON_DETERMINISTIC, .mathType = ((shape *)window)->arithmetic}; \
    found[1] = (cudnnConvolution##brief##AlgoPerf_t){.algo = (int)REPEATABLE, .determinism = CUDNN_DETERMINISTIC, .mathType = found[0].mathType}; \
    return *count = 2, CUDNN_STATUS_SUCCESS; } \
  cudnnStatus_t cudnnFindConvolution##name##Algorithm(cudnnHandle_t handle, one##_TYPE a, other##_TYPE b, cudnnConvolutionDescriptor_t window, result##_TYPE c, int most, int *count, cudnnConvolution##brief##AlgoPerf_t *found) { \
    standin_note("time " #name); \
    return cudnnGetConvolution##name##Algorithm_v7(handle, a, b, window, c, most, count, found); } \
  cudnnStatus_t cudnnGetConvolution##name##WorkspaceSize(cudnnHandle_t handle, one##_TYPE a, other##_TYPE b, cudnnConvolutionDescriptor_t window, result##_TYPE c, cudnnConvolution##brief##Algo_t algorithm, size_t *bytes) { \
    return *bytes = WORK_BYTES, CUDNN_STATUS_SUCCESS; } \
  cudnnStatus_t cudnnConvolution##name(cudnnHandle_t handle, const void *alpha, one##_TYPE a, const void *a_data, other##_TYPE b, const void *b_data, cudnnConvolutionDescriptor_t window, cudnnConvolution##brief##Algo_t algorithm, void *work, size_t bytes, const void *beta, result##_TYPE c, void *c_data) { \
    const problem p = {ARRAY(one, a, a_data), ARRAY(other, b, b_data), ARRAY(result, c, c_data), .window = *(shape *)window, .written = result}; \
    return queue(handle, &p, (int)algorithm, work, alpha, beta); }
PASS(Forward, Fwd, INPUT, WEIGHT, OUTPUT)
PASS(BackwardData, BwdData, WEIGHT, OUTPUT, INPUT)
PASS(BackwardFilter, BwdFilter, INPUT, OUTPUT, WEIGHT)
// NOLINTEND
// clang-format on
