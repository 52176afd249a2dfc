/* Moving rows between a plane and its unfolded windows, for one level and one real type. */
#include "cpu/loops/loops.h"
#include "cpu/loops/vector.h"

TH_INLINE void move_row(th_element *packed, th_element *line, int64_t step, int64_t count,
                        bool back) {
  if (step == 1 && back) {
    TH_EACH_VECTOR(
        count, th_store_lanes(line + at, lanes,
                              th_load_lanes(line + at, lanes) + th_load_lanes(packed + at, lanes)));
  } else if (step == 1) {
    TH_EACH_VECTOR(count, th_store_lanes(packed + at, lanes, th_load_lanes(line + at, lanes)));
  } else if (back) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) {
      line[i * step] += packed[i];
    }
  } else {
    TH_OWN_LOOPS.cast[TH_OWN_TYPE][TH_OWN_TYPE]((char *)packed, sizeof *packed, (char *)line,
                                                step * (int64_t)sizeof *line, count);
  }
}

th_unfold_loop TH_TABLE(th_unfold, TH_TYPE);
void TH_TABLE(th_unfold, TH_TYPE)(th_rows packed, th_rows lines, int64_t step, int64_t count,
                                  int64_t rows, bool back) {
  for (int64_t row = 0; row < rows; row++) {
    move_row((th_element *)(packed.data + row * packed.step),
             (th_element *)(lines.data + row * lines.step), step, count, back);
  }
}
