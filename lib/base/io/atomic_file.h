/* Replacing a regular file all at once. */
#ifndef SPROF_BASE_IO_ATOMIC_FILE_H
#define SPROF_BASE_IO_ATOMIC_FILE_H

#include "base/error.h"

#include <limits.h>
#include <signal.h>

typedef struct sprof_atomic_file {
  int fd;
  bool in_place;            /* a pipe, a device or an inherited descriptor: nothing to replace */
  bool named;               /* `temporary` exists, and signals are held until it does not */
  sigset_t signals;         /* the thread's mask from before that */
  char target[PATH_MAX];    /* the path with its symbolic links followed */
  char temporary[PATH_MAX]; /* beside the target */
} sprof_atomic_file;

/* Opens `fd` for the new content. Errors carry no path. */
sprof_error *sprof_atomic_file_open(sprof_atomic_file *file, const char *path);
sprof_error *sprof_atomic_file_commit(sprof_atomic_file *file);
/* Discards content that was not committed. Needed after a failed open too. */
void sprof_atomic_file_close(sprof_atomic_file *file);

#endif
