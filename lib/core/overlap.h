/* Whether views share memory. The answers err towards yes, which only costs a copy.
 *
 * They compare addresses, so they hold across windows, foreign memory and element types. */
#ifndef TH_CORE_OVERLAP_H
#define TH_CORE_OVERLAP_H

#include "core/tensor.h"

bool th_overlaps(const th_tensor *one, const th_tensor *other);
/* Whether two positions of the tensor may be one element, as after expand or unfold. */
bool th_overlaps_itself(const th_tensor *tensor);
/* Whether each position is the same element in both. */
bool th_same_elements(const th_tensor *one, const th_tensor *other);

#endif
