/* How many bytes of code a function has in the binary, for each chain of calls that it is inlined
 * through. The chains form a tree that is keyed leaf first. */
#ifndef SPROF_GENERATE_PREINLINE_SIZES_H
#define SPROF_GENERATE_PREINLINE_SIZES_H

#include "generate/binary/binary.h"
#include "generate/preinline/context_tree.h"

typedef struct sprof_size_node {
  uint64_t first_key; /* the least of its children's */
  uint32_t first_child;
  uint32_t size;
  bool has_size;
} sprof_size_node;

typedef struct sprof_sizes {
  SPROF_ARRAY(sprof_size_node) nodes; /* from SPROF_ROOT on */
  sprof_table children;               /* by key and parent */
} sprof_sizes;

/* Fills zeroed `sizes` from a set of the binary's functions. False without memory. */
bool sprof_sizes_measure(sprof_sizes *sizes, const sprof_binary *binary, const uint64_t *functions);
void sprof_sizes_free(sprof_sizes *sizes);

/* The size under as much of the node's context as was inlined, or else under some other. */
uint32_t sprof_sizes_find(const sprof_sizes *sizes, const sprof_context_tree *tree, uint32_t node);

#endif
