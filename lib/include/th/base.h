/* Statuses, element types, devices and the settings of the process. */
#ifndef TH_BASE_H
#define TH_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "th/types.def"

#ifdef __CUDACC_RTC__
#define TH_API
#elif defined(__cplusplus)
#define TH_API extern "C" __attribute__((visibility("default")))
#else
#define TH_API __attribute__((visibility("default")))
#endif

typedef enum th_status {
  TH_OK,
  TH_BAD_ARGUMENT,
  TH_BAD_TYPE,
  TH_BAD_SHAPE,
  TH_OUT_OF_RANGE,
  TH_EXHAUSTED, /* Out of memory or descriptors: the call may succeed once something is released. */
  TH_IO_ERROR,
  TH_NUMERICAL_ERROR,
  TH_UNSUPPORTED,
  TH_INTERRUPTED, /* Only from th_settle. */
} th_status;

/* The message of this thread's last failure. */
TH_API const char *th_last_error(void);

#define TH_TYPE_CONSTANT(with, constant, ...) constant,
typedef enum th_type { TH_EACH_TYPE(TH_TYPE_CONSTANT, ) TH_TYPE_COUNT } th_type;

/* "Byte", "Char" and so on. */
TH_API const char *th_type_name(th_type type);
/* The C type that holds an element, such as "uint8_t". */
TH_API const char *th_type_c_name(th_type type);
/* The bytes in one element. */
TH_API int th_type_size(th_type type);

/* Where elements live, and the kernels that work on them. */
typedef struct th_device th_device;

TH_API const th_device *th_cpu(void);
/* The instruction set in use: "baseline", "avx2" or "avx512". It is the best that the processor
 * has, or the lower one that the environment variable TH_CPU_LEVEL names. */
TH_API const char *th_cpu_level(void);

/* The threads that large operations are split over: OpenMP's default until it is set. */
TH_API int th_thread_count(void);
TH_API th_status th_set_thread_count(int64_t count);
/* Gives the calling thread a count of its own, which the two above then read and set. */
TH_API void th_own_thread_count(int count);
TH_API int th_core_count(void);

typedef enum th_memory_kind {
  TH_HOST_MEMORY,
  TH_DEVICE_MEMORY,
  TH_MAPPED_MEMORY, /* Mapped files, and memory that another library has lent. */
  TH_MEMORY_KIND_COUNT,
} th_memory_kind;

/* Writes the bytes that storages own at present into `bytes`, one count for each th_memory_kind. */
TH_API void th_memory_by_kind(int64_t *bytes);
/* The host's and the devices' counts together. */
TH_API int64_t th_memory_in_use(void);

#endif
