/* Linux's calls, and what stands in for them. */
#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#ifdef SPROF_HAVE_O_TMPFILE
int sprof_system_open_unnamed(const char *folder, mode_t mode) {
  return access("/proc/self/fd", F_OK) ? -1 : open(folder, O_RDWR | O_TMPFILE | O_CLOEXEC, mode);
}
#else
int sprof_system_open_unnamed(const char *folder, mode_t mode) {
  (void)folder, (void)mode;
  return -1;
}
#endif

bool sprof_system_give_name(int fd, const char *path) {
  char self[64];
  (void)snprintf(self, sizeof self, "/proc/self/fd/%d", fd);
  return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

void sprof_system_preallocate(int fd, uint64_t offset, uint64_t size) {
#ifdef SPROF_HAVE_fallocate
  (void)fallocate(fd, FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size);
#else
  (void)fd, (void)offset, (void)size;
#endif
}

/* The advice covers every page of the block, so that the allocator's mapping stays in one piece
 * and can still be moved by realloc. */
void sprof_system_advise_huge_pages(void *block, size_t size) {
#ifdef SPROF_HAVE_MADV_HUGEPAGE
  size_t lead = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
  (void)madvise((uint8_t *)block - lead, size + lead, MADV_HUGEPAGE);
#else
  (void)block, (void)size;
#endif
}

void sprof_system_drop_pages(const void *bytes, size_t size) {
#ifdef SPROF_HAVE_MADV_DONTNEED
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  size_t lead = -(uintptr_t)bytes % page;
  if (size > lead)
    (void)madvise((uint8_t *)bytes + lead, (size - lead) / page * page, MADV_DONTNEED);
#else
  (void)bytes, (void)size;
#endif
}

size_t sprof_system_read_cached(int fd, void *to, size_t size, uint64_t offset) {
#ifdef SPROF_HAVE_preadv2
  ssize_t got = preadv2(fd, &(struct iovec){to, size}, 1, (off_t)offset, RWF_NOWAIT);
#else
  ssize_t got = pread(fd, to, size, (off_t)offset);
#endif
  return got < 0 ? 0 : (size_t)got;
}

bool sprof_system_touch(const uint8_t *byte) {
#ifdef SPROF_HAVE_RUSAGE_THREAD
  struct rusage before;
  struct rusage after;
  bool known = getrusage(RUSAGE_THREAD, &before) == 0;
  (void)*(const volatile uint8_t *)byte;
  return !known || getrusage(RUSAGE_THREAD, &after) ||
         after.ru_minflt + after.ru_majflt != before.ru_minflt + before.ru_majflt;
#else
  (void)byte;
  return true;
#endif
}

static bool start_thread(pthread_t *thread, size_t stack_size, const cpu_set_t *cores,
                         void *(*run)(void *), void *argument) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes))
    return false;
  (void)pthread_attr_setstacksize(&attributes, stack_size);
#ifdef SPROF_HAVE_pthread_attr_setaffinity_np
  if (cores)
    (void)pthread_attr_setaffinity_np(&attributes, sizeof *cores, cores);
#endif
  (void)cores;
  bool started = pthread_create(thread, &attributes, run, argument) == 0;
  pthread_attr_destroy(&attributes);
  return started;
}

/* In a virtual machine Linux often queues a new thread behind its maker, where it waits for
 * milliseconds beside an idle core. So it starts on any other, and is then set free. */
bool sprof_system_start_thread(pthread_t *thread, size_t stack_size, void *(*run)(void *),
                               void *argument) {
#ifdef SPROF_HAVE_pthread_attr_setaffinity_np
  cpu_set_t allowed;
  int own = sched_getcpu();
  if (own >= 0 && sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) > 1) {
    cpu_set_t others = allowed;
    CPU_CLR((size_t)own, &others);
    if (start_thread(thread, stack_size, &others, run, argument)) {
      (void)pthread_setaffinity_np(*thread, sizeof allowed, &allowed);
      return true;
    }
  }
#endif
  return start_thread(thread, stack_size, NULL, run, argument);
}

#ifdef SPROF_HAVE_lgetxattr
#include <sys/xattr.h>

sprof_acl sprof_system_copy_acl(const char *path, int fd) {
  static const char name[] = "system.posix_acl_access";
  char list[4096]; /* 511 entries */
  ssize_t size = lgetxattr(path, name, list, sizeof list);
  if (size >= 0)
    return fsetxattr(fd, name, list, (size_t)size, 0) ? SPROF_ACL_LOST : SPROF_ACL_COPIED;
  if (errno == ENOTSUP)
    return SPROF_ACL_NONE;
  /* The new file may have inherited one from its folder. */
  return errno == ENODATA && (fremovexattr(fd, name) == 0 || errno == ENODATA) ? SPROF_ACL_NONE
                                                                               : SPROF_ACL_LOST;
}
#else
sprof_acl sprof_system_copy_acl(const char *path, int fd) {
  (void)path, (void)fd;
  return SPROF_ACL_NONE;
}
#endif
