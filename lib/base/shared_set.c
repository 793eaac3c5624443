/* A thread looks strings up without the lock, in the set as it last saw it: it believes only ids
 * that it knew of then, and no block is freed or moved. It takes the lock once for all the strings
 * of a list that it did not find. */
#include "base/shared_set.h"

#include "base/string_slots.h"

#include <stdlib.h>

/* A lookup misses the cache three times in a row: at the slot, the offset and the string. So each
 * step is taken this many strings behind the one before. */
enum { LAG = 8, STEPS = 4 };

/* Room is made for this many missing strings at a time, as if they all differed. */
enum { MOST_AT_ONCE = 512 };

/* Replaces a block that others may be reading by a larger copy. */
static bool outgrow(sprof_shared_set *set, void *items_address, size_t *capacity, size_t count,
                    size_t more, size_t item_size) {
  if (more < *capacity - count)
    return true;
  void *old;
  memcpy((void *)&old, items_address, sizeof old);
  size_t wanted = 2 * count + more + 1;
  void *items = SPROF_RESERVE(set->outgrown.blocks, 1U) ? sprof_allocate(wanted, item_size) : NULL;
  if (!items)
    return false;
  if (old) {
    memcpy(items, old, count * item_size);
    sprof_pool_adopt(&set->outgrown, old);
  }
  memcpy(items_address, (const void *)&items, sizeof items);
  *capacity = wanted;
  return true;
}

/* Every thread waits while the index is rebuilt, so it grows in long strides. */
static bool make_room(sprof_shared_set *set, size_t count, size_t size) {
  sprof_string_set *strings = &set->strings;
  if (!outgrow(set, (void *)&strings->bytes.data, &strings->bytes.capacity, strings->bytes.size,
               size, 1) ||
      !outgrow(set, (void *)&strings->offsets.items, &strings->offsets.capacity,
               strings->offsets.count, count + 2, sizeof *strings->offsets.items))
    return false;
  size_t slots = strings->slot_mask + 1;
  while (strings->offsets.count + count > slots / 2)
    slots *= 4;
  uint64_t *old = strings->slots;
  return slots == strings->slot_mask + 1 ||
         (SPROF_RESERVE(set->outgrown.blocks, 1U) && sprof_slots_renew(strings, slots) &&
          sprof_pool_adopt(&set->outgrown, old));
}

bool sprof_shared_set_start(sprof_shared_set *set, size_t size) {
  enum { FEWEST_SLOTS = 256, MOST_SLOTS = 1 << 20, BYTES_PER_SLOT = 64 };
  size_t slots = FEWEST_SLOTS;
  while (slots < MOST_SLOTS && slots < size / BYTES_PER_SLOT)
    slots *= 2;
  *set = (sprof_shared_set){.lock = PTHREAD_MUTEX_INITIALIZER};
  return sprof_slots_renew(&set->strings, slots) && make_room(set, 0, size);
}

sprof_strings sprof_shared_set_finish(sprof_shared_set *set) {
  sprof_pool_free(&set->outgrown);
  free(set->strings.slots);
  set->strings.slots = NULL;
  return sprof_string_set_view(&set->strings);
}

void sprof_shared_set_free(sprof_shared_set *set) {
  sprof_pool_free(&set->outgrown);
  sprof_string_set_free(&set->strings);
  pthread_mutex_destroy(&set->lock);
}

/* The lock is held for less time than it takes to fall asleep and be woken. */
static void take_lock(sprof_shared_set *set) {
  enum { TRIES = 1000 };
  for (int i = 0; i < TRIES; i++)
    if (pthread_mutex_trylock(&set->lock) == 0)
      return;
  pthread_mutex_lock(&set->lock);
}

sprof_interner sprof_interner_of(sprof_shared_set *set) {
  take_lock(set);
  sprof_interner self = {.shared = set, .seen = set->strings};
  pthread_mutex_unlock(&set->lock);
  return self;
}

