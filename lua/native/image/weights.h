/* Interpolation weights. */
#ifndef TH_IMAGE_WEIGHTS_H
#define TH_IMAGE_WEIGHTS_H

/* Catmull-Rom's, for the four neighbours of a position `t` past the second. */
static inline void cubic_weights(double *weights, double t) {
  weights[0] = 0.5 * t * (t * (2 - t) - 1);
  weights[1] = 1 + 0.5 * t * t * (3 * t - 5);
  weights[2] = 0.5 * t * (1 + t * (4 - 3 * t));
  weights[3] = 0.5 * t * t * (t - 1);
}

#endif
