/* Sealing a profile: its entries go hottest first, and then by key. */
#include "base/parallel.h"
#include "base/sort.h"
#include "model/profile/profile.h"

#include <stdlib.h>

static bool in_function_order(const sprof_entry *entries, uint32_t count) {
  bool ordered = true;
  for (uint32_t i = 1; i < count && ordered; i++)
    ordered = entries[i - 1].total != entries[i].total ? entries[i - 1].total > entries[i].total
                                                       : entries[i - 1].key < entries[i].key;
  return ordered;
}

typedef struct job {
  sprof_profile *profile;
  sprof_pair *pairs; /* their values are the old places of the entries, in the new order */
  sprof_entry *sorted;
} job;

static sprof_error *move_entries(void *context, size_t first, size_t end) {
  enum { AHEAD = 16 };
  const job *self = context;
  const sprof_entry *entries = self->profile->entries;
  for (size_t i = first; i < end; i++) {
    const sprof_entry *soon = &entries[self->pairs[sprof_min(i + AHEAD, end - 1)].value];
    sprof_prefetch(soon);
    sprof_prefetch(&soon->flags);
    self->sorted[i] = entries[self->pairs[i].value];
    self->profile->entry_of_key[self->sorted[i].key] = (uint32_t)i;
  }
  return NULL;
}

/* Laid out by key first, the entries need only a stable sort by total. Totals are skewed, so that a
 * radix sort would pass over most of them several times to no effect; they go into bands first. */
static void sort_entries(job *self, uint32_t *places, uint32_t threads) {
  enum { GRAIN = 1 << 15, AHEAD = 32 };
  sprof_profile *profile = self->profile;
  for (uint32_t i = 0; i < profile->entry_count; i++)
    places[sprof_band_of(profile->entries[i].total)]++;
  for (uint32_t band = SPROF_BANDS, start = 0; band--;) {
    start += places[band];
    places[band] = start - places[band];
  }
  for (uint32_t key = 0, count = sprof_profile_keys(profile)->count; key < count; key++) {
    uint32_t soon = profile->entry_of_key[sprof_min(key + AHEAD, count - 1)];
    sprof_prefetch(&profile->entries[soon == SPROF_NONE ? 0 : soon].total);
    uint32_t index = profile->entry_of_key[key];
    if (index != SPROF_NONE) {
      uint64_t total = profile->entries[index].total;
      self->pairs[places[sprof_band_of(total)]++] = (sprof_pair){~total, index};
    }
  }
  assert(places[0] == profile->entry_count && "no two entries have one key");
  for (uint32_t band = SPROF_BANDS, start = 0; band-- > SPROF_EXACT_BANDS; start = places[band])
    if (places[band] - start > 1)
      sprof_sort_pairs_with(self->pairs + start, (sprof_pair *)self->sorted, places[band] - start);
  (void)sprof_parallel_ranges(threads, profile->entry_count, GRAIN, move_entries, self);
  sprof_pool_discard(&profile->pool, profile->entries);
  profile->entries = self->sorted;
}

sprof_error *sprof_profile_seal(sprof_profile *profile, uint32_t threads) {
  uint32_t key_count = sprof_profile_keys(profile)->count;
  uint32_t count = profile->entry_count;
  profile->entry_of_key = sprof_pool_allocate(&profile->pool, key_count, sizeof(uint32_t));
  if (!profile->entry_of_key)
    return sprof_no_memory();
  memset(profile->entry_of_key, 0xff, key_count * sizeof(uint32_t));
  for (uint32_t i = 0; i < count; i++) {
    assert(profile->entries[i].key < key_count);
    profile->entry_of_key[profile->entries[i].key] = i;
  }
  if (in_function_order(profile->entries, count))
    return NULL;
  job self = {profile, sprof_allocate(count, sizeof *self.pairs),
              sprof_pool_allocate(&profile->pool, count, sizeof *self.sorted)};
  uint32_t *places = calloc(SPROF_BANDS, sizeof *places);
  bool fits = self.pairs && self.sorted && places;
  if (fits)
    sort_entries(&self, places, threads);
  free(places);
  free(self.pairs);
  return fits ? NULL : sprof_no_memory();
}
