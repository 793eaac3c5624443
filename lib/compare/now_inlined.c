/* Adding up the copies that the new profile has of the functions that vanished. */
#include "compare/now_inlined.h"

#include "model/combine/each_function.h"

#include <stdlib.h>

typedef struct search {
  const uint32_t *name_map;
  /* Both by the alignment's name id. */
  uint64_t *vanished;
  _Atomic(uint64_t) *sums;
} search;

static bool is_inside_itself(const sprof_frame *frames, uint32_t index) {
  for (uint32_t at = frames[index].parent; at != SPROF_NONE; at = frames[at].parent)
    if (frames[at].name == frames[index].name)
      return true;
  return false;
}

static sprof_error *add_copies(void *context, uint32_t index, sprof_function *function,
                               uint32_t worker) {
  (void)index, (void)worker;
  const search *self = context;
  const sprof_frame *frames = function->frames.items;
  for (uint32_t i = 1; i < function->frames.count; i++) {
    uint32_t name = self->name_map[frames[i].name];
    if (!sprof_bits_have(self->vanished, name) || is_inside_itself(frames, i))
      continue;
    bool overflowed;
    uint64_t sum = self->sums[name];
    while (!atomic_compare_exchange_weak(&self->sums[name], &sum,
                                         sprof_add(sum, frames[i].total, &overflowed)))
      continue;
  }
  return NULL;
}

static uint32_t vanished_name(const sprof_alignment *alignment, const sprof_change *change) {
  if (change->kind != SPROF_CHANGE_VANISHED)
    return SPROF_NONE;
  const sprof_entry *entry = &alignment->profiles[SPROF_OLD]->entries[change->function[SPROF_OLD]];
  return alignment->name_maps[SPROF_OLD][entry->key];
}

static sprof_error *sum_copies(search *self, const sprof_alignment *alignment,
                               const sprof_host *host, sprof_change *changes, size_t count) {
  const sprof_profile *profile = alignment->profiles[SPROF_NEW];
  for (size_t i = 0; i < count; i++)
    if (vanished_name(alignment, &changes[i]) != SPROF_NONE)
      sprof_bits_add(self->vanished, vanished_name(alignment, &changes[i]));
  bool is_mentioned = false;
  for (uint32_t id = 0; !is_mentioned && id < profile->names.count; id++)
    is_mentioned = sprof_bits_have(self->vanished, self->name_map[id]);
  if (!is_mentioned)
    return NULL;
  SPROF_TRY(sprof_profile_each(profile, host, add_copies, self));
  for (size_t i = 0; i < count; i++)
    if (vanished_name(alignment, &changes[i]) != SPROF_NONE)
      changes[i].inlined_samples = self->sums[vanished_name(alignment, &changes[i])];
  return NULL;
}

sprof_error *sprof_find_now_inlined(const sprof_alignment *alignment, const sprof_host *host,
                                    sprof_change *changes, size_t count) {
  /* A context is the same whether its calls were inlined or not. */
  if (sprof_profile_has_contexts(alignment->profiles[SPROF_OLD]))
    return NULL;
  search self = {alignment->name_maps[SPROF_NEW], sprof_bits_new(alignment->name_count),
                 sprof_allocate_zeroed(alignment->name_count, sizeof *self.sums)};
  sprof_error *error = self.vanished && self.sums
                           ? sum_copies(&self, alignment, host, changes, count)
                           : sprof_no_memory();
  free(self.vanished);
  free((void *)self.sums);
  return error;
}
