/* Following a path to what it names. */
#include "base/io/destination.h"

#include "base/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

bool sprof_path_beside(char out[PATH_MAX], const char *path, const char *name) {
  const char *slash = name[0] == '/' ? NULL : strrchr(path, '/');
  size_t kept = slash ? (size_t)(slash - path) + 1 : 0;
  size_t size = strlen(name) + 1;
  if (kept + size > PATH_MAX) {
    errno = ENAMETOOLONG;
    return false;
  }
  memmove(out, path, kept);
  memcpy(out + kept, name, size);
  return true;
}

/* A link under /proc, as /dev/stdout leads to, stands for an open descriptor. */
static bool is_descriptor(const char *link) {
  struct stat status;
  struct stat proc;
  return lstat(link, &status) == 0 && stat("/proc/self/fd", &proc) == 0 &&
         status.st_dev == proc.st_dev;
}

/* Whether the link is to a descriptor of ours that adds to its file. Standard output does so under
 * ">" too, since a script may have written to it before. */
static bool appends(const char *link, const struct stat *file) {
  const char *slash = strrchr(link, '/');
  const char *name = slash ? slash + 1 : link;
  uint64_t fd;
  struct stat own;
  if (!sprof_parse_decimal(name, strlen(name), &fd) || fd > INT_MAX || fstat((int)fd, &own) ||
      own.st_dev != file->st_dev || own.st_ino != file->st_ino)
    return false;
  int flags = fcntl((int)fd, F_GETFL);
  return flags & O_APPEND || (fd <= STDERR_FILENO && (flags & O_ACCMODE) == O_WRONLY);
}

static sprof_destination_kind kind_of(const char *path, bool is_link) {
  struct stat status;
  if (stat(path, &status))
    return SPROF_TO_NAME;
  if (!S_ISREG(status.st_mode) || (is_link && appends(path, &status)))
    return SPROF_TO_STREAM;
  return is_link ? SPROF_TO_OPEN_FILE : SPROF_TO_NAME;
}

/* Follows links even to a file that does not exist yet. */
bool sprof_destination_find(const char *path, sprof_destination *out) {
  if (!sprof_path_beside(out->path, "", path))
    return false;
  for (int i = 0; i < MAX_LINKS; i++) {
    char link[PATH_MAX];
    ssize_t size = readlink(out->path, link, sizeof link - 1);
    if (size < 0 || is_descriptor(out->path)) {
      out->kind = kind_of(out->path, size >= 0);
      return true;
    }
    link[size] = 0;
    if (!sprof_path_beside(out->path, out->path, link))
      return false;
  }
  errno = ELOOP;
  return false;
}
