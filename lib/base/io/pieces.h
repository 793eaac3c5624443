/* Copying small pieces from all over a large file. Through a mapping, each would cost a page fault
 * and its undoing, at a price that depends on how the kernel has cached the file. */
#ifndef SPROF_BASE_IO_PIECES_H
#define SPROF_BASE_IO_PIECES_H

#include "base/error.h"

typedef struct sprof_piece {
  uint64_t offset;
  size_t size;
  uint8_t *to;
} sprof_piece;

/* The pieces ascend and do not overlap. Errors carry no path. */
sprof_error *sprof_read_pieces(int fd, const sprof_piece *pieces, size_t count);

#endif
