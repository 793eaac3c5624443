/* A function that a tool wrote is canonical but for its ids, and is marked for renumbering. */
#include "reader/text/keeper.h"

#include "base/sort.h"
#include "format/context.h"
#include "model/function/codec.h"

#include <stdlib.h>

enum { ENOUGH_NAMES = 256 };

static bool repeats_a_target(const sprof_function *function) {
  for (size_t i = 0; i < function->lines.count; i++) {
    const sprof_line *line = &function->lines.items[i];
    if (line->target_count > 1 &&
        !sprof_targets_are_distinct(function->targets.items + line->first_target,
                                    line->target_count))
      return true;
  }
  return false;
}

/* Such a function cannot be encoded as it is. Its lines are not together by frame, or it has vtable
 * counts. */
static bool is_scattered(const sprof_function *function) {
  for (size_t i = 0; i < function->lines.count; i++) {
    uint32_t next = function->lines.items[i].frame + 1;
    if (next < function->frames.count && function->frames.items[next].first_line <= i)
      return true;
  }
  return function->vtables.count;
}

/* Normalizes a function under the places where it first mentions each name. Shared ids would put
 * its inlinees in an order that depends on timing, which shows if two turn out to be one. */
static sprof_error *gather(sprof_keeper *self, sprof_parsed *one, size_t first) {
  size_t count = one->names_end - first;
  sprof_pair *mentions = sprof_allocate(count, sizeof *mentions);
  uint32_t *places = sprof_allocate(one->names_end, sizeof *places);
  for (size_t i = 0; mentions && i < count; i++)
    mentions[i] = (sprof_pair){self->interner.ids.items[first + i], first + i};
  bool fits = mentions && places && sprof_sort_pairs(mentions, count);
  for (size_t i = 0, earliest = 0; fits && i < count; i++) {
    earliest = mentions[i].key == mentions[earliest].key ? earliest : i;
    places[mentions[i].value] = (uint32_t)mentions[earliest].value;
  }
  if (fits)
    sprof_function_map_names(&one->function, places);
  free(mentions);
  free(places);
  return fits ? sprof_function_normalize(&one->function, (sprof_rules){0}, NULL)
              : sprof_no_memory();
}

/* A function that is out of order is stored so, since the order of its repeats counts. They must
 * add up for the tally. */
static sprof_error *keep(sprof_keeper *self, sprof_parsed *one) {
  sprof_function *function = &one->function;
  sprof_draft *draft = &self->draft;
  if (one->disordered && is_scattered(function))
    SPROF_TRY(gather(self, one, one == self->functions ? 0 : one[-1].names_end));
  sprof_function_map_names(function, self->interner.ids.items);
  sprof_context_map_names(one->context.data, one->context.size, self->interner.ids.items);
  function->key = one->context.size
                      ? sprof_string_set_append(&draft->contexts, sprof_buffer_span(&one->context))
                      : function->frames.items[0].name;
  if (function->key == SPROF_NONE)
    return sprof_no_memory();
  bool in_order = !one->disordered && !(one->has_lists && repeats_a_target(function));
  SPROF_TRY((in_order ? sprof_draft_add_marked : sprof_draft_add)(draft, function));
  if (!self->tally || one->context.size)
    return NULL;
  if (!in_order)
    SPROF_TRY(sprof_function_normalize(function, (sprof_rules){0}, NULL));
  return sprof_tally_count(self->tally, self->worker, function);
}

sprof_error *sprof_keeper_flush(sprof_keeper *self) {
  if (!sprof_interner_finish(&self->interner, self->names.items, self->names.count))
    return sprof_no_memory();
  for (size_t i = 0; i < self->names.count; i++)
    self->saw_number |= self->names.items[i].size && sprof_is_digit(*self->names.items[i].data);
  for (size_t i = 0; i < self->count; i++)
    SPROF_TRY(keep(self, &self->functions[i]));
  self->count = self->names.count = 0;
  return NULL;
}

/* In a skim no function waits. One out of order is kept, so that its repeats add up. */
static sprof_error *skim(sprof_keeper *self) {
  const sprof_parsed *one = self->functions;
  bool skipped = !one->disordered;
  self->skim->gave_up |= one->context.size != 0; /* the summary merges contexts */
  SPROF_TRY(sprof_skim_function(self->skim, &self->names, &skipped));
  if (skipped) {
    sprof_draft_note_flags(&self->draft, &one->function, sprof_encoding_of(&one->function));
    SPROF_TRY(sprof_tally_count(self->tally, self->worker, &one->function));
  }
  self->count = !skipped;
  return sprof_keeper_flush(self);
}

sprof_error *sprof_keeper_take(sprof_keeper *self) {
  self->functions[self->count].names_end = self->names.count;
  if (self->skim)
    return skim(self);
  if (++self->count == SPROF_MOST_WAITING || self->names.count >= ENOUGH_NAMES)
    return sprof_keeper_flush(self);
  return sprof_interner_advance(&self->interner, self->names.items, self->names.count)
             ? NULL
             : sprof_no_memory();
}

void sprof_keeper_free(sprof_keeper *self) {
  for (size_t i = 0; i < SPROF_MOST_WAITING; i++) {
    sprof_function_destroy(&self->functions[i].function);
    sprof_buffer_free(&self->functions[i].context);
  }
  free(self->names.items);
  sprof_draft_free(&self->draft);
  sprof_interner_free(&self->interner);
}
