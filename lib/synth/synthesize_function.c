/* Synthesizing the samples of one function.
 *
 * Every number is a hash of the seed, the function's name and what the number is for, so none
 * depends on what was drawn before. Each function has a peak count, and each block a share of it.
 * Peaks lie close together and blocks with an indirect call are at the peak, because compilers
 * promote only hot calls. */
#include "synth/synthesize_function.h"

#include "base/array.h"
#include "base/random.h"
#include "base/sort.h"
#include "canon/names.h"
#include "model/function/function.h"

#include <stdlib.h>

enum { MIN_PEAK = 60000, MAX_PEAK = 100000, MAX_TARGETS = 3 };
/* A block is up to this many halvings below the peak, and an entry block up to that many. */
enum { BLOCK_HALVINGS = 6, ENTRY_HALVINGS = 3 };
/* The percentage of a site's remaining calls that each target but the last takes. */
enum { MIN_SHARE = 60, MAX_SHARE = 85 };
enum { DRAW_PEAK, DRAW_BLOCK, DRAW_SITE, DRAW_TARGET_COUNT, DRAW_CANDIDATE, DRAW_SHARE };

typedef struct frame_plan {
  uint64_t total; /* of its own lines */
  uint32_t depth;
  uint32_t first_block;
} frame_plan;

typedef struct synthesizer {
  const sprof_synthesis *synthesis;
  sprof_module_function function;
  sprof_builder *builder;
  uint64_t state;
  uint64_t peak;
  sprof_pair *order;      /* the value is the index of a site; by frame, then location */
  sprof_pair *hot_blocks; /* the key is a block with an indirect call; ascending */
  size_t hot_block_count;
  frame_plan *frames;
  sprof_context_frame *stack;
} synthesizer;

/* A number from `low` to `high`, both included. */
static uint64_t draw(uint64_t state, uint32_t purpose, uint64_t item, uint64_t low, uint64_t high) {
  return low + sprof_random_at(sprof_random_at(state, purpose), item) % (high - low + 1);
}

static int compare_keys(const void *a, const void *b) {
  uint64_t left = ((const sprof_pair *)a)->key;
  uint64_t right = ((const sprof_pair *)b)->key;
  return (left > right) - (left < right);
}

static uint64_t block_count(const synthesizer *self, uint32_t block) {
  sprof_pair key = {block, 0};
  if (bsearch(&key, self->hot_blocks, self->hot_block_count, sizeof key, compare_keys))
    return self->peak;
  uint64_t halvings = block ? BLOCK_HALVINGS : ENTRY_HALVINGS;
  uint64_t ceiling = self->peak >> draw(self->state, DRAW_BLOCK, block, 0, halvings - 1);
  return draw(sprof_random_at(self->state, ceiling), DRAW_BLOCK, block, ceiling / 2, ceiling);
}

static sprof_name callee_name(const synthesizer *self, sprof_name name) {
  return sprof_name_canonical(name, SPROF_POLICY_SELECTED, self->synthesis->keep_uniq);
}

static sprof_name frame_name(const synthesizer *self, uint32_t frame) {
  const sprof_module_function *function = &self->function;
  return frame ? callee_name(self, function->frames[frame].name)
               : sprof_name_canonical(function->name, function->policy, self->synthesis->keep_uniq);
}

/* Draws without replacement: a place among the candidates left, moved past those taken. */
static uint32_t draw_candidate(uint64_t state, uint32_t count, uint32_t *taken, uint32_t rank) {
  uint32_t chosen = (uint32_t)draw(state, DRAW_CANDIDATE, rank, 0, count - rank - 1);
  uint32_t at = 0;
  for (; at < rank && taken[at] <= chosen; at++)
    chosen++;
  memmove(taken + at + 1, taken + at, (rank - at) * sizeof *taken);
  taken[at] = chosen;
  return chosen;
}

