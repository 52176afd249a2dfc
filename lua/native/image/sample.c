/* Reading a picture between its pixels. */
#include <math.h>

#include "core/status.h"
#include "image.h"
#include "weights.h"

enum { RADIUS = 3, MAX_NEIGHBOURS = 2 * RADIUS, OUTSIDE = -1 };

/* Along one axis. */
typedef struct neighbours {
  int count;
  int64_t at[MAX_NEIGHBOURS];
  double weights[MAX_NEIGHBOURS];
} neighbours;

static void lanczos_weights(double *weights, double t) {
  double total = 0;
  for (int i = 0; i < MAX_NEIGHBOURS; i++) {
    const double angle = M_PI * (t + RADIUS - 1 - i);
    weights[i] = angle == 0 ? 1 : RADIUS * sin(angle) * sin(angle / RADIUS) / (angle * angle);
    total += weights[i];
  }
  for (int i = 0; i < MAX_NEIGHBOURS; i++) {
    weights[i] /= total;
  }
}

static void find_neighbours(neighbours *near, th_interpolation mode, double position,
                            int64_t size) {
  const double last = (double)(size - 1);
  const double inside = position > 0 ? (position < last ? position : last) : 0;
  const int64_t before = (int64_t)(mode == TH_SIMPLE ? inside + 0.5 : inside);
  const double t = mode == TH_SIMPLE ? 0 : inside - (double)before;
  near->count = t == 0 ? 1 : 2 * (int)mode;
  near->weights[0] = 1 - t;
  near->weights[1] = t;
  if (near->count == 4) {
    cubic_weights(near->weights, t);
  } else if (near->count == MAX_NEIGHBOURS) {
    lanczos_weights(near->weights, t);
  }
  for (int i = 0; i < near->count; i++) {
    const int64_t at = before + i - (near->count - 1) / 2;
    const int64_t edge = at < 0 ? 0 : at < size ? at : size - 1;
    near->at[i] = at != edge && mode == TH_BICUBIC ? OUTSIDE : edge;
  }
}

static double blend(const double *plane, int64_t width, const neighbours *rows,
                    const neighbours *columns, double pad) {
  double sum = 0;
  for (int i = 0; i < rows->count; i++) {
    for (int j = 0; j < columns->count; j++) {
      const bool is_outside = rows->at[i] == OUTSIDE || columns->at[j] == OUTSIDE;
      sum += rows->weights[i] * columns->weights[j] *
             (is_outside ? pad : plane[rows->at[i] * width + columns->at[j]]);
    }
  }
  return sum;
}

static bool is_near(double position, int64_t size, double margin) {
  return position >= -margin && position <= (double)(size - 1) + margin;
}

th_status th_image_sample(th_tensor *result, const th_tensor *source, const th_tensor *positions,
                          th_interpolation mode, double margin, double pad) {
  TH_TRY(th_check_storage(source));
  TH_TRY(th_check_storage(positions));
  const int64_t sizes[] = {source->size[0], positions->size[1], positions->size[2]};
  TH_TRY(th_resize(result, 3, sizes, NULL));
  const int64_t height = source->size[1];
  const int64_t width = source->size[2];
  const int64_t count = positions->count / 2;
  const float *ys = th_tensor_data(positions);
  const float *xs = ys + count;
  const double *planes = th_tensor_data(source);
  double *values = th_tensor_data(result);
  for (int64_t i = 0; i < count; i++) {
    const bool is_inside = is_near(ys[i], height, margin) && is_near(xs[i], width, margin);
    neighbours rows;
    neighbours columns;
    find_neighbours(&rows, mode, ys[i], height);
    find_neighbours(&columns, mode, xs[i], width);
    for (int64_t plane = 0; plane < sizes[0]; plane++) {
      values[plane * count + i] =
          is_inside ? blend(planes + plane * height * width, width, &rows, &columns, pad) : pad;
    }
  }
  return TH_OK;
}
