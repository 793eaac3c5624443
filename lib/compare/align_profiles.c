/* Lining up two profiles. */
#include "compare/align_profiles.h"

#include "format/context.h"
#include "format/context_text.h"

#include <stdlib.h>

static bool ascends(const uint32_t *map, uint32_t count) {
  for (uint32_t i = 1; i < count; i++)
    if (map[i] <= map[i - 1])
      return false;
  return true;
}

/* A side's contexts, in their own order but with the alignment's name ids. */
static bool translate_contexts(const sprof_alignment *alignment, uint32_t side,
                               sprof_string_set *out) {
  const sprof_strings *contexts = &alignment->profiles[side]->contexts;
  sprof_buffer frames = {0};
  bool ok = true;
  for (uint32_t id = 0; ok && id < contexts->count; id++) {
    sprof_span context = sprof_strings_at(contexts, id);
    frames.size = 0;
    for (uint32_t i = 0; i < sprof_context_length(context); i++)
      sprof_context_put(&frames, alignment->name_maps[side][sprof_context_name(context, i)],
                        sprof_context_site(context, i));
    ok = !frames.failed && sprof_string_set_append(out, sprof_buffer_span(&frames)) != SPROF_NONE;
  }
  sprof_buffer_free(&frames);
  return ok;
}

/* Pairs the functions whose keys have one image among the `count` that `maps` lead to. */
static sprof_error *pair_functions(sprof_alignment *alignment, uint32_t *const maps[2],
                                   uint32_t count) {
  uint32_t *first_of_key = sprof_allocate(count, sizeof *first_of_key);
  if (!first_of_key)
    return sprof_no_memory();
  memset(first_of_key, 0xff, (size_t)count * sizeof *first_of_key);
  const sprof_profile *first = alignment->profiles[0], *second = alignment->profiles[1];
  for (uint32_t i = 0; i < first->entry_count; i++)
    first_of_key[maps[0][first->entries[i].key]] = i;
  for (uint32_t i = 0; i < second->entry_count; i++) {
    uint32_t partner = first_of_key[maps[1][second->entries[i].key]];
    if (partner != SPROF_NONE && alignment->partners[0][partner] == SPROF_NONE) {
      alignment->partners[0][partner] = i;
      alignment->partners[1][i] = partner;
    }
  }
  free(first_of_key);
  return NULL;
}

static sprof_error *pair_contexts(sprof_alignment *alignment, uint32_t threads) {
  sprof_pool pool = {0};
  sprof_string_set sets[2] = {0};
  sprof_strings tables[2], united = {0};
  uint32_t *maps[2];
  bool ok = true;
  for (uint32_t side = 0; side < 2; side++) {
    maps[side] =
        sprof_pool_allocate(&pool, alignment->profiles[side]->contexts.count, sizeof **maps);
    ok = ok && maps[side] && translate_contexts(alignment, side, &sets[side]);
    tables[side] = sprof_string_set_view(&sets[side]);
  }
  sprof_error *error =
      ok ? sprof_strings_union(tables, maps, 2, threads, &pool, &united) : sprof_no_memory();
  if (!error)
    error = pair_functions(alignment, maps, united.count);
  sprof_string_set_free(&sets[0]);
  sprof_string_set_free(&sets[1]);
  sprof_pool_free(&pool);
  return error;
}

/* Walks the two ascending tables in step. */
static void merge_names(sprof_alignment *alignment) {
  const sprof_strings *first = &alignment->profiles[0]->names;
  const sprof_strings *second = &alignment->profiles[1]->names;
  uint32_t count = 0;
  for (uint32_t i = 0, j = 0; i < first->count || j < second->count; count++) {
    int order = (i == first->count) - (j == second->count);
    if (!order)
      order = sprof_span_compare(sprof_strings_at(first, i), sprof_strings_at(second, j));
    alignment->name_homes[count] = order <= 0 ? i : first->count + j;
    if (order <= 0)
      alignment->name_maps[0][i++] = count;
    if (order >= 0)
      alignment->name_maps[1][j++] = count;
  }
  alignment->name_count = count;
}

