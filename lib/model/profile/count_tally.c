/* A summary needs the counts in descending order, but only near its cutoffs. Small counts are
 * tallied by value. The rest are spread over bands of similar size, and a band is sorted only if a
 * cutoff falls inside it. */
#include "model/profile/count_tally.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "format/context.h"
#include "model/profile/stored_summary.h"

#include <stdlib.h>

enum { SMALL = 1 << 13, MILLION = 1000000 };

static const uint32_t cutoffs[] = {10000,  100000, 200000, 300000, 400000, 500000, 600000, 700000,
                                   800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999};

/* What one worker has counted. */
typedef struct share {
  uint32_t small[2 * SMALL]; /* the upper half takes the large counts, to spare a branch */
  SPROF_ARRAY(uint64_t) large;
  uint64_t max_head;
  uint64_t function_count;
  uint64_t *used;
  SPROF_OWN_CACHE_LINES;
} share;

struct sprof_tally {
  uint32_t threads;
  uint32_t name_count;
  share shares[];
};

sprof_tally *sprof_tally_new(uint32_t threads, uint32_t name_count) {
  sprof_tally *tally = calloc(1, sizeof *tally + threads * sizeof(share));
  if (!tally)
    return NULL;
  tally->threads = threads;
  tally->name_count = name_count;
  for (uint32_t i = 0; i < threads; i++) {
    tally->shares[i].used = sprof_bits_new(name_count);
    if (!tally->shares[i].used) {
      sprof_tally_free(tally);
      return NULL;
    }
  }
  return tally;
}

void sprof_tally_free(sprof_tally *tally) {
  for (uint32_t i = 0; tally && i < tally->threads; i++) {
    free(tally->shares[i].large.items);
    free(tally->shares[i].used);
  }
  free(tally);
}

static void count_lines(share *self, const sprof_line *lines, uint32_t first, uint32_t end) {
  uint64_t *large = self->large.items + self->large.count;
  for (uint32_t i = first; i < end; i++) {
    uint64_t count = lines[i].count;
    size_t is_large = count >= SMALL;
    self->small[count % SMALL + is_large * SMALL]++;
    *large = count;
    large += is_large;
  }
  self->large.count = (size_t)(large - self->large.items);
}

sprof_error *sprof_tally_count(sprof_tally *tally, uint32_t worker,
                               const sprof_function *function) {
  assert(worker < tally->threads);
  share *self = &tally->shares[worker];
  if (!SPROF_RESERVE(self->large, function->lines.count + 1))
    return sprof_no_memory();
  self->function_count++;
  self->max_head = sprof_max(self->max_head, function->head);
  /* An inlinee that is also in its callee's own profile is counted there. */
  uint32_t first = 0;
  const sprof_frame *frames = function->frames.items;
  for (uint32_t i = 1; i < function->frames.count; i++) {
    if (SPROF_UNLIKELY(frames[i].attributes & SPROF_ATTRIBUTE_DUPLICATED)) {
      count_lines(self, function->lines.items, first, frames[i].first_line);
      first = sprof_function_subtree_line_end(function, i);
      i = frames[i].end - 1;
    }
  }
  count_lines(self, function->lines.items, first, (uint32_t)function->lines.count);
  return NULL;
}

void sprof_tally_note_names(sprof_tally *tally, uint32_t worker, const sprof_function *function) {
  uint64_t *used = tally->shares[worker].used;
  for (size_t i = 1, count = function->frames.count; i < count; i++)
    sprof_bits_add(used, function->frames.items[i].name);
  for (size_t i = 0, count = function->targets.count; i < count; i++)
    sprof_bits_add(used, function->targets.items[i].name);
  for (size_t i = 0, count = function->vtables.count; i < count; i++)
    sprof_bits_add(used, function->vtables.items[i].name);
}

sprof_error *sprof_tally_add(sprof_tally *tally, uint32_t worker, const sprof_function *function) {
  sprof_tally_note_names(tally, worker, function);
  return sprof_tally_count(tally, worker, function);
}

enum { KEYS_PER_TASK = 1 << 15 };

typedef struct noting {
  sprof_tally *tally;
  const sprof_profile *profile;
} noting;

static sprof_error *note_keys(void *context, size_t task, uint32_t worker) {
  const sprof_profile *profile = ((const noting *)context)->profile;
  uint64_t *used = ((const noting *)context)->tally->shares[worker].used;
  uint32_t end = (uint32_t)sprof_min((task + 1) * KEYS_PER_TASK, profile->contexts.count);
  for (uint32_t key = (uint32_t)task * KEYS_PER_TASK; key < end; key++) {
    if (profile->entry_of_key[key] == SPROF_NONE)
      continue;
    sprof_span frames = sprof_strings_at(&profile->contexts, key);
    for (uint32_t k = 0; k < sprof_context_length(frames); k++)
      sprof_bits_add(used, sprof_context_name(frames, k));
  }
  return NULL;
}

uint64_t *sprof_tally_used_names(sprof_tally *tally, const sprof_profile *profile, bool *all) {
  uint64_t *used = tally->shares[0].used;
  bool by_context = sprof_profile_has_contexts(profile);
  for (uint32_t i = 0; !by_context && i < profile->entry_count; i++)
    sprof_bits_add(used, profile->entries[i].key);
  if (by_context)
    (void)sprof_parallel_for(tally->threads, profile->contexts.count / KEYS_PER_TASK + 1, note_keys,
                             &(noting){tally, profile});
  size_t count = 0;
  for (size_t word = 0; word < sprof_bits_words(tally->name_count); word++) {
    for (uint32_t i = 1; i < tally->threads; i++)
      used[word] |= tally->shares[i].used[word];
    count += (size_t)__builtin_popcountll(used[word]);
  }
  *all = count == tally->name_count &&
         (!by_context || profile->contexts.count == profile->entry_count);
  return used;
}

