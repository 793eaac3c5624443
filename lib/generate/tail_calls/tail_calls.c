/* Any other path lacks some step of the shortest. So the shortest is the only one if the goal is
 * out of reach without each of its steps in turn, and cycles cost nothing extra. */
#include "generate/tail_calls/tail_calls.h"

#include "debuginfo/search.h"

#include <stdlib.h>

/* Stands for the function of a call, which only ever begins a path. */
#define CALLS SPROF_NONE
#define NO_STEP SIZE_MAX

typedef struct visit {
  uint64_t search; /* the latest that reached the function */
  uint64_t jumps;
  size_t step; /* by which */
} visit;

struct sprof_tail_calls {
  const sprof_binary *binary;
  uint64_t max_jumps;
  /* Sorted: sprof_pack() of a function and a branch's offset in the code, then where it led. */
  SPROF_ARRAY(sprof_pair) steps;
  sprof_table answers; /* by call and goal: `count` jumps from `id` on */
  sprof_path jumps;
  SPROF_ARRAY(size_t) shortest; /* its steps, last first */

  uint64_t search;
  visit *visits; /* by function */
  uint32_t *queue;
  size_t queued;
};

static uint64_t key_of(const sprof_tail_calls *self, uint32_t function, uint64_t address) {
  return sprof_pack(function, (uint32_t)(address - self->binary->code.start));
}

static bool add_step(sprof_tail_calls *self, sprof_table *seen, sprof_counter branch) {
  sprof_instruction_kind kind = sprof_code_kind(&self->binary->code, branch.from);
  if (kind != SPROF_CALL && kind != SPROF_JUMP && kind != SPROF_INDIRECT_JUMP)
    return true;
  const sprof_function_range *from = sprof_binary_range_at(self->binary, branch.from);
  const sprof_function_range *to = sprof_binary_range_at(self->binary, branch.to);
  if (!to || (kind != SPROF_CALL &&
              (!from || from == to || (kind == SPROF_JUMP && from->function == to->function))))
    return true;
  sprof_pair step = {key_of(self, kind == SPROF_CALL ? CALLS : from->function, branch.from),
                     to->function};
  sprof_slot *slot = sprof_table_get(seen, step.key, step.value);
  return slot && (slot->count++ || SPROF_PUSH(self->steps, step));
}

sprof_error *sprof_tail_calls_new(const sprof_binary *binary, const sprof_counter_list *branches,
                                  const sprof_settings *settings, sprof_tail_calls **out) {
  sprof_tail_calls *self = *out = calloc(1, sizeof *self);
  if (!self)
    return sprof_no_memory();
  self->binary = binary;
  self->max_jumps = settings->max_search_depth;
  self->visits = sprof_allocate_zeroed(binary->functions.count, sizeof *self->visits);
  self->queue = sprof_allocate(binary->functions.count, sizeof *self->queue);
  sprof_table seen = {0};
  bool fits = self->visits && self->queue;
  for (size_t i = 0; fits && i < branches->count; i++)
    fits = add_step(self, &seen, branches->items[i]);
  sprof_table_free(&seen);
  if (fits && sprof_sort_pairs(self->steps.items, self->steps.count))
    return NULL;
  sprof_tail_calls_free(self);
  *out = NULL;
  return sprof_no_memory();
}

void sprof_tail_calls_free(sprof_tail_calls *self) {
  if (!self)
    return;
  sprof_table_free(&self->answers);
  free(self->steps.items);
  free(self->jumps.items);
  free(self->shortest.items);
  free(self->visits);
  free(self->queue);
  free(self);
}

/* Takes the steps with keys from `first` to `last`, both included. */
static void spread(sprof_tail_calls *self, uint64_t first, uint64_t last, uint64_t jumps,
                   size_t barred) {
  const sprof_pair *steps = self->steps.items;
  for (size_t i = SPROF_COUNT_UP_TO(steps, self->steps.count, key, last);
       i-- && steps[i].key >= first;) {
    visit *next = &self->visits[steps[i].value];
    if (i != barred && next->search != self->search) {
      *next = (visit){self->search, jumps, i};
      self->queue[self->queued++] = (uint32_t)steps[i].value;
    }
  }
}

static bool reaches(sprof_tail_calls *self, uint64_t call, uint32_t goal, size_t barred) {
  self->search++;
  self->queued = 0;
  spread(self, call, call, 0, barred);
  for (size_t i = 0; i < self->queued && self->visits[goal].search != self->search; i++) {
    uint32_t function = self->queue[i];
    uint64_t jumps = self->visits[function].jumps;
    if (jumps < self->max_jumps)
      spread(self, sprof_pack(function, 0), sprof_pack(function, UINT32_MAX), jumps + 1, barred);
  }
  return self->visits[goal].search == self->search;
}

/* Adds the jumps of the one path to `self->jumps`, if there is but one. */
static bool find_jumps(sprof_tail_calls *self, uint64_t call, uint32_t goal) {
  if (!reaches(self, call, goal, NO_STEP) || !self->visits[goal].jumps)
    return true;
  self->shortest.count = 0;
  for (uint32_t at = goal; at != CALLS;) {
    if (!SPROF_PUSH(self->shortest, self->visits[at].step))
      return false;
    at = (uint32_t)(self->steps.items[self->visits[at].step].key >> 32);
  }
  for (size_t i = 0; i < self->shortest.count; i++)
    if (reaches(self, call, goal, self->shortest.items[i]))
      return true;
  for (size_t i = self->shortest.count - 1; i--;) {
    uint32_t offset = (uint32_t)self->steps.items[self->shortest.items[i]].key;
    if (!SPROF_PUSH(self->jumps, (sprof_edge){self->binary->code.start + offset, 0}))
      return false;
  }
  return self->jumps.count < SPROF_NONE;
}

static bool insert_between(sprof_tail_calls *self, uint64_t call, uint64_t next, sprof_path *out) {
  const sprof_function_range *goal = sprof_binary_range_at(self->binary, next);
  if (!goal || sprof_code_kind(&self->binary->code, call) != SPROF_CALL)
    return true;
  sprof_slot *answer = sprof_table_get(&self->answers, call, goal->function);
  if (!answer)
    return false;
  if (answer->id == SPROF_NONE) {
    answer->id = (uint32_t)self->jumps.count;
    if (!find_jumps(self, key_of(self, CALLS, call), goal->function))
      return false;
    answer->count = self->jumps.count - answer->id;
  }
  for (size_t i = 0; i < answer->count; i++)
    if (!SPROF_PUSH(*out, self->jumps.items[answer->id + i]))
      return false;
  return true;
}

bool sprof_tail_calls_insert(sprof_tail_calls *self, const sprof_path *key, uint64_t leaf,
                             sprof_path *out) {
  out->count = 0;
  for (size_t i = 0; i < key->count; i++) {
    uint64_t next = i + 1 < key->count ? key->items[i + 1].site : leaf;
    if (!SPROF_PUSH(*out, key->items[i]) || !insert_between(self, key->items[i].site, next, out))
      return false;
  }
  return true;
}
