/* Questions about a profile that need no decoding. */
#include "canon/guid_index.h"
#include "format/context.h"
#include "model/profile/profile.h"

uint32_t sprof_profile_flags(const sprof_profile *profile) { return profile->flags; }
bool sprof_profile_keeps_uniq(const sprof_profile *profile) { return profile->keeps_uniq; }
uint32_t sprof_profile_name_count(const sprof_profile *profile) { return profile->names.count; }
uint32_t sprof_profile_function_count(const sprof_profile *profile) { return profile->entry_count; }
bool sprof_profile_has_symbol_list(const sprof_profile *profile) {
  return profile->has_symbol_list;
}
uint32_t sprof_profile_symbol_count(const sprof_profile *profile) { return profile->symbols.count; }

static sprof_name name_or_nothing(const sprof_strings *names, uint32_t id) {
  return id < names->count ? sprof_names_at(names, id) : (sprof_name){0};
}

sprof_name sprof_profile_name(const sprof_profile *profile, uint32_t id) {
  return name_or_nothing(&profile->names, id);
}

sprof_name sprof_profile_symbol(const sprof_profile *profile, uint32_t index) {
  return name_or_nothing(&profile->symbols, index);
}

static uint32_t search(const sprof_strings *names, sprof_name name) {
  sprof_name_key key;
  return sprof_strings_search(names, sprof_name_to_span(name, &key));
}

/* Tries the name as it is given, and then in its other form if the table has any of those. */
static uint32_t find(const sprof_strings *names, _Atomic(sprof_guid_index *) const *guids,
                     sprof_name name) {
  uint32_t id = search(names, name);
  if (id != SPROF_NONE)
    return id;
  uint32_t bare = sprof_names_guid_count(names);
  if (name.text)
    return bare ? search(names, (sprof_name){.guid = sprof_name_guid(name)}) : SPROF_NONE;
  if (bare == names->count)
    return SPROF_NONE;
  return sprof_guid_lookup((_Atomic(sprof_guid_index *) *)guids, names, name.guid);
}

uint32_t sprof_profile_find_name(const sprof_profile *profile, sprof_name name) {
  return find(&profile->names, &profile->name_guids, name);
}

bool sprof_profile_lists_symbol(const sprof_profile *profile, sprof_name name) {
  return find(&profile->symbols, &profile->symbol_guids, name) != SPROF_NONE;
}

sprof_name sprof_profile_function_name(const sprof_profile *profile, uint32_t index) {
  if (index >= profile->entry_count)
    return (sprof_name){0};
  return sprof_names_at(&profile->names, sprof_profile_leaf(profile, profile->entries[index].key));
}

uint64_t sprof_profile_function_total(const sprof_profile *profile, uint32_t index) {
  return index < profile->entry_count ? profile->entries[index].total : 0;
}

uint64_t sprof_profile_function_head(const sprof_profile *profile, uint32_t index) {
  return index < profile->entry_count ? profile->entries[index].head : 0;
}

uint64_t sprof_profile_total_samples(const sprof_profile *profile) {
  uint64_t sum = 0;
  bool saturated;
  for (uint32_t i = 0; i < profile->entry_count; i++)
    sum = sprof_add(sum, profile->entries[i].total, &saturated);
  return sum;
}

uint32_t sprof_profile_find(const sprof_profile *profile, sprof_name name) {
  return sprof_profile_find_context(profile, &(sprof_context_frame){.name = name}, 1);
}

uint32_t sprof_profile_context_length(const sprof_profile *profile, uint32_t index) {
  if (index >= profile->entry_count)
    return 0;
  if (!sprof_profile_has_contexts(profile))
    return 1;
  return sprof_context_length(sprof_strings_at(&profile->contexts, profile->entries[index].key));
}

sprof_context_frame sprof_profile_context_frame(const sprof_profile *profile, uint32_t index,
                                                uint32_t position) {
  if (position >= sprof_profile_context_length(profile, index))
    return (sprof_context_frame){0};
  if (!sprof_profile_has_contexts(profile))
    return (sprof_context_frame){.name = sprof_profile_function_name(profile, index)};
  sprof_span context = sprof_strings_at(&profile->contexts, profile->entries[index].key);
  return (sprof_context_frame){
      sprof_names_at(&profile->names, sprof_context_name(context, position)),
      sprof_context_site(context, position)};
}

/* The first of the contexts from `low` to `high` whose frame at `position` is at least `frame`, or
 * above it if `past`. They agree in all earlier frames. */
static uint32_t bound(const sprof_strings *contexts, uint32_t low, uint32_t high, size_t position,
                      const uint8_t *frame, bool past) {
  size_t offset = position * SPROF_CONTEXT_FRAME_SIZE;
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    sprof_span context = sprof_strings_at(contexts, middle);
    if (context.size <= offset ||
        memcmp(context.data + offset, frame, SPROF_CONTEXT_FRAME_SIZE) < (int)past)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* Narrows the range a frame at a time, so that a lookup needs no memory. */
static uint32_t find_context(const sprof_profile *profile, const sprof_context_frame *frames,
                             size_t count) {
  const sprof_strings *contexts = &profile->contexts;
  uint32_t low = 0;
  uint32_t high = contexts->count;
  for (size_t i = 0; i < count && low < high; i++) {
    uint8_t frame[SPROF_CONTEXT_FRAME_SIZE];
    sprof_context_store(frame, sprof_profile_find_name(profile, frames[i].name),
                        i + 1 < count ? frames[i].site : (sprof_location){0});
    low = bound(contexts, low, high, i, frame, false);
    high = bound(contexts, low, high, i, frame, true);
  }
  return low < high && sprof_context_length(sprof_strings_at(contexts, low)) == count ? low
                                                                                      : SPROF_NONE;
}

uint32_t sprof_profile_find_context(const sprof_profile *profile, const sprof_context_frame *frames,
                                    size_t count) {
  uint32_t key = SPROF_NONE;
  if (sprof_profile_has_contexts(profile))
    key = find_context(profile, frames, count);
  else if (count == 1)
    key = sprof_profile_find_name(profile, frames[0].name);
  return key == SPROF_NONE ? SPROF_NONE : profile->entry_of_key[key];
}
