/* A trie whose edges are all in one hash table. */
#include "generate/common/trie.h"

#include <stdlib.h>

bool sprof_trie_init(sprof_trie *trie) {
  return SPROF_PUSH(trie->nodes, (sprof_trie_node){{0, SPROF_NONE}, SPROF_NONE, SPROF_NONE});
}

void sprof_trie_free(sprof_trie *trie) {
  free(trie->nodes.items);
  free(trie->latest.items);
  sprof_table_free(&trie->children);
  *trie = (sprof_trie){0};
}

uint32_t sprof_trie_child(sprof_trie *trie, uint32_t parent, sprof_edge edge) {
  /* The highest ids are left for the owners' own marks. */
  const size_t most = UINT32_MAX - 16;
  sprof_slot *slot = sprof_table_get(&trie->children, edge.site, sprof_pack(parent, edge.name));
  if (slot && slot->id == SPROF_NONE && trie->nodes.count < most &&
      SPROF_PUSH(trie->nodes, (sprof_trie_node){edge, parent, SPROF_NONE}))
    slot->id = (uint32_t)trie->nodes.count - 1;
  if (slot && slot->id != SPROF_NONE)
    return slot->id;
  trie->failed = true;
  return SPROF_ROOT;
}

uint32_t sprof_trie_find(const sprof_trie *trie, uint32_t parent, sprof_edge edge) {
  sprof_slot *slot = sprof_table_find(&trie->children, edge.site, sprof_pack(parent, edge.name));
  return slot ? slot->id : SPROF_NONE;
}

uint32_t sprof_trie_add(sprof_trie *trie, const sprof_edge *edges, size_t count) {
  size_t shared = 0, most = sprof_min(count, trie->latest.count);
  while (shared < most &&
         sprof_edge_equal(trie->nodes.items[trie->latest.items[shared]].edge, edges[shared]))
    shared++;
  if (shared == count)
    return count ? trie->latest.items[count - 1] : SPROF_ROOT;
  trie->latest.count = shared;
  if (!SPROF_RESERVE(trie->latest, count - shared)) {
    trie->failed = true;
    return SPROF_ROOT;
  }
  uint32_t node = shared ? trie->latest.items[shared - 1] : SPROF_ROOT;
  for (size_t i = shared; i < count; i++)
    trie->latest.items[trie->latest.count++] = node = sprof_trie_child(trie, node, edges[i]);
  return node;
}

void sprof_path_reverse(sprof_path *path, size_t first) {
  for (size_t end = path->count; first + 1 < end; first++, end--) {
    sprof_edge edge = path->items[first];
    path->items[first] = path->items[end - 1];
    path->items[end - 1] = edge;
  }
}

bool sprof_trie_path(const sprof_trie *trie, uint32_t node, sprof_path *path) {
  path->count = 0;
  for (; node != SPROF_ROOT; node = trie->nodes.items[node].parent)
    if (!SPROF_PUSH(*path, trie->nodes.items[node].edge))
      return false;
  sprof_path_reverse(path, 0);
  return true;
}
