#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* These need the ones above. */
#include <jpeglib.h>

/* Its numbering of the messages depends on the version that jpeglib.h gives. */
#include <jerror.h>

#include "codec.h"

/* A block of 64 pixels takes a bit, and there may be one for 16 times as many. */
static const double MOST_PIXELS_PER_BYTE = 64.0 * 8 * 16;
/* Each scan of a progressive file goes over every pixel. */
enum { MAX_SCANS = 200 };

typedef struct trap {
  struct jpeg_error_mgr manager;
  jmp_buf way_out;
  th_status status;
} trap;

static void fail(j_common_ptr codec) {
  trap *self = (trap *)codec->err;
  char message[JMSG_LENGTH_MAX];
  self->manager.format_message(codec, message);
  self->status = self->manager.msg_code == JERR_OUT_OF_MEMORY ? TH_EXHAUSTED : TH_IO_ERROR;
  th_set_error("%s%s", codec->is_decompressor ? "expected a whole JPEG file, got: " : "", message);
  longjmp(self->way_out, 1);
}

/* After these, the library would make up the missing pixels. */
static void warn(j_common_ptr codec, int level) {
  const int code = codec->err->msg_code;
  if (level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER ||
                    code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC)) {
    fail(codec);
  }
}

static void count_scans(j_common_ptr codec) {
  if (((j_decompress_ptr)codec)->input_scan_number > MAX_SCANS) {
    trap *self = (trap *)codec->err;
    self->status = th_fail(TH_IO_ERROR, "expected at most %d scans, got more", MAX_SCANS);
    longjmp(self->way_out, 1);
  }
}

static struct jpeg_error_mgr *set_trap(trap *self) {
  jpeg_std_error(&self->manager);
  self->manager.error_exit = fail;
  self->manager.emit_message = warn;
  return &self->manager;
}

/* Adobe's files, which are nearly all, store the lack of each ink. */
static void inks_to_colours(uint8_t *row, int64_t width, bool is_inverted) {
  const int flip = is_inverted ? 0 : 255;
  for (int64_t x = 0; x < width; x++) {
    const int light = row[4 * x + 3] ^ flip;
    for (int64_t channel = 0; channel < 3; channel++) {
      row[3 * x + channel] = (uint8_t)(((row[4 * x + channel] ^ flip) * light + 127) / 255);
    }
  }
}

static th_status read_picture(j_decompress_ptr codec, decoding *job,
                              struct jpeg_progress_mgr *progress) {
  jpeg_create_decompress(codec);
  codec->progress = progress;
  jpeg_mem_src(codec, job->bytes, job->length);
  jpeg_read_header(codec, TRUE);
  const bool has_inks = codec->out_color_space == JCS_CMYK;
  job->height = codec->image_height;
  job->width = codec->image_width;
  job->channels = has_inks ? 3 : codec->num_components;
  TH_TRY(decoding_prepare(job, MOST_PIXELS_PER_BYTE * (double)job->length));
  if (job->only_sizes) {
    return TH_OK;
  }
  jpeg_start_decompress(codec);
  JSAMPARRAY row =
      codec->mem->alloc_sarray((j_common_ptr)codec, JPOOL_IMAGE,
                               codec->output_width * (JDIMENSION)codec->output_components + 1, 1);
  row[0]++; /* libjpeg-turbo writes an aligned row past the cache, and it is read back at once. */
  for (int64_t y = 0; y < job->height; y++) {
    jpeg_read_scanlines(codec, row, 1);
    if (has_inks) {
      inks_to_colours(row[0], job->width, codec->saw_Adobe_marker);
    }
    decoding_store_row(job, y, row[0]);
  }
  jpeg_finish_decompress(codec);
  return TH_OK;
}

static void read_guarded(j_decompress_ptr codec, decoding *job, trap *errors) {
  struct jpeg_progress_mgr progress = {.progress_monitor = count_scans};
  if (setjmp(errors->way_out) == 0) {
    errors->status = read_picture(codec, job, &progress);
  }
}

th_status jpeg_decode(decoding *job) {
  trap errors;
  struct jpeg_decompress_struct codec = {.err = set_trap(&errors)};
  read_guarded(&codec, job, &errors);
  jpeg_destroy_decompress(&codec);
  return errors.status;
}

/* The library writes straight into a tensor, which doubles as it fills. */
typedef struct sink {
  struct jpeg_destination_mgr manager;
  th_tensor *file;
} sink;

static boolean grow(j_compress_ptr codec) {
  sink *self = (sink *)codec->dest;
  const int64_t filled = self->file->count;
  if (th_resize(self->file, 1, &(int64_t){2 * filled + 4096}, NULL) != TH_OK) {
    ERREXIT1(codec, JERR_OUT_OF_MEMORY, 0);
  }
  self->manager.next_output_byte = (JOCTET *)th_tensor_data(self->file) + filled;
  self->manager.free_in_buffer = (size_t)(self->file->count - filled);
  return TRUE;
}

static void start(j_compress_ptr codec) { grow(codec); }

static void finish(j_compress_ptr codec) { (void)codec; }

static void write_picture(j_compress_ptr codec, sink *output, const th_tensor *pixels,
                          int quality) {
  jpeg_create_compress(codec);
  codec->dest = &output->manager;
  codec->image_height = (JDIMENSION)pixels->size[0];
  codec->image_width = (JDIMENSION)pixels->size[1];
  codec->input_components = (int)pixels->size[2];
  codec->in_color_space = pixels->size[2] == 3 ? JCS_RGB : JCS_GRAYSCALE;
  jpeg_set_defaults(codec);
  jpeg_set_quality(codec, quality, TRUE);
  jpeg_start_compress(codec, TRUE);
  for (int64_t y = 0; y < pixels->size[0]; y++) {
    JSAMPROW row = (JSAMPROW)th_tensor_data(pixels) + y * pixels->size[1] * pixels->size[2];
    jpeg_write_scanlines(codec, &row, 1);
  }
  jpeg_finish_compress(codec);
}

static void write_guarded(j_compress_ptr codec, sink *output, const th_tensor *pixels,
                          int quality) {
  if (setjmp(((trap *)codec->err)->way_out) == 0) {
    write_picture(codec, output, pixels, quality);
  }
}

th_status jpeg_encode(th_tensor *file, const th_tensor *pixels, int quality) {
  TH_TRY(th_resize(file, 0, NULL, NULL));
  trap errors = {.status = TH_OK};
  sink output = {{NULL, 0, start, grow, finish}, file};
  struct jpeg_compress_struct codec = {.err = set_trap(&errors)};
  write_guarded(&codec, &output, pixels, quality);
  jpeg_destroy_compress(&codec);
  TH_TRY(errors.status);
  return th_resize(file, 1, &(int64_t){file->count - (int64_t)output.manager.free_in_buffer}, NULL);
}
