/* Finding a profile's functions and lines in a binary's sources. */
#include "base/array.h"
#include "base/bytes.h"
#include "base/error.h"
#include "base/sort.h"

#include <inttypes.h>
#include <sampleprof/context.h>
#include <sampleprof/locate.h>
#include <stdlib.h>

/* Pairs of a GUID and the index of a function, by GUID. */
typedef SPROF_ARRAY(sprof_pair) name_index;

typedef struct namesakes {
  const sprof_pair *items;
  size_t count;
} namesakes;

enum { FATE_PLACED, FATE_MISSING, FATE_AMBIGUOUS, FATE_NO_FILE, FATE_NO_CODE, FATE_COUNT };

struct sprof_locator {
  const sprof_profile *profile;
  const sprof_sources *sources;
  name_index exact;
  name_index canonical; /* of the names that have a suffix, without it */
  namesakes *by_name;   /* by the profile's id; `items` is NULL until the name is first sought */
  SPROF_ARRAY(uint32_t) frames;
  uint64_t samples;
  uint64_t by_fate[FATE_COUNT];
};

static bool is_by_probe(const sprof_sources *sources) {
  return sources->flags & SPROF_SOURCES_BY_PROBE;
}

static sprof_error *check_kinds(const sprof_profile *profile, const sprof_sources *sources) {
  bool has_probes = sprof_profile_flags(profile) & SPROF_PROFILE_PROBE;
  if (has_probes == is_by_probe(sources))
    return NULL;
  return sprof_error_in_file(
      sprof_fail(SPROF_ERROR_INCOMPATIBLE, "%s",
                 has_probes ? "the profile counts pseudo probes, and their lines are not known"
                            : "the profile counts lines, and the sources are keyed by probe"),
      sources->label);
}

static bool index_names(sprof_locator *self) {
  /* An index is never NULL, so that neither is the result of a search. */
  if (!SPROF_RESERVE(self->exact, 1U) || !SPROF_RESERVE(self->canonical, 1U))
    return false;
  for (uint32_t i = 0; i < self->sources->function_count; i++) {
    sprof_name name = self->sources->functions[i].name;
    sprof_name stem = sprof_name_canonical(name, SPROF_POLICY_SELECTED, false);
    if (!SPROF_PUSH(self->exact, (sprof_pair){sprof_name_guid(name), i}) ||
        (stem.size != name.size &&
         !SPROF_PUSH(self->canonical, (sprof_pair){sprof_name_guid(stem), i})))
      return false;
  }
  return sprof_sort_pairs(self->exact.items, self->exact.count) &&
         sprof_sort_pairs(self->canonical.items, self->canonical.count);
}

sprof_error *sprof_locator_new(const sprof_profile *profile, const sprof_sources *sources,
                               sprof_locator **out) {
  *out = NULL;
  SPROF_TRY(check_kinds(profile, sources));
  sprof_locator *self = calloc(1, sizeof *self);
  if (!self)
    return sprof_no_memory();
  self->profile = profile;
  self->sources = sources;
  self->by_name = sprof_allocate_zeroed(sprof_profile_name_count(profile), sizeof *self->by_name);
  if (!self->by_name || !index_names(self)) {
    sprof_locator_free(self);
    return sprof_no_memory();
  }
  *out = self;
  return NULL;
}

void sprof_locator_free(sprof_locator *locator) {
  if (!locator)
    return;
  free(locator->exact.items);
  free(locator->canonical.items);
  free(locator->by_name);
  free(locator->frames.items);
  free(locator);
}

static namesakes search(const name_index *index, sprof_name name) {
  uint64_t guid = sprof_name_guid(name);
  size_t low = 0;
  for (size_t high = index->count; low < high;) {
    size_t middle = low + ((high - low) / 2);
    if (index->items[middle].key < guid)
      low = middle + 1;
    else
      high = middle;
  }
  namesakes found = {index->items + low, 0};
  while (low + found.count < index->count && found.items[found.count].key == guid)
    found.count++;
  return found;
}

/* A symbol may have suffixes that DWARF lacks, and DWARF a unique suffix that the profile lacks. */
static namesakes namesakes_of(const sprof_locator *self, sprof_name name) {
  const sprof_name forms[] = {name, sprof_name_canonical(name, SPROF_POLICY_SELECTED, true),
                              sprof_name_canonical(name, SPROF_POLICY_SELECTED, false),
                              sprof_name_canonical(name, SPROF_POLICY_ALL, false)};
  namesakes found = {0};
  for (size_t i = 0; i < SPROF_COUNT_OF(forms) && !found.count; i++) {
    found = search(&self->exact, forms[i]);
    if (!found.count)
      found = search(&self->canonical, forms[i]);
  }
  return found;
}

