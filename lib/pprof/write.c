/* From functions, inlinees and lines to pprof's stacks. */
#include "pprof/encoder.h"

#include <sampleprof/locate.h>
#include <sampleprof/pprof.h>
#include <stdlib.h>

/* The pprof function that a name of the profile last stood for. */
typedef struct known_name {
  uint32_t id; /* 0 if there is none yet */
  uint32_t source;
  uint32_t file;
} known_name;

typedef struct writer {
  const sprof_profile *profile;
  sprof_pprof_options options;
  sprof_locator *locator; /* NULL without sources */
  known_name *known;
  bool *wanted_names;     /* by id; both are NULL without a query */
  bool *wanted_functions; /* by index */
  bool has_cut_counts;
  sprof_function *function;
  const uint32_t *sources_of_frames;
  SPROF_ARRAY(uint64_t) stack; /* the leaf, and then the callers of the context */
  /* By depth, down to the frame in hand. */
  sprof_pprof_line lines[SPROF_MAX_INLINE_DEPTH + 1];
  bool is_wanted[SPROF_MAX_INLINE_DEPTH + 1];
  sprof_pprof_encoder encoder;
} writer;

static const sprof_position nowhere = {.file = SPROF_NONE};

static sprof_pprof_line line_at(writer *self, uint32_t name, uint32_t source, sprof_position at) {
  known_name *known = &self->known[name];
  if (!known->id || known->source != source || known->file != at.file) {
    sprof_name stored = sprof_profile_name(self->profile, name), shown = stored;
    if (self->options.spell_in_place)
      self->options.spell_in_place(self->options.spell_context, &shown);
    const char *path = NULL;
    uint32_t first_line = 0;
    if (at.file != SPROF_NONE) {
      const sprof_source_function *found = &self->options.sources->functions[source];
      path = self->options.sources->files[at.file].path;
      first_line = found->file == at.file ? found->first_line : 0;
    }
    *known = (known_name){sprof_pprof_function(&self->encoder, shown, stored, path, first_line),
                          source, at.file};
  }
  return (sprof_pprof_line){known->id, at.line};
}

static sprof_pprof_line line_of_site(writer *self, uint32_t name, uint32_t source,
                                     sprof_location site) {
  return line_at(self, name, source,
                 self->locator ? sprof_locator_position(self->locator, source, site) : nowhere);
}

static uint32_t source_of(const writer *self, uint32_t frame) {
  return self->locator ? self->sources_of_frames[frame] : SPROF_NONE;
}

static void add_sample(writer *self, uint32_t depth, sprof_pprof_line leaf, uint32_t kind,
                       uint64_t count) {
  if (!count)
    return;
  int64_t values[SPROF_PPROF_VALUE_COUNT] = {0};
  values[kind] = (int64_t)sprof_min(count, INT64_MAX);
  self->has_cut_counts |= count > INT64_MAX;
  self->lines[depth] = leaf;
  self->stack.items[0] = sprof_pprof_location(&self->encoder, self->lines, depth + 1);
  sprof_pprof_sample(&self->encoder, self->stack.items, self->stack.count, values);
}

static void add_lines(writer *self, uint32_t number) {
  const sprof_frame *frame = sprof_function_frame(self->function, number);
  const sprof_line *lines = sprof_function_lines(self->function, number);
  uint32_t source = source_of(self, number);
  sprof_pprof_line last = {0};
  uint64_t sum = 0;
  for (uint32_t i = 0; i < frame->line_count; i++) {
    if (!lines[i].count)
      continue;
    sprof_pprof_line line =
        line_at(self, frame->name, source,
                self->locator ? sprof_locator_place(self->locator, source, &lines[i]) : nowhere);
    if (line.function != last.function || line.line != last.line) {
      add_sample(self, frame->depth, last, SPROF_PPROF_SAMPLES, sum);
      last = line;
      sum = 0;
    }
    bool overflowed;
    sum = sprof_add(sum, lines[i].count, &overflowed);
  }
  add_sample(self, frame->depth, last, SPROF_PPROF_SAMPLES, sum);
}

/* A total belongs to no one line. */
static void add_total(writer *self, uint32_t number) {
  const sprof_frame *frame = sprof_function_frame(self->function, number);
  uint64_t own = frame->total;
  for (uint32_t i = number + 1; i < frame->end; i = sprof_function_frame(self->function, i)->end)
    own -= sprof_min(own, sprof_function_frame(self->function, i)->total);
  if (!own)
    return;
  uint32_t source = source_of(self, number);
  sprof_position at = nowhere;
  if (source < SPROF_AMBIGUOUS)
    at.file = sprof_locator_position(self->locator, source, (sprof_location){0}).file;
  add_sample(self, frame->depth, line_at(self, frame->name, source, at), SPROF_PPROF_TOTALS, own);
}