typedef struct band {
  sprof_u128 sum;
  size_t count;
  size_t end; /* in the array of all large counts */
} band;

/* LLVM's walk from the largest count down. Its sums wrap at 2^64, and so do these. */
typedef struct descent {
  sprof_summary *summary;
  sprof_cutoff *entries;
  size_t done;
  uint64_t sum;
  uint64_t seen;
  uint64_t last;
  uint64_t wanted;
} descent;

/* Fills in the cutoffs that the sum has reached, or with `all` the rest too. */
static void emit_reached(descent *self, bool all) {
  for (; self->done < SPROF_COUNT_OF(cutoffs); self->done++) {
    self->wanted = (uint64_t)((sprof_u128)self->summary->total * cutoffs[self->done] / MILLION);
    if (self->sum < self->wanted && !all)
      return;
    self->entries[self->done] = (sprof_cutoff){cutoffs[self->done], self->last, self->seen};
  }
  self->wanted = UINT64_MAX;
}

static void take(descent *self, uint64_t count, uint64_t times) {
  self->last = count;
  self->sum += count * times;
  self->seen += times;
  if (self->sum >= self->wanted)
    emit_reached(self, false);
}

static bool descend_band(descent *self, const band *range, const uint64_t *large) {
  if (self->sum + range->sum < self->wanted) {
    self->sum += (uint64_t)range->sum;
    self->seen += range->count;
    return true;
  }
  sprof_pair *pairs = sprof_allocate(range->count, sizeof *pairs);
  for (size_t i = 0; pairs && i < range->count; i++)
    pairs[i].key = ~large[range->end - range->count + i];
  bool sorted = pairs && sprof_sort_pairs(pairs, range->count);
  for (size_t i = 0, next; sorted && i < range->count; i = next) {
    for (next = i + 1; next < range->count && pairs[next].key == pairs[i].key;)
      next++;
    take(self, ~pairs[i].key, next - i);
  }
  free(pairs);
  return sorted;
}

/* Fills in the totals, and returns the large counts by band, or NULL without memory. */
static uint64_t *add_up(sprof_tally *tally, band *bands, sprof_summary *summary) {
  for (uint32_t t = 0; t < tally->threads; t++) {
    const share *one = &tally->shares[t];
    summary->function_count += one->function_count;
    summary->max_head = sprof_max(summary->max_head, one->max_head);
    for (uint64_t count = 0; one->function_count && count < SMALL; count++) {
      summary->total += count * one->small[count];
      summary->count_count += one->small[count];
      summary->max_count = sprof_max(summary->max_count, one->small[count] ? count : 0);
    }
    for (size_t i = 0; i < one->large.count; i++) {
      band *range = &bands[sprof_band_of(one->large.items[i])];
      range->sum += one->large.items[i];
      range->count++;
      summary->max_count = sprof_max(summary->max_count, one->large.items[i]);
    }
  }
  size_t count = 0;
  for (size_t b = 0; b < SPROF_BANDS; b++) {
    bands[b].end = count;
    count += bands[b].count;
    summary->total += (uint64_t)bands[b].sum;
  }
  summary->count_count += count;
  uint64_t *large = sprof_allocate(count, sizeof *large);
  for (uint32_t t = 0; large && t < tally->threads; t++) {
    const share *one = &tally->shares[t];
    for (size_t i = 0; i < one->large.count; i++)
      large[bands[sprof_band_of(one->large.items[i])].end++] = one->large.items[i];
  }
  return large;
}

sprof_error *sprof_tally_summary(sprof_tally *tally, sprof_summary **out) {
  descent self = {0};
  self.summary = sprof_summary_new(SPROF_COUNT_OF(cutoffs), &self.entries);
  band *bands = calloc(SPROF_BANDS, sizeof *bands);
  uint64_t *large = self.summary && bands ? add_up(tally, bands, self.summary) : NULL;
  bool fits = large;
  if (fits)
    emit_reached(&self, false);
  for (size_t b = SPROF_BANDS; fits && b--;)
    fits = !bands[b].count || descend_band(&self, &bands[b], large);
  for (uint64_t count = SMALL; fits && count--;) {
    uint64_t times = 0;
    for (uint32_t t = 0; t < tally->threads; t++)
      times += tally->shares[t].small[count];
    if (times)
      take(&self, count, times);
  }
  if (fits)
    emit_reached(&self, true);
  else
    free(self.summary);
  free(bands);
  free(large);
  *out = fits ? self.summary : NULL;
  return fits ? NULL : sprof_no_memory();
}

sprof_error *sprof_tally_begin(const sprof_profile *profile, uint32_t threads, sprof_tally **out) {
  bool wanted = !sprof_profile_has_contexts(profile);
  *out = wanted ? sprof_tally_new(threads, profile->names.count) : NULL;
  return wanted && !*out ? sprof_no_memory() : NULL;
}

sprof_error *sprof_tally_keep(sprof_tally *tally, sprof_profile *profile) {
  sprof_summary *summary;
  SPROF_TRY(sprof_tally_summary(tally, &summary));
  atomic_store(&profile->computed_summary, summary);
  sprof_tally_used_names(tally, profile, &profile->all_names_used);
  return NULL;
}
