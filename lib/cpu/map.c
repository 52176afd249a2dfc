/* Element-wise kernels: copies and formulas. */
#include "cpu/cpu.h"

static void copy_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  th_cast_loop *const *cast = context;
  (*cast)(data[0], step[0], data[1], step[1], count);
}

typedef struct rows_job {
  th_rows_loop *loop;
  int64_t bytes; /* In a row, or in an element if a run is one row. */
} rows_job;

static void whole_copy_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  const rows_job *job = context;
  job->loop((th_rows){data[0], step[0]}, (th_rows){data[1], step[1]}, count * job->bytes, 1);
}

static void rows_copy_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  const rows_job *job = context;
  job->loop((th_rows){data[0], step[0]}, (th_rows){data[1], step[1]}, job->bytes, count);
}

void th_cpu_copy(const th_plan *plan) {
  enum { LONG_ROW_BYTES = 1024 };
  const int64_t bytes = plan->step[0][0];
  const bool packed =
      th_is_packed(plan->type[0], plan->type[1], plan->step[0][1]) && plan->step[0][1] == bytes;
  const bool streams = packed && th_starts_streaming(plan);
  th_rows_loop *loop = streams ? th_cpu_loops->rows->stream : th_cpu_loops->rows->copy;
  if (packed && plan->rank > 1 && plan->size[0] * bytes < LONG_ROW_BYTES) {
    th_plan rows;
    th_plan_of_rows(&rows, plan);
    th_walk(&rows, plan->size[0], rows_copy_run, &(rows_job){loop, plan->size[0] * bytes});
    return;
  }
  if (streams) {
    th_walk(plan, 1, whole_copy_run, &(rows_job){loop, bytes});
    return;
  }
  th_cast_loop *cast = th_cpu_loops->cast[plan->type[0]][plan->type[1]];
  th_walk_elements(plan, 1, copy_run, &cast);
}

/* The loop of a formula, and the type that it writes. A comparison can write its bytes itself. */
static th_map_loop *loop_for(th_type *written, const th_map_task *task, th_type result_type) {
  th_map_loop *flag =
      result_type == TH_BYTE ? th_cpu_loops->flag[task->type][task->formula->id] : NULL;
  *written = flag != NULL ? TH_BYTE : task->type;
  return flag != NULL ? flag : th_cpu_loops->map[task->type][task->formula->id];
}

/* Bit i is set if input i stands still. */
static unsigned still_inputs(const th_map_task *task, const int64_t *step) {
  unsigned still = 0;
  for (int i = 1; task->formula->tensors > 1 && i <= task->formula->tensors; i++) {
    still |= (unsigned)(step[i] == 0) << (i - 1);
  }
  return still;
}

static void map_in_blocks(const th_map_task *task, const th_type *types, char *const *data,
                          const int64_t *step, int64_t count) {
  th_type written = task->type;
  th_map_loop *loop = loop_for(&written, task, types[0]);
  /* A result that stands still and is also `a` must see each of its own updates. */
  const bool feeds_back = step[0] == 0 && task->formula->tensors > 0 && data[0] == data[1];
  const bool direct = th_is_packed(written, types[0], step[0]);
  const int tensors = task->formula->tensors;
  const unsigned still = still_inputs(task, step);
  bool whole = direct;
  for (int i = 1; i <= tensors; i++) {
    whole = whole && ((still >> (i - 1) & 1U) || th_is_packed(task->type, types[i], step[i]));
  }
  const int64_t block = feeds_back ? 1 : whole ? count : TH_BLOCK;
  th_block blocks[TH_FORMULA_OPERANDS];
  const void *inputs[TH_FORMULA_OPERANDS - 1] = {NULL};
  for (int64_t done = 0; done < count; done += block) {
    const int64_t length = th_smaller(block, count - done);
    for (int i = 1; i <= tensors; i++) {
      if (step[i] != 0 || done == 0 || feeds_back) {
        const int64_t needed = still >> (i - 1) & 1U ? 1 : length;
        inputs[i - 1] =
            th_pack(&blocks[i], task->type, types[i], data[i] + done * step[i], step[i], needed);
      }
    }
    char *result = data[0] + done * step[0];
    loop(direct ? result : (char *)blocks, inputs, length, task->numbers, still);
    if (!direct) {
      th_unpack(types[0], result, step[0], written, blocks, length);
    }
  }
}

/* The loop, if it can take the operands where they lie. */
static th_map_loop *direct_loop(const th_map_task *task, const th_type *types, const int64_t *step,
                                unsigned still) {
  th_type written = task->type;
  th_map_loop *loop = loop_for(&written, task, types[0]);
  bool direct = th_is_packed(written, types[0], step[0]);
  for (int i = 1; i <= task->formula->tensors; i++) {
    direct = direct && (still >> (i - 1) & 1U ? types[i] == task->type
                                              : th_is_packed(task->type, types[i], step[i]));
  }
  return direct ? loop : NULL;
}

th_map_loop *th_cpu_packed_loop(const th_map_task *task, const th_type *types,
                                const int64_t *step) {
  return direct_loop(task, types, step, 0);
}

void th_cpu_map_run(const th_map_task *task, const th_type *types, char *const *data,
                    const int64_t *step, int64_t count) {
  th_map_loop *loop = th_cpu_packed_loop(task, types, step);
  if (loop != NULL) {
    loop(data[0], (const void *const *)data + 1, count, task->numbers, 0);
  } else {
    map_in_blocks(task, types, data, step, count);
  }
}

typedef struct map_job {
  const th_plan *plan;
  const th_map_task *task;
  /* The steps of the plan's own runs, and the loop for them if it can take them directly. */
  const int64_t *usual_step;
  th_map_loop *usual_loop;
  unsigned still;
} map_job;

static void map_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  const map_job *job = context;
  if (step == job->usual_step && job->usual_loop != NULL) {
    job->usual_loop(data[0], (const void *const *)data + 1, count, job->task->numbers, job->still);
  } else {
    th_cpu_map_run(job->task, job->plan->type, data, step, count);
  }
}

static void streaming_map_run(char *const *data, const int64_t *step, int64_t count,
                              void *context) {
  const map_job *job = context;
  const int64_t head = th_elements_to_line(data[0], step[0], count);
  const void *rest[TH_FORMULA_OPERANDS - 1] = {NULL};
  for (int i = 1; i <= job->task->formula->tensors; i++) {
    rest[i - 1] = data[i] + head * step[i];
  }
  job->usual_loop(data[0], (const void *const *)data + 1, head, job->task->numbers, job->still);
  job->usual_loop(data[0] + head * step[0], rest, count - head, job->task->numbers,
                  job->still | TH_STREAMS);
}

void th_cpu_map(const th_plan *plan, const th_map_task *task) {
  const int64_t *step = plan->step[0];
  const unsigned still = still_inputs(task, step);
  map_job job = {plan, task, step, direct_loop(task, plan->type, step, still), still};
  if (job.usual_loop != NULL && th_is_one_short_run(plan)) {
    map_run(plan->data, step, plan->count, &job);
  } else if (job.usual_loop != NULL && plan->size[0] >= TH_BLOCK && plan->type[0] == task->type &&
             th_starts_streaming(plan)) {
    th_walk(plan, 1, streaming_map_run, &job);
  } else {
    th_walk_elements(plan, 1, map_run, &job);
  }
}
