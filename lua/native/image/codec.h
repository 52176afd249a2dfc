/* What the codecs share. */
#ifndef TH_IMAGE_CODEC_H
#define TH_IMAGE_CODEC_H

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
th_status codec_prepare(const decoding *job, double most_pixels);
/* Deals one interleaved row out to the planes. */
void codec_store_row(const decoding *job, int64_t y, const uint8_t *row);

th_status png_decode(decoding *job);
th_status jpeg_decode(decoding *job);
th_status png_encode(th_tensor *file, const th_tensor *pixels);
th_status jpeg_encode(th_tensor *file, const th_tensor *pixels, int quality);

#endif
