/* `sprof overlap`: how alike two profiles are. */
#include "changes.h"
#include "commands.h"
#include "demangle.h"
#include "read_flags.h"

#include <math.h>

typedef struct settings {
  const char *output;
  const char *function;
  uint64_t value_cutoff;
  uint64_t similarity_cutoff;
  uint64_t hot_count;
  uint64_t hot_cutoff;
  double min_similarity; /* negative unless it is given */
  read_settings read;
  pair_settings pair;
  bool json;
} settings;

#define FIELD(name) offsetof(settings, name)

static const char instrumentation[] =
    "this flag is for instrumentation profiles; use llvm-profdata";

static const cli_flag flags[] = {
    {"output", 'o', CLI_TEXT, FIELD(output), "FILE", "Write to FILE instead of standard output", 0},
    {"min-similarity", 0, CLI_NUMBER, FIELD(min_similarity), "PERCENT",
     "Exit with 1 if the profiles are less similar than this, and with 2 on trouble", 0},
    PAIR_FLAGS(settings),
    {"json", 0, CLI_SWITCH, FIELD(json), NULL, "Print JSON", 0},
    {"function", 0, CLI_TEXT, FIELD(function), "TEXT",
     "List the shared functions whose name or context contains TEXT, or demangles to it", 0},
    {"value-cutoff", 0, CLI_COUNT, FIELD(value_cutoff), "N",
     "List the functions of TEST that have a count of at least N", 0},
    {"similarity-cutoff", 0, CLI_COUNT, FIELD(similarity_cutoff), "MILLIONTHS",
     "List the shared functions that are less similar than this", 0},
    {"profile-summary-hot-count", 0, CLI_COUNT, FIELD(hot_count), "N", "Set the hot threshold", 0},
    {"profile-summary-cutoff-hot", 0, CLI_COUNT, FIELD(hot_cutoff), "MILLIONTHS",
     "Take the hot threshold at this share of the samples; the default is 990000", 0},
    READ_FLAGS(settings),
    {"sample", 0, CLI_IGNORED, 0, NULL, "Accepted for llvm-profdata's sake", 0},
    {"profile-summary-cold-count", 0, CLI_IGNORED, 0, "N", NULL, 0},
    {"profile-summary-cutoff-cold", 0, CLI_IGNORED, 0, "MILLIONTHS", NULL, 0},
    {"instr", 0, CLI_REFUSED, 0, NULL, instrumentation, 0},
    {"cs", 0, CLI_REFUSED, 0, NULL, instrumentation, 0},
    {0}};

typedef struct outcome {
  const settings *chosen;
  const char *const *paths;
  sprof_profile *profiles[2];
  sprof_overlap *overlap;
} outcome;

static sprof_error *measure(outcome *result) {
  const settings *chosen = result->chosen;
  if (chosen->hot_cutoff > SPROF_CUTOFF_COLD)
    return cli_error(SPROF_ERROR_ARGUMENT, "--profile-summary-cutoff-hot is at most 999999");
  if (chosen->min_similarity > 100)
    return cli_error(SPROF_ERROR_ARGUMENT, "--min-similarity is a percentage, from 0 to 100");
  sprof_read_options read = read_options(&chosen->read);
  sprof_error *error = open_pair(result->paths, &read, chosen->pair, result->profiles);
  if (error)
    return error;
  sprof_overlap_options options = {
      .size = sizeof options,
      .host = cli_host(),
      .base_label = result->paths[SPROF_OLD],
      .test_label = result->paths[SPROF_NEW],
      .flags = (chosen->hot_count == UNSET ? 0U : SPROF_OVERLAP_HOT_COUNT) |
               (chosen->value_cutoff == UNSET ? 0U : SPROF_OVERLAP_MIN_COUNT) |
               (chosen->read.contextless ? 0U : SPROF_OVERLAP_BY_CONTEXT),
      .hot_cutoff = chosen->hot_cutoff ? (uint32_t)chosen->hot_cutoff : 1,
      .hot_count = chosen->hot_count,
      .min_count = chosen->value_cutoff,
      .max_similarity = (double)chosen->similarity_cutoff / 1e6,
      .name = chosen->function,
      .is_alias = demangles_to};
  return sprof_overlap_new(result->profiles[SPROF_OLD], result->profiles[SPROF_NEW], &options,
                           &result->overlap);
}

/* A profile without samples is like no other, whatever the arithmetic says. */
static double similarity_of(const sprof_overlap_score *score) {
  return score->base_samples && score->test_samples ? score->similarity : 0;
}

static double percent_similar(const outcome *result) {
  return 100 * similarity_of(&sprof_overlap_total(result->overlap)->score);
}

/* The gate goes by the three decimals that the report shows. */
static bool passes(const outcome *result) {
  return round(percent_similar(result) * 1000) / 1000 >= result->chosen->min_similarity;
}

