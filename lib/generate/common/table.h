/* A hash table from two words to a count and an id. A zeroed table is empty. */
#ifndef SPROF_GENERATE_COMMON_TABLE_H
#define SPROF_GENERATE_COMMON_TABLE_H

#include "base/array.h"
#include "base/bytes.h"

typedef struct sprof_slot {
  uint64_t a;
  uint64_t b;
  uint64_t count; /* 0 in a new slot */
  uint32_t id;    /* SPROF_NONE in a new slot */
  bool used;
} sprof_slot;

/* The order of the slots depends on the order of arrival, so no result may follow it. */
typedef struct sprof_table {
  sprof_slot *slots;
  size_t capacity; /* 0 or a power of two */
  size_t count;
  unsigned shift; /* takes a hash to a slot */
} sprof_table;

static inline uint64_t sprof_pack(uint32_t high, uint32_t low) {
  return (uint64_t)high << 32 | low;
}

/* The key's slot, or the unused one where it belongs. The table must have slots. */
SPROF_INLINE sprof_slot *sprof_table_probe(const sprof_table *table, uint64_t a, uint64_t b) {
  uint64_t hash = (a + (b * 0x2545f491)) * UINT64_C(0x9e3779b97f4a7c15);
  for (size_t at = hash >> table->shift;; at = (at + 1) & (table->capacity - 1)) {
    sprof_slot *slot = &table->slots[at];
    if (SPROF_LIKELY(slot->a == a && slot->b == b) || !slot->used)
      return slot;
  }
}

/* The key's slot, or NULL. */
SPROF_INLINE sprof_slot *sprof_table_find(const sprof_table *table, uint64_t a, uint64_t b) {
  sprof_slot *slot = table->slots ? sprof_table_probe(table, a, b) : NULL;
  return slot && slot->used ? slot : NULL;
}

/* Gives it more slots, or its first. False without memory. */
bool sprof_table_grow(sprof_table *table);
/* Adds a key that is not there. */
sprof_slot *sprof_table_add(sprof_table *table, uint64_t a, uint64_t b);

/* The key's slot, new if need be, which is valid until the next is added. NULL without memory. */
SPROF_INLINE sprof_slot *sprof_table_get(sprof_table *table, uint64_t a, uint64_t b) {
  sprof_slot *slot = sprof_table_find(table, a, b);
  return SPROF_LIKELY(slot) ? slot : sprof_table_add(table, a, b);
}

/* The used slot after `slot`, or the first for NULL. NULL at the end. */
sprof_slot *sprof_table_next(const sprof_table *table, sprof_slot *slot);
void sprof_table_free(sprof_table *table);

#endif
