/* Each row of the result is a weighted sum of whole rows of the source. Positions are found in
 * single precision, as Torch7 found them. */
#include <string.h>

#include "core/status.h"
#include "image.h"
#include "lanes.h"
#include "weights.h"

enum { LISTED = 4 };

/* Rows `first` to `last`. Of a long run, the last listed weight is the last row's, and the one
 * before it serves all between. */
typedef struct taps {
  int64_t first, last;
  double weights[LISTED];
  double divisor;
} taps;

static inline double weight_of(const taps *row, int64_t position) {
  const int64_t nth = position - row->first;
  return row->weights[nth < LISTED - 1 ? nth : position == row->last ? LISTED - 1 : LISTED - 2];
}

static taps single(int64_t position) { return (taps){position, position, {1}, 1}; }

static int64_t at_most(int64_t value, int64_t limit) { return value < limit ? value : limit; }

static taps area(int64_t index, int64_t from, int64_t to) {
  const float scale = (float)from / (float)to;
  const float start = (float)index * scale;
  const float end = (float)(index + 1) * scale;
  const int64_t first = at_most((int64_t)start, from - 1);
  const int64_t past = (int64_t)end;
  const float head = 1 - (start - (float)(int64_t)start);
  const float tail = end - (float)past;
  const bool has_tail = past < from && past > first && tail > 0;
  taps row = {first, has_tail ? past : at_most(past, from) - 1, {head, 1, 1, 1}, 0};
  row.last = row.last < first ? first : row.last;
  if (has_tail) {
    row.weights[at_most(row.last - first, LISTED - 1)] = tail;
  }
  return row;
}

static taps interpolated(th_interpolation mode, int64_t index, int64_t from, int64_t to) {
  const float position = (float)index * ((float)(from - 1) / (float)(to - 1));
  const int64_t before = at_most((int64_t)position, from - 2);
  const float t = position - (float)before;
  if (mode == TH_BILINEAR) {
    return (taps){before, before + 1, {1 - t, t}, 0};
  }
  double w[LISTED];
  cubic_weights(w, t);
  /* A neighbour beyond an end lies on the line through the two inside. */
  const bool at_start = before == 0;
  const bool at_end = before + 2 == from;
  w[1] += (at_start ? 2 * w[0] : 0) - (at_end ? w[3] : 0);
  w[2] += (at_end ? 2 * w[3] : 0) - (at_start ? w[0] : 0);
  const int64_t last = before + 2 - at_end;
  return at_start ? (taps){before, last, {w[1], w[2], w[3]}, 1}
                  : (taps){before - 1, last, {w[0], w[1], w[2], w[3]}, 1};
}

/* A divisor of 0 stands for the sum of the weights. */
static taps taps_for(th_interpolation mode, int64_t index, int64_t from, int64_t to) {
  if (from == to) {
    return single(index);
  }
  if (mode == TH_SIMPLE) {
    return single(at_most((int64_t)((float)index * ((float)from / (float)to)), from - 1));
  }
  if (mode == TH_BILINEAR && to < from) {
    return area(index, from, to);
  }
  return from == 1 || index == to - 1 ? single(from - 1) : interpolated(mode, index, from, to);
}

#define DEFINE_BLEND(name, real)                                                                 \
  VECTORISED static void name(void *result, const void *plane, int64_t width, const taps *row) { \
    real *restrict sums = result;                                                                \
    real total = 0;                                                                              \
    for (int64_t position = row->first; position <= row->last; position++) {                     \
      const real *restrict line = (const real *)plane + position * width;                        \
      const real weight = (real)weight_of(row, position);                                        \
      const bool is_first = position == row->first;                                              \
      for (int64_t x = 0; x < width; x++) {                                                      \
        sums[x] = is_first ? weight * line[x] : sums[x] + weight * line[x];                      \
      }                                                                                          \
      total += weight;                                                                           \
    }                                                                                            \
    for (int64_t x = 0; row->divisor == 0 && x < width; x++) {                                   \
      sums[x] /= total;                                                                          \
    }                                                                                            \
  }

DEFINE_BLEND(blend_floats, float)
DEFINE_BLEND(blend_doubles, double)

/* A run of bytes is held as 32-bit words, whose four bytes are taken apart by shifts. That is
 * several times faster than widening them in order. */
enum { RUN = 32, BYTES_IN_WORD = 4 };
typedef uint32_t words __attribute__((vector_size(RUN)));
typedef int32_t integers __attribute__((vector_size(RUN)));
typedef float floats __attribute__((vector_size(RUN)));

static inline __attribute__((always_inline)) void blend_run(uint8_t *result, const uint8_t *line,
                                                            int64_t width, const taps *row,
                                                            size_t count) {
  floats sums[BYTES_IN_WORD] = {0};
  float total = 0;
  for (int64_t position = row->first; position <= row->last; position++) {
    const float weight = (float)weight_of(row, position);
    words run = {0};
    memcpy(&run, line + position * width, count);
    for (unsigned i = 0; i < BYTES_IN_WORD; i++) {
      sums[i] += weight * __builtin_convertvector((integers)((run >> (8 * i)) & UINT8_MAX), floats);
    }
    total += weight;
  }
  const float divisor = row->divisor == 0 ? total : 1;
  words run = {0};
  for (unsigned i = 0; i < BYTES_IN_WORD; i++) {
    const integers rounded = __builtin_convertvector(sums[i] / divisor + 0.5F, integers);
    const words clamped = (words)((rounded & (rounded > 0)) | (rounded > UINT8_MAX)) & UINT8_MAX;
    run |= clamped << (8 * i);
  }
  memcpy(result, &run, count);
}

VECTORISED static void blend_bytes(void *result, const void *plane, int64_t width,
                                   const taps *row) {
  if (width < RUN) {
    blend_run(result, plane, width, row, (size_t)width);
    return;
  }
  /* The last run overlaps the one before it, so that all have the same length. */
  for (int64_t start = 0; start < width; start += RUN) {
    const int64_t at = at_most(start, width - RUN);
    blend_run((uint8_t *)result + at, (const uint8_t *)plane + at, width, row, RUN);
  }
}

th_status th_image_resample(th_tensor *result, const th_tensor *source, th_interpolation mode) {
  TH_TRY(th_check_storage(source));
  const th_type type = source->type;
  const int64_t width = source->size[1];
  for (int64_t index = 0; index < result->size[0]; index++) {
    const taps row = taps_for(mode, index, source->size[0], result->size[0]);
    char *sums = (char *)th_tensor_data(result) + index * width * th_type_size(type);
    (type == TH_BYTE    ? blend_bytes
     : type == TH_FLOAT ? blend_floats
                        : blend_doubles)(sums, th_tensor_data(source), width, &row);
  }
  return TH_OK;
}
