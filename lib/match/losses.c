/* Walking a profile as LLVM's loader does, and counting what it would not find. */
#include "match/losses.h"

#include "model/combine/each_function.h"

#include <stdlib.h>

/* Totals are stored, not summed, so the parts of a function may come to more than it has. */
static void lose(sprof_losses *self, uint32_t name, int kind, uint64_t samples) {
  samples = sprof_min(samples, self->left);
  self->left -= samples;
  sprof_count_up(&self->tallies[name].lost[kind], samples);
  self->tallies[name].missed |= (uint8_t)(1 << kind);
}

static void keep_worst(sprof_worst *worst, sprof_worst record) {
  if (record.samples >= worst->samples)
    *worst = record;
}

static bool has_sites(const sprof_losses *self, uint32_t name) {
  return sprof_code_flags(self->code, self->code->function_of_id[name]) & SPROF_CODE_HAS_SITES;
}

/* Where an optimizer merges two instructions, it may give a function a line of its caller's.
 * Records past the function's end are taken for such if all the others fit, and either reach that
 * end or lie far above them. */
static bool are_borrowed(const sprof_losses *self, uint32_t function, uint32_t last_fit,
                         uint32_t first_stray) {
  enum { FAR = 10 };
  uint32_t end = sprof_code_last_line(self->code, function, SPROF_SITE_UNREAD);
  return last_fit && first_stray > end + 2 &&
         (first_stray > end + FAR ||
          last_fit >= sprof_code_last_line(self->code, function, SPROF_SITE_INDIRECT_CALL));
}

/* A total usually counts instructions, and so is many times the sum of the lines' counts. Each line
 * stands for its share of it. */
static void check_lines(sprof_losses *self, const sprof_function *function, uint32_t index) {
  const sprof_frame *frame = &function->frames.items[index];
  uint32_t owner = self->code->function_of_id[frame->name], last_fit = 0, first_stray = UINT32_MAX;
  uint64_t all = 0, unread = 0, stray = 0;
  sprof_worst worst = {0};
  for (uint32_t i = 0; i < frame->line_count; i++) {
    const sprof_line *line = &function->lines.items[frame->first_line + i];
    sprof_location location = sprof_location_for_ir(self->code->profile, line->location);
    uint32_t kind = sprof_code_at(self->code, owner, location);
    bool is_above = sprof_is_above_function(location.line);
    sprof_count_up(&all, line->count);
    if (kind != SPROF_NONE && !is_above)
      last_fit = location.line;
    if (kind == SPROF_SITE_UNREAD || (kind == SPROF_NONE && is_above)) {
      sprof_count_up(&unread, line->count);
    } else if (kind == SPROF_NONE) {
      sprof_count_up(&stray, line->count);
      first_stray = (uint32_t)sprof_min(first_stray, location.line);
      keep_worst(&worst, (sprof_worst){line->count, location, 0});
    }
  }
  if (stray && are_borrowed(self, owner, last_fit, first_stray)) {
    sprof_count_up(&unread, stray);
    stray = 0;
  }
  if (stray)
    keep_worst(&self->tallies[frame->name].worst_line, worst);
  sprof_u128 own = stray || unread ? sprof_own_samples(function, index) : 0;
  if (stray)
    lose(self, frame->name, SPROF_BY_LINES, (uint64_t)(own * stray / all));
  if (unread)
    sprof_count_up(&self->totals.unread_samples,
                   sprof_min((uint64_t)(own * unread / all), self->left));
}

/* Whether the loader gets from `caller` to the samples of a call that the profile has inlined. */
static bool check_call(sprof_losses *self, uint32_t caller, const sprof_frame *frame) {
  const sprof_code *code = self->code;
  sprof_location site = sprof_location_for_ir(code->profile, frame->site);
  bool is_renamed = self->verdicts[frame->name].verdict == SPROF_NAME_NEAR ||
                    (self->verdicts[frame->name].verdict == SPROF_NAME_ABSENT &&
                     self->renames[frame->name].state == SPROF_RENAMED);
  if (!has_sites(self, caller) || sprof_code_may_call(code, code->function_of_id[caller], site,
                                                      code->function_of_id[frame->name]))
    return true;
  if (is_renamed) {
    lose(self, frame->name, SPROF_BY_NAME, frame->total);
  } else if ((!self->has_probes && sprof_is_above_function(site.line)) ||
             sprof_code_calls_alias_at(code, code->function_of_id[caller], site,
                                       code->function_of_id[frame->name])) {
    sprof_count_up(&self->totals.unread_samples, sprof_min(frame->total, self->left));
  } else {
    keep_worst(&self->tallies[caller].worst_call, (sprof_worst){frame->total, site, frame->name});
    lose(self, caller, SPROF_BY_CALLS, frame->total);
  }
  return false;
}

