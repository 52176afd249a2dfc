/* The new file has no name while it is written, so a process that is killed leaves nothing behind.
 * Network file systems cannot do that, and every file needs a name just before it is renamed. Such
 * a temporary name is derived from the destination, and its file is locked while its writer lives,
 * so the next save can find and remove those that were abandoned. */
#include "io/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
  MAX_LINKS = 40,
  MAX_SLOTS = 4096, /* How many saves to one destination can be under way at once. */
  SWEPT_GAP = 8,    /* The search for abandoned files ends after this many unused names. */
};

static const char OWN_DESCRIPTORS[] = "/proc/self/fd";

static size_t folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash == NULL ? 0 : (size_t)(slash + 1 - path);
}

static const char *folder_of(char folder[static PATH_MAX], const char *path) {
  const size_t length = folder_length(path);
  memcpy(folder, path, length);
  folder[length] = 0;
  return length > 0 ? folder : ".";
}

static bool is_same_folder(const char *one, const char *other) {
  char first[PATH_MAX];
  char second[PATH_MAX];
  return realpath(one, first) != NULL && realpath(other, second) != NULL &&
         strcmp(first, second) == 0;
}

th_destination th_find_destination(char found[static PATH_MAX], int *descriptor, const char *path) {
  errno = ENAMETOOLONG;
  if (snprintf(found, PATH_MAX, "%s", path) >= PATH_MAX) {
    return TH_UNREACHABLE;
  }
  for (int links = 0; links < MAX_LINKS; links++) {
    char target[PATH_MAX];
    const ssize_t count = readlink(found, target, sizeof target);
    if (count <= 0) {
      struct stat facts;
      return stat(found, &facts) == 0 && !S_ISREG(facts.st_mode) ? TH_IN_PLACE : TH_REPLACEABLE;
    }
    /* A link in /proc stands for an open file, whatever name it shows. */
    char buffer[PATH_MAX];
    const char *folder = folder_of(buffer, found);
    struct statfs system;
    if (statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC) {
      *descriptor = (int)strtol(found + folder_length(found), NULL, 10);
      return is_same_folder(folder, OWN_DESCRIPTORS) ||
                     is_same_folder(folder, "/proc/thread-self/fd")
                 ? TH_INHERITED
                 : TH_IN_PLACE;
    }
    const size_t kept = target[0] == '/' ? 0 : folder_length(found);
    if (kept + (size_t)count >= PATH_MAX) {
      break;
    }
    memcpy(found + kept, target, (size_t)count);
    found[kept + (size_t)count] = 0;
  }
  errno = ELOOP;
  return TH_UNREACHABLE;
}

/* The destination's own name is hashed, because it may already be as long as a name can be. */
static bool name_slot(char name[static PATH_MAX], const char *destination, int slot) {
  const size_t folder = folder_length(destination);
  uint64_t hash = 0xcbf29ce484222325U; /* FNV-1a */
  for (const char *letter = destination + folder; *letter != 0; letter++) {
    hash = (hash ^ (unsigned char)*letter) * 0x100000001b3U;
  }
  errno = ENAMETOOLONG;
  return snprintf(name, PATH_MAX, "%.*s.%016" PRIx64 "-%d.part", (int)folder, destination, hash,
                  slot) < PATH_MAX;
}

static bool is_named(int descriptor, const char *name) {
  struct stat opened;
  struct stat named;
  return fstat(descriptor, &opened) == 0 && lstat(name, &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

static void remove_abandoned(const char *destination) {
  char name[PATH_MAX];
  for (int slot = 0, gap = 0; gap < SWEPT_GAP && name_slot(name, destination, slot); slot++) {
    const int descriptor = open(name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    gap = descriptor < 0 ? gap + 1 : 0;
    if (descriptor >= 0) {
      if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && is_named(descriptor, name)) {
        unlink(name);
      }
      close(descriptor);
    }
  }
}

static int create_locked(const char *name) {
  const int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) {
    return -1;
  }
  /* Until it was locked, another save could take it for an abandoned file. */
  if ((flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
      !is_named(descriptor, name)) {
    close(descriptor);
    errno = EEXIST;
    return -1;
  }
  return descriptor;
}

static int link_locked(const char *name, int descriptor) {
  char source[sizeof OWN_DESCRIPTORS + 16];
  (void)snprintf(source, sizeof source, "%s/%d", OWN_DESCRIPTORS, descriptor);
  (void)flock(descriptor, LOCK_EX | LOCK_NB);
  return linkat(AT_FDCWD, source, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0 ? descriptor : -1;
}

/* Gives the first free temporary name to the file `unnamed`, or to a new file if that is -1. */
static int take_slot(th_replacement *replacement, int unnamed) {
  char *name = replacement->temporary;
  for (int slot = 0; slot < MAX_SLOTS && name_slot(name, replacement->destination, slot); slot++) {
    const int descriptor = unnamed < 0 ? create_locked(name) : link_locked(name, unnamed);
    if (descriptor >= 0) {
      return descriptor;
    }
    if (errno != EEXIST) {
      break;
    }
  }
  name[0] = 0;
  return -1;
}

int th_replacement_begin(th_replacement *replacement) {
  const char *destination = replacement->destination;
  replacement->temporary[0] = 0;
  struct stat old;
  const bool exists = stat(destination, &old) == 0;
  if (exists ? access(destination, W_OK) != 0 : errno != ENOENT) {
    return -1;
  }
  remove_abandoned(destination);
  char folder[PATH_MAX];
  int descriptor = -1;
  if (access(OWN_DESCRIPTORS, X_OK) == 0) {
    descriptor = open(folder_of(folder, destination), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
  }
  descriptor = descriptor >= 0 ? descriptor : take_slot(replacement, -1);
  if (descriptor >= 0 && exists) {
    /* Only root can give a file away, and some file systems keep neither owners nor modes. */
    (void)!fchown(descriptor, old.st_uid, old.st_gid);
    (void)fchmod(descriptor, old.st_mode & 0777U);
  }
  return descriptor;
}

bool th_replacement_commit(th_replacement *replacement, int descriptor) {
  if (replacement->temporary[0] == 0 && take_slot(replacement, descriptor) < 0) {
    return false;
  }
  /* Where locks do not reach other hosts, one of them may have taken over the name. */
  if (!is_named(descriptor, replacement->temporary)) {
    errno = ESTALE;
    return false;
  }
  return rename(replacement->temporary, replacement->destination) == 0;
}

void th_replacement_abandon(th_replacement *replacement, int descriptor) {
  if (is_named(descriptor, replacement->temporary)) {
    unlink(replacement->temporary);
  }
}
