/* Measuring the overlap of two profiles. The arithmetic follows LLVM's step by step, so that the
 * last printed digit agrees. */
#include "compare/overlap.h"

#include "base/parallel.h"
#include "model/function/codec.h"

#include <math.h>
#include <sampleprof/edit.h>
#include <stdlib.h>

enum { CHUNK = 256 };

static const double epsilon = 5e-6;

/* What one thread has seen. Integers add up in any order. */
typedef struct worker_state {
  sprof_function functions[2];
  sprof_overlap_totals totals;
  SPROF_OWN_CACHE_LINES;
} worker_state;

/* Two functions being compared, of which one may be missing. Sums have room not to overflow, so
 * the loops need not check. */
typedef struct comparison {
  const sprof_function *functions;
  uint64_t thresholds[2];
  double wholes[2]; /* the sums of their line counts, or 1 for none */
  sprof_u128 shared;
  sprof_u128 own[2];     /* the samples at places that the other side lacks */
  uint64_t blocks[2][2]; /* by whether they are hot in the base, and in the test */
} comparison;

static void add(uint64_t *sum, uint64_t more) {
  bool overflowed;
  *sum = sprof_add(*sum, more, &overflowed);
}

static uint64_t clamp(sprof_u128 sum) { return sum > UINT64_MAX ? UINT64_MAX : (uint64_t)sum; }

static sprof_u128 sum_lines(const sprof_function *function, uint64_t *max) {
  sprof_u128 sum = 0;
  uint64_t largest = 0;
  for (size_t i = 0; i < function->lines.count; i++) {
    sum += function->lines.items[i].count;
    largest = sprof_max(largest, function->lines.items[i].count);
  }
  *max = largest;
  return sum;
}

static void tally(sprof_overlap_tally *counts, bool in_base, bool in_test) {
  counts->shared += in_base && in_test;
  counts->base_only += in_base && !in_test;
  counts->test_only += !in_base && in_test;
}

/* Counts a line, or a subtree as so many blocks, and returns what it adds to the difference. */
SPROF_INLINE double count_unit(comparison *pair, uint64_t base, uint64_t test, uint64_t blocks) {
  pair->blocks[base >= pair->thresholds[0]][test >= pair->thresholds[1]] += blocks;
  return 1 - (1 - fabs(((double)base / pair->wholes[0]) - ((double)test / pair->wholes[1])));
}

SPROF_INLINE double count_one_sided(comparison *pair, uint32_t side, uint64_t samples,
                                    uint64_t blocks) {
  pair->own[side] += samples;
  return count_unit(pair, side ? 0 : samples, side ? samples : 0, blocks);
}

/* A frame that only one side has counts, with its inlinees, as one line. */
static double count_subtree(comparison *pair, uint32_t side, uint32_t frame) {
  const sprof_function *function = &pair->functions[side];
  sprof_u128 sum = 0;
  uint64_t hot_count = 0;
  uint32_t end = sprof_function_subtree_line_end(function, frame);
  for (uint32_t i = function->frames.items[frame].first_line; i < end; i++) {
    sum += function->lines.items[i].count;
    hot_count += function->lines.items[i].count >= pair->thresholds[side];
  }
  return count_one_sided(pair, side, clamp(sum), hot_count);
}

static double compare_lines(comparison *pair, const sprof_frame *base, const sprof_frame *test) {
  const sprof_line *left = sprof_frame_lines(&pair->functions[0], base);
  const sprof_line *right = sprof_frame_lines(&pair->functions[1], test);
  const sprof_line *left_end = left + base->line_count, *right_end = right + test->line_count;
  double difference = 0;
  sprof_u128 shared = 0;
  while (left < left_end && right < right_end) {
    if (SPROF_LIKELY(sprof_location_key(left->location) == sprof_location_key(right->location))) {
      shared += sprof_min(left->count, right->count);
      difference += count_unit(pair, left++->count, right++->count, 1);
    } else if (sprof_location_key(left->location) < sprof_location_key(right->location)) {
      difference += count_one_sided(pair, 0, left++->count, 1);
    } else {
      difference += count_one_sided(pair, 1, right++->count, 1);
    }
  }
  while (left < left_end)
    difference += count_one_sided(pair, 0, left++->count, 1);
  while (right < right_end)
    difference += count_one_sided(pair, 1, right++->count, 1);
  pair->shared += shared;
  return difference;
}

/* For each name of the test profile, a number that compares with 2 * id + 1 of a base name as the
 * names do. Lookups miss the cache, and this way only one side needs them. */
