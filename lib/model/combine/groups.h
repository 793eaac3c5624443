/* Functions sorted into groups that are to be added up, and the groups into batches of work. */
#ifndef SPROF_MODEL_COMBINE_GROUPS_H
#define SPROF_MODEL_COMBINE_GROUPS_H

#include "model/combine/each_function.h"

typedef struct sprof_group_member {
  const sprof_entry *entry;
  uint32_t part;
  uint32_t group; /* below the `group_count` of sprof_groups_plan() */
} sprof_group_member;

typedef struct sprof_groups {
  sprof_group_member *members; /* group by group, and within one as they were given */
  uint32_t *starts;            /* of each group that has members, and then the end of the last */
  uint32_t count;              /* of those groups */
  sprof_batches batches;       /* where in `starts` each batch begins, and then `count` */
} sprof_groups;

/* False without memory. The caller frees `out` either way. */
bool sprof_groups_plan(const sprof_group_member *members, size_t member_count, uint32_t group_count,
                       sprof_groups *out);
void sprof_groups_free(sprof_groups *groups);

/* Bodies may lie all over their files, so they are fetched a few members ahead of their turn.
 * Returns the member whose body was asked for. */
static inline const sprof_group_member *sprof_groups_prefetch(const sprof_groups *groups,
                                                              uint32_t member) {
  enum { AHEAD = 8 };
  if (groups->starts[groups->count] - member <= 2 * AHEAD)
    return &groups->members[member];
  const sprof_entry *later = groups->members[member + 2 * AHEAD].entry;
  sprof_prefetch(later);
  sprof_prefetch(&later->flags);
  sprof_entry_prefetch(groups->members[member + AHEAD].entry);
  return &groups->members[member + AHEAD];
}

#endif