/* The first known string with that hash, or else string 0, which then fails to be equal. */
SPROF_INLINE uint32_t likely_id(const sprof_string_set *set, uint32_t hash) {
  for (size_t at = hash & set->slot_mask;; at = (at + 1) & set->slot_mask) {
    uint64_t slot = __atomic_load_n(&set->slots[at], __ATOMIC_RELAXED);
    uint32_t id = (uint32_t)slot - 1;
    /* This is 0 for an empty slot too, and spares a branch that cannot be foreseen. */
    if (!sprof_min(slot, (slot >> 32) ^ hash))
      return id & -(uint32_t)((uint64_t)id + 1 < set->offsets.count);
  }
}

/* Takes the steps of the rounds from `first` up to `end`. Round i starts on string i. */
static void take_steps(sprof_interner *self, const sprof_span *list, size_t count, size_t first,
                       size_t end) {
  const sprof_string_set *set = &self->seen;
  sprof_strings table = sprof_string_set_view(set);
  uint32_t *hashes = self->hashes.items;
  uint32_t *ids = self->ids.items;
  for (size_t round = first; round < end; round++) {
    size_t i = round;
    if (i < count) {
      hashes[i] = sprof_slots_hash(set, list[i]);
      sprof_prefetch(&set->slots[hashes[i] & set->slot_mask]);
    }
    i -= LAG;
    if (i < count) {
      ids[i] = likely_id(set, hashes[i]);
      sprof_prefetch(&set->offsets.items[ids[i]]);
    }
    i -= LAG;
    if (i < count && table.count)
      sprof_strings_prefetch(&table, ids[i]);
    i -= LAG;
    if (i < count && !(table.count && sprof_span_equal(sprof_strings_at(&table, ids[i]), list[i])))
      ids[i] = SPROF_NONE;
  }
}

bool sprof_interner_advance(sprof_interner *self, const sprof_span *list, size_t count) {
  size_t first = self->ids.count;
  if (!SPROF_RESERVE(self->hashes, count - first) || !SPROF_RESERVE(self->ids, count - first))
    return false;
  take_steps(self, list, count, first, count);
  self->hashes.count = self->ids.count = count;
  return true;
}

/* Interns those of the strings from `first` up to `end` that have no id yet. */
static bool add_missing(sprof_interner *self, const sprof_span *list, size_t first, size_t end) {
  uint32_t *ids = self->ids.items;
  size_t missing[MOST_AT_ONCE];
  size_t count = 0;
  for (size_t i = first; i < end; i++) {
    missing[count] = i;
    count += ids[i] == SPROF_NONE;
  }
  if (!count)
    return true;
  size_t size = 0;
  for (size_t i = 0; i < count; i++)
    size += list[missing[i]].size + 1;
  sprof_shared_set *set = self->shared;
  take_lock(set);
  bool fits = make_room(set, count, size);
  for (const size_t *i = missing; fits && i < missing + count; i++) {
    ids[*i] = sprof_slots_intern(&set->strings, list[*i], self->hashes.items[*i]);
    fits = ids[*i] != SPROF_NONE;
  }
  self->seen = set->strings;
  pthread_mutex_unlock(&set->lock);
  return fits;
}

bool sprof_interner_finish(sprof_interner *self, const sprof_span *list, size_t count) {
  bool fits = sprof_interner_advance(self, list, count);
  if (fits)
    take_steps(self, list, count, count, count + (STEPS - 1) * (size_t)LAG);
  for (size_t done = 0; fits && done < count; done += MOST_AT_ONCE)
    fits = add_missing(self, list, done, (size_t)sprof_min(done + MOST_AT_ONCE, count));
  self->hashes.count = self->ids.count = 0;
  return fits;
}

void sprof_interner_free(sprof_interner *self) {
  free(self->hashes.items);
  free(self->ids.items);
}
