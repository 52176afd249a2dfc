#include "cpu/arena.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cpu/cpu.h"

#ifdef __SANITIZE_ADDRESS__

/* AddressSanitizer guards only what malloc gives. */
void *th_arena_take(size_t bytes, bool only_spare) {
  void *memory = NULL;
  return !only_spare && posix_memalign(&memory, TH_LINE_BYTES, bytes) == 0 ? memory : NULL;
}

void th_arena_give(void *memory) { free(memory); }
size_t th_arena_spare_bytes(void) { return 0; }
void th_arena_trim(size_t kept) { (void)kept; }

#else

#define HUGE_PAGE_BYTES ((size_t)2 << 20U)
#define REGION_BYTES ((size_t)256 << 20U)

/* A free span is spare if its pages are there, and bare if they are not. */
typedef enum state { SPARE, BARE, TAKEN } state;

/* The cache line that starts a span. A region of address space is a row of spans. */
typedef struct span {
  alignas(TH_LINE_BYTES) size_t bytes;
  struct span *before, *after; /* In its region. */
  struct span *older, *newer;  /* In its list, while it is free. */
  state state;
} span;

/* The free spans, by their state and the highest bit of their size. */
enum { LISTS = 64 };
static span *newest[TAKEN][LISTS];
static size_t free_bytes[TAKEN];

static int list_for(size_t bytes) { return 63 - __builtin_clzl(bytes); }

static size_t rounded_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

static size_t page_bytes(void) { return (size_t)sysconf(_SC_PAGESIZE); }

static void enlist(span *listed, state now) {
  span **list = &newest[now][list_for(listed->bytes)];
  listed->state = now;
  listed->older = *list;
  listed->newer = NULL;
  if (*list != NULL) {
    (*list)->newer = listed;
  }
  *list = listed;
  free_bytes[now] += listed->bytes;
}

static void delist(span *listed) {
  *(listed->newer != NULL ? &listed->newer->older
                          : &newest[listed->state][list_for(listed->bytes)]) = listed->older;
  if (listed->older != NULL) {
    listed->older->newer = listed->newer;
  }
  free_bytes[listed->state] -= listed->bytes;
  listed->state = TAKEN;
}

static void make_neighbours(span *before, span *after) {
  before->after = after;
  if (after != NULL) {
    after->before = before;
  }
}

/* Joins a span that is in no list to its neighbours of one state, and gives the whole. */
static span *merge(span *middle, state with) {
  span *first = middle->before != NULL && middle->before->state == with ? middle->before : middle;
  span *last = middle->after != NULL && middle->after->state == with ? middle->after : middle;
  if (first != middle) {
    delist(first);
  }
  if (last != middle) {
    delist(last);
  }
  first->bytes = (size_t)((char *)last - (char *)first) + last->bytes;
  make_neighbours(first, last->after);
  return first;
}

/* Cuts a span that is in no list down to `bytes`, and gives the rest. */
static span *split(span *whole, size_t bytes) {
  span *rest = (span *)((char *)whole + bytes);
  *rest = (span){.bytes = whole->bytes - bytes, .state = TAKEN};
  make_neighbours(rest, whole->after);
  make_neighbours(whole, rest);
  whole->bytes = bytes;
  return rest;
}

/* Only the first list can hold spans that are too short, and few of those are tried. */
static span *find(size_t bytes, state wanted) {
  enum { TRIES = 8 };
  for (int list = list_for(bytes); list < LISTS; list++) {
    span *found = newest[wanted][list];
    for (int tried = 0; found != NULL && tried < TRIES; found = found->older, tried++) {
      if (found->bytes >= bytes) {
        return found;
      }
    }
  }
  return NULL;
}

static span *map_region(size_t bytes) {
  span *region = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (region == MAP_FAILED) {
    return NULL;
  }
  /* The first pages stay small, so that a program with a few small tensors does too. */
  if (bytes > HUGE_PAGE_BYTES) {
    (void)madvise((char *)region + HUGE_PAGE_BYTES, bytes - HUGE_PAGE_BYTES, MADV_HUGEPAGE);
  }
  *region = (span){.bytes = bytes};
  enlist(region, BARE);
  return region;
}

/* Under a limit on address space, a region leaves most of it to the rest of the program. */
static span *add_region(size_t bytes) {
  struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
  (void)getrlimit(RLIMIT_AS, &limit);
  const size_t usual = limit.rlim_cur / 64 < REGION_BYTES ? limit.rlim_cur / 64 : REGION_BYTES;
  span *region = usual > bytes ? map_region(rounded_up(usual, HUGE_PAGE_BYTES)) : NULL;
  return region != NULL ? region : map_region(rounded_up(bytes, page_bytes()));
}

void *th_arena_take(size_t bytes, bool only_spare) {
  if (bytes > SIZE_MAX / 2) {
    return NULL;
  }
  bytes = sizeof(span) + rounded_up(bytes, sizeof(span));
  span *taken = find(bytes, SPARE);
  taken = taken != NULL || only_spare ? taken : find(bytes, BARE);
  taken = taken != NULL || only_spare ? taken : add_region(bytes);
  if (taken == NULL) {
    return NULL;
  }
  const state was = taken->state;
  delist(taken);
  /* A small tensor in the last page of a large one's region would keep all of that mapped. */
  if (taken->bytes - bytes > (taken->after == NULL ? page_bytes() : 0)) {
    enlist(split(taken, bytes), was);
  }
  return taken + 1;
}

void th_arena_give(void *memory) { enlist(merge((span *)memory - 1, SPARE), SPARE); }

size_t th_arena_spare_bytes(void) { return free_bytes[SPARE]; }

/* Returns the last `bytes` of a span to the system, or all of a shorter one. */
static void strip(span *spare, size_t bytes) {
  delist(spare);
  if (spare->bytes > bytes) {
    span *rest = split(spare, spare->bytes - bytes);
    enlist(spare, SPARE);
    spare = rest;
  }
  span *whole = merge(spare, BARE);
  if (whole->before == NULL && whole->after == NULL && munmap(whole, whole->bytes) == 0) {
    return;
  }
  const size_t page = page_bytes();
  const size_t kept = rounded_up((uintptr_t)(whole + 1), page) - (uintptr_t)whole;
  if (whole->bytes >= kept + page) {
    (void)madvise((char *)whole + kept, (whole->bytes - kept) / page * page, MADV_DONTNEED);
  }
  enlist(whole, BARE);
}

void th_arena_trim(size_t kept) {
  for (int list = 0; list < LISTS; list++) {
    while (newest[SPARE][list] != NULL && free_bytes[SPARE] > kept) {
      strip(newest[SPARE][list], rounded_up(free_bytes[SPARE] - kept, sizeof(span)));
    }
  }
}

#endif
