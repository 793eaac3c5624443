/* New content goes to a file without a name, so nothing is left behind however the process ends.
 * At the commit, that file or a copy of it gets a temporary name and is renamed over the target.
 * Where the folder forbids that, or it would take the file away from its users, the target is
 * overwritten instead. The signals that end a process wait while either is under way. */
#include "base/io/atomic_file.h"

#include "base/io/input.h"
#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_TRIES = 1000, NEW_FILE_MODE = 0666, PRIVATE_MODE = 0600 };

/* Returns the thread's mask from before. */
static sigset_t hold_signals(void) {
  static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
  sigset_t held;
  sigset_t before;
  sigemptyset(&held);
  for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
    sigaddset(&held, fatal[i]);
  pthread_sigmask(SIG_BLOCK, &held, &before);
  return before;
}

/* Whether errno says that a folder may not be changed, or that the target is a mount point. */
static bool is_forbidden(void) {
  return errno == EACCES || errno == EPERM || errno == EROFS || errno == EBUSY;
}

/* Gives the file `unnamed` a temporary name beside the target or, for -1, creates one under it.
 * Returns a new descriptor, or -1. */
static int open_temporary(const char *target, int unnamed, mode_t mode, char path[PATH_MAX]) {
  for (int try = 0; try < MAX_TRIES; try++) {
    char name[64];
    (void)snprintf(name, sizeof name, ".sprof-%ld-%d.tmp", (long)getpid(), try);
    if (!sprof_path_beside(path, target, name))
      break;
    int fd = unnamed < 0 ? open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode)
                         : fcntl(unnamed, F_DUPFD_CLOEXEC, 0);
    if (fd >= 0 && (unnamed < 0 || sprof_system_give_name(fd, path)))
      return fd;
    if (fd >= 0)
      close(fd);
    if (errno != EEXIST)
      break;
  }
  return -1;
}

sprof_error *sprof_atomic_file_open(sprof_atomic_file *file) {
  const char *target = file->target.path;
  file->fd = -1;
  bool exists = access(target, F_OK) == 0;
  if (exists && faccessat(AT_FDCWD, target, W_OK, AT_EACCESS))
    return sprof_fail_errno(NULL, "replace");
  if (file->target.kind == SPROF_TO_OPEN_FILE)
    return NULL;

  char path[PATH_MAX];
  if (sprof_path_beside(path, target, "."))
    file->fd = sprof_system_open_unnamed(path, NEW_FILE_MODE);
  file->is_nameable = file->fd >= 0;
  if (file->is_nameable)
    return NULL;
  sprof_error *error = NULL;
  sigset_t before = hold_signals();
  file->fd = open_temporary(target, -1, PRIVATE_MODE, path);
  if (file->fd >= 0)
    unlink(path);
  else if (!exists || !is_forbidden())
    error = sprof_fail_errno(NULL, "create");
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return error;
}

/* Writes the bytes from `start` to `end` of the content to the same place in the file. */
static bool write_part(int fd, sprof_span content, size_t start, size_t end) {
  while (start < end) {
    ssize_t done = pwrite(fd, content.data + start, end - start, (off_t)start);
    if (done < 0 && errno != EINTR)
      return false;
    start += done < 0 ? 0 : (size_t)done;
  }
  return true;
}

/* Some file systems cannot, and say EINVAL. */
static bool sync_file(int fd) { return fsync(fd) == 0 || errno == EINVAL; }

static void sync_folder(const char *target) {
  char path[PATH_MAX];
  int fd = sprof_path_beside(path, target, ".") ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (fd >= 0) {
    (void)fsync(fd);
    close(fd);
  }
}

/* Closing is where a network file system reports a failed write. */
static sprof_error *finish_writing(int fd, bool is_written) {
  sprof_error *error = is_written ? NULL : sprof_fail_errno(NULL, "write");
  if (close(fd) && !error)
    error = sprof_fail_errno(NULL, "write");
  return error;
}

/* Whether `fd` now lets the same people do the same things as the old file. Only root can keep
 * another's ownership, but an owner whose rights are the group's loses nothing. */