/* Fills the stack, and tells whether the query wants all of the function. */
static bool add_callers(writer *self, uint32_t index) {
  bool is_wanted = !self->wanted_functions || self->wanted_functions[index];
  for (uint32_t i = 1; i < self->stack.count; i++) {
    sprof_context_frame caller =
        sprof_profile_context_frame(self->profile, index, (uint32_t)self->stack.count - 1 - i);
    uint32_t name = sprof_profile_find_name(self->profile, caller.name);
    uint32_t source = self->locator ? sprof_locator_find(self->locator, caller.name) : SPROF_NONE;
    sprof_pprof_line line = line_of_site(self, name, source, caller.site);
    self->stack.items[i] = sprof_pprof_location(&self->encoder, &line, 1);
    is_wanted = is_wanted || self->wanted_names[name];
  }
  return is_wanted;
}

static sprof_error *add_function(writer *self, uint32_t index) {
  SPROF_TRY(sprof_profile_decode(self->profile, index, self->function));
  if (self->locator)
    SPROF_TRY(sprof_locator_frames(self->locator, self->function, &self->sources_of_frames));
  uint32_t length = sprof_profile_context_length(self->profile, index);
  self->stack.count = 0;
  if (!SPROF_RESERVE(self->stack, length))
    return sprof_no_memory();
  self->stack.count = length;
  bool is_all_wanted = add_callers(self, index);
  for (uint32_t i = 0; i < sprof_function_frame_count(self->function); i++) {
    const sprof_frame *frame = sprof_function_frame(self->function, i);
    if (i && frame->attributes & SPROF_ATTRIBUTE_DUPLICATED) {
      i = frame->end - 1;
      continue;
    }
    if (i)
      self->lines[frame->depth - 1] =
          line_of_site(self, sprof_function_frame(self->function, frame->parent)->name,
                       source_of(self, frame->parent), frame->site);
    self->is_wanted[frame->depth] = is_all_wanted || self->wanted_names[frame->name] ||
                                    (i && self->is_wanted[frame->depth - 1]);
    if (self->is_wanted[frame->depth]) {
      add_lines(self, i);
      add_total(self, i);
    }
  }
  return sprof_buffer_error(&self->encoder.bytes);
}

static sprof_error *ask(writer *self, const sprof_query *query) {
  self->wanted_names = sprof_allocate_zeroed(sprof_profile_name_count(self->profile), sizeof(bool));
  self->wanted_functions =
      sprof_allocate_zeroed(sprof_profile_function_count(self->profile), sizeof(bool));
  if (!self->wanted_names || !self->wanted_functions)
    return sprof_no_memory();
  uint32_t count;
  SPROF_TRY(sprof_profile_query_names(self->profile, query, self->wanted_names, &count));
  if (!count)
    SPROF_TRY(sprof_profile_query(self->profile, query, self->wanted_functions, &count));
  return count ? NULL
               : sprof_fail(SPROF_ERROR_ARGUMENT, "no function matches '%s'; give a whole name",
                            sprof_label_of(sprof_name_of(query->text)).text);
}

static sprof_error *write_all(writer *self, sprof_output *output) {
  const sprof_sources *sources = self->options.sources;
  if (self->options.query)
    SPROF_TRY(ask(self, self->options.query));
  if (sources)
    SPROF_TRY(sprof_locator_new(self->profile, sources, &self->locator));
  SPROF_TRY(sprof_function_new(&self->function));
  self->known = sprof_allocate_zeroed(sprof_profile_name_count(self->profile), sizeof *self->known);
  if (!self->known)
    return sprof_no_memory();
  sprof_pprof_begin(&self->encoder, sources);
  for (uint32_t i = 0; i < sprof_profile_function_count(self->profile); i++)
    SPROF_TRY(add_function(self, i));
  if (self->locator)
    SPROF_TRY(sprof_locator_judge(self->locator, self->options.host));
  if (self->has_cut_counts)
    SPROF_TRY(sprof_warn(
        self->options.host,
        sprof_fail(SPROF_ERROR_OVERFLOW, "pprof's counts are signed, so some stop at 2^63 - 1")));
  return sprof_pprof_end(&self->encoder, output);
}

sprof_error *sprof_profile_write_pprof(const sprof_profile *profile, sprof_output *output,
                                       const sprof_pprof_options *options) {
  writer *self = calloc(1, sizeof *self);
  if (!self)
    return sprof_no_memory();
  self->profile = profile;
  sprof_error *error = sprof_options_copy(&self->options, sizeof self->options, options);
  if (!error)
    error = write_all(self, output);
  sprof_pprof_encoder_free(&self->encoder);
  sprof_locator_free(self->locator);
  sprof_function_free(self->function);
  free(self->stack.items);
  free(self->wanted_functions);
  free(self->wanted_names);
  free(self->known);
  free(self);
  return error;
}
