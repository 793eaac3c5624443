/* Which functions differ between two profiles, and where. */
#include "base/parallel.h"
#include "base/sort.h"
#include "compare/align_records.h"
#include "model/summary.h"

#include <math.h>
#include <sampleprof/diff.h>
#include <stdlib.h>

struct sprof_diff {
  sprof_profile *given[2]; /* which own the summaries */
  sprof_diff_side sides[2];
  sprof_alignment join;
  SPROF_ARRAY(sprof_change) changes;
  sprof_name *leaves; /* by change */
};

static bool same_location(sprof_location a, sprof_location b) {
  return sprof_location_key(a) == sprof_location_key(b);
}

static bool same_frames(const sprof_frame *a, const sprof_frame *b, size_t count) {
  for (const sprof_frame *end = a + count; a < end; a++, b++)
    if (!same_location(a->site, b->site) || a->name != b->name || a->total != b->total ||
        a->checksum != b->checksum || a->attributes != b->attributes || a->end != b->end)
      return false;
  return true;
}

static bool same_lines(const sprof_function *old_function, const sprof_function *new_function) {
  for (size_t i = 0; i < old_function->lines.count; i++) {
    const sprof_line *a = &old_function->lines.items[i];
    const sprof_line *b = &new_function->lines.items[i];
    if (!same_location(a->location, b->location) || a->count != b->count || a->frame != b->frame ||
        a->target_count != b->target_count)
      return false;
    for (uint32_t t = 0; t < a->target_count; t++) {
      sprof_target left = old_function->targets.items[a->first_target + t];
      sprof_target right = new_function->targets.items[b->first_target + t];
      if (left.name != right.name || left.count != right.count)
        return false;
    }
  }
  return true;
}

/* The frames' runs of vtable counts lie in no particular order. */
static bool same_vtables(const sprof_function *a, const sprof_function *b) {
  for (uint32_t i = 0; a->vtables.count && i < a->frames.count; i++) {
    uint32_t count = a->frames.items[i].vtable_count;
    if (count != b->frames.items[i].vtable_count ||
        (count && memcmp(sprof_function_vtables(a, i), sprof_function_vtables(b, i),
                         count * sizeof(sprof_vtable)) != 0))
      return false;
  }
  return true;
}

static bool same_records(const sprof_function *a, const sprof_function *b) {
  return a->frames.count == b->frames.count && a->lines.count == b->lines.count &&
         a->vtables.count == b->vtables.count &&
         same_frames(a->frames.items, b->frames.items, a->frames.count) && same_lines(a, b) &&
         same_vtables(a, b);
}

enum { BATCH_SIZE = 256 };

typedef struct comparison {
  const sprof_alignment *join;
  bool *is_unchanged; /* by old index */
  sprof_function (*buffers)[2];
} comparison;

static sprof_error *compare_batch(void *context, size_t batch, uint32_t worker) {
  const comparison *work = context;
  const sprof_alignment *join = work->join;
  sprof_function *buffers = work->buffers[worker];
  uint64_t end = sprof_min((batch + 1) * BATCH_SIZE, join->profiles[SPROF_OLD]->entry_count);
  for (uint32_t index = (uint32_t)batch * BATCH_SIZE; index < end; index++) {
    uint32_t partner = join->partners[SPROF_OLD][index];
    if (partner == SPROF_NONE)
      continue;
    const sprof_entry *a = &join->profiles[SPROF_OLD]->entries[index];
    const sprof_entry *b = &join->profiles[SPROF_NEW]->entries[partner];
    if (a->total != b->total || a->head != b->head)
      continue;
    SPROF_TRY(sprof_alignment_decode(join, SPROF_OLD, index, &buffers[SPROF_OLD]));
    SPROF_TRY(sprof_alignment_decode(join, SPROF_NEW, partner, &buffers[SPROF_NEW]));
    work->is_unchanged[index] = same_records(&buffers[SPROF_OLD], &buffers[SPROF_NEW]);
  }
  return NULL;
}

static sprof_error *find_unchanged(const sprof_alignment *join, uint32_t threads,
                                   bool *is_unchanged) {
  comparison work = {join, is_unchanged, sprof_allocate_zeroed(threads, sizeof *work.buffers)};
  if (!work.buffers)
    return sprof_no_memory();
  size_t batches = ((size_t)join->profiles[SPROF_OLD]->entry_count + BATCH_SIZE - 1) / BATCH_SIZE;
  sprof_error *error = sprof_parallel_for(threads, batches, compare_batch, &work);
  for (uint32_t worker = 0; worker < threads; worker++) {
    sprof_function_destroy(&work.buffers[worker][SPROF_OLD]);
    sprof_function_destroy(&work.buffers[worker][SPROF_NEW]);
  }
  free(work.buffers);
  return error;
}

static uint32_t kind_of(const sprof_change *change) {
  if (change->function[SPROF_OLD] == SPROF_NONE)
    return SPROF_CHANGE_APPEARED;
  if (change->function[SPROF_NEW] == SPROF_NONE)
    return SPROF_CHANGE_VANISHED;
  if (change->share[SPROF_NEW] == change->share[SPROF_OLD])
    return SPROF_CHANGE_OTHER;
  return change->share[SPROF_NEW] > change->share[SPROF_OLD] ? SPROF_CHANGE_HEATED
                                                             : SPROF_CHANGE_COOLED;
}

