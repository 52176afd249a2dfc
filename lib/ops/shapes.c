/* The one rule for the shapes of element-wise operands. Equal element counts pair up in row-major
 * order, and other shapes broadcast. Where a line of a script would pair up for some sizes and make
 * a table for others, one of the two is an error. */
#include "ops/ops.h"

bool th_has_two_readings(const th_tensor *one, const th_tensor *other) {
  bool crossed = one->rank == other->rank && one->count == other->count;
  for (int axis = 0; crossed && axis < one->rank; axis++) {
    crossed =
        one->size[axis] == other->size[axis] || one->size[axis] == 1 || other->size[axis] == 1;
  }
  return crossed && !th_is_same_size(one, other);
}

static th_status expect_one_reading(th_operands inputs, int64_t count) {
  for (th_operands one = inputs; *one != NULL; one++) {
    for (th_operands other = one + 1; (*one)->count == count && *other != NULL; other++) {
      if (th_has_two_readings(*one, *other)) {
        return th_fail(TH_BAD_SHAPE,
                       "operands: expected sizes with one reading, got %s and %s; write "
                       "y:reshape(x:size()) to pair their elements, or torch.broadcast(x, y) to "
                       "combine every element with every other",
                       th_describe(*one), th_describe(*other));
      }
    }
  }
  return TH_OK;
}

/* Broadcasts all the operands. Those of the highest rank must decide the element count alone. */
static th_status broadcast_all(th_tensor *view, th_operands inputs, const th_tensor *largest) {
  int rank = 0;
  TH_TRY(th_set(view, inputs[0]));
  for (th_operands input = inputs; *input != NULL; input++) {
    TH_TRY(input != inputs ? th_broadcast(view, view, *input) : TH_OK);
    rank = (*input)->rank > rank ? (*input)->rank : rank;
  }
  for (int axis = 0; view->count > largest->count && axis < rank; axis++) {
    bool decided = false;
    const th_tensor *highest = largest;
    const th_tensor *lower = largest;
    for (th_operands input = inputs; *input != NULL; input++) {
      *((*input)->rank == rank ? &highest : &lower) = *input;
      decided = decided || ((*input)->rank == rank && (*input)->size[axis] == view->size[axis]);
    }
    if (!decided) {
      return th_fail(
          TH_BAD_SHAPE,
          "operands: expected equal ranks for a result that outgrows both, got %s and %s; "
          "write torch.broadcast(x, y) to combine every element with every other",
          th_describe(highest), th_describe(lower));
    }
  }
  return TH_OK;
}

th_status th_common_shape(const th_tensor **like, th_tensor *spare, const th_tensor *result,
                          th_operands inputs) {
  bool in_place = false;
  const th_tensor *largest = inputs[0] != NULL ? inputs[0] : result;
  for (th_operands input = inputs; *input != NULL; input++) {
    in_place = in_place || *input == result;
    largest = (*input)->count > largest->count ? *input : largest;
  }
  bool fits = true;
  for (th_operands input = inputs; *input != NULL; input++) {
    fits = fits &&
           ((*input)->count == largest->count || th_broadcasts_to(*input, th_shape_of(largest)));
  }
  *like = fits ? largest : spare;
  TH_TRY(fits ? TH_OK : broadcast_all(spare, inputs, largest));
  if (in_place && (*like)->count != result->count) {
    return th_fail(TH_BAD_SHAPE, "operands: expected sizes that broadcast to %s in place, got %s",
                   th_describe(result), th_describe(*like));
  }
  return in_place ? TH_OK : expect_one_reading(inputs, (*like)->count);
}
