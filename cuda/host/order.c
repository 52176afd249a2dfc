/* Sorting, the top k and the mode: the launches of order.cu. */
#include "kernels.h"

static void give_mode(th_module *module, order_arguments *with) {
  const int64_t lanes = with->lanes.count;
  if (with->length > UINT32_MAX) {
    th_cuda_fail(TH_UNSUPPORTED, "dim: expected a size under 2^32 on a GPU, got %" PRId64,
                 with->length);
  }
  th_gpu_zero(with->merged, (size_t)lanes * sizeof(entry));
  th_launch_each(module, "measure_repeats", lanes * with->length, with);
  th_launch_each(module, "give_mode", lanes, with);
}

th_status th_cuda_sort(const th_plan *plan, const th_order_task *task) {
  th_module *module = th_typed_module("order.cu", plan->type[2]);
  const int64_t length = plan->lane_size[2];
  const int64_t kept = task->mode ? length : task->skipped + plan->lane_size[0];
  const int64_t tiles = (length - 1) / TILE + 1;
  const int64_t run = th_smaller(TILE, kept);
  const int64_t left = (tiles - 1) * run + th_smaller(length - (tiles - 1) * TILE, run);
  TH_ROOM(one);
  TH_ROOM(other);
  order_arguments with = {.source_length = length,
                          .length = left,
                          .run = run,
                          .kept = kept,
                          .skipped = task->skipped,
                          .along = {plan->lane_step[0], plan->lane_step[1], plan->lane_step[2]},
                          .entries = th_room_take(&one, plan->count * left, sizeof(entry)),
                          .descending = task->descending};
  if (tiles > 1 || task->mode) {
    with.merged = th_room_take(&other, plan->count * left, sizeof(entry));
  }
  th_make_walk(&with.lanes, plan, 3, NULL);
  th_launch(module, "sort_tiles", plan->count * tiles, th_threads_sharing(length), &with);
  while (with.run < with.length && !th_is_failing()) {
    th_launch_each(module, "merge_runs", plan->count * with.length, &with);
    entry *merged = with.merged;
    with.merged = with.entries;
    with.entries = merged;
    with.length = merged_length(with.length, with.run, kept);
    with.run = th_smaller(2 * with.run, kept);
  }
  if (task->mode) {
    give_mode(module, &with);
  } else {
    th_launch_each(module, "give_ranks", plan->count * plan->lane_size[0], &with);
  }
  return th_settle(TH_OK);
}
