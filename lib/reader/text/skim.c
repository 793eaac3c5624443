/* What a function that is not loaded still tells of its profile. */
#include "reader/text/skim.h"

#include "canon/symbols.h"
#include "model/function/codec.h"
#include "model/summary.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Each mention of a name has an id of its own, so only the text shows a repeated inlinee. */
static bool has_no_repeats(const sprof_function *function, const sprof_span *names) {
  const sprof_frame *frames = function->frames.items;
  for (size_t i = 1; i < function->frames.count; i++) {
    if (frames[i].end == function->frames.count)
      continue;
    const sprof_frame *next = &frames[frames[i].end];
    if (next->parent == frames[i].parent &&
        sprof_location_key(next->site) == sprof_location_key(frames[i].site) &&
        sprof_span_compare(names[frames[i].name], names[next->name]) >= 0)
      return false;
  }
  return sprof_function_is_ordered(function);
}

sprof_error *sprof_skim_function(sprof_skim *skim, sprof_draft *draft,
                                 const sprof_function *function, const sprof_spans *names,
                                 bool in_order, bool *skipped) {
  *skipped = false;
  /* The summary merges the contexts of one function. */
  skim->gave_up |= (draft->flags & SPROF_PROFILE_CONTEXT) != 0;
  for (size_t i = 0; i < names->count && !skim->gave_up; i++) {
    sprof_span name = names->items[i];
    skim->gave_up = name.size && sprof_is_digit(*name.data); /* it may be a GUID */
    skim->has_uniq = skim->has_uniq || sprof_span_has_uniq(name);
    /* A load keeps those of the module's names that the profile has anywhere. */
    bool of_module = sprof_symbols_find_form(skim->symbols, name) != SPROF_NONE;
    if (of_module && sprof_string_set_intern(&draft->names, name) == SPROF_NONE)
      return sprof_no_memory();
    if (i == 0)
      *skipped = !of_module && in_order && has_no_repeats(function, names->items);
  }
  sprof_pair header = {.key = XXH3_64bits(names->items->data, names->items->size)};
  if (!SPROF_PUSH(skim->headers, header))
    return sprof_no_memory();
  if (*skipped)
    sprof_draft_note_flags(draft, function, sprof_encoding_of(function));
  return NULL;
}

sprof_error *sprof_skims_gather(sprof_skim *skims, size_t count) {
  for (const sprof_skim *other = skims + 1; other < skims + count; other++) {
    skims->has_uniq |= other->has_uniq;
    skims->gave_up |= other->gave_up;
    for (size_t i = 0; i < other->headers.count; i++)
      if (!SPROF_PUSH(skims->headers, other->headers.items[i]))
        return sprof_no_memory();
  }
  sprof_pair *headers = skims->headers.items;
  if (!sprof_sort_pairs(headers, skims->headers.count))
    return sprof_no_memory();
  for (size_t i = 1; i < skims->headers.count; i++)
    skims->gave_up |= headers[i - 1].key == headers[i].key;
  return NULL;
}

sprof_error *sprof_skim_complete(const sprof_skim *gathered, sprof_profile *profile) {
  profile->flags |= gathered->has_uniq ? SPROF_PROFILE_UNIQ : 0U;
  sprof_summary *summary;
  SPROF_TRY(sprof_tally_summary(gathered->tally, &summary));
  sprof_error *error = sprof_profile_store_summary(profile, summary);
  free(summary);
  return error;
}
