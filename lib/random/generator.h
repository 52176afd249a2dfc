/* The Mersenne Twister MT19937. */
#ifndef TH_RANDOM_GENERATOR_H
#define TH_RANDOM_GENERATOR_H

#include "core/status.h"
#include "th/random.h"

enum { TH_TWISTER_WORDS = 624 };

struct th_generator {
  int64_t seed;
  int next; /* The words from `next` to `end` are yet to be used. */
  int end;
  uint32_t words[TH_TWISTER_WORDS];
  /* Normals come in pairs. These are the two uniforms and the radius of the last pair. */
  double normal_angle, normal_uniform, normal_radius;
  bool normal_kept;
};

static inline uint32_t th_twisted(uint32_t word, uint32_t following, uint32_t far) {
  const uint32_t mixed = (word & 0x80000000U) | (following & 0x7FFFFFFFU);
  return far ^ (mixed >> 1U) ^ (-(following & 1U) & 0x9908B0DFU);
}

/* In three stretches, so that no index wraps and the loops vectorise at the caller's level. */
static inline void th_twist(th_generator *generator) {
  enum { WORDS = TH_TWISTER_WORDS, REACH = 397 };
  uint32_t *words = generator->words;
  for (int i = 0; i < WORDS - REACH; i++) {
    words[i] = th_twisted(words[i], words[i + 1], words[i + REACH]);
  }
  for (int i = WORDS - REACH; i < WORDS - 1; i++) {
    words[i] = th_twisted(words[i], words[i + 1], words[i + REACH - WORDS]);
  }
  words[WORDS - 1] = th_twisted(words[WORDS - 1], words[0], words[REACH - 1]);
  generator->next = 0;
  generator->end = WORDS;
}

static inline uint32_t th_temper(uint32_t word) {
  word ^= word >> 11U;
  word ^= (word << 7U) & 0x9D2C5680U;
  word ^= (word << 15U) & 0xEFC60000U;
  return word ^ (word >> 18U);
}

static inline uint32_t th_next(th_generator *generator) {
  if (generator->next == generator->end) {
    th_twist(generator);
  }
  return th_temper(generator->words[generator->next++]);
}

static inline double th_next_uniform(th_generator *generator) {
  return th_next(generator) * 0x1p-32;
}

/* A range wider than one draw takes two. */
static inline uint64_t th_next_below(th_generator *generator, uint64_t range) {
  const uint64_t first = th_next(generator);
  return (range > UINT64_C(1) << 32U ? first << 32U | th_next(generator) : first) % range;
}

/* The generator as, and from, the bytes in which it is saved. */
void th_encode_state(void *bytes, const th_generator *generator);
th_status th_decode_state(th_generator *generator, const void *bytes);

#endif
