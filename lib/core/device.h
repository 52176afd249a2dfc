/* A device is a source of memory and a table of kernels. */
#ifndef TH_CORE_DEVICE_H
#define TH_CORE_DEVICE_H

#include "core/type.h"
#include "th/storage.h"

/* What the devices of one kind have, if the host cannot read their memory. */
typedef struct th_remote {
  const th_device *(*current)(void);
  /* Aims this thread's next kernels at a device. */
  void (*enter)(const th_device *device);
  /* Queues a copy between memories, of which one may be the host's, and may wait for it. */
  th_status (*transfer)(const th_device *to_device, void *to, const th_device *from_device,
                        const void *from, size_t bytes, bool waits);
} th_remote;

struct th_device {
  const char *name;
  const th_allocator *allocator;
  const struct th_kernels *kernels;
  const th_remote *remote;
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

/* Fails for memory that the host cannot read. */
th_status th_expect_host(const char *name, const th_device *device);

#endif
