/* Finding the changes that a user's text names. */
#include "model/profile/profile.h"

#include <sampleprof/diff.h>
#include <stdlib.h>

/* Adds to `*found` how many functions of one side the query names, changed or not. */
static sprof_error *mark_side(const sprof_diff *diff, uint32_t side, const sprof_query *query,
                              bool *marks, size_t *found) {
  const sprof_profile *profile = sprof_diff_profile(diff, side);
  bool *named = sprof_allocate(profile->entry_count, sizeof *named);
  if (!named)
    return sprof_no_memory();
  uint32_t count = 0;
  sprof_error *error = sprof_profile_query(profile, query, named, &count);
  for (size_t i = 0; count && i < sprof_diff_count(diff); i++) {
    uint32_t function = sprof_diff_change(diff, i)->function[side];
    marks[i] |= function != SPROF_NONE && named[function];
  }
  *found += count;
  free(named);
  return error;
}

static sprof_error *count_mentions(const sprof_profile *profile, const sprof_query *query,
                                   uint32_t *count) {
  bool *named = sprof_allocate(profile->names.count, sizeof *named);
  sprof_error *error =
      named ? sprof_profile_query_names(profile, query, named, count) : sprof_no_memory();
  free(named);
  return error;
}

static sprof_error *explain_miss(const sprof_diff *diff, const sprof_query *query) {
  uint32_t mentions = 0;
  for (uint32_t side = 0; side < 2 && !mentions; side++)
    SPROF_TRY(count_mentions(sprof_diff_profile(diff, side), query, &mentions));
  return sprof_fail(SPROF_ERROR_ARGUMENT, "neither profile has a top-level function '%s'%s",
                    sprof_label_of(sprof_name_of(query->text)).text,
                    mentions ? "; it is only inlined or called" : "");
}

sprof_error *sprof_diff_query(const sprof_diff *diff, const sprof_query *query, bool *marks) {
  sprof_query given;
  SPROF_TRY(sprof_options_copy(&given, sizeof given, query));
  given.size = sizeof given;
  for (size_t i = 0; i < sprof_diff_count(diff); i++)
    marks[i] = false;
  /* A name that one side stores is no alias on the other. */
  sprof_query as_stored = {.size = sizeof as_stored, .text = given.text};
  size_t found = 0;
  for (int by_alias = 0; !found && by_alias <= !!given.is_alias; by_alias++)
    for (uint32_t side = 0; side < 2; side++)
      SPROF_TRY(mark_side(diff, side, by_alias ? &given : &as_stored, marks, &found));
  return found ? NULL : explain_miss(diff, &given);
}
