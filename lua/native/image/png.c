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
  th_set_error("%s%s", (const char *)png_get_error_ptr(png), message);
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
  TH_TRY(decoding_prepare(job, MOST_PIXELS_PER_BYTE * (double)job->length / bits));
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
        decoding_store_row(job, y, row);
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
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING,
                                           "expected a whole PNG file, got: ", fail, ignore);
  png_infop info = png_create_info_struct(png);
  const th_status status = info != NULL ? read_guarded(&self, png, info)
                                        : th_fail(TH_EXHAUSTED, "not enough memory for libpng");
  png_destroy_read_struct(&png, &info, NULL);
  free(self.rows);
  return status;
}

/* The library writes straight into a tensor, which doubles as it fills. */
typedef struct writer {
  th_tensor *file;
  int64_t length;
} writer;

static void put(png_structp png, png_bytep bytes, size_t count) {
  writer *self = png_get_io_ptr(png);
  const int64_t length = self->length + (int64_t)count;
  if (length > self->file->count &&
      th_resize(self->file, 1, &(int64_t){2 * length}, NULL) != TH_OK) {
    png_error(png, "not enough memory");
  }
  memcpy((char *)th_tensor_data(self->file) + self->length, bytes, count);
  self->length = length;
}

static void flush(png_structp png) { (void)png; }

static void write_picture(png_structp png, png_infop info, const th_tensor *pixels) {
  static const int COLOURS[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGB_ALPHA};
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_IHDR(png, info, (png_uint_32)pixels->size[1], (png_uint_32)pixels->size[0], 8,
               COLOURS[pixels->size[2] - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
               PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, info);
  for (int64_t y = 0; y < pixels->size[0]; y++) {
    png_write_row(png, (png_bytep)th_tensor_data(pixels) + y * pixels->size[1] * pixels->size[2]);
  }
  png_write_end(png, NULL);
}

static th_status write_guarded(writer *self, png_structp png, png_infop info,
                               const th_tensor *pixels) {
  if (setjmp(png_jmpbuf(png))) {
    return TH_EXHAUSTED; /* The picture has been checked, so nothing else can go wrong. */
  }
  png_set_write_fn(png, self, put, flush);
  write_picture(png, info, pixels);
  return TH_OK;
}

th_status png_encode(th_tensor *file, const th_tensor *pixels) {
  TH_TRY(th_resize(file, 0, NULL, NULL));
  writer self = {file, 0};
  png_structp png =
      png_create_write_struct(PNG_LIBPNG_VER_STRING, "cannot make a PNG file: ", fail, ignore);
  png_infop info = png_create_info_struct(png);
  const th_status status = info != NULL ? write_guarded(&self, png, info, pixels)
                                        : th_fail(TH_EXHAUSTED, "not enough memory for libpng");
  png_destroy_write_struct(&png, &info);
  TH_TRY(status);
  TH_TRY(th_resize(file, 1, &self.length, NULL));
  return th_storage_resize(file->storage, self.length);
}
