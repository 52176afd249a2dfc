#include "random/generator.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

enum { WORDS = TH_TWISTER_WORDS };

void th_generator_seed(th_generator *generator, int64_t seed) {
  *generator = (th_generator){.seed = seed, .words = {(uint32_t)seed}};
  for (uint32_t i = 1; i < WORDS; i++) {
    const uint32_t before = generator->words[i - 1];
    generator->words[i] = 1812433253U * (before ^ (before >> 30U)) + i;
  }
}

th_status th_generator_reseed(th_generator *generator) {
  uint32_t seed = 0;
  if (getentropy(&seed, sizeof seed) != 0) {
    return th_fail_errno("cannot get a seed from", "getentropy");
  }
  th_generator_seed(generator, seed);
  return TH_OK;
}

th_status th_generator_new(th_generator **generator) {
  th_generator seeded;
  TH_TRY(th_generator_reseed(&seeded));
  th_generator *made = malloc(sizeof *made);
  if (made == NULL) {
    return th_fail(TH_EXHAUSTED, "not enough memory for a generator");
  }
  *made = seeded;
  *generator = made;
  return TH_OK;
}

void th_generator_free(th_generator *generator) { free(generator); }

int64_t th_generator_initial_seed(const th_generator *generator) { return generator->seed; }

/* Torch7's layout. `left` is one more than the words that are yet to be used. */
typedef struct saved_state {
  int64_t seed;
  int32_t left;
  int32_t seeded;
  uint64_t next;
  uint64_t words[WORDS];
  double normal_angle, normal_uniform, normal_radius;
  int32_t normal_kept;
  int32_t padding;
} saved_state;
_Static_assert(sizeof(saved_state) == TH_GENERATOR_STATE_BYTES, "the saved layout is fixed");

void th_encode_state(void *bytes, const th_generator *generator) {
  saved_state state = {.seed = generator->seed,
                       .left = generator->end - generator->next + 1,
                       .seeded = 1,
                       .next = (uint64_t)generator->next,
                       .normal_angle = generator->normal_angle,
                       .normal_uniform = generator->normal_uniform,
                       .normal_radius = generator->normal_radius,
                       .normal_kept = generator->normal_kept};
  for (int i = 0; i < WORDS; i++) {
    state.words[i] = generator->words[i];
  }
  memcpy(bytes, &state, sizeof state);
}

th_status th_decode_state(th_generator *generator, const void *bytes) {
  saved_state state;
  memcpy(&state, bytes, sizeof state);
  if (state.seeded != 1 || state.left < 1 || state.next > WORDS ||
      state.left - 1 > WORDS - (int)state.next) {
    return th_fail(TH_BAD_ARGUMENT, "state: expected that of a generator, got other bytes");
  }
  *generator = (th_generator){.seed = state.seed,
                              .next = (int)state.next,
                              .end = (int)state.next + state.left - 1,
                              .normal_angle = state.normal_angle,
                              .normal_uniform = state.normal_uniform,
                              .normal_radius = state.normal_radius,
                              .normal_kept = state.normal_kept != 0};
  for (int i = 0; i < WORDS; i++) {
    generator->words[i] = (uint32_t)state.words[i];
  }
  return TH_OK;
}
