/* Each step replaces the profile by an edit of it. */
#include "generate/profile/finish.h"

#include "generate/preinline/preinline.h"

#include <sampleprof/builder.h>
#include <sampleprof/edit.h>
#include <stdlib.h>

typedef struct finisher {
  const sprof_binary *binary;
  const sprof_settings *settings;
  const sprof_host *host;
  sprof_profile *profile;
  sprof_profile *next;
} finisher;

/* Takes the result of a call that made `next`. */
static sprof_error *advance(finisher *self, sprof_error *error) {
  if (!error) {
    sprof_profile_release(self->profile);
    self->profile = self->next;
  }
  return error;
}

/* Every file has initializers of these names, so their counts would mix. */
static bool is_ambiguous(sprof_name name) {
  static const char *const prefixes[] = {"__cxx_global_var_init", "__tls_init"};
  for (size_t i = 0; name.text && i < SPROF_COUNT_OF(prefixes); i++)
    if (name.size >= strlen(prefixes[i]) && !memcmp(name.text, prefixes[i], strlen(prefixes[i])))
      return true;
  return false;
}

/* Fills and ends the builder's open frame, without the ambiguous inlinees. */
static void copy_frame(const sprof_profile *profile, const sprof_function *function, uint32_t index,
                       uint32_t more_attributes, sprof_builder *builder) {
  const sprof_frame *frame = sprof_function_frame(function, index);
  const sprof_line *lines = sprof_function_lines(function, index);
  const sprof_vtable *vtables = sprof_function_vtables(function, index);
  if (frame->checksum)
    sprof_builder_set_checksum(builder, frame->checksum);
  sprof_builder_set_attributes(builder, frame->attributes | more_attributes);
  for (uint32_t i = 0; i < frame->line_count; i++) {
    const sprof_target *targets = sprof_function_targets(function, &lines[i]);
    sprof_builder_add_line(builder, lines[i].location, lines[i].count);
    for (uint32_t j = 0; j < lines[i].target_count; j++)
      sprof_builder_add_target(builder, lines[i].location,
                               sprof_profile_name(profile, targets[j].name), targets[j].count);
  }
  for (uint32_t i = 0; i < frame->vtable_count; i++)
    sprof_builder_add_vtable(builder, vtables[i].location,
                             sprof_profile_name(profile, vtables[i].name), vtables[i].count);
  for (uint32_t i = index + 1; i < frame->end; i = sprof_function_frame(function, i)->end) {
    const sprof_frame *inlinee = sprof_function_frame(function, i);
    sprof_name name = sprof_profile_name(profile, inlinee->name);
    if (!is_ambiguous(name)) {
      sprof_builder_begin_inlinee(builder, inlinee->site, name, inlinee->total);
      copy_frame(profile, function, i, more_attributes, builder);
    }
  }
  sprof_builder_end(builder);
}

static sprof_error *begin_copy(const sprof_profile *profile, uint32_t index,
                               sprof_builder *builder) {
  uint64_t total = sprof_profile_function_total(profile, index);
  uint64_t head = sprof_profile_function_head(profile, index);
  if (!(sprof_profile_flags(profile) & SPROF_PROFILE_CONTEXT)) {
    sprof_builder_begin_function(builder, sprof_profile_function_name(profile, index), total, head);
    return NULL;
  }
  uint32_t length = sprof_profile_context_length(profile, index);
  sprof_context_frame *frames = sprof_allocate(length, sizeof *frames);
  if (!frames)
    return sprof_no_memory();
  for (uint32_t i = 0; i < length; i++)
    frames[i] = sprof_profile_context_frame(profile, index, i);
  sprof_builder_begin_context(builder, frames, length, total, head);
  free(frames);
  return NULL;
}

/* Drops the contexts without a caller that have fewer than `least` samples or, if that is 0, the
 * ambiguous functions and inlinees. The totals of the rest stay, and they gain attributes. */
