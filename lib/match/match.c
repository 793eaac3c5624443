/* Counting the samples that a program would lose, by function and cause. */
#include "match/match.h"

#include "base/sort.h"

#include <inttypes.h>
#include <sampleprof/function.h>
#include <stdlib.h>

struct sprof_match {
  sprof_match_totals totals;
  sprof_miss *misses;
  size_t miss_count;
  sprof_buffer details; /* the misses' texts, in their order */
};

enum { HAS_SITES = 1 << 0, HAS_CHECKSUM = 1 << 1, IS_TOP_LEVEL = 1 << 2, IS_MATCHED = 1 << 3 };

/* A name's losses. There are three kinds: by its verdict, by checksum, and by call sites. */
enum { BY_VERDICT, BY_CHECKSUM, BY_SITES, LOSS_KINDS };

typedef struct tally {
  uint64_t lost[LOSS_KINDS];
  uint64_t checksum;         /* the program's; 0 if it has no probes */
  uint64_t profile_checksum; /* one that differs */
  uint64_t worst_samples;    /* the call that lost the most */
  uint32_t worst_line;
  uint32_t worst_callee;
  uint8_t missed; /* a bit for each kind of loss */
  uint8_t flags;
} tally;

/* The program's calls and checksums are one set of (function, line, callee), where these values
 * stand in for a line or a callee. */
#define ANYWHERE UINT64_MAX
#define ANY_CODE SPROF_NONE
#define INDIRECT (SPROF_NONE - 1)
#define CHECKSUM (SPROF_NONE - 2)

typedef struct fact {
  uint64_t line; /* or the checksum */
  uint32_t function;
  uint32_t callee;
} fact;

typedef struct matcher {
  const sprof_profile *profile;
  bool has_probes;
  sprof_name_verdict *verdicts;
  tally *tallies;
  sprof_string_set facts;
  SPROF_ARRAY(uint32_t) fact_lines; /* the line that first gave each fact */
  bool failed;                      /* out of memory */
  uint64_t left;                    /* of the total of the function in hand */
} matcher;

static uint64_t add(uint64_t a, uint64_t b) { return a + sprof_min(b, UINT64_MAX - a); }

static uint32_t find_fact(const matcher *state, uint32_t function, uint64_t line, uint32_t callee) {
  fact key = {line, function, callee};
  return sprof_string_set_find(&state->facts, (sprof_span){(const uint8_t *)&key, sizeof key});
}

static bool knows(const matcher *state, uint32_t function, uint64_t line, uint32_t callee) {
  return find_fact(state, function, line, callee) != SPROF_NONE;
}

static void learn(matcher *state, fact key, uint32_t line) {
  uint32_t id =
      sprof_string_set_intern(&state->facts, (sprof_span){(const uint8_t *)&key, sizeof key});
  state->failed |=
      id == SPROF_NONE || (id == state->fact_lines.count && !SPROF_PUSH(state->fact_lines, line));
}

/* Discriminators are left out: they depend on flags, and on the passes that have run. */
static void learn_site(matcher *state, uint32_t function, uint32_t line, uint32_t kind,
                       sprof_name callee) {
  if (function == SPROF_NONE)
    return;
  state->tallies[function].flags |= HAS_SITES;
  learn(state, (fact){line, function, ANY_CODE}, line);
  if (kind == SPROF_SITE_INDIRECT_CALL)
    learn(state, (fact){line, function, INDIRECT}, line);
  uint32_t id = kind == SPROF_SITE_CALL
                    ? sprof_match_id(state->profile, callee, SPROF_POLICY_SELECTED)
                    : SPROF_NONE;
  if (id != SPROF_NONE) {
    learn(state, (fact){line, function, id}, line);
    learn(state, (fact){ANYWHERE, function, id}, line);
  }
}

static void learn_function(matcher *state, const sprof_module_function *function, bool has_probes) {
  uint32_t *ids = sprof_allocate(function->frame_count, sizeof *ids);
  state->failed |= !ids;
  bool is_comparable = ids && has_probes == state->has_probes;
  for (uint32_t i = 0; ids && i < function->frame_count; i++) {
    const sprof_module_frame *frame = &function->frames[i];
    ids[i] =
        sprof_match_id(state->profile, frame->name, i ? SPROF_POLICY_SELECTED : function->policy);
    if (is_comparable && frame->parent < i)
      learn_site(state, ids[frame->parent], frame->site.line, SPROF_SITE_CALL, frame->name);
    /* A function that ThinLTO imported has probes but no descriptor. */
    if (ids[i] == SPROF_NONE || !state->has_probes || (has_probes && !frame->checksum))
      continue;
    state->tallies[ids[i]].flags |= HAS_CHECKSUM;
    state->tallies[ids[i]].checksum = frame->checksum;
    if (has_probes)
      learn(state, (fact){frame->checksum, ids[i], CHECKSUM}, 0);
  }
  for (uint32_t i = 0; is_comparable && i < function->site_count; i++) {
    const sprof_module_site *site = &function->sites[i];
    if (site->frame < function->frame_count)
      learn_site(state, ids[site->frame], site->location.line, site->kind, site->callee);
  }
  free(ids);
}

