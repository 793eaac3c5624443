/* The order in which functions get their turn: callers first, and within a cycle the heaviest
 * calls first. */
#ifndef SPROF_GENERATE_PREINLINE_ORDER_H
#define SPROF_GENERATE_PREINLINE_ORDER_H

#include "generate/preinline/context_tree.h"

/* All the names of a tree that has not been changed, or NULL without memory. Unless `cold` is 0,
 * calls of at most that weight do not count. The caller frees the result. */
uint32_t *sprof_top_down_order(const sprof_context_tree *tree, uint64_t cold);

#endif
