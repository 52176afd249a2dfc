/* The codecs of png.c and jpeg.c. */
#ifndef TH_IMAGE_CODEC_H
#define TH_IMAGE_CODEC_H

#include "decoding.h"

th_status png_decode(decoding *job);
th_status jpeg_decode(decoding *job);
th_status png_encode(th_tensor *file, const th_tensor *pixels);
th_status jpeg_encode(th_tensor *file, const th_tensor *pixels, int quality);

#endif