static void add_score(json *out, const sprof_overlap_score *score, double similarity) {
  json_number(out, "similarity", similarity);
  json_number(out, "overlap",
              score->union_samples ? (double)score->shared_samples / (double)score->union_samples
                                   : 0);
  json_count(out, "base_samples", score->base_samples);
  json_count(out, "test_samples", score->test_samples);
  json_count(out, "base_only_samples", score->base_only_samples);
  json_count(out, "test_only_samples", score->test_only_samples);
}

static void add_tally(json *out, const char *key, sprof_overlap_tally tally) {
  json_begin_object(out, key);
  json_count(out, "shared", tally.shared);
  json_count(out, "base_only", tally.base_only);
  json_count(out, "test_only", tally.test_only);
  json_end_object(out);
}

static void add_name(json *out, const sprof_profile *profile, uint32_t index) {
  json_name(out, "name", sprof_profile_function_name(profile, index));
  uint32_t callers = sprof_profile_context_length(profile, index) - 1;
  if (!callers)
    return;
  json_begin_array(out, "callers");
  for (uint32_t position = 0; position < callers; position++) {
    sprof_context_frame frame = sprof_profile_context_frame(profile, index, position);
    json_begin_object(out, NULL);
    json_name(out, "name", frame.name);
    json_location(out, frame.site, sprof_profile_flags(profile));
    json_end_object(out);
  }
  json_end_array(out);
}

static void add_listed(json *out, const outcome *result) {
  bool test_has_hashes = sprof_profile_flags(result->profiles[SPROF_NEW]) & SPROF_PROFILE_MD5;
  json_begin_array(out, "listed");
  for (size_t row = 0; sprof_overlap_listed(result->overlap, row, SPROF_NEW) != SPROF_NONE; row++) {
    const uint32_t function[] = {sprof_overlap_listed(result->overlap, row, SPROF_OLD),
                                 sprof_overlap_listed(result->overlap, row, SPROF_NEW)};
    uint32_t side = test_has_hashes && function[SPROF_OLD] != SPROF_NONE ? SPROF_OLD : SPROF_NEW;
    const sprof_overlap_score *score = sprof_overlap_function(result->overlap, function[SPROF_NEW]);
    json_begin_object(out, NULL);
    add_name(out, result->profiles[side], function[side]);
    add_score(out, score, score->similarity);
    json_end_object(out);
  }
  json_end_array(out);
}

static sprof_error *add_outcome(json *out, const void *context) {
  const outcome *result = context;
  const sprof_overlap_totals *totals = sprof_overlap_total(result->overlap);
  json_begin_object(out, NULL);
  json_text(out, "base", result->paths[SPROF_OLD]);
  json_text(out, "test", result->paths[SPROF_NEW]);
  if (result->chosen->min_similarity >= 0)
    json_bool(out, "passed", passes(result));
  add_score(out, &totals->score, similarity_of(&totals->score));
  add_tally(out, "functions", totals->functions);
  add_tally(out, "hot_functions", totals->hot_functions);
  add_tally(out, "hot_blocks", totals->hot_blocks);
  add_listed(out, result);
  json_end_object(out);
  return NULL;
}

static sprof_error *report(const outcome *result) {
  if (result->chosen->json)
    return save_json(result->chosen->output, add_outcome, result);
  sprof_output *output;
  sprof_error *error = sprof_output_open(result->chosen->output, &output);
  if (!error)
    error = sprof_overlap_write(result->overlap, output);
  if (!error)
    error = sprof_output_commit(output);
  sprof_output_free(output);
  return error;
}

static int run(const void *given, cli_list operands) {
  enum { STATUS_TOO_DIFFERENT = 1, STATUS_GATE_TROUBLE = 2 };
  outcome result = {.chosen = given, .paths = operands.items};
  sprof_error *error = measure(&result);
  if (!error)
    error = report(&result);
  int status = cli_report(error);
  if (status && result.chosen->min_similarity >= 0) {
    status = STATUS_GATE_TROUBLE;
  } else if (!status && !passes(&result)) {
    cli_note("sprof overlap: the similarity, %.3f%%, is below %g%%", percent_similar(&result),
             result.chosen->min_similarity);
    status = STATUS_TOO_DIFFERENT;
  }
  sprof_overlap_free(result.overlap);
  close_pair(result.profiles);
  return status;
}

static const settings defaults = {.output = "-",
                                  .value_cutoff = UNSET,
                                  .hot_count = UNSET,
                                  .hot_cutoff = SPROF_CUTOFF_HOT,
                                  .min_similarity = -1,
                                  .read = READ_DEFAULTS};

const cli_command command_overlap = {
    .name = "overlap",
    .summary = "Measure how alike two profiles are",
    .usage = "[FLAG...] BASE TEST",
    .description = "Prints the report of `llvm-profdata overlap --sample`. A name and its MD5 hash "
                   "are one, so either profile may be an MD5 one.",
    .example = "sprof overlap --similarity-cutoff=800000 monday.afdo tuesday.afdo\n"
               "sprof overlap --ignore-inlining --min-similarity=80 shipped.afdo candidate.afdo",
    .flags = flags,
    .settings_size = sizeof defaults,
    .defaults = &defaults,
    .min_operands = 2,
    .max_operands = 2,
    .run = run};
