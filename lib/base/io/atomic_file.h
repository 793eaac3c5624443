/* Giving a regular file new content all at once. */
#ifndef SPROF_BASE_IO_ATOMIC_FILE_H
#define SPROF_BASE_IO_ATOMIC_FILE_H

#include "base/bytes.h"
#include "base/error.h"
#include "base/io/destination.h"

typedef struct sprof_atomic_file {
  sprof_destination target;
  int fd;           /* takes the new content; -1 if the caller must keep that in memory */
  bool is_nameable; /* `fd` can become the target, and need not be copied */
  bool skips_sync;
} sprof_atomic_file;

/* Needs `target`, which is no stream. The caller closes `fd`, which discards what was not
 * committed. Errors carry no path. */
sprof_error *sprof_atomic_file_open(sprof_atomic_file *file);
/* `kept` is the content if there is no `fd`. */
sprof_error *sprof_atomic_file_commit(const sprof_atomic_file *file, sprof_span kept);

#endif
