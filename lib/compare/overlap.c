/* Measuring the overlap of two profiles. The arithmetic follows LLVM's step by step, so that the
 * last printed digit agrees. */
#include "compare/overlap.h"

#include "base/parallel.h"
#include "model/function/codec.h"
#include "model/summary.h"

#include <math.h>
#include <stdlib.h>

enum { CHUNK = 256 };

static const double epsilon = 5e-6;

/* What one thread has seen. Integers add up in any order. */
typedef struct worker_state {
  sprof_function functions[2];
  sprof_overlap_totals totals;
  SPROF_OWN_CACHE_LINES;
} worker_state;

/* Two functions being compared, of which one may be missing. */
typedef struct comparison {
  const sprof_alignment *join;
  const sprof_function *functions;
  const uint64_t *thresholds;
  sprof_overlap_score score;
  sprof_overlap_tally hot_blocks;
} comparison;

/* Of the line counts of a frame and its inlinees. */
typedef struct statistics {
  uint64_t sum;
  uint64_t max;
  uint64_t hot_count;
} statistics;

static void add(uint64_t *sum, uint64_t more) {
  bool overflowed;
  *sum = sprof_add(*sum, more, &overflowed);
}

static statistics measure(const comparison *pair, uint32_t side, uint32_t frame) {
  const sprof_function *function = &pair->functions[side];
  statistics found = {0};
  uint32_t end = sprof_function_subtree_line_end(function, frame);
  for (uint32_t i = function->frames.items[frame].first_line; i < end; i++) {
    uint64_t count = function->lines.items[i].count;
    add(&found.sum, count);
    found.max = sprof_max(found.max, count);
    found.hot_count += count >= pair->thresholds[side];
  }
  return found;
}

static void tally(sprof_overlap_tally *counts, bool in_base, bool in_test, uint64_t weight) {
  counts->shared += in_base && in_test ? weight : 0;
  counts->base_only += in_base && !in_test ? weight : 0;
  counts->test_only += !in_base && in_test ? weight : 0;
}

/* Counts a line or a whole subtree, and returns what it adds to the difference. */
static inline double count_unit(comparison *pair, uint64_t base, uint64_t test, uint64_t blocks) {
  sprof_overlap_score *score = &pair->score;
  add(&score->shared_samples, sprof_min(base, test));
  add(&score->union_samples, sprof_max(base, test));
  tally(&pair->hot_blocks, base >= pair->thresholds[0], test >= pair->thresholds[1], blocks);
  return 1 - (1 - fabs(sprof_overlap_ratio(base, score->base_samples) -
                       sprof_overlap_ratio(test, score->test_samples)));
}

static double count_one_sided(comparison *pair, uint32_t side, uint64_t samples, uint64_t blocks) {
  add(side ? &pair->score.test_only_samples : &pair->score.base_only_samples, samples);
  return count_unit(pair, side ? 0 : samples, side ? samples : 0, blocks);
}

static double count_subtree(comparison *pair, uint32_t side, uint32_t frame) {
  statistics found = measure(pair, side, frame);
  return count_one_sided(pair, side, found.sum, found.hot_count);
}

static double compare_lines(comparison *pair, const sprof_frame *base, const sprof_frame *test) {
  const sprof_line *left = pair->functions[0].lines.items, *right = pair->functions[1].lines.items;
  uint32_t i = base->first_line, left_end = i + base->line_count;
  uint32_t j = test->first_line, right_end = j + test->line_count;
  double difference = 0;
  while (i < left_end || j < right_end) {
    uint64_t left_key = i < left_end ? sprof_location_key(left[i].location) : 0;
    uint64_t right_key = j < right_end ? sprof_location_key(right[j].location) : 0;
    if (j == right_end || (i < left_end && left_key < right_key))
      difference += count_one_sided(pair, 0, left[i++].count, 1);
    else if (i == left_end || right_key < left_key)
      difference += count_one_sided(pair, 1, right[j++].count, 1);
    else
      difference += count_unit(pair, left[i++].count, right[j++].count, 1);
  }
  return difference;
}

/* Decodes no more than the comparison needs. Unless the join reorders the side's names, they stay
 * its own, since few of them are ever compared. */
static sprof_error *decode(const sprof_alignment *join, uint32_t side, uint32_t index,
                           sprof_function *function) {
  if (join->reorders[side])
    return sprof_alignment_decode(join, side, index, function);
  const sprof_entry *entry = &join->profiles[side]->entries[index];
  sprof_cursor in = sprof_cursor_of((sprof_span){entry->body, entry->body_size}, NULL, 0);
  sprof_decode_body(&in, true, sprof_profile_bounds(join->profiles[side]), entry->flags, function);
  return sprof_cursor_error(&in);
}

static uint32_t joined_name(const sprof_alignment *join, uint32_t side, uint32_t name) {
  return join->reorders[side] ? name : join->name_maps[side][name];
}

