/* Torch7's C interface, as a thin layer over Relight's own library (th.h).
 *
 * Dimensions and indices count from 0, but the values in index tensors, and the positions in error
 * messages, count from 1. A function that fails calls THError. generic/THFunctions.h lists the
 * functions that exist for each element type. */
#ifndef TH_COMPAT_TH_H
#define TH_COMPAT_TH_H

#include "THAtomic.h"
#include "THGeneral.h"
#include "THTensorApply.h"
#include "THTypes.h"

/* The leading fields of the library's objects. They may be read, and never assigned. The objects
 * are larger than these structures, so only the functions can make one. */
#define TH_DECLARE_STRUCTURES(Name, element) \
  typedef struct TH##Name##Storage {         \
    element *data;                           \
    ptrdiff_t size;                          \
    int refcount;                            \
  } TH##Name##Storage;                       \
  typedef struct TH##Name##Tensor {          \
    long *size;                              \
    long *stride;                            \
    int nDimension;                          \
    TH##Name##Storage *storage;              \
    ptrdiff_t storageOffset;                 \
    int refcount;                            \
  } TH##Name##Tensor;
TH_EACH_REAL(TH_DECLARE_STRUCTURES)

#define TH_RETURNS(type, name, parameters, value) TH_API type name parameters;
#define TH_DOES(name, parameters, action) TH_API void name parameters;
#define TH_CHANGES(name, parameters, call) TH_API void name parameters;
#define TH_MAKES(type, name, parameters, call) TH_API type *name parameters;
#define TH_GENERIC_FILE "generic/THFunctions.h"
#include "THGenerateAllTypes.h"
#undef TH_RETURNS
#undef TH_DOES
#undef TH_CHANGES
#undef TH_MAKES

#endif
