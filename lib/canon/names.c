/* GUIDs, and tables in which a name and its GUID are one. */
#include "canon/names.h"

#include "base/parallel.h"
#include "base/simd/cpu.h"
#include "canon/guid_index.h"
#include "canon/md5_lanes.h"

#include <md5.h>
#include <stdlib.h>

uint64_t sprof_name_guid(sprof_name name) {
  if (!name.text)
    return name.guid;
  MD5_CTX context;
  uint8_t digest[MD5_DIGEST_LENGTH];
  MD5Init(&context);
  MD5Update(&context, (const uint8_t *)name.text, name.size);
  MD5Final(digest, &context);
  return sprof_load64(digest);
}

sprof_error *sprof_name_check(sprof_name name) {
  if (name.text && name.size > SPROF_MAX_NAME_SIZE)
    return sprof_fail(SPROF_ERROR_LIMIT, "a name of %zu bytes is longer than the limit of %d",
                      name.size, SPROF_MAX_NAME_SIZE);
  if (name.text && memchr(name.text, 0, name.size))
    return sprof_fail(SPROF_ERROR_ARGUMENT, "the name that starts '%s' holds a NUL byte",
                      sprof_label_of(name).text);
  return NULL;
}

bool sprof_name_spells_guid(sprof_name name, uint64_t *guid) {
  return name.text && sprof_parse_decimal(name.text, name.size, guid) &&
         (name.text[0] != '0' || name.size == 1);
}

bool sprof_guid_table_new(uint32_t count, sprof_pool *pool, sprof_strings *out) {
  enum { STORED_SIZE = SPROF_GUID_KEY_SIZE + 1 };
  uint64_t *offsets = sprof_pool_allocate(pool, (size_t)count + 1, sizeof *offsets + STORED_SIZE);
  *out = (sprof_strings){0};
  if (!offsets)
    return false;
  for (size_t id = 0; id <= count; id++)
    offsets[id] = id * STORED_SIZE;
  *out = (sprof_strings){(const uint8_t *)(offsets + count + 1), offsets, offsets + 1, count};
  return true;
}

enum { HASH_BATCH = 8192 };

typedef struct hashing {
  const sprof_strings *names;
  uint64_t *guids;
} hashing;

static sprof_error *hash_batch(void *context, size_t first, size_t end) {
  const hashing *self = context;
  sprof_md5_guids(sprof_cpu_level(), self->names, (uint32_t)first, (uint32_t)end, self->guids);
  return NULL;
}

void sprof_names_guids(const sprof_strings *names, uint32_t threads, uint64_t *guids) {
  hashing self = {.names = names};
  self.guids = guids;
  (void)sprof_parallel_ranges(threads, names->count, HASH_BATCH, hash_batch, &self);
}

/* Only the empty name sorts before the GUIDs. */
static uint32_t first_guid(const sprof_strings *names) {
  return names->count && sprof_strings_at(names, 0).size == 0;
}

uint32_t sprof_names_guid_count(const sprof_strings *names) {
  return sprof_strings_lower_bound(names, (sprof_span){(const uint8_t *)"\1", 1}) -
         first_guid(names);
}

sprof_error *sprof_names_restore_guids(sprof_strings *names, sprof_pool *pool, bool *changed) {
  uint32_t numbers = 0;
  bool any_large = false;
  uint64_t guid;
  for (uint32_t id = 0; id < names->count; id++) {
    sprof_span text = sprof_strings_at(names, id);
    if (text.size && text.data[0] <= '9' &&
        sprof_name_spells_guid(sprof_name_from_span(text), &guid)) {
      numbers++;
      any_large |= guid > UINT32_MAX;
    }
  }
  bool all = numbers && numbers == names->count;
  *changed = all || any_large;
  if (!*changed)
    return NULL;

  sprof_string_set restored = {0};
  for (uint32_t id = 0; id < names->count; id++) {
    sprof_name name = sprof_names_at(names, id);
    if (sprof_name_spells_guid(name, &guid) && (all || guid > UINT32_MAX))
      name = (sprof_name){.guid = guid};
    sprof_name_key key;
    if (sprof_string_set_append(&restored, sprof_name_to_span(name, &key)) == SPROF_NONE) {
      sprof_string_set_free(&restored);
      return sprof_no_memory();
    }
  }
  return sprof_string_set_settle(&restored, pool, names) ? NULL : sprof_no_memory();
}

/* Closes up `names`, which the caller has just made, over the GUIDs that it also spells, and
 * stores where each id went. */
static bool absorb_guids(sprof_strings *names, uint32_t threads, uint32_t *moves) {
  sprof_guid_index *index = sprof_guid_index_new(names, threads);
  if (!index)
    return false;
  uint32_t absorbed = 0;
  for (uint32_t id = 0; id < names->count; id++) {
    sprof_name name = sprof_names_at(names, id);
    moves[id] = name.text ? id : sprof_guid_index_find(index, name.guid);
    absorbed += moves[id] != id;
  }
  free(index);

  uint8_t *bytes = (uint8_t *)names->bytes;
  uint64_t *offsets = (uint64_t *)names->starts;
  uint32_t kept = 0;
  for (uint32_t id = 0; id < names->count; id++) {
    /* An absorbed GUID goes to a spelled name, which comes after every GUID. */
    if (moves[id] != id) {
      moves[id] -= absorbed;
      continue;
    }
    size_t size = (size_t)(offsets[id + 1] - offsets[id]);
    memmove(bytes + offsets[kept], bytes + offsets[id], size);
    offsets[kept + 1] = offsets[kept] + size;
    moves[id] = kept++;
  }
  names->count = kept;
  return true;
}

sprof_error *sprof_names_union(const sprof_strings *tables, uint32_t *const *maps, size_t count,
                               uint32_t threads, sprof_pool *pool, sprof_strings *out) {
  SPROF_TRY(sprof_strings_union(tables, maps, count, threads, pool, out));
  uint32_t guids = sprof_names_guid_count(out);
  if (guids == 0 || first_guid(out) + guids == out->count)
    return NULL;

  uint32_t *moves = sprof_allocate(out->count, sizeof *moves);
  bool fits = moves && absorb_guids(out, threads, moves);
  for (size_t t = 0; fits && maps && t < count; t++)
    for (uint32_t id = 0; maps[t] && id < tables[t].count; id++)
      maps[t][id] = moves[maps[t][id]];
  free(moves);
  return fits ? NULL : sprof_no_memory();
}