static int order_of(const sprof_alignment *join, const sprof_frame *a, const sprof_frame *b) {
  uint64_t left = sprof_location_key(a->site), right = sprof_location_key(b->site);
  if (left == right) {
    left = joined_name(join, 0, a->name);
    right = joined_name(join, 1, b->name);
  }
  return (left > right) - (left < right);
}

/* Returns the similarity of two frames. */
static double compare_frames(comparison *pair, uint32_t base, uint32_t test) {
  const sprof_frame *left = pair->functions[0].frames.items;
  const sprof_frame *right = pair->functions[1].frames.items;
  double difference = compare_lines(pair, &left[base], &right[test]);
  for (uint32_t i = base + 1, j = test + 1; i < left[base].end || j < right[test].end;) {
    int order = (i == left[base].end) - (j == right[test].end);
    if (!order)
      order = order_of(pair->join, &left[i], &right[j]);
    if (order)
      difference += count_subtree(pair, order > 0, order > 0 ? j : i);
    else
      difference += 2 - (2 * compare_frames(pair, i, j));
    i = order <= 0 ? left[i].end : i;
    j = order >= 0 ? right[j].end : j;
  }
  return (2 - difference) / 2;
}

static void add_tally(sprof_overlap_tally *sum, sprof_overlap_tally more) {
  sum->shared += more.shared;
  sum->base_only += more.base_only;
  sum->test_only += more.test_only;
}

static void add_samples(sprof_overlap_score *sum, const sprof_overlap_score *more) {
  add(&sum->base_samples, more->base_samples);
  add(&sum->test_samples, more->test_samples);
  add(&sum->shared_samples, more->shared_samples);
  add(&sum->union_samples, more->union_samples);
  add(&sum->base_only_samples, more->base_only_samples);
  add(&sum->test_only_samples, more->test_only_samples);
}

/* Either index may be SPROF_NONE. The row's similarity is left unweighted. */
static sprof_error *compare_functions(const sprof_overlap *overlap, const uint32_t indexes[2],
                                      worker_state *own) {
  comparison pair = {
      .join = &overlap->join, .functions = own->functions, .thresholds = overlap->thresholds};
  statistics found[2] = {0};
  bool present[2], hot[2];
  for (uint32_t side = 0; side < 2; side++) {
    present[side] = indexes[side] != SPROF_NONE;
    if (present[side]) {
      SPROF_TRY(decode(&overlap->join, side, indexes[side], &own->functions[side]));
      found[side] = measure(&pair, side, 0);
    }
    hot[side] = present[side] && found[side].max >= overlap->thresholds[side];
  }
  pair.score.base_samples = found[0].sum;
  pair.score.test_samples = found[1].sum;
  if (present[0] && present[1])
    pair.score.similarity = compare_frames(&pair, 0, 0);
  else
    count_subtree(&pair, present[1], 0);

  tally(&own->totals.functions, present[0], present[1], 1);
  tally(&own->totals.hot_functions, hot[0], hot[1], 1);
  add_tally(&own->totals.hot_blocks, pair.hot_blocks);
  add_samples(&own->totals.score, &pair.score);
  if (present[1])
    overlap->rows[indexes[1]] = (sprof_overlap_row){pair.score, found[1].max};
  return NULL;
}

typedef struct pass {
  const sprof_overlap *overlap;
  size_t item_count; /* the test profile's functions, and then the base's */
  worker_state workers[SPROF_MAX_THREADS];
} pass;

/* The partners of consecutive functions lie all over the base profile. */
static void prefetch_partners(const sprof_alignment *join, size_t index) {
  enum { AHEAD = 4 };
  if (index + (2 * AHEAD) >= join->profiles[1]->entry_count)
    return;
  const sprof_entry *entries = join->profiles[0]->entries;
  uint32_t soon = join->partners[1][index + AHEAD], later = join->partners[1][index + (2 * AHEAD)];
  if (later != SPROF_NONE)
    sprof_prefetch(&entries[later]);
  if (soon != SPROF_NONE) {
    sprof_prefetch(entries[soon].body);
    sprof_prefetch(entries[soon].body + (entries[soon].body_size / 2));
  }
}

static sprof_error *compare_chunk(void *context, size_t chunk, uint32_t worker) {
  pass *state = context;
  const sprof_alignment *join = &state->overlap->join;
  uint32_t test_count = join->profiles[1]->entry_count;
  if (!worker)
    sprof_progress(state->overlap->options.host, "comparing", chunk * CHUNK, state->item_count);
  for (size_t i = chunk * CHUNK; i < sprof_min((chunk + 1) * CHUNK, state->item_count); i++) {
    prefetch_partners(join, i);
    bool is_test = i < test_count;
    const uint32_t indexes[2] = {is_test ? join->partners[1][i] : (uint32_t)(i - test_count),
                                 is_test ? (uint32_t)i : SPROF_NONE};
    if (is_test || join->partners[0][indexes[0]] == SPROF_NONE)
      SPROF_TRY(compare_functions(state->overlap, indexes, &state->workers[worker]));
  }
  return NULL;
}

