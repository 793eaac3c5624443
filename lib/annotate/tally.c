/* Adding every copy and context of a function onto its source. */
#include "annotate/tally.h"

#include "base/bytes.h"
#include "base/error.h"

#include <sampleprof/locate.h>
#include <stdlib.h>

typedef struct counter {
  const sprof_profile *profile;
  const sprof_sources *sources;
  sprof_tallies *tallies;
  sprof_locator *locator;
  sprof_function *function;
  const uint32_t *sources_of_frames;
  uint32_t *tally_of_name; /* by id, wherever the place does not tell more */
  bool *wanted_names;      /* by id; both are NULL without a query */
  bool *wanted_functions;  /* by index */
  bool overflowed;
} counter;

static uint32_t tally_index(const counter *self, uint32_t source, uint32_t name) {
  return source < SPROF_AMBIGUOUS ? source : self->sources->function_count + name;
}

static sprof_error *name_tallies(counter *self) {
  uint32_t name_count = sprof_profile_name_count(self->profile);
  size_t count = (size_t)self->sources->function_count + name_count;
  sprof_tally *items = sprof_allocate_zeroed(count, sizeof *items);
  self->tally_of_name = sprof_allocate(name_count, sizeof *self->tally_of_name);
  *self->tallies = (sprof_tallies){.items = items, .count = items ? count : 0};
  if (!items || !self->tally_of_name)
    return sprof_no_memory();
  for (uint32_t i = 0; i < self->sources->function_count; i++)
    items[i].listing.name = self->sources->functions[i].name;
  for (uint32_t i = 0; i < name_count; i++) {
    sprof_name name = sprof_profile_name(self->profile, i);
    uint32_t source = sprof_locator_find(self->locator, name);
    sprof_listing *own = &items[tally_index(self, SPROF_NONE, i)].listing;
    own->name = name;
    own->flags = source == SPROF_AMBIGUOUS ? SPROF_LISTING_AMBIGUOUS : 0;
    self->tally_of_name[i] = tally_index(self, source, i);
  }
  return NULL;
}

/* The binary spells what an MD5 profile does not, and knows a name without its suffix. */
static uint32_t ask_binary(counter *self, const sprof_query *query) {
  sprof_name typed = sprof_name_of(query->text);
  uint32_t source = sprof_locator_find(self->locator, typed), count = 0;
  for (uint32_t i = 0; i < sprof_profile_name_count(self->profile); i++) {
    uint32_t tally = self->tally_of_name[i];
    const sprof_name *name = &self->tallies->items[tally].listing.name;
    self->wanted_names[i] =
        tally < self->sources->function_count &&
        (tally == source ||
         (query->is_alias && query->is_alias(query->alias_context, name, &typed)));
    count += self->wanted_names[i];
  }
  return count;
}

static sprof_error *ask(counter *self, const sprof_query *given) {
  uint32_t name_count = sprof_profile_name_count(self->profile), count;
  self->wanted_names = sprof_allocate_zeroed(name_count, sizeof(bool));
  self->wanted_functions =
      sprof_allocate_zeroed(sprof_profile_function_count(self->profile), sizeof(bool));
  if (!self->wanted_names || !self->wanted_functions)
    return sprof_no_memory();
  sprof_query query;
  SPROF_TRY(sprof_options_copy(&query, sizeof query, given));
  SPROF_TRY(sprof_profile_query_names(self->profile, given, self->wanted_names, &count));
  if (!count && !ask_binary(self, &query)) {
    SPROF_TRY(sprof_profile_query(self->profile, given, self->wanted_functions, &count));
    if (!count)
      return sprof_fail(SPROF_ERROR_ARGUMENT, "no function matches '%s'; give a whole name",
                        sprof_label_of(sprof_name_of(query.text)).text);
  }
  /* A function is shown whole, under whatever suffixes the profile has it. */
  for (uint32_t i = 0; i < name_count; i++)
    self->tallies->items[self->tally_of_name[i]].is_wanted |= self->wanted_names[i];
  return NULL;
}

static sprof_mark mark_at(const counter *self, sprof_position at, sprof_location location) {
  return (sprof_mark){.offset = sprof_location_offset(location, sprof_profile_flags(self->profile)),
                      .file = at.file,
                      .line = at.line};
}

