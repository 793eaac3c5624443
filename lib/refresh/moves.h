/* Where the lines of each of a profile's functions go. The profiled binary says which lines of
 * which files they are, and the patch what became of those. */
#ifndef SPROF_REFRESH_MOVES_H
#define SPROF_REFRESH_MOVES_H

#include "match/renames.h"
#include "refresh/patch/heads.h"

enum {
  SPROF_MOVE_UNKNOWN, /* the profiled binary lacks the function, or its lines */
  SPROF_MOVE_KNOWN,
  SPROF_MOVE_DELETED,
  SPROF_MOVE_HIDDEN /* the patch takes it away, but does not show where to */
};

typedef struct sprof_move {
  const sprof_source_function *source; /* the first of the name */
  uint32_t first_line[2];
  uint32_t span;  /* the lines from its first to the last that has code in the profiled binary */
  uint32_t file;  /* the patch's, if the function stays in it; or SPROF_NONE */
  size_t table;   /* where its new offsets start, */
  uint32_t count; /* and how many there are: none if its lines stay together */
  uint8_t state;
  bool is_irregular; /* its lines are in several files or functions, and so in `irregular` */
  bool is_split;     /* some are in a new function now; see splits.h */
} sprof_move;

typedef struct sprof_moves {
  const sprof_profile *profile;
  const sprof_sources *profiled;
  const sprof_patch *patch; /* or NULL */
  sprof_move *items;        /* these two are by name id */
  sprof_name_clue *clues;

  uint32_t *patch_files; /* for each file of `profiled` */
  sprof_head *heads;     /* for each of its functions */
  sprof_spot
      *program_heads; /* for each function of the program; zeroed if it is not in the patch */
  SPROF_ARRAY(uint16_t) offsets;
  sprof_sites irregular; /* name id and old offset; new offset or SPROF_OFFSET_DELETED */
  sprof_pool pool;
} sprof_moves;

/* With the first three fields set and the rest zeroed, finds where each function starts, and fills
 * the clues. The caller frees `moves` in any case. */
sprof_error *sprof_moves_locate(sprof_moves *moves);
/* Then follows their lines along the patch. `renames` has the program, or is NULL. */
sprof_error *sprof_moves_follow(sprof_moves *moves, const sprof_renames *renames);
void sprof_moves_free(sprof_moves *moves);

enum { SPROF_OFFSET_DELETED = 1 << 16, SPROF_OFFSET_AMBIGUOUS };

/* The new offset of a line of the function with that name id, or one of the two above. */
uint32_t sprof_moved_offset(const sprof_moves *moves, uint32_t id, uint32_t offset);

/* The lines from a function's first to the last of its own that has code. */
uint32_t sprof_source_span(const sprof_source_function *function);

#endif
