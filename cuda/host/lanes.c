/* Reductions, extremes and scans: how they are shared among threads. */
#include "kernels.h"

static const struct {
  int tensors;
  const char *identity, *combine, *term;
} reductions[] = {
#define TH_REDUCTION(name, types, tensors, identity, combine, term) \
  {tensors, #identity, #combine, #term},
#include "core/reductions.def"
};

typedef struct lane_key {
  int8_t reduction, first_type, second_type;
  bool locates, scans;
} lane_key;

static void write_lanes(FILE *source, const void *key) {
  const lane_key *own = key;
  th_write_element_type(source, th_wide_type(own->first_type), true);
  (void)fprintf(
      source,
      "#define FIRST_TYPE %s\n#define SECOND_TYPE %s\n#define TENSORS %d\n#define IDENTITY %s\n"
      "#define COMBINE %s\n#define TERM (th_element)(%s)\n#define LOCATES %d\n#define SCANS %d\n"
      "#include \"lanes.cu\"\n",
      th_type_constant(own->first_type), th_type_constant(own->second_type),
      reductions[own->reduction].tensors, reductions[own->reduction].identity,
      reductions[own->reduction].combine, reductions[own->reduction].term, own->locates,
      own->scans);
}

static int power_of_two_to(int64_t count, int most) {
  int power = 1;
  while (power < most && power < count) {
    power *= 2;
  }
  return power;
}

static void launch(th_module *module, const char *name, const lane_arguments *with) {
  const int threads = th_threads_sharing(th_smaller(with->lane_count, MAX_THREADS) * with->members);
  th_launch(module, name, ((with->lane_count - 1) / (threads / with->members) + 1) * with->parts,
            threads, with);
}

/* The numbers are the same for every card, so that results are. */
static void share_out(lane_arguments *with, bool scans) {
  enum { TERMS_EACH = 8, BUSY_BLOCKS = 1024, WARP = 32 };
  const int side_by_side = with->interleaved ? power_of_two_to(with->lane_count, WARP) : 1;
  const int64_t wanted =
      with->interleaved || with->length > WARP ? with->length / TERMS_EACH : with->length;
  with->members =
      power_of_two_to(!with->interleaved && with->length > WARP && wanted < WARP ? WARP : wanted,
                      MAX_THREADS / side_by_side);
  const int64_t blocks = (with->lane_count - 1) / (MAX_THREADS / with->members) + 1;
  const int64_t parts = th_smaller((scans ? MAX_THREADS : BUSY_BLOCKS) / blocks,
                                   with->length / ((int64_t)2 * TERMS_EACH * with->members));
  with->part_length =
      parts < 2 ? with->length : ((with->length - 1) / parts / with->members + 1) * with->members;
  with->parts = (with->length - 1) / with->part_length + 1;
}

static void run(lane_key key, lane_arguments *with) {
  th_module *module = th_module_for(write_lanes, &key, sizeof key);
  share_out(with, key.scans);
  TH_ROOM(partials);
  if (with->parts > 1) {
    with->partials = th_room_take(&partials, with->lane_count * with->parts, 2 * sizeof(th_scalar));
    launch(module, "reduce", with);
  }
  if (with->parts > 1 && !key.scans) {
    with->from_partials = true;
    with->interleaved = false;
    with->length = with->part_length = with->parts;
    with->parts = 1;
    with->members = power_of_two_to(with->length, MAX_THREADS);
  }
  launch(module, key.scans ? "scan" : "reduce", with);
}

/* `order` has the plan's operand for each of FIRST, SECOND, RESULT and INDICES. */
static void run_along(lane_key key, const th_plan *plan, const int *order, const double *numbers,
                      bool least) {
  const int first = order[FIRST];
  lane_arguments with = {
      .lane_count = plan->count,
      .length = plan->lane_size[first],
      .numbers = {numbers[0], numbers[1]},
      .result_type = plan->type[order[RESULT]],
      .interleaved = plan->count > 1 && plan->step[0][first] < plan->lane_step[first],
      .least = least};
  th_make_walk(&with.lanes, plan, LANE_OPERANDS, order);
  for (int i = 0; i < LANE_OPERANDS; i++) {
    with.along[i] = order[i] >= 0 ? plan->lane_step[order[i]] : 0;
  }
  key.first_type = (int8_t)plan->type[first];
  key.second_type = (int8_t)plan->type[order[SECOND]];
  run(key, &with);
}

/* Takes all the plan's elements as one lane. */
static void run_whole(lane_key key, const th_plan *plan, int first, int second,
                      const double *numbers, void *result) {
  lane_arguments with = {.lane_count = 1,
                         .length = plan->count,
                         .along = {plan->step[0][first], plan->step[0][second], sizeof(th_scalar)},
                         .numbers = {numbers[0], numbers[1]},
                         .result_type = th_wide_type(plan->type[first]),
                         .whole = plan->rank > 1};
  th_make_walk(&with.lanes, plan, LANE_OPERANDS, (int[]){first, second, -1, -1});
  with.lanes.data[RESULT] = result;
  key.first_type = (int8_t)plan->type[first];
  key.second_type = (int8_t)plan->type[second];
  run(key, &with);
}

static const double no_numbers[2];

void th_cuda_reduce_all(const th_plan *plan, const th_reduce_task *task, th_scalar *total) {
  TH_ROOM(result);
  run_whole((lane_key){.reduction = (int8_t)task->reduction}, plan, 0, plan->operands - 1,
            task->numbers, th_room_take(&result, 1, sizeof *total));
  th_gpu_read(total, result.data, sizeof *total);
}

void th_cuda_count_up(int64_t *sums, const th_plan *plan, int operand) {
  run_whole((lane_key){.reduction = TH_REDUCTION_sum, .scans = true}, plan, operand, operand,
            no_numbers, sums);
}

void th_cuda_reduce(const th_plan *plan, const th_reduce_task *task) {
  run_along((lane_key){.reduction = (int8_t)task->reduction}, plan,
            (int[]){1, plan->operands - 1, 0, -1}, task->numbers, false);
}

void th_cuda_scan(const th_plan *plan, const th_reduce_task *task) {
  run_along((lane_key){.reduction = (int8_t)task->reduction, .scans = true}, plan,
            (int[]){1, 1, 0, -1}, no_numbers, false);
}

void th_cuda_extremes(const th_plan *plan, bool least) {
  run_along((lane_key){.reduction = TH_REDUCTION_sum, .locates = true}, plan, (int[]){2, 2, 0, 1},
            no_numbers, least);
}
