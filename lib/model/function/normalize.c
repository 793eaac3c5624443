/* From a draft to a canonical function. Each frame of the result is made from a group of draft
 * frames that are the same node; groups are stacked in the scratch's pairs. */
#include "model/function/scratch.h"

/* Long lists of targets are left to the sort, which finds repeats without comparing all pairs. */
enum { CHECKED_TARGETS = 16 };

/* An open-addressed set on the stack settles lists of middling length. */
static bool names_are_distinct(const sprof_target *targets, uint32_t count) {
  enum { SLOTS = 2048 };
  if (count > SLOTS / 2)
    return false;
  uint32_t seen[SLOTS];
  uint32_t mask = (4U << (31 - __builtin_clz(count - 1))) - 1;
  memset(seen, 0xff, ((size_t)mask + 1) * sizeof *seen);
  for (uint32_t i = 0; i < count; i++) {
    uint32_t at = targets[i].name * 0x9e3779b1U >> 16 & mask;
    for (; seen[at] != SPROF_NONE; at = (at + 1) & mask)
      if (seen[at] == targets[i].name)
        return false;
    seen[at] = targets[i].name;
  }
  return true;
}

bool sprof_targets_are_distinct(const sprof_target *targets, uint32_t count) {
  if (count > CHECKED_TARGETS)
    return names_are_distinct(targets, count);
  bool distinct = true;
  for (uint32_t i = 1; i < count; i++)
    for (uint32_t k = 0; k < i; k++)
      distinct &= targets[k].name != targets[i].name;
  return distinct;
}

bool sprof_targets_are_ordered(const sprof_target *targets, uint32_t count) {
  bool ordered = true;
  for (uint32_t i = 1; i < count; i++)
    ordered &= sprof_target_precedes(&targets[i - 1], &targets[i]);
  return ordered && sprof_targets_are_distinct(targets, count);
}

bool sprof_function_is_ordered(const sprof_function *function) {
  bool ordered = true;
  const sprof_line *lines = function->lines.items;
  uint32_t frame = SPROF_NONE;
  uint64_t previous = 0;
  for (size_t i = 0; i < function->lines.count; i++) {
    uint64_t key = sprof_location_key(lines[i].location);
    ordered &= (lines[i].frame != frame) | (key > previous);
    frame = lines[i].frame;
    previous = key;
    if (lines[i].target_count > 1)
      ordered &= sprof_targets_are_ordered(function->targets.items + lines[i].first_target,
                                           lines[i].target_count);
  }
  const sprof_frame *frames = function->frames.items;
  for (size_t i = 1; i < function->frames.count; i++) {
    /* The last frame is compared with the root, whose parent is no frame's. */
    const sprof_frame *next = &frames[frames[i].end < function->frames.count ? frames[i].end : 0];
    ordered &=
        (next->parent != frames[i].parent) | (sprof_frame_key(&frames[i]) < sprof_frame_key(next));
  }
  const sprof_vtable *vtables = function->vtables.items;
  for (size_t i = 1; i < function->vtables.count; i++)
    ordered &= vtables[i - 1].frame != vtables[i].frame ||
               sprof_vtable_precedes(&vtables[i - 1], &vtables[i]);
  return ordered;
}

/* The records of one kind, chained by the frame that has them. */
typedef struct chains {
  uint32_t *first; /* by frame */
  uint32_t *next;  /* by record */
} chains;

typedef struct job {
  const sprof_function *draft;
  sprof_scratch *scratch;
  sprof_rules rules;
  sprof_conflict *conflict;
  chains inlinees;
  chains lines;
  chains vtables;
} job;

static chains take_chains(uint32_t **room, size_t frames, size_t records) {
  chains taken = {*room, *room + frames};
  memset(taken.first, 0xff, frames * sizeof *taken.first);
  *room += frames + records;
  return taken;
}

static void chain(chains *list, size_t record, uint32_t frame) {
  if (frame >= SPROF_REMOVED)
    return;
  list->next[record] = list->first[frame];
  list->first[frame] = (uint32_t)record;
}

static bool chain_records(job *self) {
  const sprof_function *draft = self->draft;
  size_t frames = draft->frames.count;
  if (!SPROF_RESERVE(self->scratch->links, 4 * frames + draft->lines.count + draft->vtables.count))
    return false;
  uint32_t *room = self->scratch->links.items;
  self->inlinees = take_chains(&room, frames, frames);
  self->lines = take_chains(&room, frames, draft->lines.count);
  self->vtables = take_chains(&room, frames, draft->vtables.count);
  for (size_t i = frames; i--;)
    chain(&self->inlinees, i, draft->frames.items[i].parent);
  for (size_t i = draft->lines.count; i--;)
    chain(&self->lines, i, draft->lines.items[i].frame);
  for (size_t i = draft->vtables.count; i--;)
    chain(&self->vtables, i, draft->vtables.items[i].frame);
  return true;
}

/* Adds the group's frames into one, and returns the end of those that no conflict dropped. */
static size_t add_frames(job *self, size_t first, size_t end, sprof_frame *sum) {
  sprof_pair *group = self->scratch->pairs.items;
  *sum = self->draft->frames.items[group[first].value];
  size_t kept = first + 1;
  for (size_t i = first + 1; i < end; i++) {
    const sprof_frame *frame = &self->draft->frames.items[group[i].value];
    if (sprof_frames_conflict(sum, frame, self->rules, self->conflict))
      continue;
    sprof_frames_add(sum, frame, self->rules, &self->scratch->result.overflowed);
    group[kept++] = group[i];
  }
  return kept;
}

