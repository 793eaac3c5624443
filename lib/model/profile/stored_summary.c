/* Summaries as values: making, copying and reading one. */
#include "model/profile/stored_summary.h"

#include <stdlib.h>

sprof_summary *sprof_summary_new(size_t cutoff_count, sprof_cutoff **cutoffs) {
  sprof_summary *summary = calloc(1, sizeof *summary + cutoff_count * sizeof **cutoffs);
  if (summary) {
    summary->cutoffs = *cutoffs = (sprof_cutoff *)(summary + 1);
    summary->cutoff_count = cutoff_count;
  }
  return summary;
}

sprof_summary *sprof_summary_copy(const sprof_summary *summary) {
  sprof_cutoff *cutoffs;
  sprof_summary *copy = sprof_summary_new(summary->cutoff_count, &cutoffs);
  if (copy) {
    *copy = *summary;
    copy->cutoffs = memcpy(cutoffs, summary->cutoffs, summary->cutoff_count * sizeof *cutoffs);
  }
  return copy;
}

sprof_error *sprof_profile_store_summary(sprof_profile *profile, const sprof_summary *summary) {
  sprof_summary *copy = sprof_summary_copy(summary);
  if (!sprof_pool_adopt(&profile->pool, copy))
    return sprof_no_memory();
  profile->stored_summary = copy;
  return NULL;
}

uint64_t sprof_summary_threshold(const sprof_summary *summary, uint32_t cutoff) {
  for (size_t i = 0; i < summary->cutoff_count; i++)
    if (summary->cutoffs[i].cutoff >= cutoff)
      return summary->cutoffs[i].min_count;
  return 0;
}
