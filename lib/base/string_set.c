/* A growing list of strings, with a hash index for interning. */
#include "base/string_slots.h"

#include <stdlib.h>

enum { FIRST_SLOTS = 256 };

static uint32_t count_of(const sprof_string_set *set) {
  return set->offsets.count ? (uint32_t)(set->offsets.count - 1) : 0;
}

sprof_strings sprof_string_set_view(const sprof_string_set *set) {
  if (!set->offsets.count)
    return (sprof_strings){0};
  return (sprof_strings){set->bytes.data, set->offsets.items, set->offsets.items + 1,
                         count_of(set)};
}

uint32_t sprof_string_set_append(sprof_string_set *set, sprof_span text) {
  uint32_t id = count_of(set);
  uint8_t *at = sprof_buffer_reserve(&set->bytes, text.size + 1);
  if (!at || id >= INT32_MAX || !SPROF_RESERVE(set->offsets, 2U))
    return SPROF_NONE;
  if (text.size)
    memcpy(at, text.data, text.size);
  at[text.size] = 0;
  if (!id)
    set->offsets.items[0] = 0;
  set->bytes.size += text.size + 1;
  set->offsets.items[id + 1] = set->bytes.size;
  set->offsets.count = (size_t)id + 2;
  return id;
}

/* The hash is the top half of a slot, so the table can grow without reading the strings. */
bool sprof_slots_renew(sprof_string_set *set, size_t count) {
  uint64_t *slots = sprof_allocate(count, sizeof *slots);
  if (!slots)
    return false;
  /* A fresh page that is read before it is written would fault twice. */
  memset(slots, 0, count * sizeof *slots);
  /* An address differs from run to run, so no file can be made to collide. */
  if (!set->slots)
    set->seed = (uintptr_t)slots;
  for (size_t i = 0; set->slots && i <= set->slot_mask; i++) {
    if (!set->slots[i])
      continue;
    size_t at = (set->slots[i] >> 32) & (count - 1);
    while (slots[at])
      at = (at + 1) & (count - 1);
    slots[at] = set->slots[i];
  }
  set->slots = slots;
  set->slot_mask = count - 1;
  return true;
}

/* The slot that holds the text, or the empty one where it belongs. */
static uint64_t *probe(const sprof_string_set *set, sprof_span text, uint32_t hash) {
  sprof_strings table = sprof_string_set_view(set);
  for (size_t at = hash & set->slot_mask;; at = (at + 1) & set->slot_mask) {
    uint64_t slot = set->slots[at];
    if (!slot || (slot >> 32 == hash && table.count &&
                  sprof_span_equal(sprof_strings_at(&table, (uint32_t)slot - 1), text)))
      return &set->slots[at];
  }
}

uint32_t sprof_string_set_find(const sprof_string_set *set, sprof_span text) {
  return set->slots ? (uint32_t)*probe(set, text, sprof_slots_hash(set, text)) - 1 : SPROF_NONE;
}

uint32_t sprof_slots_intern(sprof_string_set *set, sprof_span text, uint32_t hash) {
  uint64_t *slot = probe(set, text, hash);
  if (*slot)
    return (uint32_t)*slot - 1;
  uint32_t id = sprof_string_set_append(set, text);
  if (id != SPROF_NONE)
    __atomic_store_n(slot, (uint64_t)hash << 32 | (id + 1), __ATOMIC_RELAXED);
  return id;
}

uint32_t sprof_string_set_intern(sprof_string_set *set, sprof_span text) {
  if (count_of(set) >= set->slot_mask / 2) {
    uint64_t *old = set->slots;
    if (!sprof_slots_renew(set, old ? 2 * (set->slot_mask + 1) : FIRST_SLOTS))
      return SPROF_NONE;
    free(old);
  }
  return sprof_slots_intern(set, text, sprof_slots_hash(set, text));
}

bool sprof_string_set_settle(sprof_string_set *set, sprof_pool *pool, sprof_strings *out) {
  *out = sprof_string_set_view(set);
  bool settled = !out->count || SPROF_RESERVE(pool->blocks, 2U);
  if (settled && out->count) {
    pool->blocks.items[pool->blocks.count++] = set->bytes.data;
    pool->blocks.items[pool->blocks.count++] = set->offsets.items;
    set->bytes.data = NULL;
    set->offsets.items = NULL;
  } else {
    *out = (sprof_strings){0};
  }
  sprof_string_set_free(set);
  return settled;
}

void sprof_string_set_free(sprof_string_set *set) {
  sprof_buffer_free(&set->bytes);
  free(set->offsets.items);
  free(set->slots);
  *set = (sprof_string_set){0};
}
