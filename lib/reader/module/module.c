/* From what a finder found to a profile. */
#include "reader/module/module.h"

#include "canon/symbols.h"
#include "model/excerpt.h"
#include "reader/extbinary/bodies.h"

#include <stdlib.h>

typedef struct job {
  sprof_finds finds;
  sprof_profile *profile;
  sprof_function function;
  sprof_excerpt excerpt;
  uint32_t *form_ids;
} job;

uint64_t *sprof_finds_guids(sprof_finds *finds) {
  uint64_t *guids = sprof_pool_allocate(&finds->scratch, finds->forms.count, sizeof *guids);
  if (guids)
    sprof_names_guids(&finds->forms, 1, guids);
  return guids;
}

static sprof_span context_of(const job *self, const sprof_candidate *candidate) {
  sprof_strings contexts = sprof_string_set_view(&self->finds.contexts);
  return contexts.count ? sprof_strings_at(&contexts, candidate->context) : (sprof_span){0};
}

static sprof_error *decode(job *self, sprof_candidate *candidate) {
  const sprof_finds *finds = &self->finds;
  sprof_cursor in = candidate->body;
  sprof_decode_body(&in, candidate->exact, finds->bounds, finds->roles->body_encoding,
                    &self->function);
  if (!in.error && self->function.key != candidate->key) {
    in = candidate->body;
    sprof_cursor_fail(&in, "function %u should start here, but this is function %u", candidate->key,
                      self->function.key);
  }
  SPROF_TRY(candidate->exact ? sprof_cursor_finish(&in) : sprof_cursor_error(&in));
  candidate->body.end = in.at;
  candidate->exact = true;
  self->function.flat = candidate->flat;
  in = candidate->metadata;
  if (in.at)
    sprof_decode_metadata(&in, finds->bounds.names, finds->roles->metadata_encoding,
                          &self->function);
  return sprof_cursor_finish(&in);
}

static sprof_error *note_names(job *self) {
  enum { AHEAD = 8 };
  const sprof_finds *finds = &self->finds;
  bool fits = sprof_id_set_init(&self->excerpt.used, finds->bounds.names);
  for (size_t i = 0; fits && i < finds->module_names.count; i++)
    fits = sprof_id_set_add(&self->excerpt.used, finds->module_names.items[i].id);
  for (size_t i = 0; fits && i < finds->functions.count; i++) {
    sprof_candidate *candidate = &finds->functions.items[i];
    if (finds->functions.count - i > AHEAD) {
      sprof_span soon = sprof_cursor_rest(&candidate[AHEAD].body);
      sprof_entry_prefetch(&(sprof_entry){.body = soon.data,
                                          .body_size = (uint32_t)sprof_min(soon.size, INT32_MAX)});
    }
    SPROF_TRY(decode(self, candidate));
    fits = sprof_excerpt_note(&self->excerpt, &self->function, context_of(self, candidate));
  }
  return fits ? NULL : sprof_no_memory();
}

static sprof_error *make_names(job *self) {
  sprof_finds *finds = &self->finds;
  sprof_profile *profile = self->profile;
  uint32_t *ids = sprof_pool_allocate(&finds->scratch, self->excerpt.used.count, sizeof *ids);
  if (!ids)
    return sprof_no_memory();
  sprof_id_set_number(&self->excerpt.used, ids);
  sprof_strings names;
  SPROF_TRY(
      finds->fetch_names(finds->finder, ids, self->excerpt.used.count, &profile->pool, &names));
  profile->names = names;
  if (finds->names_ascend || sprof_strings_ascend(&names))
    return NULL;
  self->excerpt.places = ids;
  return sprof_strings_union(&names, &ids, 1, 1, &profile->pool, &profile->names);
}

static sprof_error *extract(job *self) {
  sprof_finds *finds = &self->finds;
  sprof_profile *profile = self->profile;
  SPROF_TRY(note_names(self));
  SPROF_TRY(make_names(self));
  for (size_t i = 0; self->form_ids && i < finds->module_names.count; i++)
    self->form_ids[finds->module_names.items[i].form] =
        sprof_excerpt_id(&self->excerpt, finds->module_names.items[i].id);
  profile->entries =
      sprof_pool_allocate(&profile->pool, finds->functions.count, sizeof(sprof_entry));
  if (!profile->entries)
    return sprof_no_memory();
  for (size_t i = 0; i < finds->functions.count; i++) {
    sprof_candidate *candidate = &finds->functions.items[i];
    SPROF_TRY(decode(self, candidate));
    SPROF_TRY(sprof_excerpt_move(&self->excerpt, &self->function, context_of(self, candidate),
                                 &profile->pool, &profile->entries[i]));
  }
  profile->entry_count = (uint32_t)finds->functions.count;
  if (!sprof_string_set_settle(&self->excerpt.contexts, &profile->pool, &profile->contexts))
    return sprof_no_memory();
  profile->loose = !sprof_strings_ascend(&profile->contexts);
  sprof_strings symbols = sprof_string_set_view(&finds->symbols);
  return sprof_strings_union(&symbols, NULL, 1, 1, &profile->pool, &profile->symbols);
}

/* Leaves no profile if the file must be read whole. */
static sprof_error *read_module(job *self, const sprof_section_roles *roles,
                                const sprof_selection *selection) {
  sprof_finds *finds = &self->finds;
  bool servable = roles->summary && roles->names && !roles->contexts_are_names;
  for (int half = 0; half < SPROF_HALVES; half++)
    servable &= !roles->bodies[half] || roles->offsets[half];
  servable &= roles->flags & SPROF_PROFILE_MD5 || !sprof_symbols_have_guids(selection->symbols);
  if (!servable)
    return NULL;

  SPROF_TRY(sprof_roles_start(finds->reader, roles, &self->profile));
  sprof_source_expect_functions(finds->reader->source, sprof_symbols_count(selection->symbols));
  SPROF_TRY(sprof_find_by_index(finds));
  if (!finds->fetch_names)
    SPROF_TRY(sprof_find_by_tables(finds, selection));
  if (finds->fetch_names)
    return extract(self);
  sprof_profile_release(self->profile);
  self->profile = NULL;
  return NULL;
}

sprof_error *sprof_read_module(sprof_reader *reader, const sprof_selection *selection,
                               uint32_t *form_ids, sprof_profile **out) {
  *out = NULL;
  sprof_section_roles roles;
  SPROF_TRY(sprof_roles_read(reader, &roles));
  job self = {.finds = {reader, &roles, .forms = sprof_symbols_forms(selection->symbols)}};
  self.form_ids = form_ids;
  for (uint32_t form = 0; form_ids && form < self.finds.forms.count; form++)
    form_ids[form] = SPROF_NONE;
  sprof_error *error = read_module(&self, &roles, selection);
  if (self.finds.close)
    self.finds.close(self.finds.finder);
  sprof_pool_free(&self.finds.scratch);
  free(self.finds.module_names.items);
  free(self.finds.functions.items);
  sprof_string_set_free(&self.finds.contexts);
  sprof_string_set_free(&self.finds.symbols);
  sprof_function_destroy(&self.function);
  sprof_excerpt_free(&self.excerpt);
  if (error || !self.profile)
    return sprof_profile_deliver(self.profile, error, out);
  return sprof_settle_part(reader, self.profile, out);
}