static bool copy_rights(const char *target, const struct stat *old, int fd) {
  struct stat new;
  if (fchown(fd, old->st_uid, old->st_gid))
    (void)!fchown(fd, (uid_t)-1, old->st_gid);
  sprof_acl acl = sprof_system_copy_acl(target, fd);
  if (acl == SPROF_ACL_LOST || fstat(fd, &new) || new.st_gid != old->st_gid)
    return false;
  mode_t mode = old->st_mode & ~(mode_t)S_IFMT;
  if (new.st_uid != old->st_uid) {
    if (acl == SPROF_ACL_COPIED || (mode & S_IRWXU) >> 3 != (mode & S_IRWXG))
      return false;
    mode &= ~(mode_t)(S_ISUID | S_ISGID);
  }
  (void)fchmod(fd, mode); /* some file systems have no modes */
  return true;
}

/* Leaves `*is_done` false, with no error, if an old file must be overwritten instead. */
static sprof_error *rename_over(const sprof_atomic_file *file, sprof_span content, bool *is_done) {
  const char *target = file->target.path;
  struct stat old;
  bool exists = stat(target, &old) == 0;
  char path[PATH_MAX];
  /* An unnamed file gets its rights first, so that nobody can open it in between. */
  if (exists && file->is_nameable && !copy_rights(target, &old, file->fd))
    return NULL;
  int fd = open_temporary(target, file->is_nameable ? file->fd : -1,
                          exists ? PRIVATE_MODE : NEW_FILE_MODE, path);
  if (fd < 0)
    return exists && is_forbidden() ? NULL : sprof_fail_errno(NULL, "create");

  bool fits = !exists || file->is_nameable || copy_rights(target, &old, fd);
  bool syncs = exists && !file->skips_sync;
  sprof_error *error = finish_writing(
      fd, !fits || (write_part(fd, content, 0, content.size) && (!syncs || sync_file(fd))));
  if (fits && !error) {
    *is_done = rename(path, target) == 0;
    if (!*is_done && !(exists && is_forbidden()))
      error = sprof_fail_errno(NULL, "replace");
  }
  if (!*is_done)
    unlink(path);
  else if (syncs)
    sync_folder(target);
  return error;
}

/* What lies past the old end goes first, so that a full disk leaves the old content whole. */
static sprof_error *overwrite(const sprof_atomic_file *file, sprof_span content) {
  int fd = open(file->target.path, O_WRONLY | O_CLOEXEC);
  if (fd < 0)
    return sprof_fail_errno(NULL, "replace");
  off_t old_size = lseek(fd, 0, SEEK_END);
  size_t shared = (size_t)sprof_min((uint64_t)old_size, content.size);
  if (!write_part(fd, content, shared, content.size)) {
    int cause = errno;
    (void)!ftruncate(fd, old_size);
    errno = cause;
    return finish_writing(fd, false);
  }
  return finish_writing(fd, write_part(fd, content, 0, shared) &&
                                ftruncate(fd, (off_t)content.size) == 0 &&
                                (file->skips_sync || !old_size || sync_file(fd)));
}

static sprof_error *read_back(int fd, sprof_content *content) {
  return lseek(fd, 0, SEEK_SET) ? sprof_fail_errno(NULL, "read")
                                : sprof_input_open_fd(fd, false, content);
}

sprof_error *sprof_atomic_file_commit(const sprof_atomic_file *file, sprof_span kept) {
  sprof_content content = {.bytes = file->fd < 0 ? kept : (sprof_span){0}};
  if (file->fd >= 0 && !file->is_nameable)
    SPROF_TRY(read_back(file->fd, &content));
  sigset_t before = hold_signals();
  bool is_done = false;
  sprof_error *error = file->fd < 0 ? NULL : rename_over(file, content.bytes, &is_done);
  if (!error && !is_done && file->is_nameable)
    error = read_back(file->fd, &content);
  if (!error && !is_done)
    error = overwrite(file, content.bytes);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  sprof_input_close(&content);
  return error;
}
