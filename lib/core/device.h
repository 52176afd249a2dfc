/* A device is a source of memory and a table of kernels. */
#ifndef TH_CORE_DEVICE_H
#define TH_CORE_DEVICE_H

#include "th/storage.h"

struct th_device {
  const char *name;
  const th_allocator *allocator;
  const struct th_kernels *kernels;
};

#endif
