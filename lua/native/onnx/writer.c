#include "writer.h"

#include <onnx.pb-c.h>
#include <stdlib.h>
#include <string.h>

#include "core/status.h"
#include "core/tensor.h"

enum { DEEPEST = 16 };

/* Memory that is freed with the writer, and perhaps a storage that is unpinned then. */
typedef struct block {
  struct block *next;
  th_storage *pinned;
  ProtobufCBinaryData external;
  max_align_t bytes[];
} block;

typedef struct builder {
  Onnx__ModelProto model;
  ProtobufCMessage *open[DEEPEST];
  int depth;
  block *first, *last;
} builder;

void *th_onnx_new(void) {
  builder *self = calloc(1, sizeof *self);
  if (self != NULL) {
    onnx__model_proto__init(&self->model);
    self->open[0] = &self->model.base;
  }
  return self;
}

void th_onnx_free(void *writer) {
  builder *self = writer;
  for (block *next = self != NULL ? self->first : NULL; next != NULL;) {
    block *done = next;
    next = done->next;
    if (done->pinned != NULL) {
      th_storage_unpin(done->pinned);
    }
    free(done);
  }
  free(self);
}

static th_status allocate(block **made, builder *self, size_t bytes) {
  *made = calloc(1, sizeof(block) + bytes);
  if (*made == NULL) {
    return th_fail(TH_EXHAUSTED, "not enough memory for the graph");
  }
  *(self->last != NULL ? &self->last->next : &self->first) = *made;
  self->last = *made;
  return TH_OK;
}

static th_status find(const ProtobufCFieldDescriptor **found, const builder *self,
                      const char *field) {
  const ProtobufCMessageDescriptor *message = self->open[self->depth]->descriptor;
  *found = protobuf_c_message_descriptor_get_field_by_name(message, field);
  return *found != NULL ? TH_OK : th_fail(TH_BAD_ARGUMENT, "%s has no %s", message->name, field);
}

static th_status store(builder *self, const ProtobufCFieldDescriptor *field, const void *value,
                       size_t size) {
  char *message = (char *)self->open[self->depth];
  char *slot = message + field->offset;
  if (field->label == PROTOBUF_C_LABEL_REPEATED) {
    size_t *count = (size_t *)(message + field->quantifier_offset);
    char **items = (char **)slot;
    /* The array is full whenever its count is a power of two. */
    if ((*count & (*count - 1)) == 0) {
      block *larger = NULL;
      TH_TRY(allocate(&larger, self, (2 * *count + 1) * size));
      if (*count > 0) {
        memcpy(larger->bytes, *items, *count * size);
      }
      *items = (char *)larger->bytes;
    }
    slot = *items + (*count)++ * size;
  } else if (field->quantifier_offset != 0) {
    const bool is_choice = (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) != 0;
    *(uint32_t *)(message + field->quantifier_offset) = is_choice ? field->id : 1;
  }
  memcpy(slot, value, size);
  return TH_OK;
}

static th_status refuse(const ProtobufCFieldDescriptor *field) {
  return th_fail(TH_BAD_TYPE, "%s: expected a value of another type", field->name);
}

th_status th_onnx_open(void *writer, const char *field) {
  builder *self = writer;
  const ProtobufCFieldDescriptor *found = NULL;
  TH_TRY(find(&found, self, field));
  if (found->type != PROTOBUF_C_TYPE_MESSAGE || self->depth + 1 == DEEPEST) {
    return refuse(found);
  }
  const ProtobufCMessageDescriptor *kind = found->descriptor;
  block *memory = NULL;
  TH_TRY(allocate(&memory, self, kind->sizeof_message));
  void *message = memory->bytes;
  protobuf_c_message_init(kind, message);
  TH_TRY(store(self, found, &message, sizeof message));
  self->open[++self->depth] = message;
  return TH_OK;
}

th_status th_onnx_close(void *writer) {
  builder *self = writer;
  self->depth -= self->depth > 0;
  return TH_OK;
}