/* Totals are stored, not summed, so the parts of a function may come to more than it has. */
static void lose(matcher *state, uint32_t name, int kind, uint64_t samples) {
  samples = sprof_min(samples, state->left);
  state->left -= samples;
  state->tallies[name].lost[kind] = add(state->tallies[name].lost[kind], samples);
  state->tallies[name].missed |= (uint8_t)(1 << kind);
}

static void lose_call(matcher *state, uint32_t caller, uint32_t line, uint32_t callee,
                      uint64_t samples) {
  tally *entry = &state->tallies[caller];
  if (!(entry->missed & 1 << BY_SITES) || samples > entry->worst_samples) {
    entry->worst_samples = samples;
    entry->worst_line = line;
    entry->worst_callee = callee;
  }
  lose(state, caller, BY_SITES, samples);
}

/* A line above the function's first belongs to another file or a macro, and LLVM skips it too. */
static bool may_call(const matcher *state, uint32_t caller, uint32_t line, uint32_t callee) {
  return !(state->tallies[caller].flags & HAS_SITES) || (line & 0x8000 && !state->has_probes) ||
         knows(state, caller, line, callee) || knows(state, caller, line, INDIRECT);
}

/* A line's count applies whatever the line calls now, and the back end adds calls of its own, as to
 * memcpy. So a count is lost only if the line has no code, or its callee is called elsewhere. */
static void check_targets(matcher *state, const sprof_function *function, uint32_t index) {
  const sprof_frame *frame = sprof_function_frame(function, index);
  const sprof_line *lines = sprof_function_lines(function, index);
  for (const sprof_line *line = lines; line != lines + frame->line_count; line++) {
    const sprof_target *targets = sprof_function_targets(function, line);
    uint32_t at = line->location.line;
    bool is_found = !line->target_count;
    for (uint32_t i = 0; !is_found && i < line->target_count; i++)
      is_found = may_call(state, frame->name, at, targets[i].name);
    if (!is_found &&
        (!knows(state, frame->name, at, ANY_CODE) ||
         (line->target_count == 1 && knows(state, frame->name, ANYWHERE, targets->name))))
      lose_call(state, frame->name, at, targets->name, line->count);
  }
}

/* False if the frame is lost with all that is inlined into it. */
static bool check_frame(matcher *state, const sprof_function *function, uint32_t index) {
  const sprof_frame *frame = sprof_function_frame(function, index);
  const sprof_frame *parent = sprof_function_frame(function, frame->parent);
  uint8_t verdict = state->verdicts[frame->name].verdict;
  if (parent ? !may_call(state, parent->name, frame->site.line, frame->name)
             : verdict != SPROF_NAME_DEFINED) {
    if (parent && verdict != SPROF_NAME_NEAR)
      lose_call(state, parent->name, frame->site.line, frame->name, frame->total);
    else
      lose(state, frame->name, BY_VERDICT, frame->total);
    return false;
  }
  tally *entry = &state->tallies[frame->name];
  if (entry->flags & HAS_CHECKSUM && !knows(state, frame->name, frame->checksum, CHECKSUM)) {
    entry->profile_checksum = frame->checksum;
    lose(state, frame->name, BY_CHECKSUM, frame->total);
    return false;
  }
  if (!parent)
    entry->flags |= IS_MATCHED;
  check_targets(state, function, index);
  return true;
}

static sprof_error *check_functions(matcher *state, sprof_match_totals *totals) {
  sprof_function *function;
  sprof_error *error = sprof_function_new(&function);
  for (uint32_t i = 0; !error && i < sprof_profile_function_count(state->profile); i++) {
    if ((error = sprof_profile_decode(state->profile, i, function)))
      break;
    const sprof_frame *top = sprof_function_frame(function, 0);
    state->tallies[top->name].flags |= IS_TOP_LEVEL;
    state->left = top->total;
    for (uint32_t at = 0; at < top->end;)
      at = check_frame(state, function, at) ? at + 1 : sprof_function_frame(function, at)->end;
    totals->samples = add(totals->samples, top->total);
    totals->matched_samples = add(totals->matched_samples, state->left);
  }
  sprof_function_free(function);
  for (uint32_t id = 0; id < sprof_profile_name_count(state->profile); id++) {
    totals->functions += (state->tallies[id].flags & IS_TOP_LEVEL) != 0;
    totals->matched_functions += (state->tallies[id].flags & IS_MATCHED) != 0;
  }
  return error;
}

