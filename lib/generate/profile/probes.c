/* Profiles of pseudo probes. A probe's count is the sum of its copies'. */
#include "generate/count/keys.h"
#include "generate/profile/attribute.h"
#include "generate/profile/coverage.h"
#include "generate/tail_calls/tail_calls.h"

#include <sampleprof/function.h>
#include <stdlib.h>

enum { ENTRY_PROBE = 1 };

static const sprof_probe_record *record_at(const sprof_draft *draft, uint32_t record) {
  return &draft->binary->probes.records.items[record];
}

static uint64_t site_of(const sprof_probe *probe) {
  return sprof_pack(probe->index, probe->discriminator);
}

/* Whether the call that a record was inlined at is known. Merging the code of two calls leaves a
 * site of 0, and the record then has no callers at all. */
static bool has_caller(const sprof_probe_record *record) {
  return record->parent != SPROF_NONE && record->site;
}

/* `nodes` remembers the node of each record, and has the root for those that have none yet. */
static uint32_t node_of(sprof_draft *draft, uint32_t *nodes, uint32_t record) {
  if (nodes[record] != SPROF_ROOT)
    return nodes[record];
  const sprof_probe_record *one = record_at(draft, record);
  bool is_top = !has_caller(one);
  uint32_t node =
      sprof_trie_child(&draft->tree, is_top ? SPROF_ROOT : node_of(draft, nodes, one->parent),
                       (sprof_edge){is_top ? 0 : sprof_pack(one->site, 0), one->name});
  sprof_draft_at(draft, node)->checksum = one->checksum;
  return nodes[record] = node;
}

static void count_probe(sprof_draft *draft, uint32_t node, uint64_t site, uint64_t count) {
  sprof_count_up(sprof_draft_line(draft, node, site), count);
  sprof_count_up(&sprof_draft_at(draft, node)->total, count);
}

/* The first probe from `probe` on that lies on an instruction, or else one at the stretch's end. */
static const sprof_probe *on_code(const sprof_binary *binary, const sprof_probe *probe,
                                  sprof_stretch stretch) {
  while (probe->address < stretch.end && !sprof_code_length(&binary->code, probe->address))
    probe++;
  return probe;
}

sprof_error *sprof_attribute_probes(sprof_draft *draft, const sprof_counters *counters,
                                    const sprof_settings *settings) {
  const sprof_binary *binary = draft->binary;
  sprof_coverage coverage = {0};
  uint32_t *nodes = sprof_allocate_zeroed(binary->probes.records.count, sizeof *nodes);
  bool ok = nodes && sprof_coverage_find(&coverage, (sprof_counter_run){counters->ranges.items,
                                                                        counters->ranges.count});
  for (size_t i = 0; ok && i < coverage.stretches.count; i++) {
    sprof_stretch stretch = coverage.stretches.items[i];
    for (const sprof_probe *probe = sprof_probes_from(&binary->probes, stretch.start);
         (probe = on_code(binary, probe, stretch))->address < stretch.end; probe++) {
      uint32_t node = node_of(draft, nodes, probe->record);
      count_probe(draft, node, site_of(probe), stretch.count);
      if (probe->index == ENTRY_PROBE)
        sprof_count_up(&sprof_draft_at(draft, node)->head, stretch.count);
    }
  }
  for (size_t i = 0; ok && i < counters->branches.count; i++) {
    sprof_counter branch = counters->branches.items[i];
    uint32_t callee = sprof_binary_callee(binary, branch.to);
    const sprof_probe *call = sprof_probes_call_at(&binary->probes, branch.from);
    if (call && callee != SPROF_NONE)
      sprof_draft_add_target(draft, node_of(draft, nodes, call->record), sprof_pack(call->index, 0),
                             callee, branch.count);
  }
  sprof_draft_raise_to_targets(draft);
  if (settings->update_totals)
    sprof_draft_recount_totals(draft);
  sprof_draft_sum_totals(draft);
  sprof_coverage_free(&coverage);
  free(nodes);
  return ok ? NULL : sprof_no_memory();
}

typedef struct attributor {
  sprof_draft *draft;
  const sprof_settings *settings;
  sprof_coverage coverage;
  sprof_path key;               /* the addresses of the current context's calls */
  sprof_table by_record;        /* the nodes under that key, and whether their zeros are there */
  sprof_tail_calls *tail_calls; /* NULL unless missing frames are inferred */
  sprof_path calls;             /* the key with those frames */
  sprof_path frames;
} attributor;

static void push_frame(attributor *self, uint64_t site, uint32_t name) {
  self->draft->tree.failed |= !SPROF_PUSH(self->frames, (sprof_edge){site, name});
}

/* Appends the functions that a record is inlined into, leaf first, each with its call. Returns
 * whether they lead to the function that holds the code, so that its callers may follow. */
static bool push_callers(attributor *self, const sprof_probe_record *record) {
  while (has_caller(record)) {
    uint64_t site = sprof_pack(record->site, 0);
    record = record_at(self->draft, record->parent);
    push_frame(self, site, record->name);
  }
  return record->parent == SPROF_NONE;
}

