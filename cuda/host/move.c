/* Selection by index and by mask, and histograms. */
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

void th_cuda_screen(const th_plan *plan, const th_index_rule *rule) {
  screen_arguments with = {.rule = {rule->low, rule->high, rule->spared, rule->whole, ""},
                           .found = th_gpu_bad_index()};
  (void)snprintf(with.rule.name, sizeof with.rule.name, "%s", rule->name);
  th_make_walk(&with.elements, plan, 2, NULL);
  th_launch_each(th_typed_module("move.cu", plan->type[1]), "screen", plan->count, &with);
}
