/* Each function in turn takes in its hottest calls, until it has grown enough. */
#include "generate/preinline/preinline.h"

#include "generate/preinline/order.h"
#include "generate/preinline/sizes.h"

#include <inttypes.h>
#include <sampleprof/edit.h>
#include <stdlib.h>

/* A call as hot as the counts that make up this many millionths of all gets the full threshold. */
enum { TOP_CUTOFF = 100000 };

typedef struct candidate {
  uint64_t weight;
  uint64_t guid;
  uint32_t size;
  uint32_t node;
} candidate;

typedef struct inliner {
  const sprof_settings *settings;
  sprof_context_tree tree;
  sprof_sizes sizes;
  uint64_t cold;
  uint64_t top;
  SPROF_ARRAY(candidate) heap;
} inliner;

static bool is_better(const candidate *a, const candidate *b) {
  if (!a->size != !b->size)
    return !a->size;
  if (a->weight != b->weight)
    return a->weight > b->weight;
  return a->size != b->size ? a->size < b->size : a->guid > b->guid;
}

/* Ties change the result, so this heap moves its items exactly as that of libstdc++ does. */
static void sift_up(candidate *heap, size_t hole, candidate item) {
  for (; hole && is_better(&item, &heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
    heap[hole] = heap[(hole - 1) / 2];
  heap[hole] = item;
}

static candidate pop(inliner *self) {
  candidate *heap = self->heap.items, best = heap[0];
  size_t count = --self->heap.count, hole = 0;
  for (size_t child; (child = (2 * hole) + 1) < count; hole = child) {
    child += child + 1 < count && !is_better(&heap[child], &heap[child + 1]);
    heap[hole] = heap[child];
  }
  sift_up(heap, hole, heap[count]);
  return best;
}

static sprof_body *body_of(const inliner *self, uint32_t node) {
  uint32_t body = node == SPROF_NONE ? node : self->tree.nodes.items[node].body;
  return body == SPROF_NONE ? NULL : &self->tree.bodies[body];
}

static uint32_t size_of(const inliner *self, uint32_t node) {
  if (self->settings->size_by_context)
    return sprof_sizes_find(&self->sizes, &self->tree, node);
  const sprof_body *body = body_of(self, node);
  uint32_t lines = 0;
  for (size_t i = 0; i < body->count_count; i++)
    lines += !body->counts[i].what;
  return lines;
}

static bool queue_children(inliner *self, uint32_t parent) {
  const sprof_context_tree *tree = &self->tree;
  const sprof_context_node *caller = &tree->nodes.items[parent];
  if (!SPROF_RESERVE(self->heap, caller->children.count))
    return false;
  for (size_t i = 0; i < caller->children.count; i++) {
    uint32_t node = (uint32_t)caller->children.items[i].value;
    if (body_of(self, node))
      sift_up(self->heap.items, self->heap.count++,
              (candidate){sprof_context_weight(tree, node),
                          tree->guids[tree->nodes.items[node].name], size_of(self, node), node});
  }
  return true;
}

static bool should_inline(const inliner *self, const candidate *call) {
  const sprof_settings *settings = self->settings;
  bool was_inlined = body_of(self, call->node)->attributes & SPROF_ATTRIBUTE_WAS_INLINED;
  if (settings->replay_inlining)
    return was_inlined;
  if (call->weight <= self->cold)
    return call->size < settings->cold_inline_threshold;
  double span = (double)self->top - (double)self->cold;
  double above = (double)call->weight - (double)self->cold;
  double hotness = span >= 0 && above >= span ? 1 : above / span;
  double exact = ((double)settings->hot_inline_threshold * hotness * 100) +
                 (double)settings->cold_inline_threshold + 1;
  /* LLVM keeps 32 bits, also of the negative value that a cold count above the top one gives. */
  uint32_t threshold = exact > (double)INT64_MIN ? (uint32_t)(int64_t)exact : 0;
  return call->size < threshold * (was_inlined ? (uint32_t)settings->inlined_multiplier : 1);
}

static bool take_turn(inliner *self, uint32_t name) {
  sprof_context_tree *tree = &self->tree;
  for (uint32_t i = tree->first_bodies[name]; i != SPROF_NONE; i = tree->bodies[i].next) {
    const sprof_body *body = &tree->bodies[i];
    if (!body->chosen && !body->merged && body->node != tree->tops[name] &&
        !sprof_context_promote(tree, body->node))
      return false;
  }
  if (!body_of(self, tree->tops[name]))
    return true;
  const sprof_settings *settings = self->settings;
  uint64_t size = size_of(self, tree->tops[name]);
  uint64_t limit = sprof_min(size * settings->growth_limit, settings->greatest_size_limit);
  limit = sprof_max(limit, settings->least_size_limit);
  self->heap.count = 0;
  bool fits = queue_children(self, tree->tops[name]);
  while (fits && self->heap.count && size < limit) {
    candidate call = pop(self);
    if (!should_inline(self, &call))
      continue;
    body_of(self, call.node)->chosen = true;
    body_of(self, call.node)->attributes |= SPROF_ATTRIBUTE_SHOULD_INLINE;
    size += call.size;
    fits = queue_children(self, call.node);
  }
  return fits;
}

static sprof_error *decide(inliner *self, const sprof_binary *binary, const uint64_t *profiled,
                           const sprof_host *host) {
  const sprof_settings *settings = self->settings;
  const sprof_profile *profile = self->tree.profile;
  SPROF_TRY(sprof_profile_threshold(profile, TOP_CUTOFF, 0, host, &self->top));
  if ((self->cold = settings->cold_count) == SPROF_UNSET)
    SPROF_TRY(
        sprof_profile_threshold(profile, (uint32_t)settings->cold_cutoff, 0, host, &self->cold));
  uint32_t *order = sprof_top_down_order(&self->tree, self->cold);
  bool fits =
      order && (!settings->size_by_context || sprof_sizes_measure(&self->sizes, binary, profiled));
  for (uint32_t i = 0; fits && i < sprof_profile_name_count(profile); i++)
    fits = take_turn(self, order[i]);
  free(order);
  return fits ? NULL : sprof_no_memory();
}

static sprof_error *report_loss(const sprof_profile *before, const sprof_profile *after,
                                const sprof_host *host) {
  uint64_t had = sprof_profile_total_samples(before), has = sprof_profile_total_samples(after);
  if (has >= had)
    return NULL;
  return sprof_warn(host, sprof_fail(SPROF_ERROR_LOSS,
                                     "pre-inlining dropped %" PRIu64 " of %" PRIu64
                                     " counts, in recursive calls, as llvm-profgen does",
                                     had - has, had));
}

sprof_error *sprof_preinline(const sprof_profile *contexts, const sprof_binary *binary,
                             const uint64_t *profiled, const sprof_settings *settings,
                             const sprof_host *host, sprof_profile **out) {
  *out = NULL;
  inliner self = {.settings = settings};
  sprof_error *error = sprof_context_tree_read(&self.tree, contexts);
  if (!error)
    error = decide(&self, binary, profiled, host);
  if (!error)
    error = sprof_context_tree_write(&self.tree, host, out);
  if (!error && (error = report_loss(contexts, *out, host))) {
    sprof_profile_release(*out);
    *out = NULL;
  }
  sprof_context_tree_free(&self.tree);
  sprof_sizes_free(&self.sizes);
  free(self.heap.items);
  return error;
}
