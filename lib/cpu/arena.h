/* Spans of pages from the system, which merge when they are free and so serve any later size.
 * malloc would return them, and fresh pages cost more than the arithmetic on them.
 *
 * The caller lets in one thread at a time. */
#ifndef TH_CPU_ARENA_H
#define TH_CPU_ARENA_H

#include <stdbool.h>
#include <stddef.h>

/* Memory that starts a cache line, or NULL. If `only_spare`, it takes no new page. */
void *th_arena_take(size_t bytes, bool only_spare);
void th_arena_give(void *memory);
/* The bytes that have been given back, and that the system still counts as ours. */
size_t th_arena_spare_bytes(void);
/* Returns all but `kept` of those to the system. */
void th_arena_trim(size_t kept);

#endif
