/* onnx: builds a ModelProto field by field, by the names of the official schema, and writes it. */
#ifndef TH_ONNX_WRITER_H
#define TH_ONNX_WRITER_H

#include <th.h>

/* NULL if there is no memory. */
TH_API void *th_onnx_new(void);
TH_API void th_onnx_free(void *writer);

/* Each of these sets a field of the present message, or appends to it if it is repeated. */

/* The new message becomes the present one, until th_onnx_close. */
TH_API th_status th_onnx_open(void *writer, const char *field);
TH_API th_status th_onnx_close(void *writer);
TH_API th_status th_onnx_number(void *writer, const char *field, double value);
TH_API th_status th_onnx_text(void *writer, const char *field, const char *text);
/* Takes the elements of a contiguous tensor on the CPU, with no copy. With no field, they are
 * appended to the external data. */
TH_API th_status th_onnx_elements(void *writer, const char *field, const th_tensor *tensor);

/* Neither file is replaced unless both are complete. `data_path` may be NULL. */
TH_API th_status th_onnx_write(void *writer, const char *path, const char *data_path);

/* The expression of a formula of lib/core, or NULL. */
TH_API const char *th_onnx_formula(const char *name);

#endif
