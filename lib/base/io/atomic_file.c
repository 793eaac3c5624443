/* New content goes to a file without a name, so nothing is left behind however the process ends.
 * It has a temporary name only for the moment before the rename, or throughout on a file system
 * that lacks O_TMPFILE; the signals that end a process wait for as long as that name exists. */
#include "base/io/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

enum { MAX_LINKS = 40, MAX_TRIES = 1000, NEW_FILE_MODE = 0666 };

/* Puts `name` in the directory of `path`. */
static bool beside(char out[PATH_MAX], const char *path, const char *name) {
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

/* Follows links even to a file that does not exist yet. One under /proc, as /dev/stdout leads to,
 * stands for an open descriptor and is written in place. */
static bool follow_links(sprof_atomic_file *file, const char *path) {
  if (!beside(file->target, "", path))
    return false;
  for (int i = 0; i < MAX_LINKS; i++) {
    char link[PATH_MAX];
    ssize_t size = readlink(file->target, link, sizeof link - 1);
    if (size < 0)
      return true;
    link[size] = 0;
    struct statfs system;
    file->in_place = beside(file->temporary, file->target, ".") &&
                     statfs(file->temporary, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
    if (file->in_place)
      return true;
    if (!beside(file->target, file->target, link))
      return false;
  }
  errno = ELOOP;
  return false;
}

static void hold_signals(sprof_atomic_file *file) {
  static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
  sigset_t held;
  sigemptyset(&held);
  for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
    sigaddset(&held, fatal[i]);
  pthread_sigmask(SIG_BLOCK, &held, &file->signals);
}

static void drop_name(sprof_atomic_file *file) {
  file->named = false;
  pthread_sigmask(SIG_SETMASK, &file->signals, NULL);
}

/* Links the open file to a temporary name or, if none is open, creates one under it. */
static bool take_name(sprof_atomic_file *file) {
  char self[64];
  (void)snprintf(self, sizeof self, "/proc/self/fd/%d", file->fd);
  hold_signals(file);
  errno = EEXIST;
  for (int try = 0; !file->named && errno == EEXIST && try < MAX_TRIES; try++) {
    char name[64];
    (void)snprintf(name, sizeof name, ".sprof-%ld-%d.tmp", (long)getpid(), try);
    if (!beside(file->temporary, file->target, name))
      break;
    if (file->fd >= 0) {
      file->named = linkat(AT_FDCWD, self, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) == 0;
    } else {
      file->fd = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
      file->named = file->fd >= 0;
    }
  }
  if (!file->named)
    drop_name(file);
  return file->named;
}

sprof_error *sprof_atomic_file_open(sprof_atomic_file *file, const char *path) {
  file->fd = -1;
  file->in_place = file->named = false;
  if (!follow_links(file, path))
    return sprof_fail_errno(NULL, "create");
  struct stat old;
  bool exists = stat(file->target, &old) == 0;
  if (file->in_place || (exists && !S_ISREG(old.st_mode))) {
    file->in_place = true;
    file->fd = open(file->target, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
    return file->fd < 0 ? sprof_fail_errno(NULL, "open for writing") : NULL;
  }
  if (exists && faccessat(AT_FDCWD, file->target, W_OK, AT_EACCESS))
    return sprof_fail_errno(NULL, "replace");

  if (access("/proc/self/fd", F_OK) == 0 && beside(file->temporary, file->target, "."))
    file->fd = open(file->temporary, O_WRONLY | O_TMPFILE | O_CLOEXEC, NEW_FILE_MODE);
  if (file->fd < 0 && !take_name(file))
    return sprof_fail_errno(NULL, "create");
  /* Only root may keep another's ownership, and some file systems have no modes. */
  if (exists && fchown(file->fd, old.st_uid, old.st_gid))
    old.st_mode &= ~(mode_t)(S_ISUID | S_ISGID);
  if (exists)
    (void)fchmod(file->fd, old.st_mode & ~(mode_t)S_IFMT);
  return NULL;
}

sprof_error *sprof_atomic_file_commit(sprof_atomic_file *file) {
  if (!file->in_place && !file->named && !take_name(file))
    return sprof_fail_errno(NULL, "create");
  int fd = file->fd;
  file->fd = -1;
  if (close(fd))
    return sprof_fail_errno(NULL, "write");
  if (file->in_place)
    return NULL;
  if (rename(file->temporary, file->target))
    return sprof_fail_errno(NULL, "replace");
  drop_name(file);
  return NULL;
}

void sprof_atomic_file_close(sprof_atomic_file *file) {
  if (file->fd >= 0)
    close(file->fd);
  file->fd = -1;
  if (file->named) {
    unlink(file->temporary);
    drop_name(file);
  }
}
