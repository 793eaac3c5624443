/* Paths that share their beginnings, each named by the id of its last node. It holds call stacks,
 * contexts and the inline trees of profiles. */
#ifndef SPROF_GENERATE_COMMON_TRIE_H
#define SPROF_GENERATE_COMMON_TRIE_H

#include "generate/common/table.h"

#include <sampleprof/base.h>

/* A step of a path: a callee and where its caller calls it, or only the address of a call. */
typedef struct sprof_edge {
  uint64_t site; /* sprof_site_of() a location, or an address */
  uint32_t name;
} sprof_edge;

typedef SPROF_ARRAY(sprof_edge) sprof_path;

/* Sites sort as their locations do. */
static inline uint64_t sprof_site_of(sprof_location location) {
  return sprof_pack(location.line, location.discriminator);
}

static inline sprof_location sprof_site_location(uint64_t site) {
  return (sprof_location){(uint32_t)(site >> 32), (uint32_t)site};
}

static inline bool sprof_edge_equal(sprof_edge a, sprof_edge b) {
  return a.site == b.site && a.name == b.name;
}

typedef struct sprof_trie_node {
  sprof_edge edge;
  uint32_t parent;
  uint32_t value; /* the owner's; SPROF_NONE in a new node */
} sprof_trie_node;

enum { SPROF_ROOT = 0 };

/* Parents come before their children. A trie that runs out of memory says so in `failed` and
 * answers with the root, so one check at the end is enough. */
typedef struct sprof_trie {
  SPROF_ARRAY(sprof_trie_node) nodes;
  sprof_table children;
  SPROF_ARRAY(uint32_t) latest; /* the nodes of the path that was last added */
  bool failed;
} sprof_trie;

/* Gives a zeroed trie its root. False without memory. */
bool sprof_trie_init(sprof_trie *trie);
void sprof_trie_free(sprof_trie *trie);

/* The node at an edge from `parent`, new if need be. */
uint32_t sprof_trie_child(sprof_trie *trie, uint32_t parent, sprof_edge edge);
/* The same, but SPROF_NONE if there is none. */
uint32_t sprof_trie_find(const sprof_trie *trie, uint32_t parent, sprof_edge edge);
/* The node of a whole path. What it shares with the one before costs no lookups. */
uint32_t sprof_trie_add(sprof_trie *trie, const sprof_edge *edges, size_t count);
/* Replaces `path` by the edges from the root to `node`. False without memory. */
bool sprof_trie_path(const sprof_trie *trie, uint32_t node, sprof_path *path);

/* Reverses the edges from `first` on. */
void sprof_path_reverse(sprof_path *path, size_t first);

#endif