/* One header may be reached by two paths. */
static bool have_same_text(const sprof_sources *sources, uint32_t a, uint32_t b) {
  const sprof_source_function *one = &sources->functions[a], *other = &sources->functions[b];
  if (one->first_line != other->first_line || one->file >= sources->file_count ||
      other->file >= sources->file_count)
    return false;
  const uint8_t *md5 = sources->files[one->file].md5, *other_md5 = sources->files[other->file].md5;
  return one->file == other->file || (md5 && other_md5 && memcmp(md5, other_md5, 16) == 0);
}

/* The choice so far, once one more function has been found to fit. */
static uint32_t consider(const sprof_sources *sources, uint32_t choice, uint32_t index) {
  if (choice == SPROF_NONE)
    return index;
  return choice != SPROF_AMBIGUOUS && have_same_text(sources, choice, index) ? choice
                                                                             : SPROF_AMBIGUOUS;
}

static uint32_t only_one(const sprof_sources *sources, namesakes all) {
  uint32_t choice = SPROF_NONE;
  for (size_t i = 0; i < all.count && choice != SPROF_AMBIGUOUS; i++)
    choice = consider(sources, choice, (uint32_t)all.items[i].value);
  return choice;
}

uint32_t sprof_locator_find(const sprof_locator *locator, sprof_name name) {
  return only_one(locator->sources, namesakes_of(locator, name));
}