static sprof_error *drop(finisher *self, uint64_t least, uint32_t more_attributes) {
  const sprof_profile *profile = self->profile;
  uint32_t flags = sprof_profile_flags(profile);
  sprof_builder *builder = NULL;
  sprof_function *function = NULL;
  sprof_error *error = sprof_builder_new(flags, &builder);
  if (!error)
    error = sprof_function_new(&function);
  for (uint32_t i = 0; !error && i < sprof_profile_function_count(profile); i++) {
    sprof_name name = sprof_profile_function_name(profile, i);
    uint64_t total = sprof_profile_function_total(profile, i);
    if (least ? total < least && sprof_profile_context_length(profile, i) == 1 : is_ambiguous(name))
      continue;
    if (!(error = sprof_profile_decode(profile, i, function)) &&
        !(error = begin_copy(profile, i, builder)))
      copy_frame(profile, function, 0, more_attributes, builder);
  }
  if (!error)
    error = advance(self, sprof_builder_finish(builder, self->host, &self->next));
  sprof_function_free(function);
  sprof_builder_free(builder);
  return error;
}

static sprof_error *drop_ambiguous(finisher *self) {
  for (uint32_t id = 0; id < sprof_profile_name_count(self->profile); id++)
    if (is_ambiguous(sprof_profile_name(self->profile, id)))
      return drop(self, 0, 0);
  return NULL;
}

static sprof_error *threshold(const finisher *self, uint64_t given, uint64_t cutoff,
                              uint64_t *out) {
  *out = given;
  return given == SPROF_UNSET
             ? sprof_profile_threshold(self->profile, (uint32_t)cutoff, 0, self->host, out)
             : NULL;
}

static sprof_error *finish_flat(finisher *self) {
  const sprof_settings *settings = self->settings;
  uint64_t cold;
  if (!settings->trim_cold)
    return NULL;
  SPROF_TRY(threshold(self, settings->cold_count, settings->cold_cutoff, &cold));
  return advance(self, sprof_profile_keep_min_samples(self->profile, cold, &self->next));
}

static sprof_error *finish_contexts(finisher *self, const uint64_t *profiled) {
  const sprof_settings *settings = self->settings;
  bool merges = settings->merge_cold == SPROF_UNSET ? !settings->preinline : settings->merge_cold;
  uint64_t hot = 0;
  if (merges || settings->trim_cold)
    SPROF_TRY(threshold(self, settings->hot_count, settings->hot_cutoff, &hot));
  if (settings->preinline)
    SPROF_TRY(advance(self, sprof_preinline(self->profile, self->binary, profiled, settings,
                                            self->host, &self->next)));
  if (hot && merges)
    SPROF_TRY(advance(self, sprof_profile_merge_cold(self->profile, hot,
                                                     (uint32_t)settings->cold_context_depth,
                                                     self->host, &self->next)));
  /* The contexts that the pre-inliner has kept are its decisions, however cold. */
  if (hot && settings->trim_cold)
    SPROF_TRY(settings->preinline && !merges
                  ? drop(self, hot, 0)
                  : advance(self, sprof_profile_keep_min_samples(self->profile, hot, &self->next)));
  if (!settings->nest)
    return NULL;
  uint32_t flags = settings->keep_base_profiles ? SPROF_NEST_KEEP_BASE : 0;
  return advance(self, sprof_profile_nest(self->profile, flags, self->host, &self->next));
}

static sprof_error *list_symbols(finisher *self) {
  const sprof_binary *binary = self->binary;
  sprof_name *names = sprof_allocate(binary->ranges.count, sizeof *names);
  if (!names)
    return sprof_no_memory();
  for (size_t i = 0; i < binary->ranges.count; i++)
    names[i] =
        sprof_binary_name(binary, binary->functions.items[binary->ranges.items[i].function].name);
  sprof_error *error = sprof_profile_add_symbols(self->profile, names, binary->ranges.count,
                                                 self->host, &self->next);
  free(names);
  return advance(self, error);
}

sprof_error *sprof_finish(const sprof_profile *profile, const sprof_binary *binary,
                          const uint64_t *profiled, const sprof_settings *settings,
                          const sprof_host *host, sprof_profile **out) {
  finisher self = {binary, settings, host, sprof_profile_retain(profile), NULL};
  sprof_error *error = sprof_profile_flags(profile) & SPROF_PROFILE_CONTEXT
                           ? finish_contexts(&self, profiled)
                           : finish_flat(&self);
  if (!error)
    error = settings->mark_all_preinlined ? drop(&self, 0, SPROF_ATTRIBUTE_SHOULD_INLINE)
                                          : drop_ambiguous(&self);
  if (!error && settings->list_symbols)
    error = list_symbols(&self);
  if (error)
    sprof_profile_release(self.profile);
  *out = error ? NULL : self.profile;
  return error;
}
