/* Growing and walking a table. */
#include "generate/common/table.h"

#include <sampleprof/base.h>
#include <stdlib.h>

/* A small table is kept sparse, since a collision costs the counting loop a mispredicted branch. A
 * large one misses the cache anyway, and memory matters more. */
static bool is_full(const sprof_table *table) {
  enum { CACHED_SLOTS = 1 << 14 };
  return table->count >=
         (table->capacity < CACHED_SLOTS ? table->capacity / 8 : table->capacity / 2);
}

bool sprof_table_grow(sprof_table *table) {
  enum { FIRST_BITS = 6 };
  sprof_table grown = {.count = table->count,
                       .shift = table->slots ? table->shift - 1 : 64 - FIRST_BITS};
  grown.capacity = (size_t)1 << (64 - grown.shift);
  grown.slots = sprof_allocate_zeroed(grown.capacity, sizeof *grown.slots);
  if (!grown.slots)
    return false;
  for (sprof_slot *slot = NULL; (slot = sprof_table_next(table, slot));)
    *sprof_table_probe(&grown, slot->a, slot->b) = *slot;
  free(table->slots);
  *table = grown;
  return true;
}

sprof_slot *sprof_table_add(sprof_table *table, uint64_t a, uint64_t b) {
  if (is_full(table) && !sprof_table_grow(table))
    return NULL;
  sprof_slot *slot = sprof_table_probe(table, a, b);
  *slot = (sprof_slot){.a = a, .b = b, .id = SPROF_NONE, .used = true};
  table->count++;
  return slot;
}

sprof_slot *sprof_table_next(const sprof_table *table, sprof_slot *slot) {
  for (size_t at = slot ? (size_t)(slot - table->slots) + 1 : 0; at < table->capacity; at++)
    if (table->slots[at].used)
      return &table->slots[at];
  return NULL;
}

void sprof_table_free(sprof_table *table) {
  free(table->slots);
  *table = (sprof_table){0};
}
