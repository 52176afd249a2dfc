/* Queues of messages. A message's elements move into the queue and out again, and are not copied.
 */
#include <stdlib.h>
#include <string.h>

#include "monitor.h"

typedef struct letter {
  int addressee;
  int64_t tag;
  th_storage *message;
  struct letter *next;
} letter;

typedef struct channel {
  int64_t number, references, capacity, length;
  bool is_closed;
  letter *first, **end;
  struct channel *next;
  char label[];
} channel;

static channel *channels;
static int64_t numbers_given;

static channel **find(int64_t number) {
  channel **link = &channels;
  while (*link != NULL && (*link)->number != number) {
    link = &(*link)->next;
  }
  return link;
}

static void discard(letter *unread) {
  th_storage_release(unread->message);
  free(unread);
}

static letter *unlink_letter(channel *own, letter **link) {
  letter *found = *link;
  *link = found->next;
  own->end = found->next == NULL ? link : own->end;
  own->length--;
  monitor_changed();
  return found;
}

int64_t th_queue_new(int64_t capacity, const char *label) {
  const size_t bytes = strlen(label) + 1;
  channel *made = calloc(1, sizeof *made + bytes);
  if (made == NULL) {
    return monitor_fail("not enough memory for a queue");
  }
  memcpy(made->label, label, bytes);
  made->references = 1;
  made->capacity = capacity;
  made->end = &made->first;
  IN_MONITOR;
  made->number = ++numbers_given;
  made->next = channels;
  channels = made;
  return made->number;
}

const char *th_queue_retain(int64_t queue) {
  IN_MONITOR;
  channel *own = *find(queue);
  if (own == NULL) {
    return NULL;
  }
  own->references++;
  return own->label;
}

void th_queue_release(int64_t queue) {
  IN_MONITOR;
  channel **link = find(queue);
  channel *own = *link;
  if (own != NULL && --own->references == 0) {
    *link = own->next;
    while (own->first != NULL) {
      discard(unlink_letter(own, &own->first));
    }
    free(own);
  }
}

static int64_t append(channel *own, int addressee, int64_t tag, th_storage *message) {
  letter *added = malloc(sizeof *added);
  if (added == NULL) {
    return monitor_fail("not enough memory for a message");
  }
  *added = (letter){addressee, tag, NULL, NULL};
  if (th_storage_new(&added->message, TH_CHAR, th_cpu(), 0, NULL) != TH_OK ||
      th_storage_swap(added->message, message) != TH_OK) {
    discard(added);
    return TH_FAILED;
  }
  *own->end = added;
  own->end = &added->next;
  own->length++;
  monitor_changed();
  return TH_DONE;
}

int64_t th_queue_put(int64_t queue, int addressee, int64_t tag, th_storage *message) {
  IN_MONITOR;
  int64_t deadline = 0;
  do {
    channel *own = *find(queue);
    if (own == NULL) {
      return TH_ENDED;
    }
    if (own->length < own->capacity) {
      return append(own, addressee, tag, message);
    }
  } while (monitor_wait(&deadline));
  return TH_WAITING;
}

static int64_t deliver(channel *own, letter **link, th_storage *message) {
  const int64_t tag = (*link)->tag;
  if (th_storage_swap(message, (*link)->message) != TH_OK) {
    return TH_FAILED;
  }
  discard(unlink_letter(own, link));
  return tag;
}

int64_t th_queue_take(int64_t queue, int addressee, th_storage *message) {
  IN_MONITOR;
  int64_t deadline = 0;
  do {
    channel *own = *find(queue);
    if (own == NULL) {
      return TH_ENDED;
    }
    for (letter **link = &own->first; *link != NULL; link = &(*link)->next) {
      if ((*link)->addressee == 0 || (*link)->addressee == addressee) {
        return deliver(own, link, message);
      }
    }
    if (own->is_closed) {
      return TH_ENDED;
    }
  } while (monitor_wait(&deadline));
  return TH_WAITING;
}

int64_t th_queue_length(int64_t queue) {
  IN_MONITOR;
  const channel *own = *find(queue);
  return own != NULL ? own->length : 0;
}

void th_queue_close(int64_t queue) {
  IN_MONITOR;
  channel *own = *find(queue);
  if (own != NULL) {
    own->is_closed = true;
    monitor_changed();
  }
}
