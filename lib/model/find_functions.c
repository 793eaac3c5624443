/* Finding the functions that a user's text names. */
#include "format/context.h"
#include "model/profile/profile.h"

#include <sampleprof/context.h>
#include <stdlib.h>

typedef struct search {
  const sprof_profile *profile;
  sprof_query query;
  bool by_alias; /* the second try */
  bool *marks;
  uint32_t count;
} search;

/* A name that the user typed, and its id in the profile or SPROF_NONE. */
typedef struct typed_name {
  sprof_name text;
  uint32_t id;
} typed_name;

static typed_name look_up(const sprof_profile *profile, sprof_name text) {
  uint32_t id = sprof_profile_find_name(profile, text);
  uint64_t guid;
  if (id == SPROF_NONE && sprof_name_spells_guid(text, &guid))
    id = sprof_profile_find_name(profile, (sprof_name){.guid = guid});
  return (typed_name){text, id};
}

static bool stands_for(const search *self, const typed_name *typed, uint32_t id) {
  if (id == typed->id || !self->by_alias)
    return id == typed->id;
  sprof_name stored = sprof_names_at(&self->profile->names, id);
  return self->query.is_alias(self->query.alias_context, &stored, &typed->text);
}

static void mark(search *self, uint32_t index) {
  self->marks[index] = true;
  self->count++;
}

/* Many contexts end in one name, which is judged once. */
static sprof_error *mark_leaves(search *self) {
  enum { UNKNOWN, WANTED, UNWANTED };
  const sprof_profile *profile = self->profile;
  typed_name typed = look_up(profile, sprof_name_of(self->query.text));
  uint8_t *verdicts = sprof_allocate_zeroed(profile->names.count, 1);
  if (!verdicts)
    return sprof_no_memory();
  for (uint32_t i = 0; i < profile->entry_count; i++) {
    uint32_t leaf = sprof_profile_leaf(profile, profile->entries[i].key);
    if (verdicts[leaf] == UNKNOWN)
      verdicts[leaf] = stands_for(self, &typed, leaf) ? WANTED : UNWANTED;
    if (verdicts[leaf] == WANTED)
      mark(self, i);
  }
  free(verdicts);
  return NULL;
}

/* Sites are compared first, since an alias may be slow to judge. */
static bool is_context(const search *self, sprof_span context, const sprof_context_frame *frames,
                       const typed_name *names, size_t length) {
  bool same = sprof_context_length(context) == length;
  for (uint32_t i = 0; same && i < length; i++)
    same = sprof_location_key(sprof_context_site(context, i)) == sprof_location_key(frames[i].site);
  for (uint32_t i = 0; same && i < length; i++)
    same = stands_for(self, &names[i], sprof_context_name(context, i));
  return same;
}

static sprof_error *mark_contexts(search *self) {
  const sprof_profile *profile = self->profile;
  const char *text = self->query.text;
  size_t length;
  SPROF_TRY(sprof_context_parse(text, strlen(text), NULL, 0, &length));
  sprof_context_frame *frames = sprof_allocate(length, sizeof *frames);
  typed_name *names = sprof_allocate(length, sizeof *names);
  sprof_error *error = frames && names
                           ? sprof_context_parse(text, strlen(text), frames, length, &length)
                           : sprof_no_memory();
  for (size_t i = 0; !error && i < length; i++)
    names[i] = look_up(profile, frames[i].name);
  for (uint32_t i = 0; !error && i < profile->entry_count; i++)
    if (is_context(self, sprof_strings_at(&profile->contexts, profile->entries[i].key), frames,
                   names, length))
      mark(self, i);
  free(frames);
  free(names);
  return error;
}

static sprof_error *mark_functions(search *self) {
  SPROF_TRY(mark_leaves(self));
  return !self->count && sprof_profile_has_contexts(self->profile) ? mark_contexts(self) : NULL;
}

static sprof_error *mark_names(search *self) {
  typed_name typed = look_up(self->profile, sprof_name_of(self->query.text));
  for (uint32_t id = 0; id < self->profile->names.count; id++)
    if (stands_for(self, &typed, id))
      mark(self, id);
  return NULL;
}

/* Tries the names as they are stored, and then their aliases. */
static sprof_error *run(search *self, const sprof_query *query, size_t mark_count,
                        sprof_error *(*attempt)(search *self), uint32_t *count) {
  *count = 0;
  SPROF_TRY(sprof_options_copy(&self->query, sizeof self->query, query));
  if (!self->query.text)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "the query has no text");
  for (size_t i = 0; i < mark_count; i++)
    self->marks[i] = false;
  SPROF_TRY(attempt(self));
  self->by_alias = !self->count && self->query.is_alias;
  if (self->by_alias)
    SPROF_TRY(attempt(self));
  *count = self->count;
  return NULL;
}

sprof_error *sprof_profile_query(const sprof_profile *profile, const sprof_query *query,
                                 bool *marks, uint32_t *count) {
  return run(&(search){.profile = profile, .marks = marks}, query, profile->entry_count,
             mark_functions, count);
}

sprof_error *sprof_profile_query_names(const sprof_profile *profile, const sprof_query *query,
                                       bool *marks, uint32_t *count) {
  return run(&(search){.profile = profile, .marks = marks}, query, profile->names.count, mark_names,
             count);
}
