/* Tensors on devices other than the CPU, and what such a device's module needs. */
#ifndef TH_DEVICE_H
#define TH_DEVICE_H

#include "th/tensor.h"

/* "cpu", "cuda:1" and so on. */
TH_API const char *th_device_name(const th_device *device);
/* The device of the same kind that this thread has chosen. */
TH_API const th_device *th_current_device(const th_device *like);
/* Moves a tensor that has no storage yet to another device of its kind, or with NULL to the current
 * one. Any other tensor stays. */
TH_API void th_place(th_tensor *tensor, const th_device *device);
/* th_copy that may return before the device is done. Pinned host memory must be left alone until
 * then. */
TH_API th_status th_copy_async(th_tensor *result, const th_tensor *source);

/* Whether the tensor is on a device that checks indices without waiting. It then reports a bad one
 * at its next wait, and skips it until then. */
TH_API bool th_checks_indices_later(const th_tensor *tensor);
/* For such a tensor: copies it into Longs, with 0 for each element that is not `spared` and is
 * outside `low` to `high`, or has a fraction where they must be `whole`. The report starts with
 * `name`. */
TH_API th_status th_screen_indices(th_tensor *result, const th_tensor *source, const char *name,
                                   double low, double high, double spared, bool whole);

/* A device's kernels fail on the side. Pass the status of each call on its tensors through this,
 * which gives such a failure if there was one. The call's result then has no defined values. */
TH_API th_status th_settle(th_status status);

/* For a device's module: */

/* Fails unless the module was built from the same internal headers as the library. */
TH_API th_status th_check_interface(const char *fingerprint);
/* Keeps a failure for th_settle, unless one is kept already. */
TH_API void th_defer_failure(th_status status, const char *message);
TH_API bool th_is_failing(void);

#endif
