/* Finding the ends of the lines in a block of text, and whether any byte there needs care. */
#ifndef SPROF_BASE_SIMD_FIND_LINES_H
#define SPROF_BASE_SIMD_FIND_LINES_H

#include "base/bytes.h"

enum { SPROF_LINES_SIZE = 8192, SPROF_LINES_SLACK = 4 };

typedef struct sprof_lines {
  size_t count;
  bool plain; /* there is no '#', and no byte below a space but the newlines */
  uint16_t ends[SPROF_LINES_SIZE + SPROF_LINES_SLACK]; /* where the newlines are */
} sprof_lines;

/* Takes at most SPROF_LINES_SIZE bytes. `level` is SPROF_CPU_*. */
void sprof_find_lines(unsigned level, sprof_span bytes, sprof_lines *out);

#endif
