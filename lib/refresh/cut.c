/* A new function gets a profile of its own, which applies wherever it is called from. The old one
 * gets the record of a call. */
#include "refresh/cut.h"

#include "match/match.h"

/* The records that leave one frame for one new function. */
typedef struct part {
  sprof_function *from;
  uint32_t frame;
  uint32_t split;
  sprof_function function;
  sprof_pair first,
      last; /* of the new function's records: the key of its location, and its count */
} part;

static bool is_leaving(const part *self, sprof_location *location) {
  if (location->line >> 16 != sprof_split_mark(self->split) >> 16)
    return false;
  location->line &= UINT16_MAX;
  return true;
}

static void note_record(part *self, sprof_location location, uint64_t count) {
  sprof_pair record = {sprof_location_key(location), count};
  self->first = record.key < self->first.key ? record : self->first;
  self->last = record.key >= self->last.key ? record : self->last;
}

/* The total of the new function is their share of `own`. False without memory. */
static bool take_lines(part *self, uint64_t own) {
  const sprof_frame *frame = &self->from->frames.items[self->frame];
  uint64_t taken = 0, all = 0;
  bool ok = true;
  for (uint32_t i = 0; ok && i < frame->line_count; i++) {
    sprof_line *line = &self->from->lines.items[frame->first_line + i];
    sprof_count_up(&all, line->count);
    if (!is_leaving(self, &line->location))
      continue;
    sprof_count_up(&taken, line->count);
    note_record(self, line->location, line->count);
    line->frame = SPROF_REMOVED;
    ok = sprof_function_add_line(&self->function, 0, line->location, line->count);
    for (uint32_t j = 0; ok && j < line->target_count; j++) {
      const sprof_target *target = &self->from->targets.items[line->first_target + j];
      ok = sprof_function_add_target(&self->function, target->name, target->count);
    }
  }
  for (uint32_t i = 0; ok && i < frame->vtable_count; i++) {
    sprof_vtable *vtable = &self->from->vtables.items[frame->first_vtable + i];
    if (!is_leaving(self, &vtable->location))
      continue;
    vtable->frame = SPROF_REMOVED;
    ok = sprof_function_add_vtable(&self->function, 0, vtable->location, vtable->name,
                                   vtable->count);
  }
  self->function.frames.items->total = sprof_share(own, taken, all);
  return ok;
}

static bool take_inlinees(part *self) {
  sprof_frame *frames = self->from->frames.items;
  for (uint32_t i = self->frame + 1; i < frames[self->frame].end; i = frames[i].end) {
    if (!is_leaving(self, &frames[i].site))
      continue;
    if (sprof_function_graft(&self->function, 0, frames[i].site, self->from, i) == SPROF_NONE)
      return false;
    if (frames[i].line_count)
      note_record(self, frames[i].site, sprof_frame_lines(self->from, &frames[i])->count);
    sprof_count_up(&self->function.frames.items->total, frames[i].total);
    frames[i].parent = SPROF_REMOVED;
  }
  return true;
}

/* As often as its first or last line ran: either may be a rare one. But not more often than any
 * line that stays behind, as one in a loop would. */
static uint64_t count_calls(const part *self) {
  const sprof_frame *frame = &self->from->frames.items[self->frame];
  const sprof_line *lines = sprof_frame_lines(self->from, frame);
  uint64_t most = self->frame ? 0 : self->from->head;
  for (uint32_t i = 0; i < frame->line_count; i++)
    if (lines[i].frame != SPROF_REMOVED && lines[i].location.line <= INT16_MAX)
      most = sprof_max(most, lines[i].count);
  uint64_t calls = sprof_max(self->first.value, self->last.value);
  return most ? sprof_min(most, calls) : calls;
}

/* The call keeps a few of the samples: a compiler takes a frame without any for one that never ran.
 */
static bool add_call(part *self, sprof_location call, uint32_t name) {
  uint64_t calls = self->function.head, *total = &self->function.frames.items->total;
  if (!call.line || !calls)
    return true;
  *total -= sprof_min(calls, *total / 2);
  const sprof_frame *frame = &self->from->frames.items[self->frame];
  for (uint32_t i = 0; i < frame->line_count; i++) {
    sprof_line *line = &self->from->lines.items[frame->first_line + i];
    if (sprof_location_key(line->location) == sprof_location_key(call) &&
        line->frame != SPROF_REMOVED)
      calls -= sprof_min(calls, line->count);
  }
  return sprof_function_add_line(self->from, self->frame, call, calls) &&
         sprof_function_add_target(self->from, name, self->function.head);
}

/* NOLINTNEXTLINE(misc-no-recursion): each level has fewer levels of inlinees */
static sprof_error *cut_part(const sprof_cutter *cutter, part *self, uint64_t own,
                             sprof_store *out) {
  uint32_t name = cutter->first_name + self->split;
  sprof_function *function = &self->function;
  function->key = cutter->first_key + self->split;
  function->flat = self->from->flat;
  if (sprof_function_add_frame(function, SPROF_NONE, (sprof_location){0}, name, 0) == SPROF_NONE ||
      !take_lines(self, own) || !take_inlinees(self))
    return sprof_no_memory();
  if (function->frames.count + function->lines.count + function->vtables.count == 1)
    return NULL;
  function->head = count_calls(self);
  if (!add_call(self, cutter->splits->items.items[self->split].call, name))
    return sprof_no_memory();
  sprof_take_from_totals(self->from, self->frame, function->frames.items->total);
  SPROF_TRY(sprof_function_normalize(function, (sprof_rules){0}, NULL));
  return sprof_cut_splits(cutter, function, out);
}

/* NOLINTNEXTLINE(misc-no-recursion): see cut_part() */
sprof_error *sprof_cut_splits(const sprof_cutter *cutter, sprof_function *function,
                              sprof_store *out) {
  const sprof_frame *frames = function->frames.items;
  for (uint32_t at = 0; at < frames->end;) {
    if (frames[at].parent == SPROF_REMOVED) {
      at = frames[at].end;
      continue;
    }
    sprof_site_run run =
        sprof_sites_between(&cutter->splits->of_name, frames[at].name, frames[at].name);
    uint64_t own = run.at == run.end ? 0 : sprof_own_samples(function, at);
    for (; run.at != run.end; run.at++) {
      part self = {function, at, (uint32_t)run.at->value, .first = {UINT64_MAX, 0}};
      sprof_error *error = cut_part(cutter, &self, own, out);
      sprof_function_destroy(&self.function);
      SPROF_TRY(error);
    }
    at++;
  }
  SPROF_TRY(sprof_function_normalize(function, (sprof_rules){0}, NULL));
  return sprof_store_add(out, function);
}
