/* Filters in a library's own layout, kept with the weight's storage while nothing writes to it.
 *
 * Each is a Byte storage that starts with its key. They form a chain through `derived`, since the
 * weights of many layers may lie in one storage. */
#include "core/storage.h"
#include "cpu/layers/convolution.h"

/* Everything that decides the layout and the values. */
typedef struct key {
  int64_t offset, writes, threads, pass, batch, groups, inputs, outputs, axes, biased;
  th_window windows[TH_MAX_WINDOW_AXES];
} key;

typedef struct header {
  key of;
  bool filled;
} header;

/* A multiple of the alignment that vector loads want. */
enum { HEADER_BYTES = 256 };
_Static_assert(sizeof(header) <= HEADER_BYTES, "the filters follow the header");

static th_storage *find_entry(th_storage *owner, const key *wanted) {
  th_storage **place = &owner->derived;
  for (; *place != NULL; place = &(*place)->derived) {
    const key *own = &((const header *)(*place)->data)->of;
    if (own->offset == wanted->offset && own->pass == wanted->pass) {
      return *place;
    }
  }
  if (th_storage_new(place, TH_BYTE, th_cpu(), HEADER_BYTES, NULL) == TH_OK) {
    memset((*place)->data, 0, HEADER_BYTES);
  }
  return *place;
}

th_kept_filters th_find_kept_filters(const th_convolution_task *task, int64_t bytes) {
  const th_kept_filters none = {NULL, NULL};
  const th_tensor *weight = task->filters;
  const int64_t writes = weight != NULL ? th_tensor_writes(weight) : 0;
  /* This also rules out a storage that other threads can see. */
  if (weight == NULL || th_tensor_writes(weight) != writes) {
    return none;
  }
  th_storage *owner = th_owner_of(weight->storage);
  key wanted = {task->weight - (char *)owner->data,
                writes,
                th_team_size(),
                task->pass,
                task->batch,
                task->groups,
                task->inputs,
                task->outputs,
                task->axes,
                task->bias != NULL,
                {{0}}};
  memcpy(wanted.windows, task->windows, sizeof wanted.windows);
  th_storage *entry = find_entry(owner, &wanted);
  if (entry == NULL) {
    return none;
  }
  /* In training the weights change at every step, so a copy is kept only from their second use. */
  const bool known = memcmp(entry->data, &wanted, sizeof wanted) == 0;
  if (!known) {
    *(header *)entry->data = (header){wanted, false};
  }
  if (th_storage_resize(entry, HEADER_BYTES + (known ? bytes : 0)) != TH_OK || !known) {
    return none;
  }
  return (th_kept_filters){(char *)entry->data + HEADER_BYTES, &((header *)entry->data)->filled};
}
