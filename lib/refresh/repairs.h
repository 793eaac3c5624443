/* The account of a refresh: what became of each function. */
#ifndef SPROF_REFRESH_REPAIRS_H
#define SPROF_REFRESH_REPAIRS_H

#include "refresh/rewrite.h"

typedef struct sprof_repairs {
  sprof_repair *items;
  size_t count;
  sprof_repair_total totals[SPROF_REPAIR_KINDS];
  sprof_buffer details; /* the items' texts, in their order */
  sprof_pool spellings;
} sprof_repairs;

/* Fills zeroed repairs, which the caller frees in any case. They borrow the names of the old
 * profile and `new_names`, which has the spelled name that replaces each, or an empty one. */
sprof_error *sprof_repairs_list(const sprof_mover *mover, const sprof_strings *new_names,
                                sprof_repairs *out);
void sprof_repairs_free(sprof_repairs *repairs);

#endif
