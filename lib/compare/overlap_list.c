/* Which functions the report of an overlap lists. */
#include "compare/overlap.h"
#include "model/try_query.h"

#include <stdlib.h>

/* As LLVM does: the shared functions whose name or context contains the text. */
static sprof_error *mark_containing(const sprof_overlap *overlap, bool *named) {
  sprof_name wanted = sprof_name_of(overlap->options.name);
  sprof_buffer key = {0};
  for (uint32_t i = 0; i < overlap->profiles[SPROF_NEW]->entry_count; i++) {
    if (overlap->alignment.partners[SPROF_NEW][i] == SPROF_NONE)
      continue;
    key.size = 0;
    sprof_alignment_put_key(&key, &overlap->alignment, SPROF_NEW, i);
    named[i] = key.size && memmem(key.data, key.size, wanted.text, wanted.size);
  }
  sprof_error *error = sprof_buffer_error(&key);
  sprof_buffer_free(&key);
  return error;
}

/* The shared functions that the text names in one side. */
static sprof_error *mark_queried(const sprof_overlap *overlap, uint32_t side, bool *named) {
  const sprof_profile *profile = overlap->profiles[side];
  sprof_query query = {.size = sizeof query,
                       .text = overlap->options.name,
                       .is_alias = overlap->options.is_alias,
                       .alias_context = overlap->options.alias_context};
  bool *found = sprof_allocate(profile->entry_count, sizeof *found);
  uint32_t count = 0;
  sprof_error *error =
      found ? sprof_profile_try_query(profile, &query, found, &count) : sprof_no_memory();
  for (uint32_t i = 0; count && i < profile->entry_count; i++) {
    uint32_t partner = overlap->alignment.partners[side][i];
    if (found[i] && partner != SPROF_NONE)
      named[side == SPROF_NEW ? i : partner] = true;
  }
  free(found);
  return error;
}

static sprof_error *mark_named(const sprof_overlap *overlap, bool *named) {
  const sprof_profile *test = overlap->profiles[SPROF_NEW];
  SPROF_TRY(mark_containing(overlap, named));
  for (uint32_t side = 0; side < 2 && !memchr(named, true, test->entry_count); side++)
    SPROF_TRY(mark_queried(overlap, side, named));
  if (memchr(named, true, test->entry_count))
    return NULL;
  sprof_label name = sprof_label_of(sprof_name_of(overlap->options.name));
  return sprof_warn(overlap->options.host,
                    test->flags & SPROF_PROFILE_MD5
                        ? sprof_fail(SPROF_ERROR_UNSUPPORTED,
                                     "'%s' is no whole name of %s that the other has too, and a "
                                     "part of one cannot match MD5 hashes",
                                     name.text, overlap->options.test_label)
                        : sprof_fail(SPROF_ERROR_ARGUMENT,
                                     "no function that both profiles have matches '%s'",
                                     name.text));
}

static bool stands_out(const sprof_overlap *overlap, uint32_t index) {
  const sprof_overlap_options *options = &overlap->options;
  const sprof_overlap_row *row = &overlap->rows[index];
  return (options->flags & SPROF_OVERLAP_MIN_COUNT && row->max_test_count >= options->min_count) ||
         (overlap->alignment.partners[SPROF_NEW][index] != SPROF_NONE &&
          row->score.similarity < options->max_similarity);
}

sprof_error *sprof_overlap_choose_listed(sprof_overlap *overlap) {
  uint32_t count = overlap->profiles[SPROF_NEW]->entry_count;
  bool *named = sprof_allocate_zeroed(count, sizeof *named);
  if (!named)
    return sprof_no_memory();
  const char *name = overlap->options.name;
  sprof_error *error = name && *name ? mark_named(overlap, named) : NULL;
  bool ok = true;
  for (uint32_t i = 0; ok && i < count; i++)
    if (named[i] || stands_out(overlap, i))
      ok = SPROF_PUSH(overlap->listed, (sprof_pair){~overlap->rows[i].score.base_samples, i});
  free(named);
  ok = ok && sprof_sort_pairs(overlap->listed.items, overlap->listed.count);
  return ok || error ? error : sprof_no_memory();
}

uint32_t sprof_overlap_listed(const sprof_overlap *overlap, size_t position, uint32_t side) {
  if (position >= overlap->listed.count || side > SPROF_NEW)
    return SPROF_NONE;
  uint32_t index = (uint32_t)overlap->listed.items[position].value;
  return side == SPROF_NEW ? index : overlap->alignment.partners[SPROF_NEW][index];
}
