/* Files on disk and pipes as media. They go through stdio, which flushes them when a script exits.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/file.h"
#include "io/replacement.h"

/* A write to a pipe whose reader has gone must fail, and not end the process with SIGPIPE. */
typedef struct pipe_guard {
  bool held;
  sigset_t signal, before;
} pipe_guard;

static void hold_signal(pipe_guard *guard, const th_file *file) {
  guard->held = !file->disk.regular;
  if (guard->held) {
    sigemptyset(&guard->signal);
    sigaddset(&guard->signal, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &guard->signal, &guard->before);
  }
}

static th_status settle(pipe_guard *guard, const th_file *file, bool written) {
  const th_status status = written ? TH_OK : th_fail_errno("cannot write", file->name);
  if (guard->held) {
    (void)sigtimedwait(&guard->signal, NULL, &(struct timespec){0, 0});
    pthread_sigmask(SIG_SETMASK, &guard->before, NULL);
  }
  return status;
}

static th_status flush(th_file *file) {
  pipe_guard guard;
  hold_signal(&guard, file);
  return settle(&guard, file, !file->disk.writing || fflush(file->disk.stream) == 0);
}

/* stdio needs a seek between a read and a write. */
static FILE *turned(th_file *file, bool writing) {
  if (file->disk.writing != writing && file->access == TH_READ_WRITE) {
    (void)fseeko(file->disk.stream, 0, SEEK_CUR);
  }
  file->disk.writing = writing;
  return file->disk.stream;
}

/* The end of a file is not remembered, as another program may yet add to it. */
static FILE *for_reading(th_file *file) {
  if (file->access == TH_READ && feof(file->disk.stream)) {
    clearerr(file->disk.stream);
  }
  return turned(file, false);
}

static size_t read_bytes(th_file *file, void *bytes, size_t count) {
  return fread_unlocked(bytes, 1, count, for_reading(file));
}

static int peek(th_file *file) {
  FILE *stream = for_reading(file);
  return ungetc(getc_unlocked(stream), stream);
}

static th_status write_bytes(th_file *file, const void *bytes, size_t count) {
  FILE *stream = turned(file, true);
  pipe_guard guard;
  hold_signal(&guard, file);
  /* What stdio held back for a pipe would be written at exit, when nothing guards the signal. */
  const bool at_once = file->unbuffered || !file->disk.regular;
  return settle(
      &guard, file,
      fwrite_unlocked(bytes, 1, count, stream) == count && (!at_once || fflush(stream) == 0));
}

static int64_t offset(th_file *file) { return ftello(file->disk.stream); }

static int64_t length(th_file *file) {
  struct stat facts;
  /* Files that the kernel makes up as they are read claim a size of 0. */
  const bool known = file->disk.regular && flush(file) == TH_OK &&
                     fstat(fileno(file->disk.stream), &facts) == 0 &&
                     (facts.st_size > 0 || !(file->access & TH_READ) || peek(file) == EOF);
  return known ? facts.st_size : -1;
}

static th_status seek(th_file *file, int64_t to) {
  return fseeko(file->disk.stream, to, SEEK_SET) == 0 ? TH_OK
                                                      : th_fail_errno("cannot seek in", file->name);
}

static th_status replace(th_file *file) {
  FILE *stream = file->disk.stream;
  if (ferror(stream) || fsync(fileno(stream)) != 0) {
    return th_fail_errno("cannot write", file->name);
  }
  return th_replacement_commit(file->disk.replacement, fileno(stream))
             ? TH_OK
             : th_fail_errno("cannot replace", file->name);
}

static th_status finish(th_file *file, bool keep) {
  FILE *stream = file->disk.stream;
  th_status status = keep ? flush(file) : TH_OK;
  if (file->disk.replacement != NULL) {
    status = keep && status == TH_OK ? replace(file) : status;
    if (!keep || status != TH_OK) {
      th_replacement_abandon(file->disk.replacement, fileno(stream));
    }
    free(file->disk.replacement);
  }
  pipe_guard guard;
  hold_signal(&guard, file);
  const bool closed = file->disk.piped ? pclose(stream) != -1 : fclose(stream) == 0;
  const th_status closing = settle(&guard, file, closed || !keep || status != TH_OK);
  return status != TH_OK ? status : closing;
}

