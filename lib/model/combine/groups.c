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

/* Each loop below has one access that misses the cache, and asks for it this far ahead. */
enum { AHEAD = 32 };

/* Gives each member the place of its group, and returns how many there are, or SPROF_NONE. */
static uint32_t place_groups(const sprof_group_member *members, size_t member_count,
                             uint32_t group_count, uint32_t *places) {
  uint32_t *known = sprof_allocate(group_count, sizeof *known);
  if (!known)
    return SPROF_NONE;
  memset(known, 0xff, group_count * sizeof *known);
  uint32_t count = 0;
  for (size_t i = 0; i < member_count; i++) {
    sprof_prefetch(&known[members[sprof_min(i + AHEAD, member_count - 1)].group]);
    uint32_t *place = &known[members[i].group];
    places[i] = *place = (uint32_t)sprof_min(*place, count);
    count += *place == count;
  }
  free(known);
  return count;
}

static bool sort_members(const sprof_group_member *members, size_t count, const uint32_t *places,
                         tally *tallies, sprof_groups *out) {
  memset(tallies, 0, out->count * sizeof *tallies);
  for (size_t i = 0; i < count; i++) {
    size_t soon = (size_t)sprof_min(i + AHEAD, count - 1);
    sprof_prefetch(&tallies[places[soon]]);
    sprof_prefetch(&members[soon].entry->body_size);
    tally *group = &tallies[places[i]];
    group->next++;
    group->size = (uint32_t)sprof_min(group->size + members[i].entry->body_size, SPROF_BATCH_SIZE);
  }
  if (!lay_out(tallies, out))
    return false;
  for (size_t i = 0; i < count; i++) {
    sprof_prefetch(&tallies[places[sprof_min(i + (size_t)2 * AHEAD, count - 1)]]);
    sprof_prefetch(&out->members[tallies[places[sprof_min(i + AHEAD, count - 1)]].next]);
    out->members[tallies[places[i]].next++] = members[i];
  }
  return true;
}

bool sprof_groups_plan(const sprof_group_member *members, size_t member_count, uint32_t group_count,
                       sprof_groups *out) {
  *out = (sprof_groups){0};
  uint32_t *places =
      member_count <= INT32_MAX ? sprof_allocate(member_count, sizeof *places) : NULL;
  uint32_t count = places ? place_groups(members, member_count, group_count, places) : SPROF_NONE;
  tally *tallies = NULL;
  if (count != SPROF_NONE) {
    out->count = count;
    out->members = sprof_allocate(member_count, sizeof *out->members);
    out->starts = sprof_allocate((size_t)count + 1, sizeof *out->starts);
    tallies = sprof_allocate(count, sizeof *tallies);
  }
  bool fits = tallies && out->members && out->starts &&
              sort_members(members, member_count, places, tallies, out);
  free(places);
  free(tallies);
  return fits;
}

void sprof_groups_free(sprof_groups *groups) {
  free(groups->members);
  free(groups->starts);
  free(groups->batches.items);
}
