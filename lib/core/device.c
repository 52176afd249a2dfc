#include "th/device.h"

#include "core/tensor.h"

const char *th_device_name(const th_device *device) { return device->name; }

const th_device *th_current_device(const th_device *like) {
  return like->kind != NULL ? like->kind->current() : like;
}

void th_place(th_tensor *tensor, const th_device *device) {
  if (tensor->storage == NULL && !tensor->frozen) {
    const bool alike = device != NULL && device->kind == tensor->device->kind;
    tensor->device = alike ? device : th_current_device(tensor->device);
  }
}

th_status th_check_interface(const char *fingerprint) {
  return strcmp(fingerprint, TH_FINGERPRINT) == 0
             ? TH_OK
             : th_fail(TH_UNSUPPORTED,
                       "expected a build for this version of torch, got another: install both from "
                       "one source");
}

th_status th_expect_host(const char *name, const th_device *device) {
  return device->kind == NULL
             ? TH_OK
             : th_fail(TH_BAD_TYPE, "%s: expected the CPU's memory, got that of %s", name,
                       device->name);
}

th_status th_transfer(const th_device *to_device, void *to, const th_device *from_device,
                      const void *from, size_t bytes, bool waits) {
  const th_remote *remote = to_device->remote != NULL ? to_device->remote : from_device->remote;
  if (remote == NULL) {
    memcpy(to, from, bytes);
  }
  return remote == NULL || bytes == 0
             ? TH_OK
             : remote->transfer(to_device, to, from_device, from, bytes, waits);
}

/* The transfers only ask whether it is remote. */
static const th_device host = {.name = "cpu"};

th_status th_read_remote(double *value, const th_device *device, th_type type,
                         const void *element) {
  th_scalar copy = {0};
  TH_TRY(th_transfer(&host, &copy, device, element, (size_t)th_bytes(type), true));
  *value = th_load(type, &copy);
  return TH_OK;
}

th_status th_write_remote(const th_device *device, th_type type, void *element, double value) {
  th_scalar copy = {0};
  th_store(type, &copy, value);
  return th_transfer(device, element, &host, &copy, (size_t)th_bytes(type), true);
}
