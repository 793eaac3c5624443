/* sprof match: will this profile apply to this program? */
#include "commands.h"
#include "ranking.h"
#include "whole_program.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct match_settings {
  cli_list weighted_inputs;
  cli_list input_lists;
  double min_match;
  uint32_t policy;
  ranking_settings ranking;
} match_settings;

typedef struct matching {
  const match_settings *settings;
  sprof_inputs *inputs;
  sprof_profile *profile;
  cli_list paths; /* of the program */
  whole_program program;
  sprof_match *match;
} matching;

/* A pipe cannot be read twice, so it is taken for a list. */
static bool is_profile(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size ||
      program_kind_of(path) != PROGRAM_LIST)
    return false;
  sprof_reader *reader;
  sprof_error *error = sprof_reader_open(path, NULL, &reader);
  sprof_profile *text = NULL;
  if (!error && sprof_reader_format(reader) == SPROF_FORMAT_TEXT) /* which has no magic number */
    error = sprof_reader_load(reader, NULL, &text);
  sprof_profile_release(text);
  bool found = !error || sprof_error_code(error) != SPROF_ERROR_UNRECOGNIZED;
  sprof_error_free(error);
  sprof_reader_free(reader);
  return found;
}

static sprof_error *sort_operands(matching *work, cli_list operands) {
  const match_settings *settings = work->settings;
  if (!(work->paths.items = (const char **)calloc(operands.count, sizeof *work->paths.items)))
    return cli_no_memory();
  sprof_error *error = sprof_inputs_new(&work->inputs);
  bool has_other_inputs = settings->weighted_inputs.count || settings->input_lists.count;
  for (size_t i = 0; !error && i < operands.count; i++) {
    if ((!i && !has_other_inputs) || is_profile(operands.items[i]))
      error = sprof_inputs_add(work->inputs, operands.items[i], (sprof_weight){0});
    else
      work->paths.items[work->paths.count++] = operands.items[i];
  }
  for (size_t i = 0; !error && i < settings->weighted_inputs.count; i++)
    error = sprof_inputs_add_weighted(work->inputs, settings->weighted_inputs.items[i]);
  for (size_t i = 0; !error && i < settings->input_lists.count; i++)
    error = sprof_inputs_add_list(work->inputs, settings->input_lists.items[i]);
  if (!error && !work->paths.count)
    error = cli_error(SPROF_ERROR_ARGUMENT, "name the program too: IR, ELF or a list of symbols");
  return error;
}

static sprof_error *read_one_profile(const char *path, sprof_profile **out) {
  sprof_read_options options = {.size = sizeof options, .host = cli_host()};
  sprof_reader *reader;
  uint32_t support = SPROF_LLVM_READS_ALIKE;
  sprof_error *error = sprof_reader_open(path, &options, &reader);
  if (!error && !(error = sprof_reader_load(reader, NULL, out)))
    error = sprof_reader_llvm_support(reader, *out, &support);
  if (support == SPROF_LLVM_NEEDS_TIDYING || support == SPROF_LLVM_MAY_MISREAD)
    cli_note("LLVM may read %s in its own way; this holds for what sprof convert makes of it",
             path);
  sprof_reader_free(reader);
  return error;
}

/* Every function counts, whether the program has it or not, so all of each input is needed. */
static sprof_error *read_profile(matching *work) {
  size_t count;
  const sprof_input *inputs = sprof_inputs_items(work->inputs, &count);
  if (count == 1 && inputs->weight.numerator == inputs->weight.denominator)
    return read_one_profile(inputs->path, &work->profile);
  sprof_merge_options options = {.size = sizeof options, .host = cli_host()};
  return sprof_merge(inputs, count, &options, &work->profile);
}

static void print_text(const matching *work) {
  const sprof_match_totals *totals = sprof_match_get_totals(work->match);
  printf("Samples:   %6.2f%% match (%" PRIu64 " of %" PRIu64 ")\n",
         shown_percent(totals->matched_samples, totals->samples), totals->matched_samples,
         totals->samples);
  printf("Functions: %6.2f%% match (%" PRIu64 " of %" PRIu64 ")\n",
         shown_percent(totals->matched_functions, totals->functions), totals->matched_functions,
         totals->functions);
  const ranking_settings *ranking = &work->settings->ranking;
  const sprof_miss *miss;
  size_t count = 0;
  for (; (miss = sprof_match_miss(work->match, count)); count++) {
    if (!ranking_lists(ranking, count))
      continue;
    if (!count)
      printf("\n%12s %7s  %-18s  %s\n", "Samples lost", "Share", "Cause", "Function");
    ranking_row row = {miss->name, miss->samples, sprof_miss_cause_name(miss->cause)};
    ranking_print_start(ranking, &row, totals->samples);
    ranking_print_detail(ranking, miss->detail);
  }
  ranking_print_end(ranking, count);
}

static void put_share(json *out, const char *key, uint64_t matched, uint64_t total) {
  json_begin_object(out, key);
  json_count(out, "total", total);
  json_count(out, "matched", matched);
  json_number(out, "percent", percent_of(matched, total));
  json_end_object(out);
}

