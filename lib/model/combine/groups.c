/* A counting sort of functions by group. */
#include "model/combine/groups.h"

#include <stdlib.h>

bool sprof_groups_plan(const sprof_group_member *members, size_t member_count, uint32_t group_count,
                       sprof_groups *out) {
  *out = (sprof_groups){0};
  typedef struct tally {
    uint32_t next; /* the count of members, and then where the next one goes */
    uint32_t size; /* of their bodies, but no more than a batch */
  } tally;
  tally *tallies = sprof_allocate_zeroed(group_count, sizeof *tallies);
  out->members = sprof_allocate(member_count, sizeof *out->members);
  out->starts = sprof_allocate((size_t)sprof_min(group_count, member_count) + 1, sizeof(uint32_t));
  bool fits = tallies && out->members && out->starts && member_count <= INT32_MAX;
  for (size_t i = 0; fits && i < member_count; i++) {
    tally *group = &tallies[members[i].group];
    group->next++;
    group->size = (uint32_t)sprof_min(group->size + members[i].entry->body_size, SPROF_BATCH_SIZE);
  }

  uint32_t start = 0;
  for (uint32_t group = 0, size = SPROF_BATCH_SIZE; fits && group < group_count; group++) {
    uint32_t count = tallies[group].next;
    if (!count)
      continue;
    if (size >= SPROF_BATCH_SIZE) {
      fits = SPROF_PUSH(out->batches, out->count);
      size = 0;
    }
    size += tallies[group].size;
    out->starts[out->count++] = tallies[group].next = start;
    start += count;
  }
  fits = fits && SPROF_PUSH(out->batches, out->count);
  if (fits)
    out->starts[out->count] = start;
  for (size_t i = 0; fits && i < member_count; i++)
    out->members[tallies[members[i].group].next++] = members[i];
  free(tallies);
  return fits;
}

void sprof_groups_free(sprof_groups *groups) {
  free(groups->members);
  free(groups->starts);
  free(groups->batches.items);
}