/* The slower way, for GUIDs among spelled names. */
static sprof_error *unite_names(sprof_alignment *alignment, uint32_t threads) {
  const sprof_strings tables[2] = {alignment->profiles[0]->names, alignment->profiles[1]->names};
  sprof_pool pool = {0};
  sprof_strings united = {0};
  sprof_error *error = sprof_names_union(tables, alignment->name_maps, 2, threads, &pool, &united);
  for (uint32_t side = 0; !error && side < 2; side++) {
    const uint32_t *map = alignment->name_maps[side];
    alignment->reorders[side] = !ascends(map, tables[side].count);
    for (uint32_t id = 0; id < tables[side].count; id++)
      if (sprof_names_at(&tables[side], id).text || !sprof_names_at(&united, map[id]).text)
        alignment->name_homes[map[id]] = (side * tables[0].count) + id;
  }
  alignment->name_count = united.count;
  sprof_pool_free(&pool);
  return error;
}

static sprof_error *align_names(sprof_alignment *alignment, uint32_t threads) {
  const sprof_strings *first = &alignment->profiles[0]->names;
  const sprof_strings *second = &alignment->profiles[1]->names;
  size_t count = (size_t)first->count + second->count;
  if (count >= SPROF_NONE)
    return sprof_fail(SPROF_ERROR_LIMIT, "the two profiles have too many names to compare");
  alignment->name_homes = sprof_pool_allocate(&alignment->pool, count, sizeof(uint32_t));
  if (!alignment->name_homes)
    return sprof_no_memory();
  size_t guids = (size_t)sprof_names_guid_count(first) + sprof_names_guid_count(second);
  if (guids && guids != count)
    return unite_names(alignment, threads);
  merge_names(alignment);
  return NULL;
}

sprof_error *sprof_alignment_build(sprof_alignment *alignment, const sprof_profile *first,
                                   const sprof_profile *second, const sprof_host *host) {
  *alignment = (sprof_alignment){.profiles = {first, second}};
  for (uint32_t side = 0; side < 2; side++) {
    const sprof_profile *profile = alignment->profiles[side];
    alignment->name_maps[side] =
        sprof_pool_allocate(&alignment->pool, profile->names.count, sizeof(uint32_t));
    alignment->partners[side] =
        sprof_pool_allocate(&alignment->pool, profile->entry_count, sizeof(uint32_t));
    if (!alignment->name_maps[side] || !alignment->partners[side])
      return sprof_no_memory();
    memset(alignment->partners[side], 0xff, profile->entry_count * sizeof(uint32_t));
  }

  uint32_t threads = sprof_host_threads(host);
  SPROF_TRY(align_names(alignment, threads));
  if (sprof_profile_has_contexts(first) != sprof_profile_has_contexts(second))
    return NULL;
  if (sprof_profile_has_contexts(first))
    return pair_contexts(alignment, threads);
  return pair_functions(alignment, alignment->name_maps, alignment->name_count);
}

void sprof_alignment_free(sprof_alignment *alignment) { sprof_pool_free(&alignment->pool); }

sprof_error *sprof_alignment_decode(const sprof_alignment *alignment, uint32_t side, uint32_t index,
                                    sprof_function *function) {
  SPROF_TRY(sprof_profile_decode(alignment->profiles[side], index, function));
  if (alignment->reorders[side])
    return sprof_function_rename(function, alignment->name_maps[side]);
  sprof_function_map_names(function, alignment->name_maps[side]);
  return NULL;
}

uint32_t sprof_alignment_frame(const sprof_alignment *alignment, uint32_t side, uint32_t index,
                               uint32_t position, sprof_location *site) {
  const sprof_profile *profile = alignment->profiles[side];
  uint32_t key = profile->entries[index].key;
  *site = (sprof_location){0};
  if (!sprof_profile_has_contexts(profile))
    return alignment->name_maps[side][key];
  sprof_span context = sprof_strings_at(&profile->contexts, key);
  *site = sprof_context_site(context, position);
  return alignment->name_maps[side][sprof_context_name(context, position)];
}

void sprof_alignment_put_key(sprof_buffer *buffer, const sprof_alignment *alignment, uint32_t side,
                             uint32_t index) {
  uint32_t length = sprof_profile_context_length(alignment->profiles[side], index);
  for (uint32_t i = 0; i < length; i++) {
    sprof_context_frame frame;
    uint32_t name = sprof_alignment_frame(alignment, side, index, i, &frame.site);
    frame.name = sprof_alignment_name(alignment, name);
    sprof_put_frame(buffer, frame, i + 1 == length);
  }
}