/* The first of a function's lines with that offset, or else the next. */
static size_t seek_offset(const sprof_source_function *source, uint32_t offset) {
  size_t low = 0;
  for (size_t high = source->line_count; low < high;) {
    size_t middle = low + ((high - low) / 2);
    if (source->lines[middle].location.line < offset)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static bool has_offset(const sprof_source_function *source, size_t at, uint32_t offset) {
  return at < source->line_count && source->lines[at].location.line == offset;
}

static bool covers(const sprof_source_function *source, const sprof_function *function,
                   uint32_t frame) {
  const sprof_line *lines = sprof_function_lines(function, frame);
  for (uint32_t i = 0; i < sprof_function_frame(function, frame)->line_count; i++) {
    uint32_t offset = lines[i].location.line;
    if (lines[i].count && !has_offset(source, seek_offset(source, offset), offset))
      return false;
  }
  return true;
}

/* A generator gives a count, if only 0, to all the code of a function that ran. */
static bool may_have_run(const sprof_source_function *source, const sprof_function *function,
                         uint32_t frame) {
  const sprof_line *lines = sprof_function_lines(function, frame);
  uint32_t count = sprof_function_frame(function, frame)->line_count, at = 0;
  for (size_t i = 0; i < source->line_count; i++) {
    const sprof_source_line *line = &source->lines[i];
    if (!line->line || line->callee != SPROF_NONE)
      continue;
    while (at < count && lines[at].location.line < line->location.line)
      at++;
    if (at == count || lines[at].location.line != line->location.line)
      return false;
  }
  return source->line_count && source->flags & SPROF_SOURCE_OUT_OF_LINE;
}

static bool is_callee(const sprof_source_function *caller, uint32_t offset, uint32_t callee) {
  for (size_t at = seek_offset(caller, offset); has_offset(caller, at, offset); at++)
    if (caller->lines[at].callee == callee)
      return true;
  return false;
}

static uint32_t tell_apart(const sprof_locator *self, namesakes all, const sprof_function *function,
                           uint32_t number) {
  const sprof_sources *sources = self->sources;
  const sprof_frame *frame = sprof_function_frame(function, number);
  uint32_t caller = number ? self->frames.items[frame->parent] : SPROF_NONE;
  uint32_t called = SPROF_NONE, covering = SPROF_NONE;
  bool may_be_sum = false; /* of the function that covers the records, and of a shorter namesake */
  for (size_t i = 0; i < all.count; i++) {
    uint32_t index = (uint32_t)all.items[i].value;
    if (caller < sources->function_count &&
        is_callee(&sources->functions[caller], frame->site.line, index))
      called = consider(sources, called, index);
    if (covers(&sources->functions[index], function, number))
      covering = consider(sources, covering, index);
    else if (!number && may_have_run(&sources->functions[index], function, number))
      may_be_sum = true;
  }
  if (called < SPROF_AMBIGUOUS)
    return called;
  return covering == SPROF_NONE || may_be_sum ? SPROF_AMBIGUOUS : covering;
}

sprof_error *sprof_locator_frames(sprof_locator *locator, const sprof_function *function,
                                  const uint32_t **out) {
  *out = NULL;
  uint32_t count = sprof_function_frame_count(function);
  if (!SPROF_RESERVE(locator->frames, count))
    return sprof_no_memory();
  for (uint32_t i = 0; i < count; i++) {
    uint32_t name = sprof_function_frame(function, i)->name;
    if (name >= sprof_profile_name_count(locator->profile))
      return sprof_fail(SPROF_ERROR_ARGUMENT, "the function is of another profile");
    namesakes *all = &locator->by_name[name];
    if (!all->items)
      *all = namesakes_of(locator, sprof_profile_name(locator->profile, name));
    uint32_t index = only_one(locator->sources, *all);
    locator->frames.items[i] =
        index == SPROF_AMBIGUOUS ? tell_apart(locator, *all, function, i) : index;
  }
  *out = locator->frames.items;
  return NULL;
}

static uint32_t count_off(const sprof_source_function *source, sprof_location location) {
  int64_t line = source->first_line + sprof_location_offset(location, 0);
  return line > 0 && line <= UINT32_MAX && source->first_line ? (uint32_t)line : 0;
}

/* An included file may have a line of the same number, which the discriminator tells apart. A probe
 * may have a line in only some of its copies. */
static const sprof_source_line *best_line(const sprof_source_function *source,
                                          sprof_location location) {
  const sprof_source_line *best = NULL;
  for (size_t at = seek_offset(source, location.line); has_offset(source, at, location.line);
       at++) {
    const sprof_source_line *line = &source->lines[at];
    if (line->line && line->location.discriminator == location.discriminator)
      return line;
    if (!best || !best->line)
      best = line;
  }
  return best;
}

sprof_position sprof_locator_position(const sprof_locator *locator, uint32_t index,
                                      sprof_location location) {
  const sprof_sources *sources = locator->sources;
  if (index >= sources->function_count)
    return (sprof_position){.file = SPROF_NONE};
  const sprof_source_function *source = &sources->functions[index];
  const sprof_source_line *line = best_line(source, location);
  sprof_position position = {.file = source->file};
  if (line && line->line) {
    position = (sprof_position){.file = line->file, .line = line->line};
  } else if (!line && !is_by_probe(sources)) {
    position.line = count_off(source, location);
    position.flags = source->line_count ? SPROF_POSITION_NO_CODE : 0;
  }
  if (position.file >= sources->file_count)
    return (sprof_position){.file = SPROF_NONE};
  return position;
}

sprof_position sprof_locator_place(sprof_locator *locator, uint32_t index, const sprof_line *line) {
  sprof_position position = sprof_locator_position(locator, index, line->location);
  uint32_t fate = position.flags & SPROF_POSITION_NO_CODE ? FATE_NO_CODE : FATE_PLACED;
  if (index >= locator->sources->function_count)
    fate = index == SPROF_AMBIGUOUS ? FATE_AMBIGUOUS : FATE_MISSING;
  else if (position.file == SPROF_NONE)
    fate = FATE_NO_FILE;
  bool overflowed;
  locator->samples = sprof_add(locator->samples, line->count, &overflowed);
  locator->by_fate[fate] = sprof_add(locator->by_fate[fate], line->count, &overflowed);
  return position;
}

sprof_error *sprof_locator_judge(const sprof_locator *locator, const sprof_host *host) {
  static const char *const causes[FATE_COUNT] = {
      [FATE_MISSING] = "in functions that its debug information does not have; either it is "
                       "another binary, or was built without -g, or no code is left of them",
      [FATE_AMBIGUOUS] = "in functions that share a name with another; build it with "
                         "-funique-internal-linkage-names",
      [FATE_NO_FILE] = "in functions whose file it does not name; build it with -g or "
                       "-fdebug-info-for-profiling",
      [FATE_NO_CODE] = "at lines where it has no code; the profile may be of another build"};
  const char *label = locator->sources->label;
  if (locator->samples && locator->by_fate[FATE_MISSING] == locator->samples)
    return sprof_error_in_file(
        sprof_fail(SPROF_ERROR_INCOMPATIBLE,
                   "its debug information has none of the sampled functions; name the binary that "
                   "was profiled, built with -g or -fdebug-info-for-profiling"),
        label);
  for (uint32_t fate = FATE_MISSING; fate < FATE_COUNT; fate++) {
    uint64_t samples = locator->by_fate[fate];
    if (!samples)
      continue;
    sprof_error *warning = sprof_fail(SPROF_ERROR_LOSS, "%" PRIu64 " of %" PRIu64 " samples are %s",
                                      samples, locator->samples, causes[fate]);
    SPROF_TRY(sprof_warn(host, sprof_error_in_file(warning, label)));
  }
  return NULL;
}