th_status th_onnx_number(void *writer, const char *field, double value) {
  const ProtobufCFieldDescriptor *found = NULL;
  TH_TRY(find(&found, writer, field));
  if (found->type == PROTOBUF_C_TYPE_FLOAT) {
    return store(writer, found, &(float){(float)value}, sizeof(float));
  }
  if (found->type == PROTOBUF_C_TYPE_INT64 && value > -0x1p63 && value < 0x1p63) {
    return store(writer, found, &(int64_t){(int64_t)value}, sizeof(int64_t));
  }
  const bool is_short = found->type == PROTOBUF_C_TYPE_INT32 || found->type == PROTOBUF_C_TYPE_ENUM;
  if (is_short && value > -0x1p31 && value < 0x1p31) {
    return store(writer, found, &(int32_t){(int32_t)value}, sizeof(int32_t));
  }
  return refuse(found);
}

th_status th_onnx_text(void *writer, const char *field, const char *text) {
  const ProtobufCFieldDescriptor *found = NULL;
  block *memory = NULL;
  const size_t length = strlen(text);
  TH_TRY(find(&found, writer, field));
  TH_TRY(allocate(&memory, writer, length + 1));
  const ProtobufCBinaryData copy = {length, memcpy(memory->bytes, text, length + 1)};
  if (found->type == PROTOBUF_C_TYPE_STRING) {
    return store(writer, found, &copy.data, sizeof copy.data);
  }
  return found->type == PROTOBUF_C_TYPE_BYTES ? store(writer, found, &copy, sizeof copy)
                                              : refuse(found);
}

th_status th_onnx_elements(void *writer, const char *field, const th_tensor *tensor) {
  TH_TRY(th_check_storage(tensor));
  if (tensor->device != th_cpu() || !tensor->contiguous || tensor->count == 0) {
    return th_fail(TH_BAD_ARGUMENT, "tensor: expected a contiguous one on the CPU");
  }
  const ProtobufCBinaryData data = {(size_t)tensor->count * th_type_size(tensor->type),
                                    (uint8_t *)th_first(tensor)};
  block *holder = NULL;
  TH_TRY(allocate(&holder, writer, 0));
  holder->pinned = tensor->storage;
  th_storage_pin(tensor->storage);
  if (field == NULL) {
    holder->external = data;
    return TH_OK;
  }
  const ProtobufCFieldDescriptor *found = NULL;
  TH_TRY(find(&found, writer, field));
  return found->type == PROTOBUF_C_TYPE_BYTES ? store(writer, found, &data, sizeof data)
                                              : refuse(found);
}

/* Streams a message into a file, so that the weights are never copied. */
typedef struct sink {
  ProtobufCBuffer base;
  th_file *file;
  th_status status;
} sink;

static void append(ProtobufCBuffer *buffer, size_t length, const uint8_t *data) {
  sink *self = (sink *)buffer;
  if (self->status == TH_OK && length > 0) {
    self->status = th_file_write_text(self->file, (const char *)data, (int64_t)length);
  }
}

static th_status fill(const builder *self, sink *model, sink *data) {
  protobuf_c_message_pack_to_buffer(&self->model.base, &model->base);
  TH_TRY(model->status);
  TH_TRY(th_file_flush(model->file));
  if (data->file != NULL) {
    for (const block *next = self->first; next != NULL; next = next->next) {
      append(&data->base, next->external.len, next->external.data);
    }
    TH_TRY(data->status);
    TH_TRY(th_file_close(data->file));
  }
  return th_file_close(model->file);
}

th_status th_onnx_write(void *writer, const char *path, const char *data_path) {
  sink model = {{append}, NULL, TH_OK};
  sink data = model;
  th_status status = th_file_open_replacement(&model.file, path);
  if (status == TH_OK && data_path != NULL) {
    status = th_file_open_replacement(&data.file, data_path);
  }
  status = status == TH_OK ? fill(writer, &model, &data) : status;
  th_file_free(model.file);
  th_file_free(data.file);
  return status;
}

const char *th_onnx_formula(const char *name) {
  static const char *const formulas[][2] = {
#define TH_POINTWISE(name, types, tensors, rules, formula) {#name, #formula},
#include "core/formulas.def"
#undef TH_POINTWISE
  };
  for (size_t i = 0; i < sizeof formulas / sizeof formulas[0]; i++) {
    if (strcmp(formulas[i][0], name) == 0) {
      return formulas[i][1];
    }
  }
  return NULL;
}