static void add_targets(const synthesizer *self, const sprof_module_site *site, uint64_t calls) {
  uint64_t state =
      sprof_random_at(sprof_random_at(sprof_random_at(self->state, DRAW_SITE), site->frame),
                      sprof_location_key(site->location));
  uint64_t count =
      draw(state, DRAW_TARGET_COUNT, 0, 1, sprof_min(site->candidate_count, MAX_TARGETS));
  uint32_t taken[MAX_TARGETS];
  for (uint32_t rank = 0; rank < count; rank++) {
    uint64_t share = rank + 1 < count ? draw(state, DRAW_SHARE, rank, MIN_SHARE, MAX_SHARE) : 100;
    uint64_t own = calls * share / 100;
    sprof_name name = site->candidates[draw_candidate(state, site->candidate_count, taken, rank)];
    sprof_builder_add_target(self->builder, site->location, callee_name(self, name), own);
    calls -= own;
  }
}

static const sprof_module_site *site_at(const synthesizer *self, size_t position) {
  return &self->function.sites[self->order[position].value];
}

/* The sites of one location make one line. */
typedef struct line {
  const sprof_module_site *site; /* its indirect call, if it has one */
  uint64_t count;
  size_t end; /* the position of the next line */
} line;

static line line_at(const synthesizer *self, size_t position) {
  line found = {site_at(self, position), 0, position};
  for (; found.end < self->function.site_count; found.end++) {
    const sprof_module_site *site = site_at(self, found.end);
    if (site->frame != found.site->frame ||
        sprof_location_key(site->location) != sprof_location_key(found.site->location))
      break;
    found.count = sprof_max(found.count, block_count(self, site->block));
    if (site->kind == SPROF_SITE_INDIRECT_CALL && site->candidate_count)
      found.site = site;
  }
  return found;
}

/* Opens `frame` with its own total, and returns how many builder frames that took. The builder adds
 * up repeats, so the total also reaches each frame that it is inlined into. */
static uint32_t begin_frame(const synthesizer *self, uint32_t frame) {
  const frame_plan *plan = &self->frames[frame];
  sprof_context_frame *stack = self->stack;
  sprof_location site = {0};
  for (uint32_t at = frame, depth = plan->depth + 1; depth-- > 0;) {
    stack[depth] = (sprof_context_frame){frame_name(self, at), site};
    site = self->function.frames[at].site;
    at = self->function.frames[at].parent;
  }
  uint64_t head = block_count(self, frame && plan->total ? plan->first_block : 0);
  uint64_t total = self->function.site_count ? plan->total : head;
  if (self->synthesis->contexts) {
    sprof_builder_begin_context(self->builder, stack, plan->depth + 1, total, head);
    return 1;
  }
  sprof_builder_begin_function(self->builder, stack[0].name, total, frame ? 0 : head);
  for (uint32_t depth = 0; depth < plan->depth; depth++)
    sprof_builder_begin_inlinee(self->builder, stack[depth].site, stack[depth + 1].name, total);
  return plan->depth + 1;
}

static void add_frames(const synthesizer *self) {
  size_t position = 0;
  for (uint32_t frame = 0; frame < self->function.frame_count; frame++) {
    uint32_t opened = begin_frame(self, frame);
    if (self->function.frames[frame].checksum)
      sprof_builder_set_checksum(self->builder, self->function.frames[frame].checksum);
    while (position < self->function.site_count && site_at(self, position)->frame == frame) {
      line next = line_at(self, position);
      sprof_builder_add_line(self->builder, next.site->location, next.count);
      if (next.site->kind == SPROF_SITE_INDIRECT_CALL && next.site->candidate_count)
        add_targets(self, next.site, next.count);
      position = next.end;
    }
    while (opened--)
      sprof_builder_end(self->builder);
  }
}

static sprof_error *misdescribed(const synthesizer *self, const char *what, uint32_t index,
                                 const char *fault) {
  return sprof_fail(SPROF_ERROR_ARGUMENT, "%s %u of %s %s", what, index,
                    sprof_label_of(self->function.name).text, fault);
}

