/* Streams and events. A wait runs only the work that CUDA's rules of order make it depend on. */
#include <stdalign.h>

#include "standin.h"

enum { MAX_STREAMS = 64 };

/* Everything that a stream had been given at some moment. */
typedef struct mark {
  CUstream stream;
  int64_t given;
} mark;

typedef struct work {
  struct work *next;
  mark after;
  void (*run)(void *arguments);
  bool on_device;
  alignas(16) char arguments[];
} work;

struct CUstream_st {
  int device;
  bool blocking;
  int64_t given, done;
  work *first, *last;
};

struct CUevent_st {
  int device;
  mark at;
};

/* The first of each device is its default stream. */
static struct CUstream_st streams[DEVICES][MAX_STREAMS];
static int extra_streams[DEVICES];
static int open_device = -1;

static void open_only(int device) {
  if (device != open_device && open_device >= 0) {
    standin_open_memory(open_device, false);
  }
  if (device != open_device && device >= 0) {
    standin_open_memory(device, true);
  }
  open_device = device;
}

// NOLINTNEXTLINE(misc-no-recursion): work waits only for older work.
static void reach(mark goal) {
  for (CUstream stream = goal.stream; stream != NULL && stream->done < goal.given; stream->done++) {
    work *next = stream->first;
    reach(next->after);
    if (next->run != NULL) {
      open_only(next->on_device ? stream->device : open_device);
      next->run(next->arguments);
    }
    stream->first = next->next;
    free(next);
  }
}

static mark mark_of(CUstream stream) { return (mark){stream, stream->given}; }

static work *append(CUstream stream, size_t bytes) {
  work *made = calloc(1, sizeof *made + bytes);
  REQUIRE(made != NULL);
  *(stream->first != NULL ? &stream->last->next : &stream->first) = made;
  stream->last = made;
  stream->given++;
  return made;
}

/* The default stream takes turns with every blocking one. */
static CUstream take_turn(CUstream given) {
  const int device = standin_device();
  given = (uintptr_t)given == 1 ? NULL : given; /* CU_STREAM_LEGACY */
  CUstream own = given != NULL ? given : streams[device];
  REQUIRE(given == NULL || given->device == device);
  own->device = device;
  for (CUstream other = streams[device]; other <= &streams[device][extra_streams[device]];
       other++) {
    const bool ordered =
        given == NULL ? other->blocking : given->blocking && other == streams[device];
    if (ordered && other->done < other->given) {
      append(own, 0)->after = mark_of(other);
    }
  }
  return own;
}

void standin_queue(CUstream stream, void (*run)(void *arguments), const void *arguments,
                   size_t bytes, bool on_device) {
  work *made = append(take_turn(stream), bytes);
  made->run = on_device && standin_is_idle() ? NULL : run;
  made->on_device = on_device;
  memcpy(made->arguments, arguments, bytes);
}

void standin_finish_device(int device) {
  for (int i = 0; i <= extra_streams[device]; i++) {
    reach(mark_of(&streams[device][i]));
  }
  open_only(-1);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  const int device = standin_device();
  REQUIRE(extra_streams[device] + 1 < MAX_STREAMS && flags <= CU_STREAM_NON_BLOCKING);
  *stream = &streams[device][++extra_streams[device]];
  **stream = (struct CUstream_st){.device = device, .blocking = flags == CU_STREAM_DEFAULT};
  return CUDA_SUCCESS;
}

void standin_finish_stream(CUstream stream) {
  reach(mark_of(take_turn(stream)));
  open_only(-1);
}

CUresult cuStreamSynchronize(CUstream stream) {
  standin_note("wait");
  return standin_finish_stream(stream), CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  REQUIRE(flags == 0);
  append(take_turn(stream), 0)->after = event->at;
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  *event = calloc(1, sizeof **event);
  REQUIRE(*event != NULL && flags == CU_EVENT_DISABLE_TIMING);
  (*event)->device = standin_device();
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  REQUIRE(event->device == standin_device());
  event->at = mark_of(take_turn(stream));
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
  return event->at.stream == NULL || event->at.stream->done >= event->at.given
             ? CUDA_SUCCESS
             : CUDA_ERROR_NOT_READY;
}

CUresult cuEventDestroy(CUevent event) { return free(event), CUDA_SUCCESS; }
