/* A device is a source of memory and a table of kernels. */
#ifndef TH_CORE_DEVICE_H
#define TH_CORE_DEVICE_H

#include "core/type.h"
#include "th/storage.h"

/* What numbered devices of one kind share, such as all GPUs. Their tensors follow CUDA's rules: an
 * empty one has no device yet, and indices may be the CPU's or floats. */
typedef struct th_device_kind {
  const th_device *(*current)(void);
  /* Aims this thread's next kernels at a device. */
  void (*enter)(const th_device *device);
} th_device_kind;

/* Positions or labels must be from `low` to below `high + 1`, or else be `spared`. */
typedef struct th_index_rule {
  const char *name; /* For the message. */
  double low, high, spared;
  bool whole; /* Whether a fraction is an error. Otherwise it is cut off. */
} th_index_rule;

struct th_plan;

/* What a device has if the host cannot read its memory, and must wait to learn anything of it. */
typedef struct th_remote {
  /* Queues a copy between memories, of which one may be the host's, and may wait for it. */
  th_status (*transfer)(const th_device *to_device, void *to, const th_device *from_device,
                        const void *from, size_t bytes, bool waits);
  /* Long result, source. Copies indices, with 0 for each that breaks the rule, and makes the next
   * wait fail if one does. The device's kernels skip an index of 0. If this is NULL, checks wait.
   */
  void (*screen)(const struct th_plan *plan, const th_index_rule *rule);
} th_remote;

struct th_device {
  const char *name;
  const th_allocator *allocator;
  const struct th_kernels *kernels;
  const th_device_kind *kind; /* NULL for the CPU. */
  const th_remote *remote;    /* NULL if the host can read the memory. */
};

/* memcpy for any devices. Unless it `waits`, the host's memory stays in use. */
th_status th_transfer(const th_device *to_device, void *to, const th_device *from_device,
                      const void *from, size_t bytes, bool waits);
th_status th_read_remote(double *value, const th_device *device, th_type type, const void *element);
th_status th_write_remote(const th_device *device, th_type type, void *element, double value);

static inline th_status th_read_element(double *value, const th_device *device, th_type type,
                                        const void *element) {
  if (device->remote != NULL) {
    return th_read_remote(value, device, type, element);
  }
  *value = th_load(type, element);
  return TH_OK;
}

static inline th_status th_write_element(const th_device *device, th_type type, void *element,
                                         double value) {
  if (device->remote != NULL) {
    return th_write_remote(device, type, element, value);
  }
  th_store(type, element, value);
  return TH_OK;
}

/* Fails for any device but the CPU. */
th_status th_expect_host(const char *name, const th_device *device);

#endif