/* False if the frame is lost with all that is inlined into it. */
static bool check_frame(sprof_losses *self, const sprof_function *function, uint32_t index) {
  const sprof_frame *frame = &function->frames.items[index];
  uint32_t owner = self->code->function_of_id[frame->name];
  uint32_t flags = sprof_code_flags(self->code, owner);
  if (index && !check_call(self, function->frames.items[frame->parent].name, frame))
    return false;
  if (!index && self->verdicts[frame->name].verdict != SPROF_NAME_DEFINED) {
    lose(self, frame->name, SPROF_BY_NAME, frame->total);
    return false;
  }
  if (flags & SPROF_CODE_HAS_CHECKSUM &&
      !sprof_sites_have(&self->code->checksums, owner, frame->checksum)) {
    self->tallies[frame->name].checksum = frame->checksum;
    lose(self, frame->name, SPROF_BY_CHECKSUM, frame->total);
    return false;
  }
  if (!self->has_probes && flags & SPROF_CODE_HAS_BODY && !(flags & SPROF_CODE_HAS_SITES)) {
    lose(self, frame->name, SPROF_BY_DEBUG_INFO, frame->total);
    return false;
  }
  self->tallies[frame->name].is_matched |= !index;
  if (!self->has_probes && flags & SPROF_CODE_HAS_SITES) /* a checksum vouches for probes */
    check_lines(self, function, index);
  else if (!(flags & SPROF_CODE_HAS_CHECKSUM))
    sprof_count_up(&self->totals.unchecked_samples, sprof_own_samples(function, index));
  return true;
}

static sprof_error *check_function(void *context, uint32_t index, sprof_function *function,
                                   uint32_t worker) {
  (void)index, (void)worker;
  sprof_losses *self = context;
  const sprof_frame *frames = function->frames.items;
  self->tallies[frames->name].is_top_level = true;
  self->left = frames->total;
  for (uint32_t at = 0; at < frames->end;)
    at = check_frame(self, function, at) ? at + 1 : frames[at].end;
  sprof_count_up(&self->totals.samples, frames->total);
  sprof_count_up(&self->totals.matched_samples, self->left);
  return NULL;
}

/* Debug information also has the functions that were inlined everywhere. In part of a program, a
 * function that has samples under its own name is no near miss of another's. */
static void amend_verdict(const sprof_losses *self, uint32_t id) {
  const sprof_code *code = self->code;
  sprof_name_verdict *verdict = &self->verdicts[id];
  uint32_t index = code->function_of_id[id];
  const sprof_code_function *function = index == SPROF_NONE ? NULL : &code->functions.items[index];
  if (function && verdict->verdict < SPROF_NAME_AMBIGUOUS &&
      (function->source || function->module == SPROF_NONE))
    *verdict = (sprof_name_verdict){
        .near = function->name, .module = function->module, .verdict = SPROF_NAME_DEFINED};
  else if (verdict->verdict == SPROF_NAME_NEAR && code->program.flags & SPROF_PROGRAM_PARTIAL &&
           sprof_match_id(code->profile, verdict->near, SPROF_POLICY_SELECTED) != SPROF_NONE)
    *verdict = (sprof_name_verdict){0};
}

sprof_error *sprof_losses_count(sprof_losses *losses, const sprof_renames *renames) {
  const sprof_code *code = renames->code;
  uint32_t count = sprof_profile_name_count(code->profile);
  *losses = (sprof_losses){.code = code,
                           .renames = renames->items,
                           .verdicts = sprof_allocate_zeroed(count, sizeof *losses->verdicts),
                           .tallies = sprof_allocate_zeroed(count, sizeof *losses->tallies),
                           .has_probes = sprof_profile_flags(code->profile) & SPROF_PROFILE_PROBE};
  if (!losses->verdicts || !losses->tallies)
    return sprof_no_memory();
  SPROF_TRY(sprof_match_names(code->profile, code->program.modules, code->program.module_count,
                              losses->verdicts));
  for (uint32_t id = 0; id < count; id++)
    amend_verdict(losses, id);
  SPROF_TRY(sprof_profile_each(code->profile, NULL, check_function, losses));
  sprof_match_totals *totals = &losses->totals;
  totals->unread_samples = sprof_min(totals->unread_samples, totals->matched_samples);
  totals->unchecked_samples = sprof_min(totals->unchecked_samples, totals->matched_samples);
  for (uint32_t id = 0; id < count; id++) {
    totals->functions += losses->tallies[id].is_top_level;
    totals->matched_functions += losses->tallies[id].is_matched;
  }
  return NULL;
}

void sprof_losses_free(sprof_losses *losses) {
  free(losses->verdicts);
  free(losses->tallies);
}
