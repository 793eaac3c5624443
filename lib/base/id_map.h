/* A hash map from a few ids, out of very many, to a word each. A zeroed map is empty. */
#ifndef SPROF_BASE_ID_MAP_H
#define SPROF_BASE_ID_MAP_H

#include "base/array.h"

typedef struct sprof_id_slot {
  uint32_t key; /* the id plus one, or 0 */
  uint32_t value;
} sprof_id_slot;

/* The owner frees `slots`. */
typedef struct sprof_id_map {
  sprof_id_slot *slots;
  uint64_t multiplier;
  uint32_t size;
  uint32_t count;
} sprof_id_map;

/* Makes room for `more` new ids. False without memory. */
bool sprof_id_map_reserve(sprof_id_map *map, size_t more);

/* The id's slot, or the empty one where it belongs. */
static inline sprof_id_slot *sprof_id_map_slot(const sprof_id_map *map, uint32_t id) {
  uint32_t at = (uint32_t)((id * map->multiplier >> 32) * map->size >> 32);
  while (map->slots[at].key && map->slots[at].key != id + 1)
    at = at + 1 == map->size ? 0 : at + 1;
  return &map->slots[at];
}

static inline void sprof_id_map_add(sprof_id_map *map, uint32_t id) {
  sprof_id_slot *slot = sprof_id_map_slot(map, id);
  map->count += !slot->key;
  slot->key = id + 1;
}

#endif
