/* The hash index of a string set, for the set itself and for its shared form. */
#ifndef SPROF_BASE_STRING_SLOTS_H
#define SPROF_BASE_STRING_SLOTS_H

#include "base/strings.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static inline uint32_t sprof_slots_hash(const sprof_string_set *set, sprof_span text) {
  return (uint32_t)XXH3_64bits_withSeed(text.data, text.size, set->seed);
}

/* Gives the set a new index of `count` slots, a power of two, and leaves the old one for the caller
 * to free. False without memory. */
bool sprof_slots_renew(sprof_string_set *set, size_t count);

/* As sprof_string_set_intern(), for an index that has room. It fills a slot in one atomic store. */
uint32_t sprof_slots_intern(sprof_string_set *set, sprof_span text, uint32_t hash);

#endif