static sprof_error *compare_all(sprof_overlap *overlap) {
  pass *state = calloc(1, sizeof *state);
  if (!state)
    return sprof_no_memory();
  const sprof_host *host = overlap->options.host;
  state->overlap = overlap;
  state->item_count = (size_t)overlap->profiles[0]->entry_count + overlap->profiles[1]->entry_count;
  sprof_error *error = sprof_parallel_for(
      sprof_host_threads(host), (state->item_count + CHUNK - 1) / CHUNK, compare_chunk, state);
  sprof_progress(host, "comparing", state->item_count, state->item_count);
  for (size_t i = 0; i < SPROF_COUNT_OF(state->workers); i++) {
    worker_state *own = &state->workers[i];
    add_tally(&overlap->totals.functions, own->totals.functions);
    add_tally(&overlap->totals.hot_functions, own->totals.hot_functions);
    add_tally(&overlap->totals.hot_blocks, own->totals.hot_blocks);
    add_samples(&overlap->totals.score, &own->totals.score);
    sprof_function_destroy(&own->functions[0]);
    sprof_function_destroy(&own->functions[1]);
  }
  free(state);
  return error;
}

/* Now that both sums are known, weighs each function by its share of them. */
static void weigh(sprof_overlap *overlap) {
  sprof_overlap_score *whole = &overlap->totals.score;
  for (uint32_t i = 0; i < overlap->profiles[1]->entry_count; i++) {
    sprof_overlap_score *score = &overlap->rows[i].score;
    double base = sprof_overlap_ratio(score->base_samples, whole->base_samples);
    double test = sprof_overlap_ratio(score->test_samples, whole->test_samples);
    score->similarity =
        fabs(score->similarity) < epsilon ? 0 : score->similarity * (1 - fabs(base - test));
    whole->similarity += score->similarity * ((base / 2) + (test / 2));
  }
  if (fabs(whole->similarity - 1) < epsilon)
    whole->similarity = 1;
}

static sprof_error *compute(sprof_overlap *overlap, const sprof_overlap_options *given) {
  sprof_overlap_options *options = &overlap->options;
  const sprof_profile *base = overlap->profiles[0], *test = overlap->profiles[1];
  SPROF_TRY(sprof_options_copy(options, sizeof *options, given));
  options->base_label = options->base_label ? options->base_label : "base";
  options->test_label = options->test_label ? options->test_label : "test";
  SPROF_TRY(sprof_kinds_check(base, options->base_label, test, options->test_label));
  for (uint32_t side = 0; side < 2; side++) {
    overlap->thresholds[side] = options->hot_count;
    if (options->flags & SPROF_OVERLAP_HOT_COUNT)
      continue;
    const sprof_summary *summary = overlap->profiles[side]->stored_summary;
    if (!summary)
      SPROF_TRY(sprof_profile_fresh_summary(overlap->profiles[side], options->host, &summary));
    overlap->thresholds[side] = sprof_summary_threshold(
        summary, options->hot_cutoff ? options->hot_cutoff : SPROF_CUTOFF_HOT);
  }
  SPROF_TRY(sprof_alignment_build(&overlap->join, base, test, options->host));
  overlap->rows = sprof_allocate(test->entry_count, sizeof *overlap->rows);
  if (!overlap->rows)
    return sprof_no_memory();
  SPROF_TRY(compare_all(overlap));
  weigh(overlap);
  return NULL;
}

sprof_error *sprof_overlap_new(const sprof_profile *base, const sprof_profile *test,
                               const sprof_overlap_options *options, sprof_overlap **out) {
  *out = NULL;
  sprof_overlap *overlap = calloc(1, sizeof *overlap);
  if (!overlap)
    return sprof_no_memory();
  overlap->profiles[0] = sprof_profile_retain(base);
  overlap->profiles[1] = sprof_profile_retain(test);
  sprof_error *error = compute(overlap, options);
  if (error)
    sprof_overlap_free(overlap);
  else
    *out = overlap;
  return error;
}

void sprof_overlap_free(sprof_overlap *overlap) {
  if (!overlap)
    return;
  sprof_alignment_free(&overlap->join);
  sprof_profile_release(overlap->profiles[0]);
  sprof_profile_release(overlap->profiles[1]);
  free(overlap->rows);
  free(overlap);
}

const sprof_overlap_totals *sprof_overlap_total(const sprof_overlap *overlap) {
  return &overlap->totals;
}

const sprof_overlap_score *sprof_overlap_function(const sprof_overlap *overlap, uint32_t index) {
  return index < overlap->profiles[1]->entry_count ? &overlap->rows[index].score : NULL;
}
