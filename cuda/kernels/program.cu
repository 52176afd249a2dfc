/* Element-wise steps: a copy, a formula or a fused function.
 *
 * The host writes `slots`, with a field for each operand, `evaluate`, STEPS, OPERANDS and
 * EACH_OPERAND(X), which is X(number, type, whether it is read, whether it is written) for each.
 * With ADDS, several positions share an element of the result, which is also operand 1. */

PROGRAM_ARGUMENTS(STEPS);

#define READ(i, type, reads, writes) \
  if (reads) {                       \
    v.v##i = *(const type *)at[i];   \
  }
#define WRITE(i, type, reads, writes) \
  if (writes) {                       \
    *(type *)at[i] = v.v##i;          \
  }

TH_INLINE void take_one(const program_arguments *with, int64_t position) {
  char *at[OPERANDS];
  slots v;
  locate(at, &with->elements, OPERANDS, position);
  EACH_OPERAND(READ)
#if ADDS
  v.v1 = 0;
  evaluate(&v, with->numbers);
  add_atomically(RESULT_TYPE, at[0], &v.v0);
#else
  evaluate(&v, with->numbers);
  EACH_OPERAND(WRITE)
#endif
}

KERNEL(strided, program_arguments) {
  EACH(position, with.elements.count) {
    take_one(&with, position);
  }
}

#define PACK_TYPE(i, type, reads, writes)                                                \
  typedef struct __attribute__((aligned(sizeof(type) < 4 ? PACK * sizeof(type) : 16))) { \
    type elements[PACK];                                                                 \
  } pack##i;
EACH_OPERAND(PACK_TYPE)

/* Wide reads and writes are what fills the memory bus. */
KERNEL(packed, program_arguments) {
  EACH(left, with.elements.count % PACK) {
    take_one(&with, with.elements.count - 1 - left);
  }
  EACH(position, with.elements.count / PACK) {
#define READ_PACK(i, type, reads, writes)                      \
  pack##i p##i;                                                \
  if (reads) {                                                 \
    p##i = ((const pack##i *)with.elements.data[i])[position]; \
  }
    EACH_OPERAND(READ_PACK)
    UNROLLED
    for (int k = 0; k < PACK; k++) {
      slots v;
#define FROM_PACK(i, type, reads, writes) \
  if (reads) {                            \
    v.v##i = p##i.elements[k];            \
  }
      EACH_OPERAND(FROM_PACK)
      evaluate(&v, with.numbers);
#define INTO_PACK(i, type, reads, writes) \
  if (writes) {                           \
    p##i.elements[k] = v.v##i;            \
  }
      EACH_OPERAND(INTO_PACK)
    }
#define WRITE_PACK(i, type, reads, writes)               \
  if (writes) {                                          \
    ((pack##i *)with.elements.data[i])[position] = p##i; \
  }
    EACH_OPERAND(WRITE_PACK)
  }
}
