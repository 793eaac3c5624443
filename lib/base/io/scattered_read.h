/* Copying small pieces from all over a large file. Through a mapping, each would cost a page fault
 * and its undoing, at a price that depends on how the kernel has cached the file. */
#ifndef SPROF_BASE_IO_SCATTERED_READ_H
#define SPROF_BASE_IO_SCATTERED_READ_H

#include "base/bytes.h"
#include "base/error.h"

typedef struct sprof_piece {
  uint64_t offset;
  size_t size;
  uint8_t *to;
} sprof_piece;

/* Whether a fault maps 2 MiB of the file, which makes the mapping cheaper than reading. It is
 * judged from a few places, which come from the disk only with `may_fetch`. */
bool sprof_is_cached_huge(int fd, sprof_span mapping, bool may_fetch);

/* The pieces ascend and do not overlap. Errors carry no path. */
sprof_error *sprof_read_pieces(int fd, const sprof_piece *pieces, size_t count, uint32_t threads);

#endif
