/* A sweep over the starts and ends of ranges. */
#include "generate/profile/coverage.h"

#include <stdlib.h>

bool sprof_coverage_find(sprof_coverage *coverage, sprof_counter_run ranges) {
  coverage->stretches.count = 0;
  if (!ranges.count)
    return true;
  if (!SPROF_RESERVE_EMPTY(coverage->ends, 2 * ranges.count) ||
      !SPROF_RESERVE_EMPTY(coverage->stretches, 2 * ranges.count))
    return false;
  sprof_pair *ends = coverage->ends.items;
  for (size_t i = 0; i < ranges.count; i++)
    ends[i] = (sprof_pair){ranges.items[i].to + 1, ranges.items[i].count};
  sprof_sort_pairs_with(ends, ends + ranges.count, ranges.count);
  __extension__ unsigned __int128 sum = 0;
  uint64_t at = 0;
  for (size_t started = 0, ended = 0; ended < ranges.count;) {
    bool starts = started < ranges.count && ranges.items[started].from < ends[ended].key;
    uint64_t next = starts ? ranges.items[started].from : ends[ended].key;
    if (started > ended && at < next)
      coverage->stretches.items[coverage->stretches.count++] =
          (sprof_stretch){at, next, sum > UINT64_MAX ? UINT64_MAX : (uint64_t)sum};
    at = next;
    sum = starts ? sum + ranges.items[started++].count : sum - ends[ended++].value;
  }
  return true;
}

void sprof_coverage_free(sprof_coverage *coverage) {
  free(coverage->stretches.items);
  free(coverage->ends.items);
}
