/* Making and numbering a set of ids. */
#include "base/id_set.h"

#include <stdlib.h>

bool sprof_id_set_init(sprof_id_set *set, uint32_t limit) {
  enum { USUAL_LEAVES = 4096 };
  set->place_count = limit / SPROF_LEAF_IDS + 1;
  set->places = sprof_allocate_zeroed(set->place_count, sizeof *set->places);
  size_t leaves = set->place_count < USUAL_LEAVES ? set->place_count + 1 : USUAL_LEAVES;
  return set->places && SPROF_RESERVE(set->leaves, leaves) &&
         SPROF_PUSH(set->leaves, (sprof_id_leaf){0});
}

void sprof_id_set_number(sprof_id_set *set, uint32_t *ids) {
  uint32_t rank = 0;
  for (size_t at = 0; at < set->place_count; at++) {
    if (!set->places[at])
      continue;
    sprof_id_leaf *leaf = &set->leaves.items[set->places[at]];
    leaf->rank = rank;
    for (size_t word = 0; word < SPROF_LEAF_WORDS; word++) {
      leaf->before[word] = (uint8_t)(rank - leaf->rank);
      for (uint64_t bits = leaf->bits[word]; bits; bits &= bits - 1)
        ids[rank++] = (uint32_t)(at * SPROF_LEAF_IDS + 64 * word) + (uint32_t)__builtin_ctzll(bits);
    }
  }
}

void sprof_id_set_free(sprof_id_set *set) {
  free(set->places);
  free(set->leaves.items);
}
