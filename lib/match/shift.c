/* An insertion or deletion leaves the records above it in place, and moves all those below by one
 * distance. This tries each distance that would put a stray record on some line of code. */
#include "match/shift.h"

enum {
  MAX_PROBES = 256, /* records that stand for all of a long function's */
  MIN_GAIN = 4      /* a shift must divide the number of stray records by this */
};

typedef struct search {
  const sprof_code *code;
  uint32_t function;
  uint32_t last_line; /* of its code */
  const sprof_pair *probes[MAX_PROBES];
  bool strays[MAX_PROBES];
  size_t count;
  size_t stray_count;
} search;

static bool fits(const search *self, const sprof_pair *record, int32_t distance) {
  sprof_location location = sprof_site_location(record);
  location.line += (uint32_t)distance;
  return location.line <= self->last_line &&
         sprof_code_fits(self->code, self->function, location, record);
}

/* The function's first line stays, and the lines above it are not its own. */
static void choose_probes(search *self, sprof_site_run records) {
  while (records.at != records.end && !sprof_site_location(records.at).line)
    records.at++;
  while (records.at != records.end &&
         sprof_is_above_function(sprof_site_location(records.end - 1).line))
    records.end--;
  size_t total = (size_t)(records.end - records.at);
  self->count = sprof_min(total, MAX_PROBES);
  for (size_t i = 0; i < self->count; i++) {
    self->probes[i] = records.at + ((i + 1) * total / self->count - 1);
    self->strays[i] = !fits(self, self->probes[i], 0);
    self->stray_count += self->strays[i];
  }
}

/* Twice the fewest strays that the distance leaves, wherever it starts, or SIZE_MAX for too many.
 * One is added unless the records then end where the code does. */
static size_t cost_of(const search *self, int32_t distance, uint32_t *from) {
  size_t unmoved = 0, moved = SIZE_MAX / 2, allowed = self->stray_count / MIN_GAIN;
  for (size_t i = 0; i < self->count; i++) {
    if (unmoved <= moved) {
      moved = unmoved;
      *from = sprof_site_location(self->probes[i]).line;
    }
    if (moved > allowed)
      return SIZE_MAX;
    moved += !fits(self, self->probes[i], distance);
    unmoved += self->strays[i];
  }
  uint32_t end = sprof_site_location(self->probes[self->count - 1]).line + (uint32_t)distance;
  return moved > allowed ? SIZE_MAX : (2 * moved) + (end != self->last_line);
}

typedef struct best_shift {
  sprof_shift shift;
  size_t cost;
  bool is_tied;
} best_shift;

static void try_distance(const search *self, int32_t distance, best_shift *best) {
  sprof_shift shift = {.distance = distance};
  if (!distance || distance == best->shift.distance)
    return;
  size_t cost = cost_of(self, distance, &shift.from);
  if (cost < best->cost)
    *best = (best_shift){shift, cost, false};
  else if (cost == best->cost)
    best->is_tied = true;
}

sprof_shift sprof_find_shift(const sprof_code *code, uint32_t function, sprof_site_run records) {
  search self = {.code = code, .function = function};
  sprof_site_run sites = sprof_sites_of(&code->sites, function);
  while (sites.at != sites.end && sprof_is_above_function(sprof_site_location(sites.end - 1).line))
    sites.end--;
  if (sites.at == sites.end)
    return (sprof_shift){0};
  self.last_line = sprof_site_location(sites.end - 1).line;
  choose_probes(&self, records);
  best_shift best = {.cost = SIZE_MAX};
  /* The middle stray and the last: either may be one that no shift helps. */
  for (size_t i = 0, seen = 0; i < self.count; i++) {
    seen += self.strays[i];
    if (!self.strays[i] || (seen != self.stray_count && seen != self.stray_count / 2))
      continue;
    int32_t line = (int32_t)sprof_site_location(self.probes[i]).line;
    for (const sprof_pair *site = sites.at; site != sites.end; site++)
      if (site == sites.at || site->key >> 16 != site[-1].key >> 16)
        try_distance(&self, (int32_t)sprof_site_location(site).line - line, &best);
  }
  return best.is_tied ? (sprof_shift){0} : best.shift;
}
