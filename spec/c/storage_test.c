/* The parts of the C interface that Lua does not reach. It prints each check that fails. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <th.h>

static int failures;

static void check(bool holds, const char *text, int line) {
  if (!holds) {
    failures++;
    printf("line %d: %s (%s)\n", line, text, th_last_error());
  }
}
#define CHECK(condition) check(condition, #condition, __LINE__)

static double element(const th_storage *storage, int64_t position) {
  double value = -1;
  CHECK(th_storage_get(&value, storage, position) == TH_OK);
  return value;
}

static th_storage *ints(const double *values, int64_t size) {
  th_storage *storage = NULL;
  if (th_storage_from_values(&storage, TH_INT, th_cpu(), values, size) != TH_OK) {
    abort();
  }
  return storage;
}

/* An allocator that counts its bytes, and gives no more than a limit. */
typedef struct budget {
  size_t used, limit;
} budget;

static void *allocate(void *context, size_t bytes) {
  budget *account = context;
  if (account->used + bytes > account->limit) {
    return NULL;
  }
  account->used += bytes;
  return malloc(bytes);
}

static void release(void *context, void *data, size_t bytes) {
  ((budget *)context)->used -= bytes;
  free(data);
}

static void custom_allocator(void) {
  budget account = {0, 100};
  const th_allocator allocator = {allocate, release, &account};
  th_storage *storage = NULL;
  CHECK(th_storage_new(&storage, TH_DOUBLE, th_cpu(), 100, &allocator) == TH_EXHAUSTED);
  CHECK(storage == NULL);
  CHECK(th_storage_new(&storage, TH_DOUBLE, th_cpu(), 4, &allocator) == TH_OK);
  CHECK(account.used == 32 && th_memory_in_use() == 32);
  CHECK(th_storage_fill(storage, 5) == TH_OK);
  CHECK(th_storage_resize(storage, 8) == TH_OK);
  CHECK(th_storage_resize(storage, 9) == TH_EXHAUSTED);
  CHECK(th_storage_size(storage) == 8 && element(storage, 4) == 5);
  th_storage_release(storage);
  CHECK(account.used == 0);

  CHECK(th_storage_wrap(&storage, TH_INT, th_cpu(), allocate(&account, 8), 2, &allocator) == TH_OK);
  th_storage_release(storage);
  CHECK(account.used == 0);
}

static void flags(void) {
  int32_t memory[] = {1, 2};
  th_storage *foreign = NULL;
  CHECK(th_storage_wrap(&foreign, TH_INT, th_cpu(), memory, 2, NULL) == TH_OK);
  CHECK(th_storage_set(foreign, 2, 7) == TH_OK && memory[1] == 7);
  CHECK(th_storage_set_flags(foreign, TH_OWNS_MEMORY) == TH_BAD_ARGUMENT);
  th_storage_release(foreign);

  th_storage *own = ints((double[]){1, 2}, 2);
  CHECK(own->flags == (TH_RESIZABLE | TH_OWNS_MEMORY));
  CHECK(th_storage_set_flags(own, TH_OWNS_MEMORY) == TH_OK);
  CHECK(th_storage_resize(own, 3) == TH_BAD_ARGUMENT);
  CHECK(strstr(th_last_error(), "cannot be resized") != NULL);
  CHECK(th_storage_set_flags(own, 0) == TH_OK);
  int32_t *kept = th_storage_data(own);
  th_storage_release(own);
  CHECK(kept[1] == 2);
  free(kept);
}

static void swap(void) {
  th_storage *one = ints((double[]){1, 2}, 2);
  th_storage *other = ints((double[]){3, 4, 5}, 3);
  th_storage *window = NULL;
  CHECK(th_storage_window(&window, one, 2, 1) == TH_OK);
  CHECK(th_storage_swap(one, other) == TH_OK);
  CHECK(th_storage_size(one) == 3 && element(other, 1) == 1 && element(window, 1) == 4);
  CHECK(th_storage_swap(window, other) == TH_BAD_ARGUMENT);
  th_storage_release(one);
  th_storage_release(other);
  th_storage_release(window);
}

static void *share(void *storage) {
  for (int i = 0; i < 20000; i++) {
    th_storage *window = NULL;
    th_storage_retain(storage);
    (void)th_storage_window(&window, storage, 1, 1);
    th_storage_release(window);
    th_storage_release(storage);
  }
  (void)th_set_thread_count(0);
  return NULL;
}

static void threads(void) {
  th_storage *storage = ints((double[]){1}, 1);
  CHECK(th_storage_set(storage, 2, 0) == TH_OUT_OF_RANGE);
  pthread_t workers[4];
  for (int i = 0; i < 4; i++) {
    CHECK(pthread_create(&workers[i], NULL, share, storage) == 0);
  }
  for (int i = 0; i < 4; i++) {
    pthread_join(workers[i], NULL);
  }
  CHECK(storage->refcount == 1 && storage->next == storage);
  CHECK(strcmp(th_last_error(), "index: expected 1 to 1, got 2") == 0);
  th_storage_release(storage);
}

int main(void) {
  custom_allocator();
  flags();
  swap();
  threads();
  CHECK(th_memory_in_use() == 0);
  return failures == 0 ? 0 : 1;
}
