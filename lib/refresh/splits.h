/* Lines that a patch takes out of a function and puts in a new one: a helper that is extracted, the
 * second half of a function, or the body of what is now a wrapper. */
#ifndef SPROF_REFRESH_SPLITS_H
#define SPROF_REFRESH_SPLITS_H

#include "refresh/moves.h"

/* One old function's lines in one new function. */
typedef struct sprof_split {
  uint32_t function;   /* the program's */
  sprof_location call; /* the only place at which the old one calls it now; or line 0 */
} sprof_split;

enum { SPROF_MAX_SPLITS = 0x7fff };

/* A zeroed one is empty. */
typedef struct sprof_splits {
  SPROF_ARRAY(sprof_split) items; /* in the order of the next */
  sprof_sites of_name;            /* the old function's name id, and the index of a split */
  sprof_sites lines;              /* name id and old offset; see sprof_split_line() */
} sprof_splits;

/* After sprof_moves_follow(). Sets `is_split` in the moves. The caller frees `out` in any case. */
sprof_error *sprof_splits_find(sprof_moves *moves, const sprof_renames *renames, sprof_splits *out);
void sprof_splits_free(sprof_splits *splits);

/* Until sprof_cut_splits(), a record that leaves its function has a line that no profile has. It
 * is the mark of its split plus its new offset. This returns it, or 0 if the record stays. */
uint32_t sprof_split_line(const sprof_splits *splits, uint32_t id, uint32_t offset);

static inline uint32_t sprof_split_mark(size_t index) { return 1U << 31 | (uint32_t)index << 16; }
static inline uint32_t sprof_split_index(uint32_t line) { return line >> 16 & SPROF_MAX_SPLITS; }

#endif
