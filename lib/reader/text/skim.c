/* What a function that is not loaded still tells of its profile. */
#include "reader/text/skim.h"

#include "canon/symbols.h"
#include "model/summary.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

sprof_error *sprof_skim_function(sprof_skim *skim, sprof_spans *names, bool *skipped) {
  sprof_pair header = {.key = XXH3_64bits(names->items->data, names->items->size)};
  if (!SPROF_PUSH(skim->headers, header))
    return sprof_no_memory();
  size_t kept = 0;
  for (size_t i = 0; i < names->count; i++) {
    sprof_span name = names->items[i];
    skim->gave_up |= name.size && sprof_is_digit(*name.data); /* it may be a GUID */
    skim->has_uniq = skim->has_uniq || sprof_span_has_uniq(name);
    bool of_module = sprof_symbols_find_form(skim->symbols, name) != SPROF_NONE;
    *skipped &= i || !of_module;
    if (of_module || !*skipped)
      names->items[kept++] = name;
  }
  names->count = kept;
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

sprof_error *sprof_skim_complete(const sprof_skim *gathered, sprof_tally *tally,
                                 sprof_profile *profile) {
  profile->flags |= gathered->has_uniq ? SPROF_PROFILE_UNIQ : 0U;
  sprof_summary *summary;
  SPROF_TRY(sprof_tally_summary(tally, &summary));
  sprof_error *error = sprof_profile_store_summary(profile, summary);
  free(summary);
  return error;
}