static sprof_error *order_sites(synthesizer *self) {
  const sprof_module_function *function = &self->function;
  for (uint32_t i = 0; i < function->site_count; i++) {
    const sprof_module_site *site = &function->sites[i];
    if (site->frame >= function->frame_count)
      return misdescribed(self, "site", i, "is in a frame that does not exist");
    if (site->candidate_count && !site->candidates)
      return misdescribed(self, "site", i, "counts candidates but has none");
    self->order[i] = (sprof_pair){sprof_location_key(site->location), i};
    if (site->kind == SPROF_SITE_INDIRECT_CALL)
      self->hot_blocks[self->hot_block_count++] = (sprof_pair){site->block, 0};
  }
  if (!sprof_sort_pairs(self->order, function->site_count))
    return sprof_no_memory();
  for (uint32_t i = 0; i < function->site_count; i++)
    self->order[i].key = site_at(self, i)->frame;
  bool sorted = sprof_sort_pairs(self->order, function->site_count) &&
                sprof_sort_pairs(self->hot_blocks, self->hot_block_count);
  return sorted ? NULL : sprof_no_memory();
}

static sprof_error *plan_frames(synthesizer *self) {
  self->frames[0] = (frame_plan){0};
  for (uint32_t i = 1; i < self->function.frame_count; i++) {
    uint32_t parent = self->function.frames[i].parent;
    if (parent >= i)
      return misdescribed(self, "frame", i, "does not come after its parent");
    self->frames[i] = (frame_plan){0, self->frames[parent].depth + 1, UINT32_MAX};
    if (self->frames[i].depth > SPROF_MAX_INLINE_DEPTH)
      return sprof_fail(SPROF_ERROR_LIMIT, "inlining in %s is more than %d deep",
                        sprof_label_of(self->function.name).text, SPROF_MAX_INLINE_DEPTH);
  }
  for (size_t position = 0; position < self->function.site_count;) {
    line next = line_at(self, position);
    frame_plan *plan = &self->frames[next.site->frame];
    plan->total += next.count;
    plan->first_block = (uint32_t)sprof_min(plan->first_block, next.site->block);
    position = next.end;
  }
  return NULL;
}

static sprof_error *run(synthesizer *self) {
  SPROF_TRY(order_sites(self));
  SPROF_TRY(plan_frames(self));
  add_frames(self);
  return NULL;
}

sprof_error *sprof_synthesize_function(const sprof_synthesis *synthesis,
                                       const sprof_module_function *function,
                                       sprof_builder *builder) {
  static const sprof_module_frame only_frame = {.parent = SPROF_NONE};
  synthesizer self = {.synthesis = synthesis, .function = *function, .builder = builder};
  if (!function->frame_count) {
    self.function.frames = &only_frame;
    self.function.frame_count = 1;
  }
  sprof_name name = sprof_name_canonical(function->name, function->policy, true);
  self.state = sprof_random_at(sprof_random_at(0, synthesis->seed), sprof_name_guid(name));
  self.peak = draw(self.state, DRAW_PEAK, 0, MIN_PEAK, MAX_PEAK);

  sprof_pool pool = {0};
  self.order = sprof_pool_allocate(&pool, function->site_count, sizeof *self.order);
  self.hot_blocks = sprof_pool_allocate(&pool, function->site_count, sizeof *self.hot_blocks);
  self.frames = sprof_pool_allocate(&pool, self.function.frame_count, sizeof *self.frames);
  self.stack = sprof_pool_allocate(&pool, self.function.frame_count, sizeof *self.stack);
  bool allocated = self.order && self.hot_blocks && self.frames && self.stack;
  sprof_error *error = allocated ? run(&self) : sprof_no_memory();
  sprof_pool_free(&pool);
  return error;
}