static bool add_lines(job *self, size_t first, size_t end, uint32_t frame) {
  sprof_scratch *scratch = self->scratch;
  sprof_function *result = &scratch->result;
  const sprof_line *lines = self->draft->lines.items;
  size_t base = scratch->pairs.count;
  for (size_t i = first; i < end; i++)
    for (uint32_t at = self->lines.first[scratch->pairs.items[i].value]; at != SPROF_NONE;
         at = self->lines.next[at])
      if (!SPROF_PUSH(scratch->pairs, (sprof_pair){sprof_location_key(lines[at].location), at}))
        return false;
  if (!sprof_scratch_sort(scratch, base))
    return false;

  for (size_t i = base; i < scratch->pairs.count;) {
    sprof_pair pair = scratch->pairs.items[i];
    sprof_line *sum = &result->lines.items[result->lines.count++];
    *sum = (sprof_line){.location = lines[pair.value].location,
                        .first_target = (uint32_t)result->targets.count,
                        .frame = frame};
    for (; i < scratch->pairs.count && scratch->pairs.items[i].key == pair.key; i++) {
      const sprof_line *line = &lines[scratch->pairs.items[i].value];
      sum->count = sprof_add(sum->count, line->count, &result->overflowed);
      sum->flags |= line->flags;
      sprof_scratch_copy_targets(result, self->draft, line);
    }
    if (result->targets.count != sum->first_target && !sprof_scratch_settle_targets(scratch))
      return false;
  }
  scratch->pairs.count = base;
  return true;
}

static void add_vtables(job *self, size_t first, size_t end, sprof_frame *frame) {
  sprof_function *result = &self->scratch->result;
  frame->first_vtable = (uint32_t)result->vtables.count;
  for (size_t i = first; i < end; i++)
    for (uint32_t at = self->vtables.first[self->scratch->pairs.items[i].value]; at != SPROF_NONE;
         at = self->vtables.next[at])
      result->vtables.items[result->vtables.count++] = self->draft->vtables.items[at];
  sprof_scratch_settle_vtables(self->scratch, frame);
}

/* Stacks the group's inlinees by site and then name, and otherwise in the order of the draft. */
static bool stack_inlinees(job *self, size_t first, size_t end) {
  sprof_scratch *scratch = self->scratch;
  const sprof_frame *frames = self->draft->frames.items;
  size_t base = scratch->pairs.count;
  for (size_t i = first; i < end; i++)
    for (uint32_t at = self->inlinees.first[scratch->pairs.items[i].value]; at != SPROF_NONE;
         at = self->inlinees.next[at])
      if (!SPROF_PUSH(scratch->pairs, (sprof_pair){frames[at].name, at}))
        return false;
  if (!sprof_scratch_sort(scratch, base))
    return false;
  for (size_t i = base; i < scratch->pairs.count; i++)
    scratch->pairs.items[i].key = sprof_location_key(frames[scratch->pairs.items[i].value].site);
  return sprof_scratch_sort(scratch, base);
}

static sprof_error *add_group(job *self, size_t first, size_t end, uint32_t parent,
                              uint32_t depth) {
  if (depth > SPROF_MAX_INLINE_DEPTH)
    return sprof_too_deep();
  sprof_scratch *scratch = self->scratch;
  sprof_function *result = &scratch->result;
  uint32_t index = (uint32_t)result->frames.count++;
  sprof_frame *frame = &result->frames.items[index];
  end = add_frames(self, first, end, frame);
  frame->parent = parent;
  frame->depth = depth;
  frame->inlinee_count = 0;
  frame->first_line = (uint32_t)result->lines.count;
  add_vtables(self, first, end, frame);
  size_t base = scratch->pairs.count;
  if (!add_lines(self, first, end, index) || !stack_inlinees(self, first, end))
    return sprof_no_memory();
  frame->line_count = (uint32_t)result->lines.count - frame->first_line;

  const sprof_frame *frames = self->draft->frames.items;
  for (size_t i = base, next; i < scratch->pairs.count; i = next) {
    const sprof_pair *pairs = scratch->pairs.items;
    for (next = i + 1; next < scratch->pairs.count && pairs[next].key == pairs[i].key &&
                       frames[pairs[next].value].name == frames[pairs[i].value].name;)
      next++;
    frame->inlinee_count++;
    SPROF_TRY(add_group(self, i, next, index, depth + 1));
  }
  scratch->pairs.count = base;
  frame->end = (uint32_t)result->frames.count;
  return NULL;
}

sprof_error *sprof_function_normalize(sprof_function *function, sprof_rules rules,
                                      sprof_conflict *conflict) {
  job self = {.draft = function,
              .scratch = sprof_scratch_prepare(function, NULL),
              .rules = rules,
              .conflict = conflict};
  if (!self.scratch || !chain_records(&self))
    return sprof_no_memory();
  for (size_t i = 0; i < function->frames.count; i++)
    if (function->frames.items[i].parent == SPROF_NONE &&
        !SPROF_PUSH(self.scratch->pairs, (sprof_pair){0, i}))
      return sprof_no_memory();
  assert(self.scratch->pairs.count && "a draft has a root");
  SPROF_TRY(add_group(&self, 0, self.scratch->pairs.count, SPROF_NONE, 0));
  sprof_scratch_publish(function);
  function->frames.items[0].site = (sprof_location){0};
  return NULL;
}

/* New names or scaled counts most often upset no more than the order of tied targets. */
sprof_error *sprof_function_tidy(sprof_function *function, sprof_rules rules,
                                 sprof_conflict *conflict) {
  if (sprof_function_is_ordered(function))
    return NULL;
  sprof_sort_short_target_lists(function);
  return sprof_function_is_ordered(function) ? NULL
                                             : sprof_function_normalize(function, rules, conflict);
}