static uint32_t *rank_names(const sprof_alignment *alignment) {
  uint32_t base_count = alignment->profiles[0]->names.count;
  uint32_t count = alignment->profiles[1]->names.count;
  const uint32_t *base = alignment->name_maps[0], *test = alignment->name_maps[1];
  uint32_t *ranks = sprof_allocate(count, sizeof *ranks);
  for (uint32_t id = 0, below = 0; ranks && id < count; id++) {
    while (below < base_count && base[below] < test[id])
      below++;
    ranks[id] = (2 * below) + (below < base_count && base[below] == test[id]);
  }
  return ranks;
}

/* Decodes no more than the comparison needs, with names that compare across the sides. */
static sprof_error *decode(const sprof_alignment *alignment, const uint32_t *ranks, uint32_t side,
                           uint32_t index, sprof_function *function) {
  if (alignment->reorders[0] || alignment->reorders[1])
    return sprof_alignment_decode(alignment, side, index, function);
  const sprof_entry *entry = &alignment->profiles[side]->entries[index];
  sprof_cursor in = sprof_cursor_of((sprof_span){entry->body, entry->body_size}, NULL, 0);
  sprof_decode_body(&in, true, sprof_profile_bounds(alignment->profiles[side]), entry->flags,
                    function);
  SPROF_TRY(sprof_cursor_error(&in));
  sprof_frame *frames = function->frames.items;
  for (size_t i = 1; i < function->frames.count; i++)
    frames[i].name = side ? ranks[frames[i].name] : (2 * frames[i].name) + 1;
  return NULL;
}

static int order_of(const sprof_frame *a, const sprof_frame *b) {
  return (sprof_frame_key(a) > sprof_frame_key(b)) - (sprof_frame_key(a) < sprof_frame_key(b));
}

