#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "codec.h"

/* Deflate packs at most 1032 bytes into one, and a pixel takes a bit. */
static const double MOST_PIXELS_PER_BYTE = 1032.0 * 8;

typedef struct reader {
  decoding *job;
  size_t offset;
  uint8_t *rows;
} reader;

static void fail(png_structp png, png_const_charp message) {
  th_set_error("expected a whole PNG file, got: %s", message);
  png_longjmp(png, 1);
}

static void ignore(png_structp png, png_const_charp message) { (void)png, (void)message; }

static void take(png_structp png, png_bytep bytes, size_t count) {
  reader *self = png_get_io_ptr(png);
  if (count > self->job->length - self->offset) {
    png_error(png, "it is cut short");
  }
  memcpy(bytes, self->job->bytes + self->offset, count);
  self->offset += count;
}

static th_status read_picture(reader *self, png_structp png, png_infop info) {
  decoding *job = self->job;
  png_set_read_fn(png, self, take);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
  png_read_info(png, info);
  const bool has_palette = png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE;
  job->height = png_get_image_height(png, info);
  job->width = png_get_image_width(png, info);
  job->depth = png_get_bit_depth(png, info) == 16 ? 2 : 1;
  job->channels = png_get_channels(png, info);
  if (has_palette) {
    job->channels = png_get_valid(png, info, PNG_INFO_tRNS) ? 4 : 3;
    png_set_palette_to_rgb(png);
  } else if (png_get_bit_depth(png, info) < 8) {
    png_set_expand_gray_1_2_4_to_8(png);
  }
  const double bits = png_get_bit_depth(png, info) * png_get_channels(png, info);
  TH_TRY(codec_prepare(job, MOST_PIXELS_PER_BYTE * (double)job->length / bits));
  if (job->only_sizes) {
    return TH_OK;
  }
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  const size_t row_bytes = png_get_rowbytes(png, info);
  if (row_bytes != (size_t)(job->width * job->channels * job->depth)) {
    png_error(png, "its chunks contradict its header");
  }
  self->rows = calloc(passes > 1 ? (size_t)job->height : 1, row_bytes);
  if (self->rows == NULL) {
    return th_fail(TH_EXHAUSTED, "not enough memory for the picture");
  }
  for (int pass = 1; pass <= passes; pass++) {
    for (int64_t y = 0; y < job->height; y++) {
      uint8_t *row = self->rows + (passes > 1 ? (size_t)y * row_bytes : 0);
      png_read_row(png, row, NULL);
      if (pass == passes) {
        codec_store_row(job, y, row);
      }
    }
  }
  png_read_end(png, NULL);
  return TH_OK;
}

static th_status read_guarded(reader *self, png_structp png, png_infop info) {
  if (setjmp(png_jmpbuf(png))) {
    return TH_IO_ERROR;
  }
  return read_picture(self, png, info);
}

th_status png_decode(decoding *job) {
  reader self = {job, 0, NULL};
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, fail, ignore);
  png_infop info = png_create_info_struct(png);
  const th_status status = info != NULL ? read_guarded(&self, png, info)
                                        : th_fail(TH_EXHAUSTED, "not enough memory for libpng");
  png_destroy_read_struct(&png, &info, NULL);
  free(self.rows);
  return status;
}

th_status png_encode(th_tensor *file, const th_tensor *pixels) {
  static const png_uint_32 FORMATS[] = {PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB,
                                        PNG_FORMAT_RGBA};
  png_image picture = {.version = PNG_IMAGE_VERSION,
                       .height = (png_uint_32)pixels->size[0],
                       .width = (png_uint_32)pixels->size[1],
                       .format = FORMATS[pixels->size[2] - 1]};
  png_alloc_size_t length = PNG_IMAGE_PNG_SIZE_MAX(picture);
  TH_TRY(th_resize(file, 1, &(int64_t){(int64_t)length}, NULL));
  if (!png_image_write_to_memory(&picture, th_tensor_data(file), &length, 0, th_tensor_data(pixels),
                                 0, NULL)) {
    return th_fail(TH_IO_ERROR, "%s", picture.message);
  }
  TH_TRY(th_resize(file, 1, &(int64_t){(int64_t)length}, NULL));
  return th_storage_resize(file->storage, (int64_t)length);
}
