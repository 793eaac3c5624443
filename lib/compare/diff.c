/* Which functions differ between two profiles, and where. */
#include "base/parallel.h"
#include "base/sort.h"
#include "compare/align_records.h"
#include "compare/now_inlined.h"
#include "model/summary.h"

#include <assert.h>
#include <math.h>
#include <sampleprof/diff.h>
#include <stdlib.h>

struct sprof_diff {
  sprof_profile *given[2]; /* which own the summaries */
  sprof_diff_side sides[2];
  sprof_alignment alignment;
  SPROF_ARRAY(sprof_change) changes;
  sprof_name *leaves; /* by change */
  double wholes[2];   /* the sums of the totals that are compared */
  bool by_shares;
  double tolerance; /* how far a share may move, with `by_shares` */
};

static bool has_moved(const sprof_diff *diff, const uint64_t counts[2]) {
  return fabs(sprof_share(counts[SPROF_NEW], diff->wholes[SPROF_NEW]) -
              sprof_share(counts[SPROF_OLD], diff->wholes[SPROF_OLD])) > diff->tolerance;
}

static bool node_differs(const sprof_diff *diff, const sprof_node *node) {
  if (diff->by_shares && node->kind < SPROF_NODE_CHECKSUM)
    return has_moved(diff, node->count);
  return node->count[SPROF_OLD] != node->count[SPROF_NEW] ||
         node->present[SPROF_OLD] != node->present[SPROF_NEW];
}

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

static_assert(sizeof(sprof_vtable) == 24, "without padding, memcmp compares the fields");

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
  const sprof_diff *diff;
  bool *is_unchanged; /* by old index */
  struct {
    sprof_record_alignment records;
    SPROF_OWN_CACHE_LINES;
  } *workers;
} comparison;

/* Whether neither side has enough of the function for a move to count. */
static bool is_negligible(const sprof_diff *diff, const uint64_t totals[2]) {
  return sprof_share(totals[SPROF_OLD], diff->wholes[SPROF_OLD]) < diff->tolerance &&
         sprof_share(totals[SPROF_NEW], diff->wholes[SPROF_NEW]) < diff->tolerance;
}

static sprof_error *compare_shares(const sprof_diff *diff, const uint32_t function[2],
                                   const uint64_t totals[2], sprof_record_alignment *records,
                                   bool *same) {
  *same = !has_moved(diff, totals);
  if (!*same || is_negligible(diff, totals))
    return NULL;
  SPROF_TRY(sprof_record_alignment_fill(records, &diff->alignment, function));
  for (size_t i = 0; *same && i < records->nodes.count; i++)
    *same = !node_differs(diff, &records->nodes.items[i]);
  return NULL;
}

static sprof_error *compare_pair(const sprof_diff *diff, const uint32_t function[2],
                                 sprof_record_alignment *records, bool *same) {
  const sprof_alignment *alignment = &diff->alignment;
  const sprof_entry *a = &alignment->profiles[SPROF_OLD]->entries[function[SPROF_OLD]];
  const sprof_entry *b = &alignment->profiles[SPROF_NEW]->entries[function[SPROF_NEW]];
  if (diff->by_shares)
    return compare_shares(diff, function, (uint64_t[]){a->total, b->total}, records, same);
  if (a->total != b->total || a->head != b->head)
    return NULL;
  for (uint32_t side = 0; side < 2; side++)
    SPROF_TRY(sprof_alignment_decode(alignment, side, function[side], &records->functions[side]));
  *same = same_records(&records->functions[SPROF_OLD], &records->functions[SPROF_NEW]);
  return NULL;
}

static sprof_error *compare_batch(void *context, size_t batch, uint32_t worker) {
  const comparison *work = context;
  const sprof_alignment *alignment = &work->diff->alignment;
  uint64_t end = sprof_min((batch + 1) * BATCH_SIZE, alignment->profiles[SPROF_OLD]->entry_count);
  for (uint32_t index = (uint32_t)batch * BATCH_SIZE; index < end; index++) {
    const uint32_t function[2] = {index, alignment->partners[SPROF_OLD][index]};
    if (function[SPROF_NEW] != SPROF_NONE)
      SPROF_TRY(compare_pair(work->diff, function, &work->workers[worker].records,
                             &work->is_unchanged[index]));
  }
  return NULL;
}

