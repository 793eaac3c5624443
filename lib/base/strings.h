/* Tables of byte strings: a read-only view, and a growing set that makes one. Names, calling
 * contexts and symbol lists are all such tables, so one sort and one union serve them all. */
#ifndef SPROF_BASE_STRINGS_H
#define SPROF_BASE_STRINGS_H

#include "base/array.h"
#include "base/buffer.h"

/* String i is bytes[starts[i]] up to bytes[ends[i] - 1], where its terminating NUL belongs. In a
 * packed table the strings lie end to end, as in a file, and `ends` is `starts` + 1. */
typedef struct sprof_strings {
  const uint8_t *bytes;
  const uint64_t *starts;
  const uint64_t *ends;
  uint32_t count;
} sprof_strings;

static inline sprof_span sprof_strings_at(const sprof_strings *table, uint32_t id) {
  uint64_t start = table->starts[id];
  return (sprof_span){table->bytes + start, (size_t)(table->ends[id] - start - 1)};
}

static inline bool sprof_strings_are_packed(const sprof_strings *table) {
  return !table->count || table->ends == table->starts + 1;
}

static inline void sprof_span_prefetch(sprof_span text) {
  sprof_prefetch(text.data);
  sprof_prefetch(text.data + text.size / 2);
  sprof_prefetch(text.data + text.size);
}

static inline void sprof_strings_prefetch(const sprof_strings *table, uint32_t id) {
  sprof_span_prefetch(sprof_strings_at(table, id));
}

/* Bytewise, with a prefix first. */
static inline int sprof_span_compare(sprof_span a, sprof_span b) {
  int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
  return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool sprof_span_equal(sprof_span a, sprof_span b) {
  return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

/* Whether each string is greater than the one before. */
bool sprof_strings_ascend(const sprof_strings *table);
/* In an ascending table: the first id not below `key`, and the id of `key` or SPROF_NONE. */
uint32_t sprof_strings_lower_bound(const sprof_strings *table, sprof_span key);
uint32_t sprof_strings_search(const sprof_strings *table, sprof_span key);

/* Makes the ascending, packed union of tables in any order, in `pool`. maps[t][id] becomes the
 * place in it of string `id` of table t; the caller provides the maps, or NULL for none. */
sprof_error *sprof_strings_union(const sprof_strings *tables, uint32_t *const *maps, size_t count,
                                 uint32_t threads, sprof_pool *pool, sprof_strings *out);

/* Strings numbered in order of arrival. A zeroed set is empty. Use either _append() alone, for a
 * plain list, or _intern() and _find(). */
typedef struct sprof_string_set {
  sprof_buffer bytes;
  SPROF_ARRAY(uint64_t) offsets; /* one more than there are strings, once there is one */
  uint64_t *slots;               /* open addressing: 32 bits of hash, then id + 1 */
  size_t slot_mask;
  uint64_t seed;
} sprof_string_set;

/* Both return the id, or SPROF_NONE without memory. */
uint32_t sprof_string_set_append(sprof_string_set *set, sprof_span text);
uint32_t sprof_string_set_intern(sprof_string_set *set, sprof_span text);
uint32_t sprof_string_set_find(const sprof_string_set *set, sprof_span text);
/* A view that is valid until the set next changes. */
sprof_strings sprof_string_set_view(const sprof_string_set *set);
/* Moves the strings into `pool` and leaves the set empty, also on failure. */
bool sprof_string_set_settle(sprof_string_set *set, sprof_pool *pool, sprof_strings *out);
void sprof_string_set_free(sprof_string_set *set);

#endif
