/* Walking the records of two versions of a function in step. */
#include "compare/align_records.h"

#include <assert.h>
#include <sampleprof/edit.h>
#include <stdlib.h>

sprof_error *sprof_sides_align(sprof_alignment *alignment, const sprof_profile *old_profile,
                               const sprof_profile *new_profile, const sprof_host *host) {
  const sprof_profile *given[2] = {old_profile, new_profile};
  bool flatten =
      sprof_profile_has_contexts(old_profile) != sprof_profile_has_contexts(new_profile) &&
      old_profile->entry_count && new_profile->entry_count;
  *alignment = (sprof_alignment){0};
  for (uint32_t side = 0; side < 2; side++) {
    sprof_profile *profile = NULL;
    if (flatten)
      SPROF_TRY(sprof_profile_flatten(given[side], host, &profile));
    alignment->profiles[side] = flatten ? profile : sprof_profile_retain(given[side]);
  }
  return sprof_alignment_build(alignment, alignment->profiles[SPROF_OLD],
                               alignment->profiles[SPROF_NEW], host);
}

void sprof_sides_free(sprof_alignment *alignment) {
  sprof_alignment_free(alignment);
  sprof_profile_release((sprof_profile *)alignment->profiles[SPROF_OLD]);
  sprof_profile_release((sprof_profile *)alignment->profiles[SPROF_NEW]);
}

sprof_u128 sprof_sum_of_totals(const sprof_profile *profile) {
  sprof_u128 sum = 0;
  for (uint32_t i = 0; i < profile->entry_count; i++)
    sum += profile->entries[i].total;
  return sum;
}

/* Records of one kind, ascending by location and then name, that are yet to be paired. */
typedef struct run {
  uint32_t at;
  uint32_t end;
} run;

/* What a node needs of a record, and where the record after it is. */
typedef struct record {
  sprof_location location;
  uint64_t count;
  uint32_t name;
  uint32_t next;
} record;

static record record_at(const sprof_record_alignment *records, uint32_t side, uint32_t kind,
                        uint32_t at) {
  const sprof_function *function = &records->functions[side];
  if (kind == SPROF_NODE_LINE) {
    const sprof_line *line = &function->lines.items[at];
    return (record){line->location, line->count, SPROF_NONE, at + 1};
  }
  if (kind == SPROF_NODE_TARGET) {
    const sprof_target *target = &records->targets.items[at];
    return (record){{0}, target->count, target->name, at + 1};
  }
  if (kind == SPROF_NODE_VTABLE) {
    const sprof_vtable *vtable = &function->vtables.items[at];
    return (record){vtable->location, vtable->count, vtable->name, at + 1};
  }
  const sprof_frame *frame = &function->frames.items[at];
  return (record){frame->site, frame->total, frame->name, frame->end};
}

static bool precedes(record a, record b) {
  uint64_t left = sprof_location_key(a.location);
  uint64_t right = sprof_location_key(b.location);
  return left < right || (left == right && a.name < b.name);
}

static void add_node(sprof_record_alignment *records, const sprof_node *node) {
  records->failed |= !SPROF_PUSH(records->nodes, *node);
}

/* Adds the node of the next record of either side, or of both, and gives its place in each. */
static bool add_next(sprof_record_alignment *records, uint32_t kind, uint32_t depth, run runs[2],
                     uint32_t places[2]) {
  record next[2] = {0};
  bool has[2];
  for (uint32_t side = 0; side < 2; side++) {
    has[side] = runs[side].at < runs[side].end;
    if (has[side])
      next[side] = record_at(records, side, kind, runs[side].at);
  }
  if (records->failed || (!has[SPROF_OLD] && !has[SPROF_NEW]))
    return false;

  sprof_node node = sprof_node_of(kind, depth, SPROF_NONE);
  for (uint32_t side = 0; side < 2; side++) {
    places[side] = SPROF_NONE;
    if (!has[side] || (has[1 - side] && precedes(next[1 - side], next[side])))
      continue;
    node.present[side] = true;
    node.count[side] = next[side].count;
    node.location = next[side].location;
    node.name = next[side].name;
    places[side] = runs[side].at;
    runs[side].at = next[side].next;
  }
  add_node(records, &node);
  return true;
}

static int compare_target_names(const void *a, const void *b) {
  uint32_t left = ((const sprof_target *)a)->name;
  uint32_t right = ((const sprof_target *)b)->name;
  return (left > right) - (left < right);
}

