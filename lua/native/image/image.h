/* image: codecs and interpolation. Every tensor is contiguous, and on the CPU. */
#ifndef TH_IMAGE_H
#define TH_IMAGE_H

#include <th.h>

typedef enum th_codec { TH_PNG, TH_JPEG } th_codec;

enum { TH_MAX_PIXELS = 268435456 };

/* Gives `pixels` the sizes channels x height x width x bytes, of which the high one comes first.
 * With `only_sizes`, they all show one element. */
TH_API th_status th_image_decode(th_tensor *pixels, const th_tensor *file, th_codec codec,
                                 bool only_sizes);
/* `pixels` is height x width x channels of bytes. */
TH_API th_status th_image_encode(th_tensor *file, const th_tensor *pixels, th_codec codec,
                                 int quality);

typedef enum th_interpolation { TH_SIMPLE, TH_BILINEAR, TH_BICUBIC, TH_LANCZOS } th_interpolation;

/* Stretches the columns of a matrix to the result's. Both are Float, Double or Byte. Bytes are
 * summed as floats, and rounded into 0 to 255. */
TH_API th_status th_image_resample(th_tensor *result, const th_tensor *source,
                                   th_interpolation mode);
/* Reads the Double planes of `source` at 2 x height x width Float `positions` of (y, x). One that
 * is more than `margin` outside gives `pad`. */
TH_API th_status th_image_sample(th_tensor *result, const th_tensor *source,
                                 const th_tensor *positions, th_interpolation mode, double margin,
                                 double pad);

#endif
