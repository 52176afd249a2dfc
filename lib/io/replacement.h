/* A new file that takes the place of an old one only once it is complete. */
#ifndef TH_IO_REPLACEMENT_H
#define TH_IO_REPLACEMENT_H

#include <limits.h>
#include <stdbool.h>

/* The functions below report failure through `errno`. */

typedef struct th_replacement {
  char destination[PATH_MAX];
  char temporary[PATH_MAX]; /* Empty while the new file has no name. */
} th_replacement;

typedef enum th_destination {
  TH_UNREACHABLE,
  TH_REPLACEABLE, /* A regular file, or a name that no file has yet. */
  TH_IN_PLACE,    /* A device, a pipe, or a descriptor of another process. */
  TH_INHERITED,   /* One of this process's descriptors, such as /dev/stdout. */
} th_destination;

/* Follows the symbolic links of `path`. For TH_INHERITED it also gives the descriptor. */
th_destination th_find_destination(char found[static PATH_MAX], int *descriptor, const char *path);

/* Creates the new file for `replacement->destination`, and gives its descriptor or -1. */
int th_replacement_begin(th_replacement *replacement);
/* Call one of these two before the descriptor is closed, and the second if the first fails. */
bool th_replacement_commit(th_replacement *replacement, int descriptor);
void th_replacement_abandon(th_replacement *replacement, int descriptor);

#endif