static sprof_change change_of(const sprof_alignment *join, const double wholes[2],
                              uint32_t old_index, uint32_t new_index) {
  sprof_change change = {.function = {old_index, new_index}};
  for (uint32_t side = 0; side < 2; side++) {
    if (change.function[side] != SPROF_NONE)
      change.total[side] = join->profiles[side]->entries[change.function[side]].total;
    change.share[side] = sprof_share(change.total[side], wholes[side]);
  }
  change.kind = kind_of(&change);
  return change;
}

/* A pair whose key sorts larger moves first, as the bits of positive doubles ascend with them. */
static sprof_pair ranked(sprof_change change) {
  double move = fabs(change.share[SPROF_NEW] - change.share[SPROF_OLD]);
  uint64_t bits = 0;
  memcpy(&bits, &move, sizeof bits);
  return (sprof_pair){~bits,
                      (uint64_t)change.function[SPROF_OLD] << 32 | change.function[SPROF_NEW]};
}

/* `ranks` has room for the functions of both sides. */
static bool rank_changes(sprof_diff *diff, const bool *is_unchanged, sprof_pair *ranks) {
  const sprof_alignment *join = &diff->join;
  const double wholes[2] = {(double)sprof_sum_of_totals(join->profiles[SPROF_OLD]),
                            (double)sprof_sum_of_totals(join->profiles[SPROF_NEW])};
  size_t count = 0;
  for (uint32_t i = 0; i < join->profiles[SPROF_NEW]->entry_count; i++) {
    uint32_t partner = join->partners[SPROF_NEW][i];
    if (partner == SPROF_NONE || !is_unchanged[partner])
      ranks[count++] = ranked(change_of(join, wholes, partner, i));
  }
  for (uint32_t i = 0; i < join->profiles[SPROF_OLD]->entry_count; i++)
    if (join->partners[SPROF_OLD][i] == SPROF_NONE)
      ranks[count++] = ranked(change_of(join, wholes, i, SPROF_NONE));
  if (!sprof_sort_pairs(ranks, count) || !SPROF_RESERVE(diff->changes, count))
    return false;
  for (size_t i = 0; i < count; i++)
    diff->changes.items[diff->changes.count++] =
        change_of(join, wholes, (uint32_t)(ranks[i].value >> 32), (uint32_t)ranks[i].value);
  return true;
}

static sprof_error *find_changes(sprof_diff *diff, const sprof_host *host) {
  size_t old_count = diff->join.profiles[SPROF_OLD]->entry_count;
  size_t new_count = diff->join.profiles[SPROF_NEW]->entry_count;
  bool *is_unchanged = sprof_allocate_zeroed(old_count, sizeof *is_unchanged);
  sprof_pair *ranks = sprof_allocate(old_count + new_count, sizeof *ranks);
  sprof_error *error = NULL;
  bool ok = is_unchanged && ranks;
  if (ok)
    error = find_unchanged(&diff->join, sprof_host_threads(host), is_unchanged);
  if (!error && !(ok && rank_changes(diff, is_unchanged, ranks)))
    error = sprof_no_memory();
  free(is_unchanged);
  free(ranks);
  return error;
}

/* Both lists ascend, so only a name that the walk misses, and that may be a GUID's, is looked up.
 */
static uint32_t count_own_symbols(const sprof_profile *profile, const sprof_profile *other) {
  uint32_t count = 0;
  uint32_t at = 0;
  for (uint32_t id = 0; id < profile->symbols.count; id++) {
    sprof_span symbol = sprof_strings_at(&profile->symbols, id);
    int order = -1;
    while (order < 0 && at < other->symbols.count) {
      order = sprof_span_compare(sprof_strings_at(&other->symbols, at), symbol);
      at += order <= 0;
    }
    count += order != 0 && !sprof_profile_lists_symbol(other, sprof_name_from_span(symbol));
  }
  return count;
}

static sprof_error *describe_side(sprof_diff *diff, uint32_t side, const sprof_host *host) {
  const sprof_profile *profile = diff->given[side];
  sprof_u128 samples = sprof_sum_of_totals(profile);
  diff->sides[side] =
      (sprof_diff_side){.summary = profile->stored_summary,
                        .samples = samples > UINT64_MAX ? UINT64_MAX : (uint64_t)samples,
                        .flags = profile->flags,
                        .own_symbol_count = count_own_symbols(profile, diff->given[1 - side])};
  if (profile->stored_summary)
    return NULL;
  return sprof_profile_fresh_summary(profile, host, &diff->sides[side].summary);
}

static uint32_t side_with(const sprof_change *change) {
  return change->function[SPROF_NEW] == SPROF_NONE ? SPROF_OLD : SPROF_NEW;
}

/* Each name is three cache misses away. In loops this tight they overlap, which they would not
 * between the rows that a caller prints. */
