/* Where every decoder puts its pixels. */
#ifndef TH_IMAGE_DECODING_H
#define TH_IMAGE_DECODING_H

#include "core/status.h"
#include "image.h"

typedef struct decoding {
  const uint8_t *bytes;
  size_t length;
  bool only_sizes;
  th_tensor *pixels;
  int64_t channels, height, width, depth; /* The depth is the bytes in a sample. */
} decoding;

/* Checks the sizes, of which a whole file could hold `most_pixels`, and makes room. */
th_status decoding_prepare(const decoding *job, double most_pixels);
/* Deals one interleaved row out to the planes. */
void decoding_store_row(const decoding *job, int64_t y, const uint8_t *row);

#endif
