/* Merging the tables of several profiles. */
#include "model/combine/merge_tables.h"

#include "base/parallel.h"
#include "format/context.h"

typedef struct job {
  const sprof_part *parts;
  size_t count;
  uint32_t threads;
  sprof_profile *profile;
  sprof_pool *scratch;
  sprof_id_maps *maps;
  sprof_strings *tables; /* one for each part, used again for each union */
  uint32_t **places;
  sprof_string_set *renamed; /* the contexts of each part */
} job;

static bool ascends(const uint32_t *map, uint32_t count) {
  bool ascending = true;
  for (uint32_t i = 1; i < count; i++)
    ascending &= map[i - 1] < map[i];
  return ascending;
}

/* The maps are read at random, so they share one block, which can have huge pages. */
static sprof_error *merge_names(job *self) {
  size_t total = 0;
  for (size_t p = 0; p < self->count; p++)
    total += self->parts[p].profile->names.count;
  uint32_t *room = sprof_pool_allocate(self->scratch, total, sizeof *room);
  if (!room)
    return sprof_no_memory();
  for (size_t p = 0; p < self->count; room += self->tables[p++].count) {
    self->tables[p] = self->parts[p].profile->names;
    self->places[p] = room;
  }
  SPROF_TRY(sprof_names_union(self->tables, self->places, self->count, self->threads,
                              &self->profile->pool, &self->profile->names));
  for (size_t p = 0; p < self->count; p++)
    self->maps[p] = (sprof_id_maps){self->places[p], self->places[p],
                                    ascends(self->places[p], self->tables[p].count)};
  return NULL;
}

/* The part's contexts that have a function, under the new name ids. Its map of keys gets their
 * places. */
static sprof_error *rename_contexts(void *context, size_t item, uint32_t worker) {
  enum { AHEAD = 16 };
  (void)worker;
  const job *self = context;
  const sprof_profile *part = self->parts[item].profile;
  uint32_t *keys = self->maps[item].keys;
  memset(keys, 0xff, part->contexts.count * sizeof *keys);
  for (uint32_t i = 0; i < part->entry_count; i++)
    keys[part->entries[i].key] = 0;
  size_t size = 0;
  for (uint32_t key = 0; key < part->contexts.count; key++)
    size += keys[key] ? 0 : sprof_strings_at(&part->contexts, key).size + 1;
  sprof_string_set out = {0};
  bool fits =
      sprof_buffer_reserve(&out.bytes, size) && SPROF_RESERVE(out.offsets, part->entry_count + 2U);
  for (uint32_t key = 0; fits && key < part->contexts.count; key++) {
    /* Neighbours in a table differ in their last frames. */
    sprof_span soon = sprof_strings_at(&part->contexts,
                                       (uint32_t)sprof_min(key + AHEAD, part->contexts.count - 1));
    sprof_prefetch(&self->maps[item].names[sprof_context_leaf(soon)]);
    if (keys[key] == SPROF_NONE)
      continue;
    sprof_span frames = sprof_strings_at(&part->contexts, key);
    keys[key] = sprof_string_set_append(&out, frames);
    fits = keys[key] != SPROF_NONE;
    if (fits)
      sprof_context_map_names(out.bytes.data + out.offsets.items[keys[key]], frames.size,
                              self->maps[item].names);
  }
  self->renamed[item] = out;
  self->tables[item] = sprof_string_set_view(&out);
  return fits ? NULL : sprof_no_memory();
}

