/* A profile while it is being counted. Its nodes are those of a trie: functions and their inlinees,
 * or contexts. Like the trie, a draft remembers that memory ran out, so one check is enough. */
#ifndef SPROF_GENERATE_PROFILE_DRAFT_H
#define SPROF_GENERATE_PROFILE_DRAFT_H

#include "generate/common/settings.h"
#include "generate/count/counters.h"

#include <sampleprof/profile.h>

typedef struct sprof_draft_node {
  uint64_t total;
  uint64_t head;
  uint64_t checksum;
  uint64_t first_site; /* of its records; UINT64_MAX without any */
  uint32_t attributes;
  bool exists; /* a context may be no more than the way to others */
} sprof_draft_node;

typedef struct sprof_draft {
  const sprof_binary *binary;
  sprof_trie tree;
  SPROF_ARRAY(sprof_draft_node) nodes; /* as the tree's, but it may end early */
  sprof_table lines;                   /* by site and node */
  sprof_table targets;                 /* by site, and sprof_pack() of node and callee */
  bool has_contexts;
  sprof_draft_node spare; /* takes the writes once memory has run out */
} sprof_draft;

/* Free the draft after a failure too. */
sprof_error *sprof_draft_init(sprof_draft *draft, const sprof_binary *binary, bool has_contexts);
void sprof_draft_release(sprof_draft *draft);

/* Each of these makes what it is asked for. The pointer is valid until the next call. */
sprof_draft_node *sprof_draft_at(sprof_draft *draft, uint32_t node);
uint64_t *sprof_draft_line(sprof_draft *draft, uint32_t node, uint64_t site);
void sprof_draft_add_target(sprof_draft *draft, uint32_t node, uint64_t site, uint32_t callee,
                            uint64_t count);

static inline uint32_t sprof_draft_parent(const sprof_draft *draft, uint32_t node) {
  return draft->tree.nodes.items[node].parent;
}

/* Adds a call that no branch shows to the caller's total, line and targets. */
void sprof_draft_add_call(sprof_draft *draft, uint32_t callee_node, uint64_t count);
/* Adds the total of each inlinee to those of its callers. */
void sprof_draft_sum_totals(sprof_draft *draft);
/* Makes each node's total the sum of its own lines. */
void sprof_draft_recount_totals(sprof_draft *draft);
/* Raises the lines of functions and contexts, but not of inlinees, to the sum of their targets. */
void sprof_draft_raise_to_targets(sprof_draft *draft);

sprof_error *sprof_draft_build(sprof_draft *draft, const sprof_host *host, sprof_profile **out);

#endif
