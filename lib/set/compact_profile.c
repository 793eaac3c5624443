/* The block is the profile's struct, so that releasing it frees the rest:
 *
 *   struct | entries | offsets of names | offsets of contexts | entry_of_key | strings | bodies */
#include "set/compact_profile.h"

#include "model/profile/profile.h"

#include <stdlib.h>

static size_t offsets_size(const sprof_strings *table) {
  return table->count ? (table->count + 1) * sizeof(uint64_t) : 0;
}

static size_t text_size(const sprof_strings *table) {
  assert(sprof_strings_are_packed(table));
  return table->count ? (size_t)table->starts[table->count] : 0;
}

/* Copies to `*next` and moves it on. Returns the copy, or NULL for no bytes. */
static void *put(uint8_t **next, const void *bytes, size_t size) {
  if (!size)
    return NULL;
  *next += size;
  return memcpy(*next - size, bytes, size);
}

static void put_offsets(uint8_t **next, sprof_strings *table) {
  table->starts = put(next, table->starts, offsets_size(table));
  table->ends = table->count ? table->starts + 1 : NULL;
}

sprof_profile *sprof_profile_compact(const sprof_profile *profile) {
  assert(!profile->symbols.count && !profile->stored_summary && !profile->timestamp_count);
  size_t entries_size = profile->entry_count * sizeof(sprof_entry);
  size_t keys_size = sprof_profile_keys(profile)->count * sizeof(uint32_t);
  size_t size = sizeof *profile + entries_size + keys_size + offsets_size(&profile->names) +
                offsets_size(&profile->contexts) + text_size(&profile->names) +
                text_size(&profile->contexts);
  for (uint32_t i = 0; i < profile->entry_count; i++)
    size += (size_t)profile->entries[i].body_size + profile->entries[i].metadata_size;
  sprof_profile *copy = calloc(1, size);
  if (!copy)
    return NULL;
  atomic_init(&copy->references, 1);
  sprof_profile_view(profile, copy);
  copy->symbols = (sprof_strings){0};

  uint8_t *next = (uint8_t *)(copy + 1);
  copy->entries = put(&next, profile->entries, entries_size);
  put_offsets(&next, &copy->names);
  put_offsets(&next, &copy->contexts);
  copy->entry_of_key = put(&next, profile->entry_of_key, keys_size);
  copy->names.bytes = put(&next, profile->names.bytes, text_size(&profile->names));
  copy->contexts.bytes = put(&next, profile->contexts.bytes, text_size(&profile->contexts));
  for (uint32_t i = 0; i < copy->entry_count; i++) {
    sprof_entry *entry = &copy->entries[i];
    entry->body = put(&next, entry->body, entry->body_size);
    entry->metadata = put(&next, entry->metadata, entry->metadata_size);
  }
  return copy;
}
