/* A refresh from start to end: find each function in the patch, then under its new name, then
 * follow its lines; and move and rename the records. */
#include "match/match.h"
#include "refresh/calls.h"
#include "refresh/patch/files.h"
#include "refresh/repairs.h"

#include <stdlib.h>

struct sprof_refresh {
  sprof_profile *old; /* for its names */
  sprof_profile *profile;
  sprof_string_set new_names;
  sprof_repairs repairs;
};

typedef struct work {
  sprof_refresh_options options;
  sprof_moves moves;
  sprof_code code;
  sprof_renames renames;
  sprof_sites calls;
  sprof_splits splits;
  sprof_mover mover;
} work;

static sprof_error *check_options(const sprof_refresh_options *options) {
  if (options->patch && !options->profiled)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "a diff needs the lines of the profiled binary");
  if (options->name_class && !options->program)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "classes of names need the program");
  return NULL;
}

static sprof_error *find_renames(work *self) {
  SPROF_TRY(sprof_code_index(&self->code, self->moves.profile, self->options.program));
  self->renames = (sprof_renames){&self->code, self->moves.clues, self->options.profiled,
                                  self->options.name_class,
                                  .name_class_context = self->options.name_class_context};
  self->mover.renames = &self->renames;
  return sprof_renames_find(&self->renames);
}

static sprof_error *plan(work *self) {
  bool has_probes = sprof_profile_flags(self->moves.profile) & SPROF_PROFILE_PROBE;
  bool has_edits = self->options.patch &&
                   (self->options.patch->files.count || self->options.patch->hidden_place);
  SPROF_TRY(sprof_moves_locate(&self->moves));
  if (self->options.program)
    SPROF_TRY(find_renames(self));
  if (self->options.program && (has_probes || has_edits))
    SPROF_TRY(sprof_code_read_sites(&self->code));
  if (has_probes || !has_edits)
    return NULL;
  SPROF_TRY(sprof_moves_follow(&self->moves, self->mover.renames));
  if (!self->options.program)
    return NULL;
  SPROF_TRY(sprof_splits_find(&self->moves, &self->renames, &self->splits));
  return sprof_find_moved_calls(&self->moves, &self->renames, &self->calls);
}

/* A profile of another build, or one that has been refreshed already, would be moved astray. */
static sprof_error *check_fit(const work *self) {
  enum { MAX_UNFIT_PERCENT = 10 };
  const sprof_profile *profile = self->moves.profile;
  uint64_t all = 0, known = 0, unfit = 0;
  for (uint32_t id = 0; id < sprof_profile_name_count(profile); id++) {
    const sprof_fate *fate = &self->mover.fates[id];
    sprof_count_up(&all, fate->samples);
    sprof_count_up(&known, self->moves.items[id].source ? fate->samples : 0);
    sprof_count_up(&unfit, fate->unfit);
  }
  const char *label = sprof_sources_label(self->options.profiled);
  if (all && !known)
    return sprof_fail(SPROF_ERROR_INCOMPATIBLE,
                      "%s has none of the profile's functions; give the binary that was profiled",
                      label);
  if (sprof_profile_flags(profile) & SPROF_PROFILE_PROBE ||
      unfit <= known / 100 * MAX_UNFIT_PERCENT)
    return NULL;
  return sprof_warn(self->options.host,
                    sprof_fail(SPROF_ERROR_INCOMPATIBLE,
                               "%u%% of the samples are on lines where %s has no code; is it the "
                               "binary that was profiled, and is the profile not yet refreshed?",
                               (unsigned)((sprof_u128)unfit * 100 / known), label));
}

/* Without the program only a C function's new name is certain: a mangled one has more to it. */
static sprof_name new_name(const work *self, uint32_t id) {
  if (self->options.program)
    return self->renames.items[id].state == SPROF_RENAMED
               ? self->code.functions.items[self->renames.items[id].function].name
               : sprof_name_of("");
  const sprof_name_clue *clue = &self->moves.clues[id];
  bool is_plain = clue->edited.size && clue->line &&
                  !(clue->spelling.size > 1 && clue->spelling.text[0] == '_' &&
                    strchr("ZR", clue->spelling.text[1]));
  return is_plain && sprof_profile_find_name(self->moves.profile, clue->edited) == SPROF_NONE
             ? clue->edited
             : sprof_name_of("");
}

