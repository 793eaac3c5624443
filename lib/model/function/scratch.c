/* Sorting and adding up the short lists of a function: targets and vtable counts. */
#include "model/function/scratch.h"

#include <stdlib.h>

enum { FEW_TARGETS = 16 };

sprof_error *sprof_too_deep(void) {
  return sprof_fail(SPROF_ERROR_LIMIT, "inlinees are nested deeper than the limit of %d",
                    SPROF_MAX_INLINE_DEPTH);
}

sprof_scratch *sprof_scratch_prepare(sprof_function *function, const sprof_function *other) {
  static const sprof_function nothing;
  other = other ? other : &nothing;
  if (!function->scratch)
    function->scratch = calloc(1, sizeof *function->scratch);
  sprof_scratch *scratch = function->scratch;
  if (!scratch)
    return NULL;
  sprof_function *result = &scratch->result;
  sprof_function_clear(result);
  scratch->pairs.count = scratch->links.count = 0;
  return SPROF_RESERVE(result->frames, function->frames.count + other->frames.count) &&
                 SPROF_RESERVE(result->lines, function->lines.count + other->lines.count + 1) &&
                 SPROF_RESERVE(result->targets, function->targets.count + other->targets.count) &&
                 SPROF_RESERVE(result->vtables, function->vtables.count + other->vtables.count)
             ? scratch
             : NULL;
}

void sprof_scratch_publish(sprof_function *function) {
  sprof_function *result = &function->scratch->result;
  sprof_function old = *function;
  function->frames = result->frames;
  function->lines = result->lines;
  function->targets = result->targets;
  function->vtables = result->vtables;
  function->overflowed |= result->overflowed;
  result->frames = old.frames;
  result->lines = old.lines;
  result->targets = old.targets;
  result->vtables = old.vtables;
}

bool sprof_scratch_sort(sprof_scratch *scratch, size_t first) {
  size_t count = scratch->pairs.count - first;
  if (count < 2)
    return true;
  if (!SPROF_RESERVE(scratch->spare, count))
    return false;
  sprof_sort_pairs_with(scratch->pairs.items + first, scratch->spare.items, count);
  return true;
}

static void sort_few(sprof_target *targets, uint32_t count) {
  for (uint32_t i = 1; i < count; i++) {
    sprof_target moving = targets[i];
    uint32_t at = i;
    for (; at && sprof_target_precedes(&moving, &targets[at - 1]); at--)
      targets[at] = targets[at - 1];
    targets[at] = moving;
  }
}

void sprof_sort_short_target_lists(sprof_function *function) {
  for (size_t i = 0; i < function->lines.count; i++) {
    const sprof_line *line = &function->lines.items[i];
    if (line->target_count > 1 && line->target_count <= FEW_TARGETS)
      sort_few(function->targets.items + line->first_target, line->target_count);
  }
}

static uint32_t settle_few(sprof_target *targets, uint32_t count, bool *overflowed) {
  uint32_t kept = 1;
  for (uint32_t i = 1; i < count; i++) {
    uint32_t same = 0;
    while (same < kept && targets[same].name != targets[i].name)
      same++;
    if (same < kept)
      targets[same].count = sprof_add(targets[same].count, targets[i].count, overflowed);
    else
      targets[kept++] = targets[i];
  }
  sort_few(targets, kept);
  return kept;
}

/* Returns 0 without memory. */
static uint32_t settle_many(sprof_scratch *scratch, sprof_target *targets, uint32_t count) {
  size_t first = scratch->pairs.count;
  if (!SPROF_RESERVE(scratch->pairs, count) || !SPROF_RESERVE(scratch->spare, count))
    return 0;
  sprof_pair *pairs = scratch->pairs.items + first;
  for (uint32_t i = 0; i < count; i++)
    pairs[i] = (sprof_pair){targets[i].name, targets[i].count};
  sprof_sort_pairs_with(pairs, scratch->spare.items, count);

  uint32_t kept = 0;
  for (uint32_t i = 0; i < count;) {
    uint64_t name = pairs[i].key;
    uint64_t sum = 0;
    for (; i < count && pairs[i].key == name; i++)
      sum = sprof_add(sum, pairs[i].value, &scratch->result.overflowed);
    pairs[kept++] = (sprof_pair){~sum, name};
  }
  sprof_sort_pairs_with(pairs, scratch->spare.items, kept);
  for (uint32_t i = 0; i < kept; i++)
    targets[i] = (sprof_target){.count = ~pairs[i].key, .name = (uint32_t)pairs[i].value};
  return kept;
}

bool sprof_scratch_settle_targets(sprof_scratch *scratch) {
  sprof_function *result = &scratch->result;
  sprof_line *line = &result->lines.items[result->lines.count - 1];
  uint32_t count = (uint32_t)result->targets.count - line->first_target;
  if (line->flags & SPROF_LINE_INCOMPLETE) {
    count = 0;
  } else if (count > 1) {
    sprof_target *targets = result->targets.items + line->first_target;
    count = count <= FEW_TARGETS ? settle_few(targets, count, &result->overflowed)
                                 : settle_many(scratch, targets, count);
    if (!count)
      return false;
  }
  line->target_count = count;
  result->targets.count = (size_t)line->first_target + count;
  return true;
}

static int compare_vtables(const void *a, const void *b) {
  return sprof_vtable_precedes(b, a) - sprof_vtable_precedes(a, b);
}

void sprof_scratch_settle_vtables(sprof_scratch *scratch, sprof_frame *frame) {
  sprof_function *result = &scratch->result;
  size_t count = result->vtables.count - frame->first_vtable;
  frame->vtable_count = 0;
  if (!count)
    return;
  sprof_vtable *vtables = result->vtables.items + frame->first_vtable;
  qsort(vtables, count, sizeof *vtables, compare_vtables);
  uint32_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    if (kept && !sprof_vtable_precedes(&vtables[kept - 1], &vtables[i]))
      vtables[kept - 1].count =
          sprof_add(vtables[kept - 1].count, vtables[i].count, &result->overflowed);
    else
      vtables[kept++] = vtables[i];
    vtables[kept - 1].frame = (uint32_t)(frame - result->frames.items);
  }
  frame->vtable_count = kept;
  result->vtables.count = (size_t)frame->first_vtable + kept;
}

bool sprof_frames_conflict(const sprof_frame *kept, const sprof_frame *frame, sprof_rules rules,
                           sprof_conflict *conflict) {
  if (!rules.check_checksums || !kept->checksum || !frame->checksum ||
      kept->checksum == frame->checksum)
    return false;
  if (!conflict)
    return true;
  if (!conflict->count++) {
    conflict->name = frame->name;
    conflict->kept_checksum = kept->checksum;
    conflict->dropped_checksum = frame->checksum;
  }
  bool saturated;
  conflict->samples = sprof_add(conflict->samples, frame->total, &saturated);
  return true;
}
