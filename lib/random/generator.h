/* The Mersenne Twister MT19937, and the distributions that are drawn from it. */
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

void th_twist(th_generator *generator);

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

th_status th_check_distribution(th_distribution distribution, double a, double b);
/* Any distribution but TH_RANDOM_BITS, which depends on the element type. */
void th_sample(double *values, int64_t count, th_generator *generator, th_distribution distribution,
               double a, double b);

#endif
