/* Counting into a draft, and handing it to the builder. */
#include "generate/profile/draft.h"

#include <sampleprof/builder.h>
#include <stdlib.h>

sprof_error *sprof_draft_init(sprof_draft *draft, const sprof_binary *binary, bool has_contexts) {
  *draft = (sprof_draft){.binary = binary, .has_contexts = has_contexts};
  return sprof_trie_init(&draft->tree) ? NULL : sprof_no_memory();
}

void sprof_draft_release(sprof_draft *draft) {
  sprof_trie_free(&draft->tree);
  free(draft->nodes.items);
  sprof_table_free(&draft->lines);
  sprof_table_free(&draft->targets);
}

sprof_draft_node *sprof_draft_at(sprof_draft *draft, uint32_t node) {
  while (draft->nodes.count <= node) {
    if (!SPROF_PUSH(draft->nodes, (sprof_draft_node){.first_site = UINT64_MAX})) {
      draft->tree.failed = true;
      return &draft->spare;
    }
  }
  draft->nodes.items[node].exists = true;
  return &draft->nodes.items[node];
}

static uint64_t *count_in(sprof_draft *draft, sprof_table *table, uint64_t a, uint64_t b) {
  sprof_slot *slot = sprof_table_get(table, a, b);
  draft->tree.failed |= !slot;
  return slot ? &slot->count : &draft->spare.total;
}

uint64_t *sprof_draft_line(sprof_draft *draft, uint32_t node, uint64_t site) {
  sprof_draft_node *owner = sprof_draft_at(draft, node);
  owner->first_site = sprof_min(owner->first_site, site);
  return count_in(draft, &draft->lines, site, node);
}

void sprof_draft_add_target(sprof_draft *draft, uint32_t node, uint64_t site, uint32_t callee,
                            uint64_t count) {
  sprof_draft_line(draft, node, site);
  sprof_count_up(count_in(draft, &draft->targets, site, sprof_pack(node, callee)), count);
}

void sprof_draft_add_call(sprof_draft *draft, uint32_t callee_node, uint64_t count) {
  sprof_trie_node call = draft->tree.nodes.items[callee_node];
  sprof_count_up(&sprof_draft_at(draft, call.parent)->total, count);
  sprof_count_up(sprof_draft_line(draft, call.parent, call.edge.site), count);
  sprof_draft_add_target(draft, call.parent, call.edge.site, call.edge.name, count);
}

void sprof_draft_sum_totals(sprof_draft *draft) {
  for (uint32_t node = (uint32_t)draft->nodes.count; node-- > 1;)
    if (draft->nodes.items[node].exists)
      sprof_count_up(&sprof_draft_at(draft, sprof_draft_parent(draft, node))->total,
                     draft->nodes.items[node].total);
}

void sprof_draft_recount_totals(sprof_draft *draft) {
  for (size_t node = 0; node < draft->nodes.count; node++)
    draft->nodes.items[node].total = 0;
  for (sprof_slot *line = NULL; (line = sprof_table_next(&draft->lines, line));)
    sprof_count_up(&sprof_draft_at(draft, (uint32_t)line->b)->total, line->count);
}

void sprof_draft_raise_to_targets(sprof_draft *draft) {
  sprof_table sums = {0};
  for (sprof_slot *target = NULL; (target = sprof_table_next(&draft->targets, target));) {
    uint32_t node = (uint32_t)(target->b >> 32);
    if (!draft->has_contexts && sprof_draft_parent(draft, node) != SPROF_ROOT)
      continue;
    uint64_t *sum = count_in(draft, &sums, target->a, node);
    sprof_count_up(sum, target->count);
    uint64_t *count = sprof_draft_line(draft, node, target->a);
    *count = sprof_max(*count, *sum);
  }
  sprof_table_free(&sums);
}

/* What belongs to each node, as lists that are linked through the ids of the slots. */
typedef struct members {
  uint32_t line;
  uint32_t target;
  uint32_t child;
  uint32_t sibling;
} members;

typedef struct emitter {
  const sprof_draft *draft;
  sprof_builder *builder;
  members *of;
  sprof_path path;
  SPROF_ARRAY(sprof_context_frame) frames;
} emitter;

