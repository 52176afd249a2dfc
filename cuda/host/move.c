/* Selection by index and by mask, histograms and sorting. */
#include "kernels.h"

static void move_by_index(const char *name, const th_plan *plan, int64_t step) {
  move_arguments with = {.slice_step = step};
  th_make_walk(&with.elements, plan, 3, NULL);
  th_launch_each(th_typed_module("move.cu", plan->type[0]), name, plan->count, &with);
}

void th_cuda_gather(const th_plan *plan, int64_t step) { move_by_index("gather", plan, step); }

void th_cuda_scatter(const th_plan *plan, int64_t step, bool accumulate) {
  move_by_index(accumulate ? "scatter_add" : "scatter", plan, step);
}

void th_cuda_masked_move(const th_plan *plan, char *packed, bool to_packed) {
  TH_ROOM(ranks);
  move_arguments with = {.packed = packed,
                         .ranks = th_room_take(&ranks, plan->count, sizeof(int64_t))};
  th_cuda_count_up(ranks.data, plan, 1);
  th_make_walk(&with.elements, plan, 2, NULL);
  th_launch_each(th_typed_module("move.cu", plan->type[0]), to_packed ? "collect" : "distribute",
                 plan->count, &with);
}

void th_cuda_histogram(const th_plan *plan, double low, double high) {
  histogram_arguments with = {.length = plan->lane_size[1],
                              .along = plan->lane_step[1],
                              .bins = plan->lane_size[0],
                              .bin_step = plan->lane_step[0],
                              .low = low,
                              .high = high};
  th_make_walk(&with.lanes, plan, 2, NULL);
  th_launch_each(th_typed_module("move.cu", plan->type[1]), "histogram", plan->count * with.length,
                 &with);
}

th_status th_cuda_sort(const th_plan *plan, const th_order_task *task) {
  th_module *module = th_typed_module("order.cu", plan->type[2]);
  const int64_t count = plan->count * plan->lane_size[2];
  TH_ROOM(one);
  TH_ROOM(other);
  order_arguments with = {.length = plan->lane_size[2],
                          .wanted = plan->lane_size[0],
                          .skipped = task->skipped,
                          .along = {plan->lane_step[0], plan->lane_step[1], plan->lane_step[2]},
                          .entries = th_room_take(&one, count, sizeof(entry)),
                          .merged = th_room_take(&other, count, sizeof(entry)),
                          .descending = task->descending};
  th_make_walk(&with.lanes, plan, 3, NULL);
  th_launch_each(module, "make_keys", count, &with);
  for (with.run = 1; with.run < with.length && !th_is_failing(); with.run *= 2) {
    th_launch_each(module, "merge_runs", count, &with);
    entry *merged = with.merged;
    with.merged = with.entries;
    with.entries = merged;
  }
  th_launch_each(module, task->mode ? "give_mode" : "give_ranks", plan->count * with.wanted, &with);
  return th_settle(TH_OK);
}
