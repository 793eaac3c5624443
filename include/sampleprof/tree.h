/* Profiles as trees, for people to read: functions or contexts, their inlinees, lines and call
 * targets, with the counts of an old and a new profile side by side. */
#ifndef SAMPLEPROF_TREE_H
#define SAMPLEPROF_TREE_H

#include "profile.h"

/* Indexes whatever comes in twos. */
enum { SPROF_OLD = 0, SPROF_NEW = 1 };

/* Kinds of node, and what their `count` is. */
enum {
  SPROF_NODE_FUNCTION = 0, /* the total, with those of the contexts that continue it */
  SPROF_NODE_INLINEE = 1,  /* the total */
  SPROF_NODE_LINE = 2,
  SPROF_NODE_TARGET = 3,
  /* Only sprof_diff_function() gives the rest. */
  SPROF_NODE_VTABLE = 4,
  SPROF_NODE_HEAD = 5,
  SPROF_NODE_CHECKSUM = 6,
  SPROF_NODE_ATTRIBUTES = 7
};

/* Only the library makes nodes; later versions may add fields at the end. */
typedef struct sprof_node {
  uint64_t count[2];
  uint64_t peak;           /* of a function: its largest line count in the new profile */
  sprof_location location; /* in the parent */
  /* Of a function: its index in each profile. SPROF_NONE where there is no record of it, as for a
   * caller that is only part of longer contexts. */
  uint32_t function[2];
  uint32_t kind;
  uint32_t depth;  /* nodes are in preorder, and those at the top have depth 0 */
  uint32_t name;   /* for sprof_tree_name(), or SPROF_NONE */
  uint32_t folded; /* if not 0, the node sums this many siblings, or contexts, that were left out */
  bool present[2];
} sprof_node;

typedef struct sprof_tree sprof_tree;

enum {
  /* Offer a function's hottest line, and the inlinees that lead to it, as early as the function. */
  SPROF_TREE_PEAK_LINES = 1 << 0
};

typedef struct sprof_tree_options {
  size_t size; /* sizeof(sprof_tree_options) */
  const sprof_host *host;
  const sprof_profile *base; /* the old side, or NULL */
  /* Offered the nodes one at a time, larger shares of the samples first, a parent before its
   * children, and a function well before a line of its size. Once it returns false, that node and
   * all the rest are folded. NULL admits them all. `name` is zeroed for a line. `fold_count` is how
   * many folded nodes the tree has if this node is the last to be admitted. */
  bool (*admit)(void *context, const sprof_node *node, sprof_name name, size_t fold_count);
  void *admit_context;
  uint64_t flags;
} sprof_tree_options;

/* The tree of all functions of `profile`, which is the new side. Lines and inlinees without any
 * samples are left out. The sides are matched as in sprof_diff_new(). */
SPROF_API sprof_error *sprof_tree_new(const sprof_profile *profile,
                                      const sprof_tree_options *options, sprof_tree **out);
SPROF_API void sprof_tree_free(sprof_tree *tree);

SPROF_API size_t sprof_tree_count(const sprof_tree *tree);
SPROF_API const sprof_node *sprof_tree_node(const sprof_tree *tree, size_t index);
/* A name is spelled if either side spells it. */
SPROF_API sprof_name sprof_tree_name(const sprof_tree *tree, uint32_t id);
/* The profile that a node's `function` indexes, which the tree keeps alive. */
SPROF_API const sprof_profile *sprof_tree_profile(const sprof_tree *tree, uint32_t side);

#endif
