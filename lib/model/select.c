/* Which functions a selection takes. A module's are first excerpted, from a profile or by the
 * reader from a file, as a superset. These are the only rules that then narrow it. */
#include "model/select.h"

#include "canon/symbols.h"
#include "format/context.h"
#include "model/combine/combine.h"
#include "model/combine/each_function.h"
#include "model/excerpt.h"
#include "model/profile/count_tally.h"
#include "model/summary.h"

#include <stdlib.h>

/* What is known of each name of the profile. */
enum { OF_MODULE = 1, WANTED = 2, ASKED = 4, REFUSED = 8 };

typedef struct job {
  const sprof_profile *profile;
  const sprof_selection *selection;
  const sprof_host *host;
  const uint32_t *form_ids;
  uint8_t *marks;
  bool *keep;
} job;

sprof_error *sprof_selection_copy(sprof_selection *copy, const sprof_selection *selection) {
  SPROF_TRY(sprof_options_copy(copy, sizeof *copy, selection));
  return sprof_check_flags(
      copy->flags, SPROF_SELECT_SKIP_FLAT | SPROF_SELECT_FILTER_TARGETS | SPROF_SELECT_FOR_COMPILER,
      "selection");
}

static void mark_module(job *self) {
  const sprof_symbols *symbols = self->selection->symbols;
  bool for_compiler = self->selection->flags & SPROF_SELECT_FOR_COMPILER;
  for (uint32_t form = 0, count = sprof_symbols_forms(symbols).count; form < count; form++)
    if (self->form_ids[form] != SPROF_NONE)
      self->marks[self->form_ids[form]] |=
          sprof_symbols_wants(symbols, form, self->profile->keeps_uniq, for_compiler)
              ? OF_MODULE | WANTED
              : OF_MODULE;
}

static bool is_skipped(const job *self, const sprof_entry *entry) {
  return self->selection->flags & SPROF_SELECT_SKIP_FLAT && entry->flags & SPROF_ENTRY_FLAT;
}

/* As LLVM does: a context with a wanted leaf is a root, and takes along all that continue it. */
static void keep_module_contexts(job *self) {
  const sprof_profile *profile = self->profile;
  bool any_frame = self->selection->flags & SPROF_SELECT_FOR_COMPILER;
  sprof_span root = {0};
  for (uint32_t key = 0; key < profile->contexts.count; key++) {
    uint32_t index = profile->entry_of_key[key];
    if (index == SPROF_NONE || is_skipped(self, &profile->entries[index]))
      continue;
    sprof_span context = sprof_strings_at(&profile->contexts, key);
    bool kept = root.data && sprof_context_continues(context, root);
    if (!kept && self->marks[sprof_context_leaf(context)] & WANTED) {
      root = context;
      kept = true;
    }
    for (uint32_t i = 0; any_frame && !kept && i < sprof_context_length(context); i++)
      kept = self->marks[sprof_context_name(context, i)] & WANTED;
    self->keep[index] = kept;
  }
}

static bool passes_filter(job *self, uint32_t name) {
  const sprof_selection *selection = self->selection;
  if (selection->keep && !(self->marks[name] & ASKED))
    self->marks[name] |=
        selection->keep(selection->keep_context, sprof_names_at(&self->profile->names, name))
            ? ASKED
            : ASKED | REFUSED;
  return !(self->marks[name] & REFUSED);
}

/* Returns whether every function is kept. */
static bool choose(job *self) {
  const sprof_profile *profile = self->profile;
  bool by_module = self->selection->symbols;
  bool by_context = by_module && sprof_profile_has_contexts(profile);
  if (by_context)
    keep_module_contexts(self);
  bool all = true;
  for (uint32_t i = 0; i < profile->entry_count; i++) {
    const sprof_entry *entry = &profile->entries[i];
    bool of_module = by_context ? self->keep[i] : !by_module || self->marks[entry->key] & WANTED;
    self->keep[i] = of_module && !is_skipped(self, entry) &&
                    entry->total >= self->selection->min_samples &&
                    passes_filter(self, sprof_profile_leaf(profile, entry->key));
    all &= self->keep[i];
  }
  return all;
}

static sprof_error *filter_targets(void *context, uint32_t index, sprof_function *function,
                                   uint32_t worker, sprof_store *out) {
  (void)index;
  (void)worker;
  for (size_t i = 0; i < function->lines.count; i++) {
    sprof_line *line = &function->lines.items[i];
    for (uint32_t k = 0; k < line->target_count; k++) {
      if (!passes_filter(context, function->targets.items[line->first_target + k].name)) {
        line->flags |= SPROF_LINE_INCOMPLETE;
        line->target_count = 0;
      }
    }
  }
  return sprof_store_add(out, function);
}

/* Replaces the symbol list of a new profile by the module's names that `whole` lists. */
static sprof_error *narrow_symbols(const sprof_profile *whole, const sprof_symbols *symbols,
                                   sprof_profile *profile) {
  sprof_strings forms = sprof_symbols_forms(symbols);
  sprof_string_set listed = {0};
  bool fits = true;
  for (uint32_t form = 0; whole->symbols.count && form < forms.count && fits; form++)
    if (sprof_profile_lists_symbol(whole, sprof_names_at(&forms, form)))
      fits = sprof_string_set_append(&listed, sprof_strings_at(&forms, form)) != SPROF_NONE;
  sprof_strings table = sprof_string_set_view(&listed);
  sprof_error *error =
      fits ? sprof_names_union(&table, NULL, 1, 1, &profile->pool, &profile->symbols)
           : sprof_no_memory();
  sprof_string_set_free(&listed);
  return error;
}

