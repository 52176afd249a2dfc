/* The list of retained references, shared by all Lua states of the process. */
#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "native.h"

typedef struct loan {
  uintptr_t address;
  int tag;
  int64_t count;
} loan;

static void *loans;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int compare(const void *one, const void *other) {
  const loan *a = one;
  const loan *b = other;
  return a->address != b->address ? (a->address > b->address) - (a->address < b->address)
                                  : a->tag - b->tag;
}

bool th_lua_lend(void *object, int tag) {
  loan *added = malloc(sizeof *added);
  if (added == NULL) {
    return false;
  }
  *added = (loan){(uintptr_t)object, tag, 0};
  pthread_mutex_lock(&lock);
  loan **found = tsearch(added, &loans, compare);
  if (found != NULL) {
    (*found)->count++;
  }
  if (found == NULL || *found != added) {
    free(added);
  }
  pthread_mutex_unlock(&lock);
  return found != NULL;
}

bool th_lua_reclaim(void *object, int tag) {
  const loan wanted = {(uintptr_t)object, tag, 0};
  pthread_mutex_lock(&lock);
  loan **found = tfind(&wanted, &loans, compare);
  const bool lent = found != NULL;
  if (lent && --(*found)->count == 0) {
    loan *ended = *found;
    tdelete(&wanted, &loans, compare);
    free(ended);
  }
  pthread_mutex_unlock(&lock);
  return lent;
}
