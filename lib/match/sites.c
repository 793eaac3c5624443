/* A sorted set of lines and calls, and gathering a profile's records into one. */
#include "match/sites.h"

#include "format/context.h"
#include "model/combine/each_function.h"

#include <stdlib.h>

sprof_location sprof_location_for_ir(const sprof_profile *profile, sprof_location location) {
  if (profile->flags & SPROF_PROFILE_PROBE)
    location.discriminator = 0;
  else if (profile->flags & SPROF_PROFILE_FS)
    location.discriminator &= SPROF_BASE_DISCRIMINATOR_MASK;
  return location;
}

static void swap_halves(sprof_sites *sites) {
  for (size_t i = 0; i < sites->pairs.count; i++)
    sites->pairs.items[i] = (sprof_pair){sites->pairs.items[i].value, sites->pairs.items[i].key};
}

sprof_error *sprof_sites_sort(sprof_sites *sites) {
  sprof_pair *pairs = sites->pairs.items;
  for (int pass = 0; pass < 2; pass++) { /* the sort is stable */
    swap_halves(sites);
    if (sites->failed || !sprof_sort_pairs(pairs, sites->pairs.count))
      return sprof_no_memory();
  }
  size_t kept = 0;
  for (size_t i = 0; i < sites->pairs.count; i++)
    if (!kept || pairs[i].key != pairs[kept - 1].key || pairs[i].value != pairs[kept - 1].value)
      pairs[kept++] = pairs[i];
  sites->pairs.count = kept;
  return NULL;
}

void sprof_sites_free(sprof_sites *sites) { free(sites->pairs.items); }

static size_t count_below(const sprof_sites *sites, uint64_t key, uint64_t value) {
  size_t low = 0, high = sites->pairs.count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    sprof_pair pair = sites->pairs.items[middle];
    if (pair.key < key || (pair.key == key && pair.value < value))
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

sprof_site_run sprof_sites_between(const sprof_sites *sites, uint64_t first, uint64_t last) {
  if (!sites->pairs.count)
    return (sprof_site_run){0};
  return (sprof_site_run){sites->pairs.items + count_below(sites, first, 0),
                          sites->pairs.items + count_below(sites, last, UINT64_MAX)};
}

sprof_site_run sprof_sites_of(const sprof_sites *sites, uint32_t function) {
  uint64_t first = (uint64_t)function << 32;
  return sprof_sites_between(sites, first, first | UINT32_MAX);
}

bool sprof_sites_have(const sprof_sites *sites, uint64_t key, uint64_t value) {
  size_t at = count_below(sites, key, value);
  return at < sites->pairs.count && sites->pairs.items[at].key == key &&
         sites->pairs.items[at].value == value;
}

typedef struct gatherer {
  const sprof_profile *profile;
  const uint64_t *wanted;
  uint64_t *samples;
  sprof_sites *out;
} gatherer;

static bool is_wanted(const gatherer *self, uint32_t name) {
  return name != SPROF_NONE && (!self->wanted || sprof_bits_have(self->wanted, name));
}

static void gather(const gatherer *self, uint32_t name, sprof_location location, uint32_t callee) {
  if (is_wanted(self, name) || is_wanted(self, callee))
    sprof_sites_add(
        self->out, sprof_site_key(name, sprof_location_for_ir(self->profile, location)),
        sprof_site_value(callee == SPROF_NONE ? SPROF_SITE_CODE : SPROF_SITE_CALL, callee));
}

static sprof_error *gather_function(void *context, uint32_t index, sprof_function *function,
                                    uint32_t worker) {
  (void)index, (void)worker;
  const gatherer *self = context;
  const sprof_frame *frames = function->frames.items;
  bool overflowed;
  for (size_t i = 0; i < function->frames.count; i++) {
    uint32_t name = frames[i].name;
    if (i)
      gather(self, frames[frames[i].parent].name, frames[i].site, name);
    if (self->samples && is_wanted(self, name))
      self->samples[name] = sprof_add(self->samples[name], frames[i].total, &overflowed);
  }
  for (size_t i = 0; i < function->lines.count; i++) {
    const sprof_line *line = &function->lines.items[i];
    gather(self, frames[line->frame].name, line->location, SPROF_NONE);
    for (uint32_t j = 0; j < line->target_count; j++)
      gather(self, frames[line->frame].name, line->location,
             function->targets.items[line->first_target + j].name);
  }
  if (!sprof_profile_has_contexts(self->profile))
    return NULL;
  sprof_span callers = sprof_strings_at(&self->profile->contexts, function->key);
  for (uint32_t i = 1; i < sprof_context_length(callers); i++)
    gather(self, sprof_context_name(callers, i - 1), sprof_context_site(callers, i - 1),
           sprof_context_name(callers, i));
  return NULL;
}

sprof_error *sprof_sites_of_profile(const sprof_profile *profile, const uint64_t *wanted,
                                    uint64_t *samples, sprof_sites *out) {
  gatherer self = {.profile = profile, .wanted = wanted, .out = out};
  self.samples = samples;
  SPROF_TRY(sprof_profile_each(profile, NULL, gather_function, &self));
  return sprof_sites_sort(out);
}
