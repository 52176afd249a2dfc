/* Relight's C library: storages, strided tensors and the operations on them.
 *
 * Conventions that hold for every function:
 *  - A function that can fail returns a th_status, and th_last_error() then says why. A failed
 *    call leaves the shapes and values of its arguments as they were, and draws no random number.
 *  - Dimensions and positions count from 1, as the values of index tensors do.
 *  - Results come first. They are resized, and may be or overlap any input.
 *  - A pointer may be NULL only where the comment says so.
 *  - Objects may be retained, released and read from several threads at once. Changing one needs
 *    the caller's own lock.
 */
#ifndef TH_H
#define TH_H

#include "th/base.h"
#include "th/storage.h"
#include "th/tensor.h"

#include "th/device.h"
#include "th/file.h"
#include "th/linalg.h"
#include "th/math.h"
#include "th/nn.h"
#include "th/random.h"
#include "th/transformer.h"

#endif