/* Appends a line's targets to the buffer for them, in name order. */
static run sort_targets(sprof_record_alignment *records, uint32_t side, uint32_t place) {
  const sprof_function *function = &records->functions[side];
  if (place == SPROF_NONE || !function->lines.items[place].target_count)
    return (run){0};
  const sprof_line *line = &function->lines.items[place];
  if (!SPROF_RESERVE(records->targets, line->target_count)) {
    records->failed = true;
    return (run){0};
  }
  uint32_t start = (uint32_t)records->targets.count;
  sprof_target *targets = records->targets.items + start;
  memcpy(targets, function->targets.items + line->first_target,
         line->target_count * sizeof *targets);
  qsort(targets, line->target_count, sizeof *targets, compare_target_names);
  records->targets.count += line->target_count;
  return (run){start, start + line->target_count};
}

static void add_all(sprof_record_alignment *records, uint32_t kind, uint32_t depth, run runs[2]) {
  uint32_t places[2];
  while (add_next(records, kind, depth, runs, places))
    continue;
}

static void add_lines(sprof_record_alignment *records, uint32_t depth, run lines[2]) {
  uint32_t places[2];
  while (add_next(records, SPROF_NODE_LINE, depth, lines, places)) {
    records->targets.count = 0;
    run targets[2];
    for (uint32_t side = 0; side < 2; side++)
      targets[side] = sort_targets(records, side, places[side]);
    add_all(records, SPROF_NODE_TARGET, depth + 1, targets);
  }
}

/* Adds a value that every frame has, unless it is 0 on both sides. */
static void add_value(sprof_record_alignment *records, uint32_t kind, uint32_t depth,
                      const uint32_t frames[2], const uint64_t values[2]) {
  if (!values[SPROF_OLD] && !values[SPROF_NEW])
    return;
  sprof_node node = sprof_node_of(kind, depth, SPROF_NONE);
  for (uint32_t side = 0; side < 2; side++) {
    node.present[side] = frames[side] != SPROF_NONE;
    node.count[side] = values[side];
  }
  add_node(records, &node);
}

/* Adds what two frames hold. It recurses at most SPROF_MAX_INLINE_DEPTH times. */
static void add_inside(sprof_record_alignment *records, uint32_t depth, const uint32_t frames[2]) {
  run lines[2] = {0}, vtables[2] = {0}, inlinees[2] = {0};
  uint64_t heads[2] = {0}, checksums[2] = {0}, attributes[2] = {0};
  for (uint32_t side = 0; side < 2; side++) {
    if (frames[side] == SPROF_NONE)
      continue;
    const sprof_frame *frame = &records->functions[side].frames.items[frames[side]];
    lines[side] = (run){frame->first_line, frame->first_line + frame->line_count};
    vtables[side] = (run){frame->first_vtable, frame->first_vtable + frame->vtable_count};
    inlinees[side] = (run){frames[side] + 1, frame->end};
    heads[side] = frames[side] == 0 ? records->functions[side].head : 0;
    checksums[side] = frame->checksum;
    attributes[side] = frame->attributes;
  }
  add_value(records, SPROF_NODE_HEAD, depth, frames, heads);
  add_value(records, SPROF_NODE_CHECKSUM, depth, frames, checksums);
  add_value(records, SPROF_NODE_ATTRIBUTES, depth, frames, attributes);
  add_lines(records, depth, lines);
  add_all(records, SPROF_NODE_VTABLE, depth, vtables);
  uint32_t places[2];
  while (add_next(records, SPROF_NODE_INLINEE, depth, inlinees, places))
    add_inside(records, depth + 1, places);
}

sprof_error *sprof_record_alignment_fill(sprof_record_alignment *records,
                                         const sprof_alignment *alignment,
                                         const uint32_t function[2]) {
  assert(function[SPROF_OLD] != SPROF_NONE || function[SPROF_NEW] != SPROF_NONE);
  run roots[2] = {0};
  for (uint32_t side = 0; side < 2; side++) {
    if (function[side] == SPROF_NONE)
      continue;
    SPROF_TRY(sprof_alignment_decode(alignment, side, function[side], &records->functions[side]));
    roots[side].end = 1;
  }
  records->nodes.count = 0;
  uint32_t places[2];
  if (add_next(records, SPROF_NODE_FUNCTION, 0, roots, places))
    add_inside(records, 1, places);
  if (records->failed)
    return sprof_no_memory();

  sprof_node *nodes = records->nodes.items;
  memcpy(nodes[0].function, function, sizeof nodes[0].function);
  for (size_t i = 1; i < records->nodes.count; i++)
    if (nodes[i].kind == SPROF_NODE_LINE)
      nodes[0].peak = sprof_max(nodes[0].peak, nodes[i].count[SPROF_NEW]);
  return NULL;
}

void sprof_record_alignment_free(sprof_record_alignment *records) {
  sprof_function_destroy(&records->functions[SPROF_OLD]);
  sprof_function_destroy(&records->functions[SPROF_NEW]);
  free(records->nodes.items);
  free(records->targets.items);
}
