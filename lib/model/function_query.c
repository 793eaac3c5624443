/* Questions about a decoded function. */
#include "model/profile/profile.h"

uint32_t sprof_function_frame_count(const sprof_function *function) {
  return (uint32_t)function->frames.count;
}

const sprof_frame *sprof_function_frame(const sprof_function *function, uint32_t frame) {
  return frame < function->frames.count ? &function->frames.items[frame] : NULL;
}

const sprof_line *sprof_function_lines(const sprof_function *function, uint32_t frame) {
  const sprof_frame *found = sprof_function_frame(function, frame);
  return found && function->lines.items ? function->lines.items + found->first_line : NULL;
}

const sprof_target *sprof_function_targets(const sprof_function *function, const sprof_line *line) {
  return line && function->targets.items ? function->targets.items + line->first_target : NULL;
}

const sprof_vtable *sprof_function_vtables(const sprof_function *function, uint32_t frame) {
  const sprof_frame *found = sprof_function_frame(function, frame);
  return found && function->vtables.items ? function->vtables.items + found->first_vtable : NULL;
}

const sprof_line *sprof_function_find_line(const sprof_function *function, uint32_t frame,
                                           sprof_location location) {
  const sprof_line *lines = sprof_function_lines(function, frame);
  uint64_t wanted = sprof_location_key(location);
  for (uint32_t low = 0, high = lines ? function->frames.items[frame].line_count : 0; low < high;) {
    uint32_t middle = low + (high - low) / 2;
    uint64_t key = sprof_location_key(lines[middle].location);
    if (key == wanted)
      return &lines[middle];
    if (key < wanted)
      low = middle + 1;
    else
      high = middle;
  }
  return NULL;
}

/* The first inlinee of `parent` that is not below `key`, or the end of its subtree. Siblings lie
 * apart, so a probe climbs from the middle frame to the inlinee that holds it. */
static uint32_t lower_bound(const sprof_frame *frames, uint32_t parent, sprof_u128 key) {
  uint32_t low = parent + 1;
  for (uint32_t high = frames[parent].end; low < high;) {
    uint32_t middle = low + (high - low) / 2;
    while (frames[middle].parent != parent)
      middle = frames[middle].parent;
    if (sprof_frame_key(&frames[middle]) < key)
      low = frames[middle].end;
    else
      high = middle;
  }
  return low;
}

/* `name` is SPROF_NONE for the hottest. Of equals that is the last, as in LLVM. */
static uint32_t find_at_site(const sprof_frame *frames, uint32_t parent, sprof_location site,
                             uint32_t name) {
  bool any = name == SPROF_NONE;
  sprof_u128 first = sprof_frame_key(&(sprof_frame){.site = site, .name = any ? 0 : name});
  sprof_u128 last = first | name;
  uint32_t best = SPROF_NONE;
  for (uint32_t i = lower_bound(frames, parent, first);
       i < frames[parent].end && sprof_frame_key(&frames[i]) <= last; i = frames[i].end)
    if (best == SPROF_NONE || frames[i].total >= frames[best].total)
      best = i;
  return best;
}

uint32_t sprof_function_find_inlinee(const sprof_function *function, uint32_t frame,
                                     const sprof_call *calls, size_t count,
                                     const sprof_symbols *symbols) {
  const sprof_profile *profile = function->profile;
  for (size_t i = 0; i < count && frame < function->frames.count; i++) {
    sprof_name callee = calls[i].callee;
    uint32_t name = SPROF_NONE;
    if (callee.text ? callee.size : callee.guid) {
      name = sprof_profile_find_name(profile,
                                     sprof_symbols_canonical(symbols, callee, profile->keeps_uniq));
      if (name == SPROF_NONE)
        return SPROF_NONE;
    }
    frame = find_at_site(function->frames.items, frame, calls[i].site, name);
  }
  return frame < function->frames.count ? frame : SPROF_NONE;
}

uint64_t sprof_function_head_estimate(const sprof_function *function, uint32_t frame) {
  const sprof_frame *self = sprof_function_frame(function, frame);
  if (!self)
    return 0;
  if (frame == 0 && function->head && function->profile &&
      sprof_profile_has_contexts(function->profile))
    return function->head;

  const sprof_frame *frames = function->frames.items;
  const sprof_line *first = self->line_count ? &function->lines.items[self->first_line] : NULL;
  uint64_t site = self->inlinee_count ? sprof_location_key(frames[frame + 1].site) : 0;
  uint64_t estimate = 0;
  if (first && (!self->inlinee_count || sprof_location_key(first->location) < site)) {
    estimate = first->count;
  } else {
    bool saturated;
    for (uint32_t i = frame + 1; i < self->end && sprof_location_key(frames[i].site) == site;
         i = frames[i].end)
      estimate = sprof_add(estimate, sprof_function_head_estimate(function, i), &saturated);
  }
  return estimate ? estimate : self->total > 0;
}