static uint32_t make_node(attributor *self, const sprof_probe *probe) {
  sprof_draft *draft = self->draft;
  const sprof_probe_record *record = record_at(draft, probe->record);
  const sprof_path *calls = self->tail_calls ? &self->calls : &self->key;
  self->frames.count = 0;
  bool ok = !self->tail_calls ||
            sprof_tail_calls_insert(self->tail_calls, &self->key, probe->address, &self->calls);
  bool goes_on = ok && push_callers(self, record);
  for (size_t i = calls->count; goes_on && i-- > 0;) {
    const sprof_probe *call = sprof_probes_call_at(&draft->binary->probes, calls->items[i].site);
    if (!call)
      break;
    const sprof_probe_record *caller = record_at(draft, call->record);
    push_frame(self, sprof_pack(call->index, 0), caller->name);
    goes_on = push_callers(self, caller);
  }
  draft->tree.failed |= !ok;
  sprof_path_reverse(&self->frames, 0);
  uint32_t node = sprof_context_add(&draft->tree, &self->frames, record->name, self->settings);
  sprof_draft_node *own = sprof_draft_at(draft, node);
  own->checksum = record->checksum;
  own->attributes |= record->parent == SPROF_NONE ? 0 : SPROF_ATTRIBUTE_WAS_INLINED;
  return node;
}

/* A slot whose id is the probe's node, or NULL without memory. */
static sprof_slot *find_node(attributor *self, const sprof_probe *probe) {
  /* Missing frames depend on the function that the probe lies in. */
  const sprof_function_range *range = sprof_binary_range_at(self->draft->binary, probe->address);
  sprof_slot *slot =
      sprof_table_get(&self->by_record, probe->record, range ? range->function : SPROF_NONE);
  if (slot && slot->id == SPROF_NONE)
    slot->id = make_node(self, probe);
  return self->draft->tree.failed ? NULL : slot;
}

static bool count_block(attributor *self, const sprof_probe *probe, uint64_t count) {
  sprof_draft *draft = self->draft;
  const sprof_probe_record *record = record_at(draft, probe->record);
  sprof_slot *slot = find_node(self, probe);
  if (!slot)
    return false;
  uint32_t node = slot->id;
  if (!slot->count++)
    for (uint32_t i = 0; i < record->probe_count; i++)
      sprof_draft_line(
          draft, node,
          site_of(&draft->binary->probes.in_file_order.items[record->first_probe + i]));
  count_probe(draft, node, site_of(probe), count);
  if (probe->index != ENTRY_PROBE)
    return true;
  sprof_count_up(&sprof_draft_at(draft, node)->head, count);
  uint32_t parent = sprof_draft_parent(draft, node);
  if (record->parent != SPROF_NONE && parent != SPROF_ROOT) {
    sprof_draft_add_call(draft, node, count);
    sprof_draft_at(draft, parent)->checksum = record_at(draft, record->parent)->checksum;
  }
  return true;
}

static bool count_context(attributor *self, sprof_counter_run ranges, sprof_counter_run branches) {
  const sprof_binary *binary = self->draft->binary;
  if (!sprof_coverage_find(&self->coverage, ranges))
    return false;
  for (size_t i = 0; i < self->coverage.stretches.count; i++) {
    sprof_stretch stretch = self->coverage.stretches.items[i];
    for (const sprof_probe *probe = sprof_probes_from(&binary->probes, stretch.start);
         stretch.count && (probe = on_code(binary, probe, stretch))->address < stretch.end; probe++)
      if (probe->type == SPROF_PROBE_BLOCK && !count_block(self, probe, stretch.count))
        return false;
  }
  for (size_t i = 0; i < branches.count; i++) {
    sprof_counter branch = branches.items[i];
    const sprof_probe *call = sprof_probes_call_at(&binary->probes, branch.from);
    if (!call)
      continue;
    const sprof_slot *slot = find_node(self, call);
    if (!slot)
      return false;
    count_probe(self->draft, slot->id, sprof_pack(call->index, 0), branch.count);
    uint32_t callee = sprof_binary_callee(binary, branch.to);
    if (callee != SPROF_NONE)
      sprof_draft_add_target(self->draft, slot->id, site_of(call), callee, branch.count);
  }
  return true;
}

sprof_error *sprof_attribute_probe_contexts(sprof_draft *draft, const sprof_counters *counters,
                                            const sprof_settings *settings) {
  attributor self = {.draft = draft, .settings = settings};
  if (settings->infer_missing_frames)
    SPROF_TRY(sprof_tail_calls_new(draft->binary, &counters->branches, settings, &self.tail_calls));
  bool ok = true;
  size_t range_at = 0, branch_at = 0;
  for (uint32_t key = 0; ok && key < counters->contexts.nodes.count; key++) {
    sprof_counter_run ranges = sprof_counters_take(&counters->ranges, &range_at, key);
    sprof_counter_run branches = sprof_counters_take(&counters->branches, &branch_at, key);
    if (ranges.count || branches.count)
      ok = sprof_trie_path(&counters->contexts, key, &self.key) &&
           count_context(&self, ranges, branches);
    sprof_table_free(&self.by_record);
  }
  sprof_coverage_free(&self.coverage);
  sprof_tail_calls_free(self.tail_calls);
  free(self.key.items);
  free(self.calls.items);
  free(self.frames.items);
  return ok ? NULL : sprof_no_memory();
}