static sprof_error *merge_contexts(job *self) {
  for (size_t p = 0; p < self->count; p++) {
    uint32_t count = self->parts[p].profile->contexts.count;
    self->maps[p].keys = sprof_pool_allocate(self->scratch, count, sizeof(uint32_t));
    self->places[p] = sprof_pool_allocate(self->scratch, count, sizeof(uint32_t));
    if (!self->maps[p].keys || !self->places[p])
      return sprof_no_memory();
  }
  self->renamed = sprof_allocate_zeroed(self->count, sizeof *self->renamed);
  if (!sprof_pool_adopt(self->scratch, self->renamed))
    return sprof_no_memory();
  sprof_error *error = sprof_parallel_for(self->threads, self->count, rename_contexts, self);
  if (!error)
    error = sprof_strings_union(self->tables, self->places, self->count, self->threads,
                                &self->profile->pool, &self->profile->contexts);
  for (size_t p = 0; p < self->count; p++)
    sprof_string_set_free(&self->renamed[p]);
  SPROF_TRY(error);
  for (size_t p = 0; p < self->count; p++) {
    uint32_t *keys = self->maps[p].keys;
    for (uint32_t key = 0; key < self->parts[p].profile->contexts.count; key++)
      if (keys[key] != SPROF_NONE)
        keys[key] = self->places[p][keys[key]];
  }
  return NULL;
}

/* The uniq flag cannot be told from GUIDs, so it is inherited from a part that has them. */
static void merge_flags(job *self) {
  sprof_profile *profile = self->profile;
  const uint32_t derived = SPROF_PROFILE_MD5 | SPROF_PROFILE_UNIQ;
  profile->keeps_uniq = self->count == 0;
  for (size_t p = 0; p < self->count; p++) {
    const sprof_profile *part = self->parts[p].profile;
    profile->flags |= part->flags & (profile->names.count ? ~derived : ~0U);
    if (part->flags & SPROF_PROFILE_MD5 || sprof_names_guid_count(&profile->names))
      profile->flags |= part->flags & SPROF_PROFILE_UNIQ;
    profile->keeps_uniq |= part->keeps_uniq;
    profile->has_symbol_list |= part->has_symbol_list;
    profile->gcov_versions |= part->gcov_versions;
    profile->has_sources |= part->has_sources;
  }
  if (sprof_names_guid_count(&profile->names))
    profile->flags |= SPROF_PROFILE_MD5;
  if (sprof_names_have_uniq(&profile->names, self->threads))
    profile->flags |= SPROF_PROFILE_UNIQ;
}

static sprof_error *merge_timestamps(job *self) {
  sprof_profile *profile = self->profile;
  profile->timestamps = sprof_allocate_zeroed(profile->names.count, sizeof *profile->timestamps);
  if (!sprof_pool_adopt(&profile->pool, profile->timestamps))
    return sprof_no_memory();
  profile->timestamp_count = profile->names.count;
  for (size_t p = 0; p < self->count; p++) {
    const sprof_profile *part = self->parts[p].profile;
    for (uint32_t i = 0; i < part->entry_count; i++)
      sprof_timestamp_add(&profile->timestamps[self->maps[p].names[part->entries[i].leaf]],
                          sprof_profile_timestamp(part, part->entries[i].leaf));
  }
  return NULL;
}

sprof_error *sprof_merge_tables(const sprof_part *parts, size_t count, uint32_t threads,
                                sprof_profile *profile, sprof_pool *scratch, sprof_id_maps *maps) {
  job self = {parts, count, threads, profile, scratch, maps, NULL, NULL, NULL};
  self.tables = sprof_pool_allocate(scratch, count, sizeof *self.tables);
  self.places = (uint32_t **)sprof_pool_allocate(scratch, count, sizeof *self.places);
  if (!self.tables || !self.places)
    return sprof_no_memory();
  SPROF_TRY(merge_names(&self));
  merge_flags(&self);
  if (profile->has_sources)
    SPROF_TRY(merge_timestamps(&self));
  if (sprof_profile_has_contexts(profile))
    SPROF_TRY(merge_contexts(&self));
  for (size_t p = 0; p < count; p++)
    self.tables[p] = parts[p].profile->symbols;
  return sprof_names_union(self.tables, NULL, count, threads, &profile->pool, &profile->symbols);
}
