/* A few ids out of very many, to be numbered in order. It is a bitmap that has only the parts in
 * use, since fresh memory is what a module load can least afford. */
#ifndef SPROF_BASE_ID_SET_H
#define SPROF_BASE_ID_SET_H

#include "base/array.h"

enum { SPROF_LEAF_WORDS = 4, SPROF_LEAF_IDS = 64 * SPROF_LEAF_WORDS };

typedef struct sprof_id_leaf {
  uint64_t bits[SPROF_LEAF_WORDS];
  uint32_t rank;                    /* of its first id */
  uint8_t before[SPROF_LEAF_WORDS]; /* how many of its ids are in earlier words */
} sprof_id_leaf;

typedef struct sprof_id_set {
  uint32_t *places; /* of each leaf; 0, an empty one, if it has no id */
  size_t place_count;
  SPROF_ARRAY(sprof_id_leaf) leaves;
  uint32_t count;
} sprof_id_set;

/* Makes a zeroed set ready for ids below `limit`. These two are false without memory. */
bool sprof_id_set_init(sprof_id_set *set, uint32_t limit);
static inline bool sprof_id_set_add(sprof_id_set *set, uint32_t id) {
  uint32_t *place = &set->places[id / SPROF_LEAF_IDS];
  if (!*place) {
    if (!SPROF_PUSH(set->leaves, (sprof_id_leaf){0}))
      return false;
    *place = (uint32_t)set->leaves.count - 1;
  }
  uint64_t *bits = set->leaves.items[*place].bits;
  set->count += !sprof_bits_have(bits, id % SPROF_LEAF_IDS);
  sprof_bits_add(bits, id % SPROF_LEAF_IDS);
  return true;
}

/* Stores the ids in order. After that, an id's rank is its place among them. */
void sprof_id_set_number(sprof_id_set *set, uint32_t *ids);
static inline uint32_t sprof_id_set_rank(const sprof_id_set *set, uint32_t id) {
  const sprof_id_leaf *leaf = &set->leaves.items[set->places[id / SPROF_LEAF_IDS]];
  size_t word = id / 64 % SPROF_LEAF_WORDS;
  uint64_t lower = leaf->bits[word] & ((UINT64_C(1) << id % 64) - 1);
  return leaf->rank + leaf->before[word] + (uint32_t)__builtin_popcountll(lower);
}

void sprof_id_set_free(sprof_id_set *set);

#endif
