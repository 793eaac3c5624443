/* Ranking and explaining what a program would lose of a profile. */
#include "match/losses.h"
#include "match/shift.h"

#include <inttypes.h>
#include <stdlib.h>

struct sprof_match {
  sprof_match_totals totals;
  sprof_miss *misses;
  size_t miss_count;
  sprof_buffer details; /* the misses' texts, in their order */
};

typedef struct explainer {
  sprof_losses *losses;
  const sprof_code *code;
  sprof_shift *shifts; /* by name id */
  sprof_buffer *out;
} explainer;

static const char line_remedy[] = "; sprof refresh moves a profile along a diff";

/* Where one shift explains a function's lines and calls, they are one miss. */
static sprof_error *find_shifts(const explainer *self) {
  const sprof_profile *profile = self->code->profile;
  uint32_t count = sprof_profile_name_count(profile);
  uint64_t *wanted = sprof_bits_new(count);
  if (!wanted)
    return sprof_no_memory();
  bool is_any = false;
  for (uint32_t id = 0; !self->losses->has_probes && id < count; id++)
    if (self->losses->tallies[id].missed & (1 << SPROF_BY_LINES | 1 << SPROF_BY_CALLS)) {
      sprof_bits_add(wanted, id);
      is_any = true;
    }
  sprof_sites records = {0};
  sprof_error *error = is_any ? sprof_sites_of_profile(profile, wanted, NULL, &records) : NULL;
  for (uint32_t id = 0; !error && id < count; id++) {
    if (!sprof_bits_have(wanted, id))
      continue;
    self->shifts[id] =
        sprof_find_shift(self->code, self->code->function_of_id[id], sprof_sites_of(&records, id));
    sprof_tally *tally = &self->losses->tallies[id];
    if (self->shifts[id].distance) {
      sprof_count_up(&tally->lost[SPROF_BY_LINES], tally->lost[SPROF_BY_CALLS]);
      tally->missed = (uint8_t)((tally->missed | 1 << SPROF_BY_LINES) & ~(1 << SPROF_BY_CALLS));
    }
  }
  sprof_sites_free(&records);
  free(wanted);
  return error;
}

static void explain_name(const explainer *self, uint32_t id, sprof_miss *miss) {
  static const uint32_t causes[] = {[SPROF_NAME_ABSENT] = SPROF_MISS_ABSENT,
                                    [SPROF_NAME_NEAR] = SPROF_MISS_SUFFIX,
                                    [SPROF_NAME_AMBIGUOUS] = SPROF_MISS_AMBIGUOUS};
  const sprof_name_verdict *verdict = &self->losses->verdicts[id];
  const sprof_rename *rename = &self->losses->renames[id];
  miss->cause = causes[verdict->verdict];
  if (verdict->verdict == SPROF_NAME_ABSENT && rename->state == SPROF_RENAMED) {
    const sprof_code_function *now = &self->code->functions.items[rename->function];
    miss->cause = SPROF_MISS_RENAMED;
    miss->near = now->name;
    miss->module = now->module;
    sprof_put_text(self->out, "it is ");
    sprof_match_put_name(self->out, now->name);
    sprof_put_format(self->out, " now (%s); sprof refresh renames it", rename->reason);
  } else if (verdict->verdict == SPROF_NAME_ABSENT && rename->state == SPROF_RENAME_IS_AMBIGUOUS) {
    sprof_put_ambiguity(self->out, self->code, rename);
  } else {
    sprof_match_explain(self->out, self->code->profile, id, verdict);
  }
}

static void explain_checksum(const explainer *self, uint32_t id, sprof_miss *miss) {
  uint64_t checksum = self->code->functions.items[self->code->function_of_id[id]].checksum;
  miss->cause = SPROF_MISS_CHECKSUM;
  if (checksum)
    sprof_put_format(self->out, "the profile has %" PRIu64 " and the module %" PRIu64,
                     self->losses->tallies[id].checksum, checksum);
  else
    sprof_put_text(self->out,
                   "the module has no probes; compile with -fpseudo-probe-for-profiling");
}

static void explain_debug_info(const explainer *self, uint32_t id, sprof_miss *miss) {
  (void)id;
  miss->cause = SPROF_MISS_NO_DEBUG_INFO;
  sprof_put_text(self->out, "its code has no lines; compile with -gline-tables-only");
}

static void explain_lines(const explainer *self, uint32_t id, sprof_miss *miss) {
  sprof_shift shift = self->shifts[id];
  miss->cause = SPROF_MISS_LINES;
  miss->shift = shift.distance;
  if (shift.distance) {
    sprof_put_format(self->out, "the code from line +%" PRIu32 " on is %d %s %s now", shift.from,
                     abs(shift.distance), abs(shift.distance) == 1 ? "line" : "lines",
                     shift.distance > 0 ? "lower" : "higher");
  } else {
    sprof_put_text(self->out, "there is no code at line +");
    sprof_put_location(self->out, self->losses->tallies[id].worst_line.location);
  }
  sprof_put_text(self->out, line_remedy);
}