static void explain_sites(sprof_buffer *out, const matcher *state, uint32_t id) {
  const tally *entry = &state->tallies[id];
  const char *unit = state->has_probes ? "probe " : "line +";
  sprof_put_text(out, "the call of ");
  sprof_match_put_name(out, sprof_profile_name(state->profile, entry->worst_callee));
  sprof_put_format(out, " at %s%" PRIu32, unit, entry->worst_line);
  uint32_t now = find_fact(state, id, ANYWHERE, entry->worst_callee);
  if (now < state->fact_lines.count)
    sprof_put_format(out, " is now at %s%" PRIu32 "; -mllvm -salvage-stale-profile may recover it",
                     unit, state->fact_lines.items[now]);
  else
    sprof_put_text(out, " is gone");
}

static sprof_miss make_miss(sprof_buffer *details, const matcher *state, uint32_t id, int kind) {
  static const uint32_t causes[] = {[SPROF_NAME_ABSENT] = SPROF_MISS_ABSENT,
                                    [SPROF_NAME_NEAR] = SPROF_MISS_SUFFIX,
                                    [SPROF_NAME_AMBIGUOUS] = SPROF_MISS_AMBIGUOUS};
  const tally *entry = &state->tallies[id];
  const sprof_name_verdict *verdict = &state->verdicts[id];
  sprof_miss miss = {.name = sprof_profile_name(state->profile, id),
                     .near = verdict->near,
                     .samples = entry->lost[kind],
                     .cause = kind == BY_SITES ? SPROF_MISS_CALL_SITES : SPROF_MISS_CHECKSUM,
                     .module = verdict->verdict ? verdict->module : SPROF_NONE};
  if (kind == BY_VERDICT) {
    miss.cause = causes[verdict->verdict];
    sprof_match_explain(details, state->profile, id, verdict);
  } else if (kind == BY_SITES) {
    explain_sites(details, state, id);
  } else if (entry->checksum) {
    sprof_put_format(details, "the profile has %" PRIu64 " and the module %" PRIu64,
                     entry->profile_checksum, entry->checksum);
  } else {
    sprof_put_text(details, "the module has no probes; compile with -fpseudo-probe-for-profiling");
  }
  sprof_put_byte(details, 0);
  return miss;
}

static sprof_error *rank_misses(const matcher *state, sprof_match *match) {
  SPROF_ARRAY(sprof_pair) order = {0};
  bool ok = true;
  for (uint64_t id = 0; ok && id < sprof_profile_name_count(state->profile); id++)
    for (uint64_t kind = 0; ok && kind < LOSS_KINDS; kind++)
      if (state->tallies[id].missed & 1 << kind)
        ok = SPROF_PUSH(order, (sprof_pair){~state->tallies[id].lost[kind], id << 8 | kind});
  ok = ok && sprof_sort_pairs(order.items, order.count) &&
       (match->misses = sprof_allocate(order.count, sizeof *match->misses));
  for (size_t i = 0; ok && i < order.count; i++)
    match->misses[match->miss_count++] =
        make_miss(&match->details, state, (uint32_t)(order.items[i].value >> 8),
                  (uint8_t)order.items[i].value);
  free(order.items);
  if (!ok || match->details.failed)
    return sprof_no_memory();
  for (size_t i = 0, at = 0; i < match->miss_count; i++) {
    match->misses[i].detail = (const char *)match->details.data + at;
    at += strlen(match->misses[i].detail) + 1;
  }
  return NULL;
}

static sprof_error *compare(matcher *state, const sprof_module *modules, size_t count,
                            sprof_match *match) {
  SPROF_TRY(sprof_match_names(state->profile, modules, count, state->verdicts));
  for (size_t i = 0; i < count; i++)
    for (uint32_t j = 0; j < modules[i].function_count; j++)
      if (modules[i].functions[j].frame_count)
        learn_function(state, &modules[i].functions[j], modules[i].flags & SPROF_MODULE_PROBES);
  if (state->failed)
    return sprof_no_memory();
  SPROF_TRY(check_functions(state, &match->totals));
  return rank_misses(state, match);
}

sprof_error *sprof_match_new(const sprof_profile *profile, const sprof_module *modules,
                             size_t count, sprof_match **out) {
  uint32_t name_count = sprof_profile_name_count(profile);
  matcher state = {.profile = profile,
                   .has_probes = sprof_profile_flags(profile) & SPROF_PROFILE_PROBE,
                   .verdicts = sprof_allocate_zeroed(name_count, sizeof *state.verdicts),
                   .tallies = sprof_allocate_zeroed(name_count, sizeof *state.tallies)};
  *out = calloc(1, sizeof **out);
  sprof_error *error = *out && state.verdicts && state.tallies
                           ? compare(&state, modules, count, *out)
                           : sprof_no_memory();
  free(state.verdicts);
  free(state.tallies);
  free(state.fact_lines.items);
  sprof_string_set_free(&state.facts);
  if (error) {
    sprof_match_free(*out);
    *out = NULL;
  }
  return error;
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
  static const char *const names[] = {"not in the program", "suffix mismatch", "ambiguous name",
                                      "checksum mismatch", "call sites moved"};
  return cause < SPROF_COUNT_OF(names) ? names[cause] : "unknown";
}
