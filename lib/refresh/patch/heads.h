/* Where a function starts after a patch that has edited, moved or deleted its first line. */
#ifndef SPROF_REFRESH_PATCH_HEADS_H
#define SPROF_REFRESH_PATCH_HEADS_H

#include "match/sites.h"
#include "refresh/patch/align.h"

/* The added lines that may start a definition, under their text and under each name in them. */
typedef struct sprof_heads {
  const sprof_patch *patch;
  sprof_sites index; /* hash, and index of the line */
} sprof_heads;

/* The caller frees `index` in any case. */
sprof_error *sprof_heads_index(const sprof_patch *patch, sprof_heads *out);

typedef struct sprof_head {
  sprof_spot now;      /* zeroed if the function is gone, or could be either of two */
  sprof_name old_word; /* both are empty unless the line now has another name for it */
  sprof_name new_word;
  bool is_ambiguous;
  bool is_shared; /* for the caller: several functions started on the old line */
} sprof_head;

/* For the function `name`, which had `count` lines from `old` on. */
sprof_head sprof_heads_find(const sprof_heads *heads, sprof_spot old, uint32_t count,
                            sprof_name name);

#endif
