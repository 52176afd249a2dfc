#include "heap.h"

#include <string.h>

/* A reference is a length of 4 bytes, an address of up to 8, and an index of 4. A collection and
 * each object in it start with 8 bytes and then a size, padded to 16. */
enum { REFERENCE_SIZE = 16, HEADER_SIZE = 16, SIZE_OFFSET = 8 };

static const char TAG[] = "relight: a reference into the global heap";

static herr_t keep_references(hid_t from, hid_t to, H5T_cdata_t *state, size_t count, size_t stride,
                              size_t background_stride, void *cells, void *background,
                              hid_t transfer) {
  (void)background_stride, (void)background, (void)transfer;
  if (state->command == H5T_CONV_INIT) {
    char *tag = H5Tget_tag(to);
    const bool is_ours = tag != NULL && strcmp(tag, TAG) == 0;
    H5free_memory(tag);
    state->need_bkg = H5T_BKG_NO;
    return is_ours && H5Tget_size(from) <= REFERENCE_SIZE ? 0 : -1;
  }
  /* Packed references that are shorter than ours are spread out, from the last one down. */
  const size_t size = state->command == H5T_CONV_CONV && stride == 0 ? H5Tget_size(from) : 0;
  for (size_t i = size > 0 && size < REFERENCE_SIZE ? count : 0; i-- > 0;) {
    memmove((char *)cells + i * REFERENCE_SIZE, (char *)cells + i * size, size);
  }
  return 0;
}

hid_t h5_reference_type(void) {
  static bool is_registered;
  const hid_t type = H5Tcreate(H5T_OPAQUE, REFERENCE_SIZE);
  H5Tset_tag(type, TAG);
  if (!is_registered) {
    __attribute__((cleanup(h5_release))) const hid_t sequence = H5Tvlen_create(H5T_NATIVE_CHAR);
    is_registered = H5Tregister(H5T_PERS_SOFT, "relight", sequence, type, keep_references) >= 0;
  }
  return type;
}

th_status h5_open_heap(h5_heap *heap, hid_t object) {
  H5_OPEN(file, H5Iget_file_id(object));
  H5_OPEN(creation, H5Fget_create_plist(file));
  H5_TRY(H5Pget_sizes(creation, &heap->address_size, &heap->length_size));
  heap->disk = h5_disk_of(file);
  H5_EXPECT(heap->disk != NULL && heap->address_size <= 8 && heap->length_size <= 8, "addresses");
  TH_TRY(th_tensor_new(&heap->bytes, TH_BYTE, th_cpu()));
  return th_tensor_new(&heap->starts, TH_LONG, th_cpu());
}

void h5_close_heap(const h5_heap *heap) {
  th_tensor_release(heap->bytes);
  th_tensor_release(heap->starts);
}

static uint64_t little_endian(const uint8_t *bytes, size_t count) {
  uint64_t number = 0;
  while (count-- > 0) {
    number = number << 8 | bytes[count];
  }
  return number;
}

static th_status load(h5_heap *heap, uint64_t address) {
  enum { INDICES = 1 << 16 };
  uint8_t header[HEADER_SIZE];
  H5_EXPECT(h5_disk_has(heap->disk, address, sizeof header), "the address of a string");
  H5_TRY(h5_disk_read(heap->disk, address, sizeof header, header));
  const uint64_t size = little_endian(header + SIZE_OFFSET, heap->length_size);
  H5_EXPECT(memcmp(header, "GCOL\1", 5) == 0 && size >= HEADER_SIZE &&
                h5_disk_has(heap->disk, address, size),
            "a heap of strings");
  TH_TRY(th_resize(heap->bytes, 1, &(int64_t){(int64_t)size}, NULL));
  uint8_t *bytes = th_tensor_data(heap->bytes);
  H5_TRY(h5_disk_read(heap->disk, address, size, bytes));
  TH_TRY(th_resize(heap->starts, 0, NULL, NULL));
  /* The index 0 is that of the free space at the end. */
  for (uint64_t at = HEADER_SIZE; at + HEADER_SIZE <= size && little_endian(bytes + at, 2) != 0;) {
    const int64_t index = (int64_t)little_endian(bytes + at, 2);
    const uint64_t length = little_endian(bytes + at + SIZE_OFFSET, heap->length_size);
    H5_EXPECT(length <= size - at - HEADER_SIZE, "a heap of strings");
    const int64_t known = heap->starts->count;
    if (index >= known) {
      TH_TRY(
          th_resize(heap->starts, 1, &(int64_t){2 * index < INDICES ? 2 * index : INDICES}, NULL));
      memset((int64_t *)th_tensor_data(heap->starts) + known, 0,
             (size_t)(heap->starts->count - known) * sizeof(int64_t));
    }
    ((int64_t *)th_tensor_data(heap->starts))[index] = (int64_t)at;
    at += HEADER_SIZE + (length + 7) / 8 * 8;
  }
  heap->address = address;
  return TH_OK;
}

th_status h5_follow(const char **text, size_t *length, h5_heap *heap, const void *reference) {
  const uint8_t *fields = reference;
  const uint64_t address = little_endian(fields + 4, heap->address_size);
  const uint64_t index = little_endian(fields + 4 + heap->address_size, 4);
  *text = "";
  *length = address != 0 ? little_endian(fields, 4) : 0;
  if (*length == 0) {
    return TH_OK;
  }
  TH_TRY(address != heap->address ? load(heap, address) : TH_OK);
  const int64_t *starts = th_tensor_data(heap->starts);
  H5_EXPECT(index < (uint64_t)heap->starts->count && starts[index] != 0, "the index of a string");
  const uint8_t *object = (const uint8_t *)th_tensor_data(heap->bytes) + starts[index];
  H5_EXPECT(*length <= little_endian(object + SIZE_OFFSET, heap->length_size),
            "the length of a string");
  *text = (const char *)object + HEADER_SIZE;
  *length = strnlen(*text, *length);
  return TH_OK;
}