/* Replaces `*part` by a profile with only the names that it uses and those of the module. */
static sprof_error *narrow_tables(const job *self, sprof_profile **part) {
  sprof_profile *wide = *part;
  *part = NULL;
  wide->symbols = (sprof_strings){0};
  sprof_tally *tally;
  sprof_error *error = sprof_tally_take(wide, false, NULL, &tally);
  if (!error) {
    bool all;
    uint64_t *used = sprof_tally_used_names(tally, wide, &all);
    for (uint32_t id = 0; id < wide->names.count; id++)
      if (self->marks[id] & OF_MODULE)
        sprof_bits_add(used, id);
    error = sprof_profile_prune(wide, used, self->host, part);
  }
  sprof_tally_free(tally);
  sprof_profile_release(wide);
  return error ? error : narrow_symbols(self->profile, self->selection->symbols, *part);
}

static sprof_error *summary_of(const sprof_profile *profile, const sprof_host *host,
                               const sprof_summary **out) {
  *out = profile->stored_summary;
  return *out ? NULL : sprof_profile_fresh_summary(profile, host, out);
}

/* Leaves in `*part` a profile that nobody else has seen, after a failure too. */
static sprof_error *take(job *self, sprof_profile **part) {
  const sprof_profile *whole = self->profile;
  const sprof_selection *selection = self->selection;
  const sprof_summary *summary;
  SPROF_TRY(summary_of(whole, self->host, &summary));
  if (selection->symbols)
    mark_module(self);
  bool narrowed = choose(self);
  SPROF_TRY(sprof_profile_subset(whole, self->keep, part));

  if (selection->keep && selection->flags & SPROF_SELECT_FILTER_TARGETS) {
    sprof_profile *unfiltered = *part;
    sprof_rewrite rewrite = {.edit = filter_targets, .context = self, .flags = whole->flags};
    /* Without a host the callback stays on this thread. */
    sprof_error *error = sprof_profile_rewrite(unfiltered, &rewrite, NULL, part);
    sprof_profile_release(unfiltered);
    SPROF_TRY(error);
    narrowed = false;
  }
  if (selection->symbols && !narrowed)
    SPROF_TRY(narrow_tables(self, part));
  (*part)->flags = whole->flags;
  (*part)->is_slice = selection->symbols || whole->is_slice;
  return sprof_profile_store_summary(*part, summary);
}

static sprof_error *find_forms(const sprof_profile *profile, const sprof_strings *forms,
                               uint32_t *ids) {
  uint64_t *guids = NULL;
  if (sprof_names_guid_count(&profile->names) == profile->names.count) {
    guids = sprof_allocate(forms->count, sizeof *guids);
    if (!guids)
      return sprof_no_memory();
    sprof_names_guids(forms, 1, guids);
  }
  for (uint32_t form = 0; form < forms->count; form++)
    ids[form] = sprof_profile_find_name(profile, guids ? (sprof_name){.guid = guids[form]}
                                                       : sprof_names_at(forms, form));
  free(guids);
  return NULL;
}

/* What a module load would read from the profile's file. The caller releases `*module`. */
static sprof_error *excerpt_module(const sprof_profile *profile, const sprof_symbols *symbols,
                                   const sprof_host *host, uint32_t *form_ids,
                                   sprof_profile **module) {
  sprof_strings forms = sprof_symbols_forms(symbols);
  const sprof_summary *summary;
  SPROF_TRY(summary_of(profile, host, &summary));
  SPROF_TRY(find_forms(profile, &forms, form_ids));
  SPROF_TRY(sprof_profile_excerpt(profile, form_ids, forms.count, module));
  SPROF_TRY(sprof_profile_store_summary(*module, summary));
  return narrow_symbols(profile, symbols, *module);
}

static sprof_error *select_module(const sprof_profile *profile, const sprof_selection *selection,
                                  const sprof_host *host, sprof_profile **out) {
  *out = NULL;
  uint32_t *form_ids =
      sprof_allocate(sprof_symbols_forms(selection->symbols).count, sizeof *form_ids);
  if (!form_ids)
    return sprof_no_memory();
  sprof_profile *module = NULL;
  sprof_error *error = excerpt_module(profile, selection->symbols, host, form_ids, &module);
  if (!error)
    error = sprof_select(module, selection, form_ids, host, out);
  sprof_profile_release(module);
  free(form_ids);
  return error;
}

sprof_error *sprof_select(const sprof_profile *profile, const sprof_selection *selection,
                          const uint32_t *form_ids, const sprof_host *host, sprof_profile **out) {
  if (!selection->symbols && !selection->keep && !selection->min_samples &&
      !(selection->flags & SPROF_SELECT_SKIP_FLAT)) {
    *out = sprof_profile_retain(profile);
    return NULL;
  }
  if (selection->symbols && !form_ids)
    return select_module(profile, selection, host, out);
  job self = {profile,
              selection,
              host,
              form_ids,
              sprof_allocate_zeroed(profile->names.count, 1),
              sprof_allocate_zeroed(profile->entry_count, sizeof(bool))};
  sprof_profile *part = NULL;
  sprof_error *error = self.marks && self.keep ? take(&self, &part) : sprof_no_memory();
  free(self.marks);
  free(self.keep);
  return sprof_profile_deliver(part, error, out);
}

sprof_error *sprof_profile_select(const sprof_profile *profile, const sprof_selection *selection,
                                  sprof_profile **out) {
  *out = NULL;
  sprof_selection checked;
  SPROF_TRY(sprof_selection_copy(&checked, selection));
  return sprof_select(profile, &checked, NULL, NULL, out);
}
