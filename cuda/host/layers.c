/* The GPU's kernels of neural networks. */
#include "kernels.h"

static th_module *windows(th_type type) { return th_typed_module("windows.cu", type); }

/* Runs a kernel that is made by parts.h, and before it the one that measures the parts if there
 * are several. The numbers are the same for every card, so that results are. */
static void run_in_parts(th_module *module, const char *name, const char *parts_name,
                         statistics_arguments *with) {
  enum { BUSY_BLOCKS = 1024, SHORTEST_PART = 2048, TERMS_EACH = 4 };
  const int64_t parts =
      th_smaller((BUSY_BLOCKS - 1) / with->lanes + 1, (with->length - 1) / SHORTEST_PART + 1);
  with->part_length = (with->length - 1) / parts + 1;
  with->parts = (with->length - 1) / with->part_length + 1;
  const int64_t blocks = with->lanes * with->parts;
  const int threads = th_threads_sharing(with->part_length / TERMS_EACH);
  TH_ROOM(partials);
  if (with->parts > 1 && !with->given) {
    with->partials = th_room_take(&partials, blocks, sizeof(pair));
    th_launch(module, parts_name, blocks, threads, with);
  }
  th_launch(module, name, blocks, threads, with);
}
#define RUN_IN_PARTS(file, name, ...)                                    \
  run_in_parts(th_typed_module(file, task->type), #name, #name "_parts", \
               &(statistics_arguments){__VA_ARGS__})

static void softmax(const th_softmax_task *task) {
  if (task->gradient == NULL) {
    RUN_IN_PARTS("softmax.cu", softmax, .lanes = task->rows, .length = task->length,
                 .softmax = *task);
  } else {
    RUN_IN_PARTS("softmax.cu", softmax_gradient, .lanes = task->rows, .length = task->length,
                 .softmax = *task);
  }
}

/* It waits, and so is called only under CUDA_LAUNCH_BLOCKING=1. */
static const int64_t *find_bad_label(const th_class_loss_task *task) {
  enum { CHUNK = 1024 };
  int64_t labels[CHUNK];
  const int64_t count = task->batch * task->inner;
  for (int64_t i = 0; i < count; i++) {
    if (i % CHUNK == 0) {
      th_gpu_read(labels, task->labels + i, (size_t)th_smaller(CHUNK, count - i) * sizeof *labels);
    }
    const int64_t label = labels[i % CHUNK];
    if (label != task->ignored && (label < 1 || label > task->classes)) {
      return th_is_failing() ? NULL : task->labels + i;
    }
  }
  return NULL;
}

static void class_loss(const th_class_loss_task *task) {
  RUN_IN_PARTS("class_loss.cu", class_loss, .lanes = 1, .length = task->batch * task->inner,
               .loss = *task);
}

static void normalise(const th_normalise_task *task) {
  const int64_t length = task->batch * task->inner;
  if (task->gradient == NULL) {
    RUN_IN_PARTS("normalise.cu", normalise, .lanes = task->channels, .length = length,
                 .given = !task->measured, .norm = *task);
  } else {
    RUN_IN_PARTS("normalise.cu", normalise_gradient, .lanes = task->channels, .length = length,
                 .norm = *task);
  }
}

static th_status max_pool(const th_pool_task *task) {
  th_launch_each(windows(task->type), "max_pool", task->planes * task->positions, task);
  return th_settle(TH_OK);
}

static void unpool(const th_pool_task *task) {
  th_gpu_zero(task->result, (size_t)(task->planes * task->extent * th_bytes(task->type)));
  th_launch_each(windows(task->type), "unpool", task->planes * task->positions, task);
}

static th_status resample(const th_resample_task *task) {
  if (task->transposed) {
    th_gpu_zero(task->result,
                (size_t)(task->slices * task->window.extent * task->inner * th_bytes(task->type)));
  }
  th_launch_each(windows(task->type), "resample",
                 task->slices * task->window.positions * task->inner, task);
  return th_settle(TH_OK);
}

const th_layer_kernels th_cuda_layers = {.softmax = softmax,
                                         .find_bad_label = find_bad_label,
                                         .class_loss = class_loss,
                                         .normalise = normalise,
                                         .max_pool = max_pool,
                                         .unpool = unpool,
                                         .resample = resample,
                                         .convolve = th_cuda_convolve};
