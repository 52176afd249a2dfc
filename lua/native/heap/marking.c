#include "heap/marking.h"

/* A cycle that waits spares whatever was stored in an upvalue meanwhile, and the next waits longer
 * for it. So once the survivors have grown by half, one cycle runs straight through. */
static void start_cycle(th_heap_marking *marking, uint64_t surviving_bytes) {
  if (!marking->has_waited || surviving_bytes < marking->live_bytes) {
    marking->live_bytes = surviving_bytes;
  }
  marking->must_finish = surviving_bytes > marking->live_bytes + marking->live_bytes / 2;
  marking->has_waited = !marking->must_finish;
}

bool th_heap_mark_ahead(lua_State *state, th_heap_marking *marking, int64_t most_steps) {
  enum { COST_OF_FULL_STEP = 16, DEBT_OF_A_STEP = 1024 };
  heap_collector *collector = heap_thread_of(state)->collector;
  for (int64_t steps = 0; steps < most_steps && lua_gc(state, LUA_GCISRUNNING, 0); steps++) {
    if (collector->phase == HEAP_RESTING) {
      start_cycle(marking, collector->surviving_bytes);
    }
    const bool is_marking = collector->phase <= HEAP_MARKING && !marking->must_finish;
    if (is_marking && collector->phase == HEAP_MARKING && collector->gray == NULL) {
      return true;
    }
    if (!is_marking || collector->debt >= DEBT_OF_A_STEP) {
      lua_gc(state, LUA_GCSTEP, 0);
      steps += COST_OF_FULL_STEP;
      continue;
    }
    /* The smallest step marks one object, so it cannot run on into the next phase. */
    const uint64_t threshold = collector->threshold;
    const int step_size = lua_gc(state, LUA_GCSETSTEPMUL, 1);
    lua_gc(state, LUA_GCSTEP, 0);
    lua_gc(state, LUA_GCSETSTEPMUL, step_size);
    collector->threshold = threshold;
  }
  return false;
}