static sprof_error *gather_leaves(sprof_diff *diff) {
  const sprof_alignment *join = &diff->join;
  diff->leaves = sprof_allocate(diff->changes.count, sizeof *diff->leaves);
  if (!diff->leaves)
    return sprof_no_memory();
  for (size_t i = 0; i < diff->changes.count; i++) {
    uint32_t side = side_with(&diff->changes.items[i]);
    const sprof_profile *profile = join->profiles[side];
    uint32_t key = profile->entries[diff->changes.items[i].function[side]].key;
    diff->leaves[i].guid = join->name_maps[side][sprof_profile_leaf(profile, key)];
  }
  for (size_t i = 0; i < diff->changes.count; i++)
    diff->leaves[i] = sprof_names_at(&join->names, (uint32_t)diff->leaves[i].guid);
  return NULL;
}

static sprof_error *fill_diff(sprof_diff *diff, const sprof_host *host) {
  SPROF_TRY(sprof_sides_join(&diff->join, diff->given[SPROF_OLD], diff->given[SPROF_NEW], host));
  SPROF_TRY(describe_side(diff, SPROF_OLD, host));
  SPROF_TRY(describe_side(diff, SPROF_NEW, host));
  SPROF_TRY(find_changes(diff, host));
  return gather_leaves(diff);
}

sprof_error *sprof_diff_new(const sprof_profile *old_profile, const sprof_profile *new_profile,
                            const sprof_host *host, sprof_diff **out) {
  sprof_diff *diff = *out = calloc(1, sizeof *diff);
  if (!diff)
    return sprof_no_memory();
  diff->given[SPROF_OLD] = sprof_profile_retain(old_profile);
  diff->given[SPROF_NEW] = sprof_profile_retain(new_profile);
  sprof_error *error = fill_diff(diff, host);
  if (error) {
    sprof_diff_free(diff);
    *out = NULL;
  }
  return error;
}

void sprof_diff_free(sprof_diff *diff) {
  if (!diff)
    return;
  sprof_sides_free(&diff->join);
  sprof_profile_release(diff->given[SPROF_OLD]);
  sprof_profile_release(diff->given[SPROF_NEW]);
  free(diff->changes.items);
  free(diff->leaves);
  free(diff);
}

const sprof_profile *sprof_diff_profile(const sprof_diff *diff, uint32_t side) {
  return diff->join.profiles[side];
}

const sprof_diff_side *sprof_diff_side_of(const sprof_diff *diff, uint32_t side) {
  return &diff->sides[side];
}

size_t sprof_diff_count(const sprof_diff *diff) { return diff->changes.count; }

const sprof_change *sprof_diff_change(const sprof_diff *diff, size_t index) {
  return index < diff->changes.count ? &diff->changes.items[index] : NULL;
}

uint32_t sprof_diff_context_length(const sprof_diff *diff, size_t index) {
  const sprof_change *change = &diff->changes.items[index];
  uint32_t side = side_with(change);
  return sprof_profile_context_length(diff->join.profiles[side], change->function[side]);
}

sprof_context_frame sprof_diff_context_frame(const sprof_diff *diff, size_t index,
                                             uint32_t position) {
  if (position + 1 == sprof_diff_context_length(diff, index)) {
    sprof_prefetch(diff->leaves[sprof_min(index + 1, diff->changes.count - 1)].text);
    return (sprof_context_frame){.name = diff->leaves[index]};
  }
  const sprof_change *change = &diff->changes.items[index];
  uint32_t side = side_with(change);
  sprof_context_frame frame = {0};
  uint32_t name =
      sprof_sides_frame(&diff->join, side, change->function[side], position, &frame.site);
  frame.name = sprof_names_at(&diff->join.names, name);
  return frame;
}

/* Going backwards, a node leads to the one last kept exactly if it is less deep. */
static void keep_differences(sprof_nodes *nodes) {
  size_t kept = nodes->count;
  uint32_t depth = 1;
  for (size_t i = nodes->count; i-- > 0;) {
    sprof_node node = nodes->items[i];
    if (node.depth < depth || node.count[SPROF_OLD] != node.count[SPROF_NEW] ||
        node.present[SPROF_OLD] != node.present[SPROF_NEW]) {
      nodes->items[--kept] = node;
      depth = node.depth;
    }
  }
  nodes->count -= kept;
  memmove(nodes->items, nodes->items + kept, nodes->count * sizeof *nodes->items);
}

sprof_error *sprof_diff_function(const sprof_diff *diff, size_t index, sprof_tree **out) {
  *out = NULL;
  if (index >= diff->changes.count)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "the diff has no change number %zu", index);
  sprof_record_alignment pairing = {0};
  sprof_error *error =
      sprof_record_alignment_fill(&pairing, &diff->join, diff->changes.items[index].function);
  if (!error && !(*out = malloc(sizeof **out)))
    error = sprof_no_memory();
  if (*out) {
    keep_differences(&pairing.nodes);
    **out = (sprof_tree){.nodes = pairing.nodes, .join = &diff->join};
    pairing.nodes.items = NULL;
  }
  sprof_record_alignment_free(&pairing);
  return error;
}