static const th_medium medium = {read_bytes, peek, write_bytes, offset,
                                 length,     seek, flush,       finish};

/* Takes over the descriptor, which is negative if it could not be opened. */
static th_status adopt(th_file **file, int descriptor, const char *name, th_access access) {
  if (descriptor < 0) {
    return th_fail_errno("cannot open", name);
  }
  struct stat facts;
  FILE *stream = NULL;
  if (fstat(descriptor, &facts) == 0) {
    errno = EISDIR;
    const char *mode = access == TH_READ ? "r" : access == TH_WRITE ? "w" : "r+";
    stream = S_ISDIR(facts.st_mode) ? NULL : fdopen(descriptor, mode);
  }
  const th_status status =
      stream != NULL ? th_file_new(file, name, access) : th_fail_errno("cannot open", name);
  if (stream == NULL || status != TH_OK) {
    (void)(stream != NULL ? fclose(stream) : close(descriptor));
    return status;
  }
  (*file)->medium = &medium;
  (*file)->disk.stream = stream;
  (*file)->disk.regular = S_ISREG(facts.st_mode);
  return TH_OK;
}

th_status th_file_open(th_file **file, const char *path, th_access access) {
  char found[PATH_MAX];
  int inherited = -1;
  /* Opening /dev/stdout again would empty the file that it leads to, and lose its position. */
  if (access == TH_WRITE && th_find_destination(found, &inherited, path) == TH_INHERITED) {
    (void)fflush(stdout);
    return adopt(file, fcntl(inherited, F_DUPFD_CLOEXEC, 0), path, access);
  }
  const int flags = access == TH_READ    ? O_RDONLY
                    : access == TH_WRITE ? O_WRONLY | O_CREAT | O_TRUNC
                                         : O_RDWR | O_CREAT;
  return adopt(file, open(path, flags | O_CLOEXEC, 0666), path, access);
}

/* The file gets a descriptor of its own, so that this one can still undo the work if that fails. */
static th_status begin(th_file **file, th_replacement *replacement, const char *path) {
  const int descriptor = th_replacement_begin(replacement);
  if (descriptor < 0) {
    return th_fail_errno("cannot open", path);
  }
  const th_status status = adopt(file, fcntl(descriptor, F_DUPFD_CLOEXEC, 0), path, TH_WRITE);
  if (status != TH_OK) {
    th_replacement_abandon(replacement, descriptor);
  }
  close(descriptor);
  return status;
}

th_status th_file_open_replacement(th_file **file, const char *path) {
  th_replacement *replacement = malloc(sizeof *replacement);
  if (replacement == NULL) {
    return th_fail(TH_EXHAUSTED, "not enough memory for a file");
  }
  int inherited = -1;
  const th_destination kind = th_find_destination(replacement->destination, &inherited, path);
  const th_status status = kind == TH_UNREACHABLE   ? th_fail_errno("cannot open", path)
                           : kind == TH_REPLACEABLE ? begin(file, replacement, path)
                                                    : th_file_open(file, path, TH_WRITE);
  if (kind == TH_REPLACEABLE && status == TH_OK) {
    (*file)->disk.replacement = replacement;
  } else {
    free(replacement);
  }
  return status;
}

bool th_file_is_replacement(const th_file *file) {
  return th_file_is_open(file) && file->medium == &medium && file->disk.replacement != NULL;
}

th_status th_file_open_pipe(th_file **file, const char *command, th_access access) {
  if (access == TH_READ_WRITE) {
    return th_fail(TH_BAD_ARGUMENT, "mode: expected 'r' or 'w' for a pipe, got 'rw'");
  }
  th_file *made = NULL;
  TH_TRY(th_file_new(&made, command, access));
  // NOLINTNEXTLINE(cert-env33-c): running the caller's command is the purpose.
  made->disk.stream = popen(command, access == TH_READ ? "re" : "we");
  if (made->disk.stream == NULL) {
    const th_status status = th_fail_errno("cannot run", command);
    free(made);
    return status;
  }
  made->medium = &medium;
  made->disk.piped = true;
  *file = made;
  return TH_OK;
}
