/* Moving elements by index and by mask. */
#include "cpu/cpu.h"

typedef struct index_job {
  const th_plan *plan;
  int64_t slice_step;
  bool gathering;
  bool accumulating;
  bool streaming;
} index_job;

static void move_run(const index_job *job, char *picked, int64_t picked_step, char *indexed,
                     int64_t indexed_step, int64_t count) {
  const th_type picked_type = job->plan->type[0];
  const th_type indexed_type = job->plan->type[2];
  if (job->accumulating) {
    th_map_task add = {&th_formulas[TH_FORMULA_add], th_compute_type(indexed_type), {{0}}};
    th_store(add.type, &add.numbers[0], 1);
    th_cpu_map_run(&add, (th_type[]){indexed_type, indexed_type, picked_type},
                   (char *[]){indexed, indexed, picked},
                   (int64_t[]){indexed_step, indexed_step, picked_step}, count);
  } else if (job->streaming) {
    th_cpu_loops->stream(picked, indexed, count * picked_step);
  } else if (job->gathering) {
    th_cpu_loops->cast[picked_type][indexed_type](picked, picked_step, indexed, indexed_step,
                                                  count);
  } else {
    th_cpu_loops->cast[indexed_type][picked_type](indexed, indexed_step, picked, picked_step,
                                                  count);
  }
}

/* Inlined with a constant size and direction, each element is one load and one store. */
TH_INLINE void move_each(char *const *data, const int64_t *step, int64_t count,
                         const index_job *job, int64_t bytes, bool gathering) {
  const int64_t slice_step = job->slice_step;
  /* No processor foresees these reads, but the next run's are likely to be near the same places. */
  const int64_t next_run = job->plan->rank > 1 ? job->plan->step[1][2] : 0;
  char *picked = data[0];
  const char *index = data[1];
  char *slice = data[2];
  const int64_t steps[] = {step[0], step[1], step[2]};
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) {
    char *indexed =
        slice + i * steps[2] + (*(const int64_t *)(index + i * steps[1]) - 1) * slice_step;
    __builtin_prefetch(indexed + next_run);
    th_copy_element(gathering ? picked + i * steps[0] : indexed,
                    gathering ? indexed : picked + i * steps[0], bytes);
  }
}

TH_INLINE void move_sized(const index_job *job, char *const *data, const int64_t *step,
                          int64_t count, bool gathering) {
  switch (th_bytes(job->plan->type[0])) {
    case 1: move_each(data, step, count, job, 1, gathering); break;
    case 2: move_each(data, step, count, job, 2, gathering); break;
    case 4: move_each(data, step, count, job, 4, gathering); break;
    default: move_each(data, step, count, job, 8, gathering);
  }
}

static void index_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  const index_job *job = context;
  /* Where the index stands still, the whole run belongs to one slice. */
  const int64_t length = step[1] == 0 ? count : 1;
  const th_element_loops *loops = th_cpu_loops->elements[job->plan->type[0]];
  if (length == 1 && job->accumulating && loops != NULL) {
    loops->add_at(data, step, count, job->slice_step);
  } else if (length > 1 || job->accumulating) {
    for (int64_t i = 0; i < count; i += length) {
      const int64_t slice = *(const int64_t *)(data[1] + i * step[1]) - 1;
      move_run(job, data[0] + i * step[0], step[0], data[2] + i * step[2] + slice * job->slice_step,
               step[2], length);
    }
  } else if (job->gathering) {
    move_sized(job, data, step, count, true);
  } else {
    move_sized(job, data, step, count, false);
  }
}

void th_cpu_gather(const th_plan *plan, int64_t step) {
  const bool whole_slices = plan->step[0][1] == 0 && plan->step[0][2] == plan->step[0][0];
  th_walk(plan, 1, index_run,
          &(index_job){plan, step, true, false, whole_slices && th_starts_streaming(plan)});
}

/* On one thread, as indices may repeat. */
void th_cpu_scatter(const th_plan *plan, int64_t step, bool accumulate) {
  th_walk_range(plan, 0, plan->count, index_run,
                &(index_job){plan, step, false, accumulate, false});
}

typedef struct mask_job {
  char *packed;
  int64_t bytes;
  bool to_packed;
  th_compress_loop *compress;
} mask_job;

static void mask_run(char *const *data, const int64_t *step, int64_t count, void *context) {
  mask_job job = *(mask_job *)context;
  if (job.to_packed && job.compress != NULL && step[0] == job.bytes && step[1] == 1) {
    ((mask_job *)context)->packed = job.compress(job.packed, data[0], data[1], count);
    return;
  }
  th_scalar nowhere = {0};
  for (int64_t i = 0; i < count; i++) {
    /* An unmarked element moves to `nowhere`: a branch on the mask would be mispredicted. */
    const bool marked = data[1][i * step[1]] != 0;
    char *const slots[] = {(char *)&nowhere, job.packed};
    char *const elements[] = {(char *)&nowhere, data[0] + i * step[0]};
    if (job.to_packed) {
      th_copy_element(slots[marked], elements[1], job.bytes);
    } else {
      memmove(elements[marked], slots[marked], (size_t)job.bytes);
    }
    job.packed += marked * job.bytes;
  }
  *(mask_job *)context = job;
}

void th_cpu_masked_move(const th_plan *plan, char *packed, bool to_packed) {
  th_walk_range(plan, 0, plan->count, mask_run,
                &(mask_job){packed, th_bytes(plan->type[0]), to_packed,
                            th_cpu_loops->compress[plan->type[0]]});
}
