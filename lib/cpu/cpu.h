/* The CPU's kernels, and what they share. th_kernels describes each. */
#ifndef TH_CPU_H
#define TH_CPU_H

#include <stdalign.h>

#include "core/kernels.h"
#include "cpu/loops/loops.h"
#include "cpu/walk.h"

/* The loops of the level in use. */
extern const th_loops *th_cpu_loops;
/* Work on this many bytes or more writes its result past the cache. */
extern int64_t th_cpu_streaming_bytes;
extern const th_allocator th_cpu_allocator;
/* Returns the blocks that are kept for reuse to the system. */
void th_cpu_empty_cache(void);
/* Whether bytes that are about to be written lie in new memory that is in no cache. */
bool th_cpu_claim_cold(const char *data, int64_t bytes);
extern const th_factorisations th_cpu_factorisations;
extern const th_layer_kernels th_cpu_layers;

/* Strided operands, and those of another type, pass through blocks that stay in the first cache. */
enum { TH_BLOCK = 1024, TH_LONGEST_RUN = 1 << 30 };
typedef struct th_block {
  alignas(64) th_scalar elements[TH_BLOCK];
} th_block;

/* Declares working memory: an empty Byte temporary, for th_allocate. */
#define TH_SCRATCH(name) TH_TYPED_TEMPORARY(name, TH_BYTE, &(th_tensor){.device = th_cpu()})

/* With a constant size each branch is one move, and the others fold away. */
TH_INLINE void th_copy_element(void *to, const void *from, int64_t bytes) {
  if (bytes == 4) {
    memcpy(to, from, 4);
  } else if (bytes == 8) {
    memcpy(to, from, 8);
  } else if (bytes == 2) {
    memcpy(to, from, 2);
  } else {
    memcpy(to, from, 1);
  }
}

/* How many of `count` packed elements come before a cache line starts. In foreign memory that is
 * not aligned to its elements, none ever does. */
static inline int64_t th_elements_to_line(const char *data, int64_t bytes, int64_t count) {
  const int64_t gap = (int64_t)(-(uintptr_t)data % TH_LINE_BYTES);
  return gap % bytes == 0 ? th_smaller(count, gap / bytes) : count;
}

/* The units that it takes to cover a positive length. */
static inline int64_t th_covering(int64_t length, int64_t unit) { return (length - 1) / unit + 1; }

static inline int64_t th_whole_lines(int64_t bytes) {
  return th_covering(bytes, TH_LINE_BYTES) * TH_LINE_BYTES;
}

/* Such a plan takes less time to do than to walk. */
static inline bool th_is_one_short_run(const th_plan *plan) {
  return plan->rank == 1 && plan->count <= TH_BLOCK;
}

static inline bool th_is_packed(th_type wanted, th_type type, int64_t step) {
  return type == wanted && step == th_bytes(type);
}

/* `count` elements as a packed array of the wanted type: themselves, or a copy in `block`. */
static inline const void *th_pack(th_block *block, th_type wanted, th_type type, const char *data,
                                  int64_t step, int64_t count) {
  if (th_is_packed(wanted, type, step)) {
    return data;
  }
  th_cpu_loops->cast[wanted][type]((char *)block, th_bytes(wanted), data, step, count);
  return block;
}

static inline void th_unpack(th_type type, char *data, int64_t step, th_type packed_type,
                             const void *packed, int64_t count) {
  th_cpu_loops->cast[type][packed_type](data, step, packed, th_bytes(packed_type), count);
}

/* The loop that takes operands of these types and steps as they are, or NULL. */
th_map_loop *th_cpu_packed_loop(const th_map_task *task, const th_type *types, const int64_t *step);
/* Evaluates a formula along one run of the result and the inputs, which have these types. */
void th_cpu_map_run(const th_map_task *task, const th_type *types, char *const *data,
                    const int64_t *step, int64_t count);

/* Fills a plan in order from `produce`, which writes the next `count` elements of `type`. */
typedef void th_producer(th_scalar *elements, int64_t count, void *context);
void th_cpu_generate(const th_plan *plan, th_type type, th_producer *produce, void *context);

void th_cpu_copy(const th_plan *plan);
void th_cpu_map(const th_plan *plan, const th_map_task *task);
th_status th_cpu_fuse(const th_plan *plan, const th_fused_task *task);
void th_cpu_sequence(const th_plan *plan, double first, double span, double parts);
void th_cpu_reduce_all(const th_plan *plan, const th_reduce_task *task, th_scalar *total);
void th_cpu_reduce(const th_plan *plan, const th_reduce_task *task);
void th_cpu_scan(const th_plan *plan, const th_reduce_task *task);
void th_cpu_extremes(const th_plan *plan, bool least);
void th_cpu_histogram(const th_plan *plan, double low, double high);
th_status th_cpu_order(const th_plan *plan, const th_order_task *task);
void th_cpu_gather(const th_plan *plan, int64_t step);
void th_cpu_scatter(const th_plan *plan, int64_t step, bool accumulate);
void th_cpu_masked_move(const th_plan *plan, char *packed, bool to_packed);
th_status th_cpu_multiply(const th_product_task *task);
/* For a Float task with packed rows in its result. Returns whether it took the task. */
bool th_multiply_by_onednn(const th_product_task *task);
/* One matrix with packed rows in its result, on this thread and with no memory but the stack. */
void th_multiply_without_room(const th_product_task *task);
void th_cpu_mend_distances(const th_tensor *squares, const th_tensor *a, const th_tensor *b,
                           const th_tensor *bounds);
th_status th_cpu_fourier(const struct th_fourier_task *task);
th_status th_cpu_multiply_mixed(const th_product_task *task, th_type a_type, th_type b_type);
void th_cpu_draw(const th_plan *plan, th_generator *generator, const th_draw_task *task);
void th_cpu_draw_numbers(double *values, int64_t count, th_generator *generator,
                         const th_draw_task *task);
void th_cpu_randperm(th_tensor *result, th_generator *generator);
th_status th_cpu_multinomial(th_tensor *indices, th_generator *generator, const th_tensor *weights,
                             bool replace);
th_status th_cpu_alias_setup(th_tensor *aliases, th_tensor *weights);
void th_cpu_alias_draw(th_tensor *indices, th_generator *generator, const th_tensor *aliases,
                       const th_tensor *thresholds);

#endif