/* An MD5 profile stays one. False without memory. */
static bool add_name(sprof_string_set *names, sprof_name name, bool is_spelled) {
  sprof_name_key key;
  name = is_spelled ? name : (sprof_name){.guid = sprof_name_guid(name)};
  return sprof_string_set_append(names, sprof_name_to_span(name, &key)) != SPROF_NONE;
}

static sprof_error *rewrite(const work *self, sprof_refresh *refresh) {
  const sprof_splits *splits = &self->splits;
  bool ok = true, is_any = splits->items.count;
  uint32_t count = sprof_profile_name_count(refresh->old);
  for (uint32_t id = 0; ok && id < count; id++) {
    sprof_name now = new_name(self, id);
    ok = add_name(&refresh->new_names, now, true);
    is_any |= now.size || !now.text;
  }
  sprof_string_set stored = {0};
  for (uint32_t id = 0; ok && is_any && id < count; id++) {
    sprof_name old = sprof_profile_name(refresh->old, id), now = new_name(self, id);
    ok = add_name(&stored, now.size || !now.text ? now : old, old.text);
  }
  for (size_t i = 0; ok && i < splits->items.count; i++) {
    const sprof_pair *split = &splits->of_name.pairs.items[i];
    ok = add_name(&stored, self->code.functions.items[splits->items.items[i].function].name,
                  sprof_profile_name(refresh->old, (uint32_t)split->key).text);
  }
  sprof_strings names = sprof_string_set_view(&stored);
  sprof_error *error = ok ? sprof_move_records(&self->mover, is_any ? &names : NULL,
                                               self->options.host, &refresh->profile)
                          : sprof_no_memory();
  sprof_string_set_free(&stored);
  return error;
}

static sprof_error *run(work *self, sprof_refresh *refresh) {
  self->moves = (sprof_moves){refresh->old, self->options.profiled, .patch = self->options.patch};
  self->mover = (sprof_mover){
      .moves = &self->moves,
      .calls = &self->calls,
      .splits = &self->splits,
      .fates = sprof_allocate_zeroed(sprof_profile_name_count(refresh->old), sizeof(sprof_fate))};
  if (!self->mover.fates)
    return sprof_no_memory();
  SPROF_TRY(plan(self));
  SPROF_TRY(rewrite(self, refresh));
  if (self->options.patch)
    SPROF_TRY(check_fit(self));
  sprof_strings new_names = sprof_string_set_view(&refresh->new_names);
  return sprof_repairs_list(&self->mover, &new_names, &refresh->repairs);
}

sprof_error *sprof_refresh_new(const sprof_profile *profile, const sprof_refresh_options *options,
                               sprof_refresh **out) {
  *out = NULL;
  work self = {0};
  SPROF_TRY(sprof_options_copy(&self.options, sizeof self.options, options));
  SPROF_TRY(check_options(&self.options));
  sprof_refresh *refresh = calloc(1, sizeof *refresh);
  if (!refresh)
    return sprof_no_memory();
  refresh->old = sprof_profile_retain(profile);
  sprof_error *error = run(&self, refresh);
  free(self.mover.fates);
  sprof_sites_free(&self.calls);
  sprof_splits_free(&self.splits);
  sprof_renames_free(&self.renames);
  sprof_code_release(&self.code);
  sprof_moves_free(&self.moves);
  if (error)
    sprof_refresh_free(refresh);
  else
    *out = refresh;
  return error;
}

void sprof_refresh_free(sprof_refresh *refresh) {
  if (!refresh)
    return;
  sprof_repairs_free(&refresh->repairs);
  sprof_string_set_free(&refresh->new_names);
  sprof_profile_release(refresh->profile);
  sprof_profile_release(refresh->old);
  free(refresh);
}

const sprof_profile *sprof_refresh_profile(const sprof_refresh *refresh) {
  return refresh->profile;
}

const sprof_repair *sprof_refresh_repair(const sprof_refresh *refresh, size_t index) {
  return index < refresh->repairs.count ? &refresh->repairs.items[index] : NULL;
}

const sprof_repair_total *sprof_refresh_total(const sprof_refresh *refresh, uint32_t kind) {
  return kind < SPROF_REPAIR_KINDS ? &refresh->repairs.totals[kind] : NULL;
}