static void explain_calls(const explainer *self, uint32_t id, sprof_miss *miss) {
  const sprof_worst *worst = &self->losses->tallies[id].worst_call;
  const char *unit = self->losses->has_probes ? "probe " : "line +";
  miss->cause = SPROF_MISS_CALL_SITES;
  sprof_put_text(self->out, "the call of ");
  sprof_match_put_name(self->out, sprof_profile_name(self->code->profile, worst->callee));
  sprof_put_format(self->out, " at %s", unit);
  sprof_put_location(self->out, worst->location);
  const sprof_pair *now =
      sprof_code_nearest_call(self->code, self->code->function_of_id[id], worst->location,
                              self->code->function_of_id[worst->callee]);
  if (!now) {
    sprof_put_text(self->out, " is gone");
    return;
  }
  sprof_put_format(self->out, " is now at %s", unit);
  sprof_put_location(self->out, sprof_site_location(now));
  sprof_put_text(self->out, self->losses->has_probes
                                ? "; -mllvm -salvage-stale-profile may recover it"
                                : line_remedy);
}

static sprof_miss make_miss(const explainer *self, uint32_t id, uint8_t kind) {
  static void (*const explain[])(const explainer *, uint32_t,
                                 sprof_miss *) = {[SPROF_BY_NAME] = explain_name,
                                                  [SPROF_BY_CHECKSUM] = explain_checksum,
                                                  [SPROF_BY_DEBUG_INFO] = explain_debug_info,
                                                  [SPROF_BY_LINES] = explain_lines,
                                                  [SPROF_BY_CALLS] = explain_calls};
  const sprof_name_verdict *verdict = &self->losses->verdicts[id];
  sprof_miss miss = {.name = sprof_profile_name(self->code->profile, id),
                     .near = verdict->near,
                     .samples = self->losses->tallies[id].lost[kind],
                     .module = verdict->verdict ? verdict->module : SPROF_NONE};
  explain[kind](self, id, &miss);
  sprof_put_byte(self->out, 0);
  return miss;
}

static sprof_error *rank_misses(const explainer *self, sprof_match *match) {
  const sprof_tally *tallies = self->losses->tallies;
  SPROF_ARRAY(sprof_pair) order = {0};
  bool ok = true;
  for (uint64_t id = 0; ok && id < sprof_profile_name_count(self->code->profile); id++)
    for (uint64_t kind = 0; ok && kind < SPROF_LOSS_KINDS; kind++)
      if (tallies[id].missed & 1 << kind)
        ok = SPROF_PUSH(order, (sprof_pair){~tallies[id].lost[kind], id << 8 | kind});
  ok = ok && sprof_sort_pairs(order.items, order.count) &&
       (match->misses = sprof_allocate(order.count, sizeof *match->misses));
  for (size_t i = 0; ok && i < order.count; i++)
    match->misses[match->miss_count++] =
        make_miss(self, (uint32_t)(order.items[i].value >> 8), (uint8_t)order.items[i].value);
  free(order.items);
  if (!ok || match->details.failed)
    return sprof_no_memory();
  for (size_t i = 0, at = 0; i < match->miss_count; i++) {
    match->misses[i].detail = (const char *)match->details.data + at;
    at += strlen(match->misses[i].detail) + 1;
  }
  return NULL;
}

static sprof_error *compare(sprof_renames *renames, sprof_losses *losses, sprof_match *match) {
  sprof_code *code = renames->code;
  SPROF_TRY(sprof_code_read_sites(code));
  SPROF_TRY(sprof_renames_find(renames));
  SPROF_TRY(sprof_losses_count(losses, renames));
  match->totals = losses->totals;
  explainer self = {losses, code, .out = &match->details};
  self.shifts = sprof_allocate_zeroed(sprof_profile_name_count(code->profile), sizeof *self.shifts);
  sprof_error *error = self.shifts ? find_shifts(&self) : sprof_no_memory();
  if (!error)
    error = rank_misses(&self, match);
  free(self.shifts);
  return error;
}

sprof_error *sprof_match_program(const sprof_profile *profile, const sprof_program *program,
                                 sprof_match **out) {
  if (!(*out = calloc(1, sizeof **out)))
    return sprof_no_memory();
  sprof_code code = {0};
  sprof_renames renames = {.code = &code};
  sprof_losses losses = {0};
  sprof_error *error = sprof_code_index(&code, profile, program);
  if (!error)
    error = compare(&renames, &losses, *out);
  sprof_losses_free(&losses);
  sprof_renames_free(&renames);
  sprof_code_release(&code);
  if (error) {
    sprof_match_free(*out);
    *out = NULL;
  }
  return error;
}

sprof_error *sprof_match_new(const sprof_profile *profile, const sprof_module *modules,
                             size_t count, sprof_match **out) {
  sprof_program program = {.size = sizeof program, .modules = modules, .module_count = count};
  return sprof_match_program(profile, &program, out);
}

void sprof_match_free(sprof_match *match) {
  if (!match)
    return;
  free(match->misses);
  sprof_buffer_free(&match->details);
  free(match);
}

const sprof_match_totals *sprof_match_get_totals(const sprof_match *match) {
  return &match->totals;
}

const sprof_miss *sprof_match_miss(const sprof_match *match, size_t index) {
  return index < match->miss_count ? &match->misses[index] : NULL;
}

const char *sprof_miss_cause_name(uint32_t cause) {
  static const char *const names[] = {"not in the program",   "suffix mismatch",  "ambiguous name",
                                      "checksum mismatch",    "call sites moved", "lines moved",
                                      "no debug information", "probably renamed"};
  return cause < SPROF_COUNT_OF(names) ? names[cause] : "unknown";
}
