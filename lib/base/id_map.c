/* Growing an id map. */
#include "base/id_map.h"

#include <stdlib.h>

bool sprof_id_map_reserve(sprof_id_map *map, size_t more) {
  size_t needed = map->count + more + 1;
  if (needed <= map->size / 2)
    return true;
  sprof_id_map grown = {.size = (uint32_t)(3 * needed), .count = map->count};
  grown.slots =
      needed < UINT32_MAX / 3 ? sprof_allocate_zeroed(grown.size, sizeof *grown.slots) : NULL;
  if (!grown.slots)
    return false;
  /* An address differs from run to run, so no file can be made to collide. The top bits are the
   * golden ratio's, which spread consecutive ids evenly. */
  grown.multiplier =
      UINT64_C(0x9e3779b97f4a7c15) ^ ((uintptr_t)grown.slots << 4 & UINT64_C(0xffffffffffff));
  for (uint32_t i = 0; i < map->size; i++)
    if (map->slots[i].key)
      *sprof_id_map_slot(&grown, map->slots[i].key - 1) = map->slots[i];
  free(map->slots);
  *map = grown;
  return true;
}
