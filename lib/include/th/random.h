/* Random numbers from a Mersenne Twister. One generator serves one thread at a time. */
#ifndef TH_RANDOM_H
#define TH_RANDOM_H

#include "th/tensor.h"

enum { TH_GENERATOR_STATE_BYTES = 5048 };

typedef struct th_generator th_generator;

/* The comments name the parameters `a` and `b`. */
typedef enum th_distribution {
  TH_RANDOM_BITS,    /* Non-negative integers that the element type holds exactly. */
  TH_RANDOM_INTEGER, /* lowest, highest */
  TH_UNIFORM,        /* low, high */
  TH_NORMAL,         /* mean, deviation */
  TH_LOG_NORMAL,     /* mean and deviation of the logarithm */
  TH_EXPONENTIAL,    /* rate */
  TH_CAUCHY,         /* median, scale */
  TH_GEOMETRIC,      /* probability of going on */
  TH_BERNOULLI,      /* probability of 1 */
} th_distribution;

/* A generator that is seeded from the system. */
TH_API th_status th_generator_new(th_generator **generator);
/* Accepts NULL. */
TH_API void th_generator_free(th_generator *generator);
/* Only the low 32 bits shape the stream. */
TH_API void th_generator_seed(th_generator *generator, int64_t seed);
TH_API th_status th_generator_reseed(th_generator *generator);
TH_API int64_t th_generator_initial_seed(const th_generator *generator);
/* The state is a Byte tensor of TH_GENERATOR_STATE_BYTES. */
TH_API th_status th_generator_get_state(th_tensor *state, const th_generator *generator);
TH_API th_status th_generator_set_state(th_generator *generator, const th_tensor *state);

TH_API th_status th_draw(double *value, th_generator *generator, th_distribution distribution,
                         double a, double b);
/* Fills in row-major order, with the values that th_draw would give one by one. */
TH_API th_status th_draw_fill(th_tensor *tensor, th_generator *generator,
                              th_distribution distribution, double a, double b);
/* The same, after resizing. */
TH_API th_status th_draw_sized(th_tensor *result, th_generator *generator, int rank,
                               const int64_t *sizes, th_distribution distribution, double a,
                               double b);
/* Zeros and ones, from a real tensor that has a probability for each element. */
TH_API th_status th_bernoulli(th_tensor *tensor, th_generator *generator,
                              const th_tensor *probabilities);
TH_API th_status th_randperm(th_tensor *result, th_generator *generator, int64_t count);
/* Samples positions from a vector of weights, or from each row of a matrix. */
TH_API th_status th_multinomial(th_tensor *indices, th_generator *generator,
                                const th_tensor *weights, int64_t samples, bool replace);
/* Walker's alias method: a table that is set up once, and then costs two draws a sample. */
TH_API th_status th_alias_setup(th_tensor *aliases, th_tensor *thresholds,
                                const th_tensor *weights);
TH_API th_status th_alias_draw(th_tensor *indices, th_generator *generator,
                               const th_tensor *aliases, const th_tensor *thresholds);

#endif
