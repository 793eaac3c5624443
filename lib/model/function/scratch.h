/* The working memory behind a function buffer, and what normalizing and merging share. */
#ifndef SPROF_MODEL_FUNCTION_SCRATCH_H
#define SPROF_MODEL_FUNCTION_SCRATCH_H

#include "base/sort.h"
#include "model/function/function.h"

typedef struct sprof_scratch {
  sprof_function result; /* is built, and then trades arrays with the function */
  SPROF_ARRAY(sprof_pair) pairs;
  SPROF_ARRAY(sprof_pair) spare;
  SPROF_ARRAY(uint32_t) links;
} sprof_scratch;

/* The function's scratch, with an empty result that has room for as much as `function` and
 * `other`, which may be NULL, hold together. NULL without memory. */
sprof_scratch *sprof_scratch_prepare(sprof_function *function, const sprof_function *other);
void sprof_scratch_publish(sprof_function *function);

/* Sorts the pairs from `first` on. False without memory. */
bool sprof_scratch_sort(sprof_scratch *scratch, size_t first);

/* Appends the targets of a line of `from` to the last line of the result. */
static inline void sprof_scratch_copy_targets(sprof_function *result, const sprof_function *from,
                                              const sprof_line *line) {
  for (uint32_t i = 0; i < line->target_count; i++)
    result->targets.items[result->targets.count++] = from->targets.items[line->first_target + i];
}

/* Gives the last line of the result the targets from its `first_target` on, added up by name and
 * hottest first. False without memory. */
bool sprof_scratch_settle_targets(sprof_scratch *scratch);
/* Likewise for the vtable counts of a frame of the result, from its `first_vtable` on. */
void sprof_scratch_settle_vtables(sprof_scratch *scratch, sprof_frame *frame);

/* Sorts the targets of each line that has few, in place, and adds up none. */
void sprof_sort_short_target_lists(sprof_function *function);

static inline bool sprof_target_precedes(const sprof_target *a, const sprof_target *b) {
  return a->count != b->count ? a->count > b->count : a->name < b->name;
}

static inline bool sprof_vtable_precedes(const sprof_vtable *a, const sprof_vtable *b) {
  uint64_t left = sprof_location_key(a->location);
  uint64_t right = sprof_location_key(b->location);
  return left != right ? left < right : a->name < b->name;
}

/* Whether the rules drop `frame` rather than add it to `kept`, which is then recorded. */
bool sprof_frames_conflict(const sprof_frame *kept, const sprof_frame *frame, sprof_rules rules,
                           sprof_conflict *conflict);

/* Adds a frame's own fields to those of `kept`. */
static inline void sprof_frames_add(sprof_frame *kept, const sprof_frame *frame, sprof_rules rules,
                                    bool *overflowed) {
  kept->total = sprof_add(kept->total, frame->total, overflowed);
  kept->checksum = frame->checksum ? frame->checksum : kept->checksum;
  kept->attributes |= rules.first_attributes ? 0 : frame->attributes;
}

sprof_error *sprof_too_deep(void);

#endif
