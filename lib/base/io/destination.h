/* What an output's path leads to, and so how it must be written. */
#ifndef SPROF_BASE_IO_DESTINATION_H
#define SPROF_BASE_IO_DESTINATION_H

#include <limits.h>
#include <stdbool.h>

typedef enum sprof_destination_kind {
  SPROF_TO_NAME,      /* a regular file, or none yet: another can take its name */
  SPROF_TO_OPEN_FILE, /* a regular file as /dev/fd/3: only its content can change */
  SPROF_TO_STREAM     /* a pipe, a device or a descriptor that appends: written as it comes */
} sprof_destination_kind;

typedef struct sprof_destination {
  sprof_destination_kind kind;
  char path[PATH_MAX]; /* with its symbolic links followed */
} sprof_destination;

/* Both set errno when they are false. */
bool sprof_destination_find(const char *path, sprof_destination *out);
/* Puts `name` in the folder of `path`, which `out` may be. */
bool sprof_path_beside(char out[PATH_MAX], const char *path, const char *name);

#endif
