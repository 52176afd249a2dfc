#include "decoding.h"

#include "lanes.h"

th_status decoding_prepare(const decoding *job, double most_pixels) {
  const double count = (double)job->height * (double)job->width;
  if (count > TH_MAX_PIXELS) {
    return th_fail(TH_IO_ERROR, "expected at most 2^28 pixels, got %" PRId64 "x%" PRId64,
                   job->width, job->height);
  }
  if (count > most_pixels && !job->only_sizes) {
    return th_fail(TH_IO_ERROR, "expected data for %" PRId64 "x%" PRId64 " pixels, got %zu bytes",
                   job->width, job->height, job->length);
  }
  const int64_t sizes[] = {job->channels, job->height, job->width, job->depth};
  const int64_t still[] = {0, 0, 0, 0};
  return th_resize(job->pixels, 4, sizes, job->only_sizes ? still : NULL);
}

static inline void deal(uint8_t *restrict to, const uint8_t *restrict row, int64_t plane,
                        int64_t width, int64_t channels, int64_t depth) {
  for (int64_t x = 0; x < width; x++) {
    for (int64_t channel = 0; channel < channels; channel++) {
      for (int64_t byte = 0; byte < depth; byte++) {
        to[channel * plane + x * depth + byte] = row[(x * channels + channel) * depth + byte];
      }
    }
  }
}

VECTORISED static void store_row(const decoding *job, uint8_t *to, const uint8_t *row) {
  const int64_t plane = job->pixels->stride[0];
  /* With constants, the common layouts become shuffles. */
  switch (job->depth == 1 ? job->channels : 0) {
    case 1: deal(to, row, plane, job->width, 1, 1); break;
    case 3: deal(to, row, plane, job->width, 3, 1); break;
    case 4: deal(to, row, plane, job->width, 4, 1); break;
    default: deal(to, row, plane, job->width, job->channels, job->depth);
  }
}

void decoding_store_row(const decoding *job, int64_t y, const uint8_t *row) {
  store_row(job, (uint8_t *)th_tensor_data(job->pixels) + y * job->width * job->depth, row);
}
