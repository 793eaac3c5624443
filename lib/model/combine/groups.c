/* A counting sort of functions by group. Groups come in the order of their first members, so that
 * the work goes through the first profile from front to back, and through its like nearly so. */
#include "model/combine/groups.h"

#include <stdlib.h>

typedef struct tally {
  uint32_t next; /* the count of members, and then where the next one goes */
  uint32_t size; /* of their bodies, but no more than a batch */
} tally;

static bool lay_out(tally *tallies, sprof_groups *out) {
  uint32_t start = 0;
  for (uint32_t place = 0, size = SPROF_BATCH_SIZE; place < out->count; place++) {
    if (size >= SPROF_BATCH_SIZE) {
      if (!SPROF_PUSH(out->batches, place))
        return false;
      size = 0;
    }
    size += tallies[place].size;
    uint32_t count = tallies[place].next;
    out->starts[place] = tallies[place].next = start;
    start += count;
  }
  out->starts[out->count] = start;
  return SPROF_PUSH(out->batches, out->count);
}

bool sprof_groups_plan(const sprof_group_member *members, size_t member_count, uint32_t group_count,
                       sprof_groups *out) {
  enum { AHEAD = 16 };
  size_t most = (size_t)sprof_min(group_count, member_count);
  *out = (sprof_groups){.members = sprof_allocate(member_count, sizeof *out->members),
                        .starts = sprof_allocate(most + 1, sizeof *out->starts)};
  uint32_t *places = sprof_allocate_zeroed(group_count, sizeof *places); /* each plus one */
  tally *tallies = sprof_allocate_zeroed(most, sizeof *tallies);
  bool fits = places && tallies && out->members && out->starts && member_count <= INT32_MAX;
  uint32_t count = 0;
  for (size_t i = 0; fits && i < member_count; i++) {
    sprof_prefetch(&places[members[sprof_min(i + AHEAD, member_count - 1)].group]);
    uint32_t *place = &places[members[i].group];
    count += !*place;
    *place = *place ? *place : count;
    tally *group = &tallies[*place - 1];
    group->next++;
    group->size = (uint32_t)sprof_min(group->size + members[i].entry->body_size, SPROF_BATCH_SIZE);
  }
  out->count = count;
  fits = fits && lay_out(tallies, out);
  for (size_t i = 0; fits && i < member_count; i++)
    out->members[tallies[places[members[i].group] - 1].next++] = members[i];
  free(places);
  free(tallies);
  return fits;
}

void sprof_groups_free(sprof_groups *groups) {
  free(groups->members);
  free(groups->starts);
  free(groups->batches.items);
}
