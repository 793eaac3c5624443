/* All that the library asks of the system beyond POSIX. CMake looks for each call, and each
 * function says what happens without. */
#ifndef SPROF_BASE_IO_SYSTEM_H
#define SPROF_BASE_IO_SYSTEM_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Opens, for reading and writing, a new file in `folder` that has no name until
 * sprof_system_give_name(). -1 where there is no such thing. */
int sprof_system_open_unnamed(const char *folder, mode_t mode);
bool sprof_system_give_name(int fd, const char *path);

/* Advice that `size` bytes are about to be written at `offset`, or to `block`. */
void sprof_system_preallocate(int fd, uint64_t offset, uint64_t size);
void sprof_system_advise_huge_pages(void *block, size_t size);

/* Lets go of the whole pages within these bytes of a read-only file mapping. They stay readable. */
void sprof_system_drop_pages(const void *bytes, size_t size);

/* Reads as much as needs no wait for the disk, and returns how much. Where the system cannot tell,
 * it waits. */
size_t sprof_system_read_cached(int fd, void *to, size_t size, uint64_t offset);

/* Reads a byte of a mapping, and says whether that took a page fault. Where the system cannot tell,
 * it did. */
bool sprof_system_touch(const uint8_t *byte);

/* Gives `fd` the access control list of `path`, or takes its own away if that has none. A system
 * whose lists cannot be read counts as having none. */
typedef enum sprof_acl { SPROF_ACL_NONE, SPROF_ACL_COPIED, SPROF_ACL_LOST } sprof_acl;
sprof_acl sprof_system_copy_acl(const char *path, int fd);

/* Starts a thread, on another core than the caller's if it can. It may then run wherever the caller
 * may. */
bool sprof_system_start_thread(pthread_t *thread, size_t stack_size, void *(*run)(void *),
                               void *argument);

#endif