static bool mark_lines(counter *self, uint32_t number, sprof_tally *tally) {
  const sprof_line *lines = sprof_function_lines(self->function, number);
  sprof_listing *listing = &tally->listing;
  for (uint32_t i = 0; i < sprof_function_frame(self->function, number)->line_count; i++) {
    sprof_position at =
        sprof_locator_place(self->locator, self->sources_of_frames[number], &lines[i]);
    sprof_mark mark = mark_at(self, at, lines[i].location);
    mark.count = lines[i].count;
    mark.has_no_code = mark.count && at.flags & SPROF_POSITION_NO_CODE;
    listing->samples = sprof_add(listing->samples, mark.count, &self->overflowed);
    if (number)
      listing->inlined_samples = sprof_add(listing->inlined_samples, mark.count, &self->overflowed);
    if (!SPROF_PUSH(tally->marks, mark))
      return false;
    const sprof_target *targets = sprof_function_targets(self->function, &lines[i]);
    mark.kind = SPROF_MARK_TARGET;
    for (uint32_t t = 0; t < lines[i].target_count; t++) {
      mark.count = targets[t].count;
      mark.callee = self->tally_of_name[targets[t].name];
      if (!SPROF_PUSH(tally->marks, mark))
        return false;
    }
  }
  return true;
}

static bool mark_inlinees(counter *self, uint32_t number, sprof_tally *tally) {
  uint32_t end = sprof_function_frame(self->function, number)->end;
  for (uint32_t i = number + 1; i < end; i = sprof_function_frame(self->function, i)->end) {
    const sprof_frame *inlinee = sprof_function_frame(self->function, i);
    sprof_mark mark = mark_at(
        self, sprof_locator_position(self->locator, self->sources_of_frames[number], inlinee->site),
        inlinee->site);
    mark.kind = SPROF_MARK_INLINEE;
    mark.count = inlinee->total;
    mark.callee = tally_index(self, self->sources_of_frames[i], inlinee->name);
    if (!SPROF_PUSH(tally->marks, mark))
      return false;
  }
  return true;
}

static bool note_name(sprof_tally *tally, uint32_t name) {
  for (size_t i = 0; i < tally->names.count; i++)
    if (tally->names.items[i] == name)
      return true;
  return SPROF_PUSH(tally->names, name);
}

static sprof_error *add_function(counter *self, uint32_t index) {
  SPROF_TRY(sprof_profile_decode(self->profile, index, self->function));
  SPROF_TRY(sprof_locator_frames(self->locator, self->function, &self->sources_of_frames));
  for (uint32_t i = 0; i < sprof_function_frame_count(self->function); i++) {
    const sprof_frame *frame = sprof_function_frame(self->function, i);
    if (i && frame->attributes & SPROF_ATTRIBUTE_DUPLICATED) {
      i = frame->end - 1;
      continue;
    }
    const sprof_line *lines = sprof_function_lines(self->function, i);
    for (uint32_t at = 0; at < frame->line_count; at++)
      self->tallies->samples =
          sprof_add(self->tallies->samples, lines[at].count, &self->overflowed);
    if (self->wanted_names && !self->wanted_functions[index] &&
        !self->tallies->items[self->tally_of_name[frame->name]].is_wanted)
      continue;
    sprof_tally *tally =
        &self->tallies->items[tally_index(self, self->sources_of_frames[i], frame->name)];
    tally->listing.copy_count += i != 0;
    if (!note_name(tally, frame->name) || !mark_lines(self, i, tally) ||
        !mark_inlinees(self, i, tally))
      return sprof_no_memory();
    tally->is_listed |= self->wanted_names || frame->total || tally->listing.samples;
  }
  return NULL;
}

static sprof_error *count_all(counter *self, const sprof_annotate_options *options) {
  SPROF_TRY(sprof_locator_new(self->profile, self->sources, &self->locator));
  SPROF_TRY(sprof_function_new(&self->function));
  SPROF_TRY(name_tallies(self));
  if (options->query)
    SPROF_TRY(ask(self, options->query));
  for (uint32_t i = 0; i < sprof_profile_function_count(self->profile); i++)
    SPROF_TRY(add_function(self, i));
  if (self->overflowed)
    SPROF_TRY(
        sprof_warn(options->host, sprof_fail(SPROF_ERROR_OVERFLOW, "some sums stop at 2^64 - 1")));
  return sprof_locator_judge(self->locator, options->host);
}

sprof_error *sprof_tallies_fill(const sprof_profile *profile, const sprof_sources *sources,
                                const sprof_annotate_options *options, sprof_tallies *out) {
  *out = (sprof_tallies){0};
  counter self = {.profile = profile, .sources = sources, .tallies = out};
  sprof_error *error = count_all(&self, options);
  free(self.wanted_functions);
  free(self.wanted_names);
  free(self.tally_of_name);
  sprof_function_free(self.function);
  sprof_locator_free(self.locator);
  return error;
}

void sprof_tallies_free(sprof_tallies *tallies) {
  for (size_t i = 0; i < tallies->count; i++) {
    free(tallies->items[i].marks.items);
    free(tallies->items[i].names.items);
  }
  free(tallies->items);
}
