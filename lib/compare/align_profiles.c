/* Lining up two profiles. */
#include "compare/align_profiles.h"

#include "format/context.h"

#include <stdlib.h>

static bool ascends(const uint32_t *map, uint32_t count) {
  for (uint32_t i = 1; i < count; i++)
    if (map[i] <= map[i - 1])
      return false;
  return true;
}

/* A side's contexts, in their own order but with the join's name ids. */
static bool translate_contexts(const sprof_alignment *join, uint32_t side, sprof_string_set *out) {
  const sprof_strings *contexts = &join->profiles[side]->contexts;
  sprof_buffer frames = {0};
  bool ok = true;
  for (uint32_t id = 0; ok && id < contexts->count; id++) {
    sprof_span context = sprof_strings_at(contexts, id);
    frames.size = 0;
    for (uint32_t i = 0; i < sprof_context_length(context); i++)
      sprof_context_put(&frames, join->name_maps[side][sprof_context_name(context, i)],
                        sprof_context_site(context, i));
    ok = !frames.failed && sprof_string_set_append(out, sprof_buffer_span(&frames)) != SPROF_NONE;
  }
  sprof_buffer_free(&frames);
  return ok;
}

/* Pairs the functions whose keys have one image among the `count` that `maps` lead to. */
static sprof_error *pair_functions(sprof_alignment *join, uint32_t *const maps[2], uint32_t count) {
  uint32_t *first_of_key = sprof_allocate(count, sizeof *first_of_key);
  if (!first_of_key)
    return sprof_no_memory();
  memset(first_of_key, 0xff, (size_t)count * sizeof *first_of_key);
  const sprof_profile *first = join->profiles[0], *second = join->profiles[1];
  for (uint32_t i = 0; i < first->entry_count; i++)
    first_of_key[maps[0][first->entries[i].key]] = i;
  for (uint32_t i = 0; i < second->entry_count; i++) {
    uint32_t partner = first_of_key[maps[1][second->entries[i].key]];
    if (partner != SPROF_NONE && join->partners[0][partner] == SPROF_NONE) {
      join->partners[0][partner] = i;
      join->partners[1][i] = partner;
    }
  }
  free(first_of_key);
  return NULL;
}

static sprof_error *pair_contexts(sprof_alignment *join, uint32_t threads) {
  sprof_pool pool = {0};
  sprof_string_set sets[2] = {0};
  sprof_strings tables[2], united = {0};
  uint32_t *maps[2];
  bool ok = true;
  for (uint32_t side = 0; side < 2; side++) {
    maps[side] = sprof_pool_allocate(&pool, join->profiles[side]->contexts.count, sizeof **maps);
    ok = ok && maps[side] && translate_contexts(join, side, &sets[side]);
    tables[side] = sprof_string_set_view(&sets[side]);
  }
  sprof_error *error =
      ok ? sprof_strings_union(tables, maps, 2, threads, &pool, &united) : sprof_no_memory();
  if (!error)
    error = pair_functions(join, maps, united.count);
  sprof_string_set_free(&sets[0]);
  sprof_string_set_free(&sets[1]);
  sprof_pool_free(&pool);
  return error;
}

sprof_error *sprof_alignment_build(sprof_alignment *join, const sprof_profile *first,
                                   const sprof_profile *second, const sprof_host *host) {
  *join = (sprof_alignment){.profiles = {first, second}};
  for (uint32_t side = 0; side < 2; side++) {
    const sprof_profile *profile = join->profiles[side];
    join->name_maps[side] =
        sprof_pool_allocate(&join->pool, profile->names.count, sizeof(uint32_t));
    join->partners[side] = sprof_pool_allocate(&join->pool, profile->entry_count, sizeof(uint32_t));
    if (!join->name_maps[side] || !join->partners[side])
      return sprof_no_memory();
    memset(join->partners[side], 0xff, profile->entry_count * sizeof(uint32_t));
  }

  uint32_t threads = sprof_host_threads(host);
  const sprof_strings tables[2] = {first->names, second->names};
  SPROF_TRY(sprof_names_union(tables, join->name_maps, 2, threads, &join->pool, &join->names));
  for (uint32_t side = 0; side < 2; side++)
    join->reorders[side] = !ascends(join->name_maps[side], tables[side].count);

  if (sprof_profile_has_contexts(first) != sprof_profile_has_contexts(second))
    return NULL;
  if (sprof_profile_has_contexts(first))
    return pair_contexts(join, threads);
  return pair_functions(join, join->name_maps, join->names.count);
}

void sprof_alignment_free(sprof_alignment *join) { sprof_pool_free(&join->pool); }

sprof_error *sprof_alignment_decode(const sprof_alignment *join, uint32_t side, uint32_t index,
                                    sprof_function *function) {
  SPROF_TRY(sprof_profile_decode(join->profiles[side], index, function));
  if (join->reorders[side])
    return sprof_function_rename(function, join->name_maps[side]);
  sprof_function_map_names(function, join->name_maps[side]);
  return NULL;
}

void sprof_alignment_put_key(sprof_buffer *buffer, const sprof_alignment *join, uint32_t side,
                             uint32_t index) {
  const sprof_profile *profile = join->profiles[side];
  const uint32_t *map = join->name_maps[side];
  uint32_t key = profile->entries[index].key;
  if (sprof_profile_has_contexts(profile)) {
    sprof_span context = sprof_strings_at(&profile->contexts, key);
    for (uint32_t i = 0; i + 1 < sprof_context_length(context); i++) {
      sprof_put_name(buffer, sprof_names_at(&join->names, map[sprof_context_name(context, i)]));
      sprof_put_byte(buffer, ':');
      sprof_put_location(buffer, sprof_context_site(context, i));
      sprof_put_text(buffer, " @ ");
    }
  }
  sprof_put_name(buffer, sprof_names_at(&join->names, map[sprof_profile_leaf(profile, key)]));
}
