/* Profiles of source lines. A line's count is the greatest of its instructions'. */
#include "generate/profile/attribute.h"
#include "generate/profile/coverage.h"

#include <sampleprof/function.h>
#include <stdlib.h>

static uint64_t times(uint64_t a, uint64_t b) {
  uint64_t product;
  return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static uint64_t site_of(const sprof_binary *binary, sprof_location packed) {
  return sprof_site_of(sprof_binary_location(binary, packed));
}

/* The instructions of a stretch, a place at a time. */
typedef struct walk {
  const sprof_binary *binary;
  uint64_t next;
  uint64_t end;
  const sprof_place *place;
  uint64_t instructions; /* of that place */
  uint64_t bytes;
} walk;

static walk walk_of(const sprof_binary *binary, sprof_stretch stretch) {
  return (walk){.binary = binary,
                .next = sprof_code_from(&binary->code, stretch.start),
                .end = stretch.end,
                .place = sprof_place_at(&binary->places, stretch.start)};
}

/* Goes to the next place that has both instructions and a scope. */
static bool walk_on(walk *self) {
  const sprof_code *code = &self->binary->code;
  while (self->next < self->end) {
    self->place = sprof_place_advance(self->place, self->next);
    self->instructions = self->bytes = 0;
    for (uint64_t end = sprof_min(self->end, self->place[1].start); self->next < end;
         self->next = sprof_code_next(code, self->next)) {
      self->instructions++;
      self->bytes += sprof_code_length(code, self->next);
    }
    if (self->place->scope != SPROF_NONE)
      return true;
  }
  return false;
}

static void count_place(sprof_draft *draft, uint32_t node, const sprof_place *place, uint64_t count,
                        uint64_t weight) {
  const sprof_binary *binary = draft->binary;
  sprof_count_up(&sprof_draft_at(draft, node)->total, times(count, weight));
  uint64_t *line = sprof_draft_line(draft, node, site_of(binary, place->location));
  uint32_t copies = sprof_discriminator_duplication(place->location.discriminator, binary->fs);
  *line = sprof_max(*line, times(count, copies));
}

/* `nodes` remembers the node of each scope, and has the root for those that have none yet. */
static uint32_t node_of(sprof_draft *draft, uint32_t *nodes, uint32_t scope) {
  if (nodes[scope] != SPROF_ROOT)
    return nodes[scope];
  const sprof_scope *one = &draft->binary->places.scopes.items[scope];
  bool is_top = one->parent == SPROF_NONE;
  return nodes[scope] = sprof_trie_child(
             &draft->tree, is_top ? SPROF_ROOT : node_of(draft, nodes, one->parent),
             (sprof_edge){is_top ? 0 : site_of(draft->binary, one->site), one->name});
}

sprof_error *sprof_attribute_lines(sprof_draft *draft, const sprof_counters *counters,
                                   const sprof_settings *settings) {
  const sprof_binary *binary = draft->binary;
  sprof_coverage coverage = {0};
  uint32_t *nodes = sprof_allocate_zeroed(binary->places.scopes.count, sizeof *nodes);
  bool ok = nodes && sprof_coverage_find(&coverage, (sprof_counter_run){counters->ranges.items,
                                                                        counters->ranges.count});
  for (size_t i = 0; ok && i < coverage.stretches.count; i++)
    for (walk at = walk_of(binary, coverage.stretches.items[i]); walk_on(&at);)
      count_place(draft, node_of(draft, nodes, at.place->scope), at.place,
                  coverage.stretches.items[i].count, at.bytes);
  for (size_t i = 0; ok && i < counters->branches.count; i++) {
    sprof_counter branch = counters->branches.items[i];
    uint32_t callee = sprof_binary_callee(binary, branch.to);
    if (callee == SPROF_NONE)
      continue;
    uint32_t function = sprof_trie_child(&draft->tree, SPROF_ROOT, (sprof_edge){0, callee});
    sprof_count_up(&sprof_draft_at(draft, function)->head, branch.count);
    const sprof_place *place = sprof_place_at(&binary->places, branch.from);
    if (place->scope != SPROF_NONE)
      sprof_draft_add_target(draft, node_of(draft, nodes, place->scope),
                             site_of(binary, place->location), callee, branch.count);
  }
  sprof_draft_raise_to_targets(draft);
  if (settings->update_totals)
    sprof_draft_recount_totals(draft);
  sprof_draft_sum_totals(draft);
  sprof_coverage_free(&coverage);
  free(nodes);
  return ok ? NULL : sprof_no_memory();
}

static void count_call(sprof_draft *draft, uint32_t node, sprof_counter branch) {
  const sprof_binary *binary = draft->binary;
  sprof_edge call = {0, sprof_binary_callee(binary, branch.to)};
  if (call.name == SPROF_NONE)
    return;
  const sprof_place *place = sprof_place_at(&binary->places, branch.from);
  if (node != SPROF_ROOT && place->scope != SPROF_NONE) {
    sprof_draft_add_target(draft, node, site_of(binary, place->location), call.name, branch.count);
    /* LLVM leaves the discriminator packed here, so the head may miss the node with the body. */
    call.site = sprof_site_of(place->location);
  }
  sprof_count_up(&sprof_draft_at(draft, sprof_trie_child(&draft->tree, node, call))->head,
                 branch.count);
}

/* No branch enters inlined code, so its first line stands for the calls. */
static void infer_calls(sprof_draft *draft) {
  for (uint32_t node = (uint32_t)draft->nodes.count; node-- > 1;) {
    sprof_draft_node own = draft->nodes.items[node];
    if (!own.exists || own.head || sprof_draft_parent(draft, node) == SPROF_ROOT)
      continue;
    bool has_lines = own.first_site != UINT64_MAX;
    uint64_t calls = has_lines ? *sprof_draft_line(draft, node, own.first_site) : 0;
    sprof_draft_add_call(draft, node, !calls && (own.total || !has_lines) ? 1 : calls);
  }
}

static void note_inlining(sprof_draft *draft, uint32_t node, sprof_counter_run run) {
  for (size_t i = 0; node != SPROF_ROOT && i < run.count; i++)
    sprof_draft_at(draft, node)->attributes |=
        run.items[i].inlined ? SPROF_ATTRIBUTE_WAS_INLINED : 0;
}

sprof_error *sprof_attribute_line_contexts(sprof_draft *draft, const sprof_counters *counters,
                                           const sprof_settings *settings) {
  /* The draft's tree starts as a copy of the contexts, with the same ids. */
  const sprof_trie_node *contexts = counters->contexts.nodes.items;
  for (size_t node = 1; node < counters->contexts.nodes.count; node++)
    sprof_trie_child(&draft->tree, contexts[node].parent, contexts[node].edge);
  sprof_coverage coverage = {0};
  bool ok = !draft->tree.failed;
  size_t range_at = 0, branch_at = 0;
  for (uint32_t node = 0; ok && node < counters->contexts.nodes.count; node++) {
    sprof_counter_run ranges = sprof_counters_take(&counters->ranges, &range_at, node);
    sprof_counter_run branches = sprof_counters_take(&counters->branches, &branch_at, node);
    note_inlining(draft, node, ranges);
    note_inlining(draft, node, branches);
    ok = node == SPROF_ROOT || sprof_coverage_find(&coverage, ranges);
    for (size_t i = 0; ok && i < coverage.stretches.count; i++) {
      sprof_stretch stretch = coverage.stretches.items[i];
      for (walk at = walk_of(draft->binary, stretch); stretch.count && walk_on(&at);)
        count_place(draft, node, at.place, stretch.count, at.instructions);
    }
    for (size_t i = 0; i < branches.count; i++)
      count_call(draft, node, branches.items[i]);
  }
  infer_calls(draft);
  if (settings->update_totals)
    sprof_draft_recount_totals(draft);
  sprof_draft_raise_to_targets(draft);
  sprof_coverage_free(&coverage);
  return ok ? NULL : sprof_no_memory();
}
