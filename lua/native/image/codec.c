/* Chooses the codec. */
#include "codec.h"

th_status th_image_decode(th_tensor *pixels, const th_tensor *file, th_codec codec,
                          bool only_sizes) {
  TH_TRY(th_check_storage(file));
  decoding job = {th_tensor_data(file), (size_t)file->count, only_sizes, pixels, 0, 0, 0, 1};
  return codec == TH_PNG ? png_decode(&job) : jpeg_decode(&job);
}

th_status th_image_encode(th_tensor *file, const th_tensor *pixels, th_codec codec, int quality) {
  TH_TRY(th_check_storage(pixels));
  return codec == TH_PNG ? png_encode(file, pixels) : jpeg_encode(file, pixels, quality);
}