/* Returns the similarity of two frames. */
static double compare_frames(comparison *pair, uint32_t base, uint32_t test) {
  const sprof_frame *left = pair->functions[0].frames.items;
  const sprof_frame *right = pair->functions[1].frames.items;
  double difference = compare_lines(pair, &left[base], &right[test]);
  for (uint32_t i = base + 1, j = test + 1; i < left[base].end || j < right[test].end;) {
    int order = (i == left[base].end) - (j == right[test].end);
    if (!order)
      order = order_of(&left[i], &right[j]);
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
static sprof_error *compare_functions(const sprof_overlap *overlap, const uint32_t *ranks,
                                      const uint32_t indexes[2], worker_state *own) {
  comparison pair = {.functions = own->functions};
  sprof_u128 sums[2] = {0};
  uint64_t maxima[2] = {0};
  bool present[2], hot[2];
  for (uint32_t side = 0; side < 2; side++) {
    present[side] = indexes[side] != SPROF_NONE;
    if (present[side]) {
      SPROF_TRY(decode(&overlap->alignment, ranks, side, indexes[side], &own->functions[side]));
      sums[side] = sum_lines(&own->functions[side], &maxima[side]);
    }
    pair.thresholds[side] = overlap->thresholds[side];
    pair.wholes[side] = (double)sprof_max(clamp(sums[side]), 1);
    hot[side] = present[side] && maxima[side] >= overlap->thresholds[side];
  }
  double similarity = 0;
  if (present[0] && present[1])
    similarity = compare_frames(&pair, 0, 0);
  else
    count_subtree(&pair, present[1], 0);
  sprof_overlap_score score = {.similarity = similarity,
                               .base_samples = clamp(sums[0]),
                               .test_samples = clamp(sums[1]),
                               .shared_samples = clamp(pair.shared),
                               .union_samples = clamp(sums[0] + sums[1] - pair.shared),
                               .base_only_samples = clamp(pair.own[0]),
                               .test_only_samples = clamp(pair.own[1])};

  tally(&own->totals.functions, present[0], present[1]);
  tally(&own->totals.hot_functions, hot[0], hot[1]);
  add_tally(&own->totals.hot_blocks,
            (sprof_overlap_tally){pair.blocks[1][1], pair.blocks[1][0], pair.blocks[0][1]});
  add_samples(&own->totals.score, &score);
  if (present[1])
    overlap->rows[indexes[1]] = (sprof_overlap_row){score, maxima[1]};
  return NULL;
}

typedef struct pass {
  const sprof_overlap *overlap;
  uint32_t *ranks;
  size_t item_count; /* the test profile's functions, and then the base's */
  worker_state workers[SPROF_MAX_THREADS];
} pass;

/* The partners of consecutive functions lie all over the base profile. */
static void prefetch_partners(const sprof_alignment *alignment, size_t index) {
  enum { AHEAD = 4 };
  if (index + (2 * AHEAD) >= alignment->profiles[1]->entry_count)
    return;
  const sprof_entry *entries = alignment->profiles[0]->entries;
  uint32_t soon = alignment->partners[1][index + AHEAD],
           later = alignment->partners[1][index + (2 * AHEAD)];
  if (later != SPROF_NONE)
    sprof_prefetch(&entries[later]);
  if (soon != SPROF_NONE)
    sprof_entry_prefetch(&entries[soon]);
  sprof_entry_prefetch(&alignment->profiles[1]->entries[index + AHEAD]);
}

static sprof_error *compare_chunk(void *context, size_t chunk, uint32_t worker) {
  pass *state = context;
  const sprof_alignment *alignment = &state->overlap->alignment;
  uint32_t test_count = alignment->profiles[1]->entry_count;
  if (!worker)
    sprof_progress(state->overlap->options.host, "comparing", chunk * CHUNK, state->item_count);
  for (size_t i = chunk * CHUNK; i < sprof_min((chunk + 1) * CHUNK, state->item_count); i++) {
    prefetch_partners(alignment, i);
    bool is_test = i < test_count;
    const uint32_t indexes[2] = {is_test ? alignment->partners[1][i] : (uint32_t)(i - test_count),
                                 is_test ? (uint32_t)i : SPROF_NONE};
    if (is_test || alignment->partners[0][indexes[0]] == SPROF_NONE)
      SPROF_TRY(compare_functions(state->overlap, state->ranks, indexes, &state->workers[worker]));
  }
  return NULL;
}

static sprof_error *compare_all(sprof_overlap *overlap) {
  pass *state = calloc(1, sizeof *state);
  if (state)
    state->ranks = rank_names(&overlap->alignment);
  if (!state || !state->ranks) {
    free(state);
    return sprof_no_memory();
  }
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
  free(state->ranks);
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

static sprof_error *find_threshold(const sprof_profile *profile,
                                   const sprof_overlap_options *options, uint64_t *out) {
  uint32_t cutoff = options->hot_cutoff ? options->hot_cutoff : SPROF_CUTOFF_HOT;
  if (options->flags & SPROF_OVERLAP_HOT_COUNT)
    *out = options->hot_count;
  else if (profile->stored_summary)
    *out = sprof_summary_threshold(profile->stored_summary, cutoff);
  else
    return sprof_profile_threshold(
        profile, cutoff,
        options->flags & SPROF_OVERLAP_BY_CONTEXT ? SPROF_WRITE_SUMMARY_BY_CONTEXT : 0,
        options->host, out);
  return NULL;
}

static sprof_error *compute(sprof_overlap *overlap, const sprof_overlap_options *given) {
  sprof_overlap_options *options = &overlap->options;
  const sprof_profile *base = overlap->profiles[0], *test = overlap->profiles[1];
  SPROF_TRY(sprof_options_copy(options, sizeof *options, given));
  SPROF_TRY(sprof_check_flags(
      options->flags, SPROF_OVERLAP_HOT_COUNT | SPROF_OVERLAP_MIN_COUNT | SPROF_OVERLAP_BY_CONTEXT,
      "overlap"));
  options->base_label = options->base_label ? options->base_label : "base";
  options->test_label = options->test_label ? options->test_label : "test";
  SPROF_TRY(sprof_kinds_check(base, options->base_label, test, options->test_label));
  for (uint32_t side = 0; side < 2; side++)
    SPROF_TRY(find_threshold(overlap->profiles[side], options, &overlap->thresholds[side]));
  SPROF_TRY(sprof_alignment_build(&overlap->alignment, base, test, options->host));
  overlap->rows = sprof_allocate(test->entry_count, sizeof *overlap->rows);
  if (!overlap->rows)
    return sprof_no_memory();
  SPROF_TRY(compare_all(overlap));
  weigh(overlap);
  return sprof_overlap_choose_listed(overlap);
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
  sprof_alignment_free(&overlap->alignment);
  sprof_profile_release(overlap->profiles[0]);
  sprof_profile_release(overlap->profiles[1]);
  free(overlap->rows);
  free(overlap->listed.items);
  free(overlap);
}

const sprof_overlap_totals *sprof_overlap_total(const sprof_overlap *overlap) {
  return &overlap->totals;
}

const sprof_overlap_score *sprof_overlap_function(const sprof_overlap *overlap, uint32_t index) {
  return index < overlap->profiles[1]->entry_count ? &overlap->rows[index].score : NULL;
}