static sprof_error *find_unchanged(const sprof_diff *diff, uint32_t threads, bool *is_unchanged) {
  comparison work = {diff, is_unchanged, sprof_allocate_zeroed(threads, sizeof *work.workers)};
  if (!work.workers)
    return sprof_no_memory();
  size_t count = diff->alignment.profiles[SPROF_OLD]->entry_count;
  sprof_error *error =
      sprof_parallel_for(threads, (count + BATCH_SIZE - 1) / BATCH_SIZE, compare_batch, &work);
  for (uint32_t worker = 0; worker < threads; worker++)
    sprof_record_alignment_free(&work.workers[worker].records);
  free(work.workers);
  return error;
}

static uint32_t kind_of(const sprof_diff *diff, const sprof_change *change) {
  if (change->function[SPROF_OLD] == SPROF_NONE)
    return SPROF_CHANGE_APPEARED;
  if (change->function[SPROF_NEW] == SPROF_NONE)
    return SPROF_CHANGE_VANISHED;
  if (!has_moved(diff, change->total))
    return SPROF_CHANGE_OTHER;
  return change->share[SPROF_NEW] > change->share[SPROF_OLD] ? SPROF_CHANGE_HEATED
                                                             : SPROF_CHANGE_COOLED;
}

static sprof_change change_of(const sprof_diff *diff, uint32_t old_index, uint32_t new_index) {
  sprof_change change = {.function = {old_index, new_index}};
  for (uint32_t side = 0; side < 2; side++) {
    if (change.function[side] != SPROF_NONE)
      change.total[side] = diff->alignment.profiles[side]->entries[change.function[side]].total;
    change.share[side] = sprof_share(change.total[side], diff->wholes[side]);
  }
  change.kind = kind_of(diff, &change);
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

/* Stores the rank of a function that differs, unless it is on one side and too small to count.
 * Returns how many it stored. */
static size_t rank(const sprof_diff *diff, uint32_t old_index, uint32_t new_index,
                   sprof_pair *out) {
  sprof_change change = change_of(diff, old_index, new_index);
  *out = ranked(change);
  return !diff->by_shares || (old_index != SPROF_NONE && new_index != SPROF_NONE) ||
         has_moved(diff, change.total);
}

/* `ranks` has room for the functions of both sides. */
static bool rank_changes(sprof_diff *diff, const bool *is_unchanged, sprof_pair *ranks) {
  const sprof_alignment *alignment = &diff->alignment;
  size_t count = 0;
  for (uint32_t i = 0; i < alignment->profiles[SPROF_NEW]->entry_count; i++) {
    uint32_t partner = alignment->partners[SPROF_NEW][i];
    if (partner == SPROF_NONE || !is_unchanged[partner])
      count += rank(diff, partner, i, &ranks[count]);
  }
  for (uint32_t i = 0; i < alignment->profiles[SPROF_OLD]->entry_count; i++)
    if (alignment->partners[SPROF_OLD][i] == SPROF_NONE)
      count += rank(diff, i, SPROF_NONE, &ranks[count]);
  if (!sprof_sort_pairs(ranks, count) || !SPROF_RESERVE(diff->changes, count))
    return false;
  for (size_t i = 0; i < count; i++)
    diff->changes.items[diff->changes.count++] =
        change_of(diff, (uint32_t)(ranks[i].value >> 32), (uint32_t)ranks[i].value);
  return true;
}

static sprof_error *find_changes(sprof_diff *diff, const sprof_host *host) {
  size_t old_count = diff->alignment.profiles[SPROF_OLD]->entry_count;
  size_t new_count = diff->alignment.profiles[SPROF_NEW]->entry_count;
  bool *is_unchanged = sprof_allocate_zeroed(old_count, sizeof *is_unchanged);
  sprof_pair *ranks = sprof_allocate(old_count + new_count, sizeof *ranks);
  sprof_error *error = NULL;
  bool ok = is_unchanged && ranks;
  if (ok)
    error = find_unchanged(diff, sprof_host_threads(host), is_unchanged);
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
  diff->sides[side] =
      (sprof_diff_side){.summary = profile->stored_summary,
                        .samples = sprof_profile_total_samples(profile),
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
  const sprof_alignment *alignment = &diff->alignment;
  diff->leaves = sprof_allocate(diff->changes.count, sizeof *diff->leaves);
  if (!diff->leaves)
    return sprof_no_memory();
  for (size_t i = 0; i < diff->changes.count; i++) {
    uint32_t side = side_with(&diff->changes.items[i]);
    const sprof_profile *profile = alignment->profiles[side];
    uint32_t key = profile->entries[diff->changes.items[i].function[side]].key;
    diff->leaves[i].guid = alignment->name_maps[side][sprof_profile_leaf(profile, key)];
  }
  for (size_t i = 0; i < diff->changes.count; i++)
    diff->leaves[i] = sprof_alignment_name(alignment, (uint32_t)diff->leaves[i].guid);
  return NULL;
}

/* Scaling a profile moves each count by up to half a sample, and that is no difference. */
static void set_tolerance(sprof_diff *diff, const sprof_diff_options *options) {
  for (uint32_t side = 0; side < 2; side++)
    diff->wholes[side] = (double)sprof_sum_of_totals(diff->alignment.profiles[side]);
  diff->by_shares = options->flags & SPROF_DIFF_SHARES || options->threshold > 0;
  double smaller = fmin(diff->wholes[SPROF_OLD], diff->wholes[SPROF_NEW]);
  if (diff->by_shares)
    diff->tolerance = fmax(options->threshold, 0.99 * sprof_share(1, smaller));
}

static sprof_error *fill_diff(sprof_diff *diff, const sprof_diff_options *options) {
  const sprof_host *host = options->host;
  SPROF_TRY(
      sprof_sides_align(&diff->alignment, diff->given[SPROF_OLD], diff->given[SPROF_NEW], host));
  SPROF_TRY(describe_side(diff, SPROF_OLD, host));
  SPROF_TRY(describe_side(diff, SPROF_NEW, host));
  set_tolerance(diff, options);
  SPROF_TRY(find_changes(diff, host));
  SPROF_TRY(
      sprof_find_now_inlined(&diff->alignment, host, diff->changes.items, diff->changes.count));
  return gather_leaves(diff);
}

sprof_error *sprof_diff_new(const sprof_profile *old_profile, const sprof_profile *new_profile,
                            const sprof_host *host, sprof_diff **out) {
  sprof_diff_options options = {.size = sizeof options, .host = host};
  return sprof_diff_compare(old_profile, new_profile, &options, out);
}

sprof_error *sprof_diff_compare(const sprof_profile *old_profile, const sprof_profile *new_profile,
                                const sprof_diff_options *options, sprof_diff **out) {
  *out = NULL;
  sprof_diff_options own;
  SPROF_TRY(sprof_options_copy(&own, sizeof own, options));
  SPROF_TRY(sprof_check_flags(own.flags, SPROF_DIFF_SHARES, "diff"));
  if (!(own.threshold >= 0 && own.threshold <= 1))
    return sprof_fail(SPROF_ERROR_ARGUMENT, "the threshold, %g%%, is not from 0 to 100%%",
                      100 * own.threshold);
  sprof_diff *diff = *out = calloc(1, sizeof *diff);
  if (!diff)
    return sprof_no_memory();
  diff->given[SPROF_OLD] = sprof_profile_retain(old_profile);
  diff->given[SPROF_NEW] = sprof_profile_retain(new_profile);
  sprof_error *error = fill_diff(diff, &own);
  if (error) {
    sprof_diff_free(diff);
    *out = NULL;
  }
  return error;
}

void sprof_diff_free(sprof_diff *diff) {
  if (!diff)
    return;
  sprof_sides_free(&diff->alignment);
  sprof_profile_release(diff->given[SPROF_OLD]);
  sprof_profile_release(diff->given[SPROF_NEW]);
  free(diff->changes.items);
  free(diff->leaves);
  free(diff);
}

static bool threshold_moved(const sprof_diff *diff, uint32_t cutoff) {
  return sprof_summary_threshold(diff->sides[SPROF_OLD].summary, cutoff) !=
         sprof_summary_threshold(diff->sides[SPROF_NEW].summary, cutoff);
}

bool sprof_diff_differs(const sprof_diff *diff) {
  const sprof_diff_side *before = &diff->sides[SPROF_OLD], *after = &diff->sides[SPROF_NEW];
  if (diff->changes.count || before->flags != after->flags)
    return true;
  return !diff->by_shares &&
         (before->own_symbol_count || after->own_symbol_count ||
          threshold_moved(diff, SPROF_CUTOFF_HOT) || threshold_moved(diff, SPROF_CUTOFF_COLD));
}

const sprof_profile *sprof_diff_profile(const sprof_diff *diff, uint32_t side) {
  return side <= SPROF_NEW ? diff->alignment.profiles[side] : NULL;
}

const sprof_diff_side *sprof_diff_side_of(const sprof_diff *diff, uint32_t side) {
  return side <= SPROF_NEW ? &diff->sides[side] : NULL;
}

size_t sprof_diff_count(const sprof_diff *diff) { return diff->changes.count; }

const sprof_change *sprof_diff_change(const sprof_diff *diff, size_t index) {
  return index < diff->changes.count ? &diff->changes.items[index] : NULL;
}

uint32_t sprof_diff_context_length(const sprof_diff *diff, size_t index) {
  if (index >= diff->changes.count)
    return 0;
  const sprof_change *change = &diff->changes.items[index];
  uint32_t side = side_with(change);
  return sprof_profile_context_length(diff->alignment.profiles[side], change->function[side]);
}

sprof_context_frame sprof_diff_context_frame(const sprof_diff *diff, size_t index,
                                             uint32_t position) {
  uint32_t length = sprof_diff_context_length(diff, index);
  if (position >= length)
    return (sprof_context_frame){0};
  if (position + 1 == length) {
    sprof_prefetch(diff->leaves[sprof_min(index + 1, diff->changes.count - 1)].text);
    return (sprof_context_frame){.name = diff->leaves[index]};
  }
  const sprof_change *change = &diff->changes.items[index];
  uint32_t side = side_with(change);
  sprof_context_frame frame = {0};
  uint32_t name =
      sprof_alignment_frame(&diff->alignment, side, change->function[side], position, &frame.site);
  frame.name = sprof_alignment_name(&diff->alignment, name);
  return frame;
}

/* Going backwards, a node leads to the one last kept exactly if it is less deep. */
static void keep_differences(const sprof_diff *diff, sprof_nodes *nodes) {
  size_t kept = nodes->count;
  uint32_t depth = 1;
  for (size_t i = nodes->count; i-- > 0;) {
    sprof_node node = nodes->items[i];
    if (node.depth < depth || node_differs(diff, &node)) {
      nodes->items[--kept] = node;
      depth = node.depth;
    }
  }
  assert(kept < nodes->count); /* the function itself stays */
  nodes->count -= kept;
  memmove(nodes->items, nodes->items + kept, nodes->count * sizeof *nodes->items);
}

sprof_error *sprof_diff_function(const sprof_diff *diff, size_t index, sprof_tree **out) {
  *out = NULL;
  if (index >= diff->changes.count)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "the diff has no change number %zu", index);
  sprof_record_alignment records = {0};
  sprof_error *error =
      sprof_record_alignment_fill(&records, &diff->alignment, diff->changes.items[index].function);
  if (!error && !(*out = malloc(sizeof **out)))
    error = sprof_no_memory();
  if (*out) {
    keep_differences(diff, &records.nodes);
    **out = (sprof_tree){.nodes = records.nodes, .alignment = &diff->alignment};
    records.nodes.items = NULL;
  }
  sprof_record_alignment_free(&records);
  return error;
}
