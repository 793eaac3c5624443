/* Names inside string tables, and their GUIDs.
 *
 * No spelled name holds a NUL, so a table stores a bare GUID as a NUL and then eight bytes, most
 * significant first. Bytewise order is then LLVM's name order: GUIDs by value, then strings. */
#ifndef SPROF_CANON_NAMES_H
#define SPROF_CANON_NAMES_H

#include "base/strings.h"

#include <sampleprof/canon.h>

enum { SPROF_GUID_KEY_SIZE = 9 };

typedef struct sprof_name_key {
  uint8_t bytes[SPROF_GUID_KEY_SIZE];
} sprof_name_key;

static inline bool sprof_span_is_guid(sprof_span stored) {
  return stored.size == SPROF_GUID_KEY_SIZE && stored.data[0] == 0;
}

static inline sprof_name sprof_name_from_span(sprof_span stored) {
  if (sprof_span_is_guid(stored))
    return (sprof_name){NULL, 0, __builtin_bswap64(sprof_load64(stored.data + 1))};
  return (sprof_name){(const char *)stored.data, stored.size, 0};
}

/* The stored form of a name. That of a GUID lives in `key`. */
static inline sprof_span sprof_name_to_span(sprof_name name, sprof_name_key *key) {
  if (name.text)
    return (sprof_span){(const uint8_t *)name.text, name.size};
  key->bytes[0] = 0;
  sprof_store64(key->bytes + 1, __builtin_bswap64(name.guid));
  return (sprof_span){key->bytes, sizeof key->bytes};
}

static inline sprof_name sprof_names_at(const sprof_strings *names, uint32_t id) {
  return sprof_name_from_span(sprof_strings_at(names, id));
}

/* A table in `pool` of `count` GUIDs, which the caller then sets. False without memory. */
bool sprof_guid_table_new(uint32_t count, sprof_pool *pool, sprof_strings *out);

static inline void sprof_guid_table_set(sprof_strings *table, uint32_t id, uint64_t guid) {
  uint8_t *stored = (uint8_t *)table->bytes + table->starts[id];
  stored[0] = stored[SPROF_GUID_KEY_SIZE] = 0;
  sprof_store64(stored + 1, __builtin_bswap64(guid));
}

/* Refuses a caller's name that is too long or holds a NUL. */
sprof_error *sprof_name_check(sprof_name name);

/* Whether the text is a GUID as LLVM prints one: decimal, with no leading zero. */
bool sprof_name_spells_guid(sprof_name name, uint64_t *guid);

/* Stores the GUID of every name in `guids`, hashing many names at once. */
void sprof_names_guids(const sprof_strings *names, uint32_t threads, uint64_t *guids);

/* Text and raw binary can only spell a GUID in decimal. This makes `*names` a table, in `pool`, in
 * which such names are GUIDs again, and says whether there were any. A number that fits 32 bits is
 * all but never a GUID, and stays a name unless every name is a number. */
sprof_error *sprof_names_restore_guids(sprof_strings *names, sprof_pool *pool, bool *changed);

/* How many bare GUIDs an ascending table holds. */
uint32_t sprof_names_guid_count(const sprof_strings *names);
/* Whether a spelled name, or any in a table, has the .__uniq. suffix. */
bool sprof_span_has_uniq(sprof_span stored);
bool sprof_names_have_uniq(const sprof_strings *names, uint32_t threads);

/* As sprof_strings_union(), but a name and its GUID are one entry, which is spelled. */
sprof_error *sprof_names_union(const sprof_strings *tables, uint32_t *const *maps, size_t count,
                               uint32_t threads, sprof_pool *pool, sprof_strings *out);

#endif
