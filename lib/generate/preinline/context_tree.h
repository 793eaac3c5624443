/* A context-sensitive profile as a tree that can be rearranged. Names are the profile's ids. */
#ifndef SPROF_GENERATE_PREINLINE_CONTEXT_TREE_H
#define SPROF_GENERATE_PREINLINE_CONTEXT_TREE_H

#include "base/error.h"
#include "base/sort.h"
#include "generate/common/trie.h"

#include <sampleprof/function.h>

/* What LLVM knows a child by, and so the order of children. */
static inline uint64_t sprof_child_key(uint64_t guid, sprof_location site) {
  return guid + (33 * sprof_pack(site.discriminator, site.line));
}

/* A line, a call target or a vtable. */
typedef struct sprof_body_count {
  uint64_t site;
  uint64_t what; /* 0 for the line, or else sprof_pack() of one of the kinds below and a name */
  uint64_t count;
} sprof_body_count;

enum { SPROF_BODY_TARGET = 1, SPROF_BODY_VTABLE };

/* The samples of one context. */
typedef struct sprof_body {
  sprof_body_count *counts; /* by site, and then by `what` */
  size_t count_count;
  uint64_t total;
  uint64_t head;
  uint64_t checksum;
  uint32_t attributes;
  uint32_t node;
  uint32_t next; /* the next body of its function, in the breadth-first order of the first tree */
  bool chosen;   /* to be inlined */
  bool merged;   /* into another */
} sprof_body;

typedef struct sprof_context_node {
  SPROF_ARRAY(sprof_pair) children; /* sorted: a key, then the node */
  sprof_location site;              /* in the parent */
  uint32_t name;
  uint32_t parent;
  uint32_t body; /* or SPROF_NONE */
} sprof_context_node;

/* Nodes are never freed, and those that were merged away are no one's children. */
typedef struct sprof_context_tree {
  const sprof_profile *profile;
  SPROF_ARRAY(sprof_context_node) nodes; /* from SPROF_ROOT on */
  sprof_body *bodies;                    /* as the profile's functions */
  /* By name. The root's children are in `tops` alone. */
  uint64_t *guids;
  uint32_t *tops;
  uint32_t *first_bodies;
} sprof_context_tree;

/* Free the tree after a failure too. */
sprof_error *sprof_context_tree_read(sprof_context_tree *tree, const sprof_profile *profile);
void sprof_context_tree_free(sprof_context_tree *tree);
/* Leaves out what is neither chosen nor at the top level. */
sprof_error *sprof_context_tree_write(const sprof_context_tree *tree, const sprof_host *host,
                                      sprof_profile **out);

/* The child at that site, or SPROF_NONE. */
uint32_t sprof_context_find(const sprof_context_tree *tree, uint32_t parent, sprof_location site,
                            uint32_t name);
/* Makes a node the child of `parent`, which has no such child yet. False without memory. */
bool sprof_context_attach(sprof_context_tree *tree, uint32_t parent, uint32_t node);

/* How often a node was called: the greater of what it and its parent say. 0 if either has no body.
 */
uint64_t sprof_context_weight(const sprof_context_tree *tree, uint32_t node);

/* Moves a node that is below the top level there, with its subtree. False without memory. */
bool sprof_context_promote(sprof_context_tree *tree, uint32_t node);

#endif