static void link_members(sprof_draft *draft, members *of) {
  memset(of, 0xff, draft->nodes.count * sizeof *of);
  for (sprof_slot *slot = NULL; (slot = sprof_table_next(&draft->lines, slot));) {
    slot->id = of[slot->b].line;
    of[slot->b].line = (uint32_t)(slot - draft->lines.slots);
  }
  for (sprof_slot *slot = NULL; (slot = sprof_table_next(&draft->targets, slot));) {
    slot->id = of[slot->b >> 32].target;
    of[slot->b >> 32].target = (uint32_t)(slot - draft->targets.slots);
  }
  for (uint32_t node = 1; !draft->has_contexts && node < draft->nodes.count; node++) {
    if (draft->nodes.items[node].exists) {
      of[node].sibling = of[sprof_draft_parent(draft, node)].child;
      of[sprof_draft_parent(draft, node)].child = node;
    }
  }
}

/* Fills and ends the builder's open frame. */
static void emit_body(const emitter *self, uint32_t node) {
  const sprof_draft *draft = self->draft;
  const sprof_slot *lines = draft->lines.slots, *targets = draft->targets.slots;
  const sprof_draft_node *own = &draft->nodes.items[node];
  if (own->checksum)
    sprof_builder_set_checksum(self->builder, own->checksum);
  if (own->attributes)
    sprof_builder_set_attributes(self->builder, own->attributes);
  for (uint32_t i = self->of[node].line; i != SPROF_NONE; i = lines[i].id)
    sprof_builder_add_line(self->builder, sprof_site_location(lines[i].a), lines[i].count);
  for (uint32_t i = self->of[node].target; i != SPROF_NONE; i = targets[i].id)
    sprof_builder_add_target(self->builder, sprof_site_location(targets[i].a),
                             sprof_binary_name(draft->binary, (uint32_t)targets[i].b),
                             targets[i].count);
  for (uint32_t i = self->of[node].child; i != SPROF_NONE; i = self->of[i].sibling) {
    sprof_edge edge = draft->tree.nodes.items[i].edge;
    sprof_builder_begin_inlinee(self->builder, sprof_site_location(edge.site),
                                sprof_binary_name(draft->binary, edge.name),
                                draft->nodes.items[i].total);
    emit_body(self, i);
  }
  sprof_builder_end(self->builder);
}

static bool begin_context(emitter *self, uint32_t node) {
  const sprof_draft *draft = self->draft;
  if (!sprof_trie_path(&draft->tree, node, &self->path) ||
      !SPROF_RESERVE_EMPTY(self->frames, self->path.count))
    return false;
  const sprof_edge *edges = self->path.items;
  for (size_t i = 0; i < self->path.count; i++)
    self->frames.items[i] = (sprof_context_frame){
        sprof_binary_name(draft->binary, edges[i].name),
        sprof_site_location(i + 1 < self->path.count ? edges[i + 1].site : 0)};
  sprof_builder_begin_context(self->builder, self->frames.items, self->path.count,
                              draft->nodes.items[node].total, draft->nodes.items[node].head);
  return true;
}

static sprof_error *emit(emitter *self) {
  const sprof_draft *draft = self->draft;
  for (uint32_t node = 1; node < draft->nodes.count; node++) {
    const sprof_draft_node *own = &draft->nodes.items[node];
    sprof_trie_node place = draft->tree.nodes.items[node];
    if (!own->exists || (!draft->has_contexts && place.parent != SPROF_ROOT))
      continue;
    if (!draft->has_contexts)
      sprof_builder_begin_function(self->builder, sprof_binary_name(draft->binary, place.edge.name),
                                   own->total, own->head);
    else if (!begin_context(self, node))
      return sprof_no_memory();
    emit_body(self, node);
  }
  return NULL;
}

sprof_error *sprof_draft_build(sprof_draft *draft, const sprof_host *host, sprof_profile **out) {
  const sprof_binary *binary = draft->binary;
  uint32_t flags = (binary->uses_probes ? SPROF_PROFILE_PROBE : 0U) |
                   (binary->fs ? SPROF_PROFILE_FS : 0U) |
                   (draft->has_contexts ? SPROF_PROFILE_CONTEXT : 0U);
  emitter self = {.draft = draft, .of = sprof_allocate(draft->nodes.count, sizeof(members))};
  sprof_error *error =
      self.of && !draft->tree.failed ? sprof_builder_new(flags, &self.builder) : sprof_no_memory();
  if (!error) {
    link_members(draft, self.of);
    error = emit(&self);
  }
  if (!error)
    error = sprof_builder_finish(self.builder, host, out);
  sprof_builder_free(self.builder);
  free(self.of);
  free(self.path.items);
  free(self.frames.items);
  return error;
}