static void put_report(json *out, const void *context) {
  const matching *work = context;
  const ranking_settings *ranking = &work->settings->ranking;
  const sprof_match_totals *totals = sprof_match_get_totals(work->match);
  json_begin_object(out, NULL);
  put_share(out, "samples", totals->matched_samples, totals->samples);
  put_share(out, "functions", totals->matched_functions, totals->functions);
  json_count(out, "unread_samples", totals->unread_samples);
  json_count(out, "unchecked_samples", totals->unchecked_samples);
  json_begin_array(out, "misses");
  const sprof_miss *miss;
  for (size_t i = 0; ranking_lists(ranking, i) && (miss = sprof_match_miss(work->match, i)); i++) {
    json_begin_object(out, NULL);
    ranking_put_name(out, ranking, "name", "demangled", miss->name);
    json_count(out, "samples", miss->samples);
    json_text(out, "cause", sprof_miss_cause_name(miss->cause));
    json_text(out, "detail", miss->detail);
    if (miss->shift)
      json_number(out, "shift", miss->shift);
    if (miss->module != SPROF_NONE) {
      ranking_put_name(out, ranking, "near", "near_demangled", miss->near);
      json_text(out, "file", work->paths.items[miss->module]);
    }
    json_end_object(out);
  }
  json_end_array(out);
  json_end_object(out);
}

static void note_unchecked(const matching *work) {
  const sprof_match_totals *totals = sprof_match_get_totals(work->match);
  double percent = shown_percent(totals->unchecked_samples, totals->samples);
  if (percent >= 1 && !work->settings->ranking.json)
    cli_note("%.2f%% of the samples were checked by name alone; %s", percent,
             sprof_profile_flags(work->profile) & SPROF_PROFILE_PROBE
                 ? "checksums need IR"
                 : "lines need IR, or a binary built with -g or -fdebug-info-for-profiling");
}

static sprof_error *report(const matching *work) {
  sprof_error *error = NULL;
  if (work->settings->ranking.json)
    error = ranking_print_json(put_report, work);
  else
    print_text(work);
  const sprof_match_totals *totals = sprof_match_get_totals(work->match);
  if (error)
    return error;
  fflush(stdout);
  if (percent_of(totals->matched_samples, totals->samples) >= work->settings->min_match) {
    note_unchecked(work);
    return NULL;
  }
  return cli_error(SPROF_ERROR_LOSS, "%.2f%% of the samples match, which is below --min-match=%g",
                   shown_percent(totals->matched_samples, totals->samples),
                   work->settings->min_match);
}

static int run(const void *given, cli_list operands) {
  matching work = {.settings = given};
  if (work.settings->min_match > 100)
    return cli_report(cli_error(SPROF_ERROR_ARGUMENT, "--min-match is a percentage, at most 100"));
  sprof_error *error = sort_operands(&work, operands);
  if (!error)
    error = read_profile(&work);
  if (!error)
    error = whole_program_open(work.paths, work.settings->policy, work.profile, &work.program);
  if (!error)
    error = sprof_match_program(work.profile, &work.program.view, &work.match);
  if (!error)
    error = report(&work);
  sprof_match_free(work.match);
  whole_program_close(&work.program);
  free((void *)work.paths.items);
  sprof_profile_release(work.profile);
  sprof_inputs_free(work.inputs);
  return cli_report(error);
}

#define FIELD(name) offsetof(match_settings, name)

static const cli_flag flags[] = {
    {"min-match", 0, CLI_NUMBER, FIELD(min_match), "PERCENT",
     "Exit with 1 if a smaller share of the samples matches", 0},
    RANKING_FLAGS(match_settings),
    {"policy", 0, CLI_CHOICE, FIELD(policy), PROGRAM_POLICIES,
     "The suffixes to cut from the names in ELF files and lists (default: selected)", 0},
    {"weighted-input", 0, CLI_LIST, FIELD(weighted_inputs), "WEIGHT,FILE",
     "Add a profile whose counts are multiplied by WEIGHT", 0},
    {"input-files", 'f', CLI_LIST, FIELD(input_lists), "FILE",
     "Add the profiles that FILE lists, as [WEIGHT,]PATH on each line", 0},
    {0}};

static const match_settings defaults = {.ranking = RANKING_DEFAULTS};

const cli_command command_match = {
    .name = "match",
    .summary = "Say whether a profile will apply to a program, and why not",
    .usage = "[FLAG...] PROFILE... FILE...",
    .description =
        "Reports the share of samples and of functions that match, and ranks the misses by samples "
        "lost, each with its cause. Several profiles are matched as their merge.\n\n"
        "Each FILE is LLVM IR, an ELF object, archive or binary, or a list of symbols. IR and "
        "binaries with DWARF show lines and calls too. Only IR shows CFG checksums, and it is "
        "exact "
        "before any pass has run (clang -g -emit-llvm -Xclang -disable-llvm-passes).",
    .example = "sprof match app.afdo build/app\n"
               "sprof match app.afdo *.bc --min-match=95 --json",
    .flags = flags,
    .settings_size = sizeof defaults,
    .defaults = &defaults,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run};
