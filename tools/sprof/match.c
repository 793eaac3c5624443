/* sprof match: will this profile apply to this program? */
#include "commands.h"
#include "json.h"
#include "program.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct match_settings {
  cli_list weighted_inputs;
  cli_list input_lists;
  double min_match;
  uint64_t top;
  uint32_t policy;
  bool json;
} match_settings;

/* The default of --top, which limits only the text. */
#define TOP_UNSET UINT64_MAX
enum { TOP_OF_TEXT = 30 };

typedef struct matching {
  const match_settings *settings;
  sprof_inputs *inputs;
  sprof_profile *profile;
  const char **paths; /* these three have one item for each file of the program */
  program *files;
  sprof_module *modules;
  size_t count;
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
  work->paths = (const char **)calloc(operands.count, sizeof *work->paths);
  work->files = calloc(operands.count, sizeof *work->files);
  work->modules = calloc(operands.count, sizeof *work->modules);
  if (!work->paths || !work->files || !work->modules)
    return cli_error(SPROF_ERROR_NO_MEMORY, "out of memory");
  sprof_error *error = sprof_inputs_new(&work->inputs);
  bool has_other_inputs = settings->weighted_inputs.count || settings->input_lists.count;
  for (size_t i = 0; !error && i < operands.count; i++) {
    if ((!i && !has_other_inputs) || is_profile(operands.items[i]))
      error = sprof_inputs_add(work->inputs, operands.items[i], (sprof_weight){0});
    else
      work->paths[work->count++] = operands.items[i];
  }
  for (size_t i = 0; !error && i < settings->weighted_inputs.count; i++)
    error = sprof_inputs_add_weighted(work->inputs, settings->weighted_inputs.items[i]);
  for (size_t i = 0; !error && i < settings->input_lists.count; i++)
    error = sprof_inputs_add_list(work->inputs, settings->input_lists.items[i]);
  if (!error && !work->count)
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

static sprof_error *read_program(matching *work) {
  ir_detail detail =
      sprof_profile_flags(work->profile) & SPROF_PROFILE_PROBE ? IR_PROBES : IR_SITES;
  sprof_error *error = NULL;
  for (size_t i = 0; !error && i < work->count; i++) {
    error = program_open(work->paths[i], program_kind_of(work->paths[i]), work->settings->policy,
                         detail, &work->files[i]);
    work->modules[i] = work->files[i].module;
  }
  return error;
}

static double percent(uint64_t part, uint64_t whole) {
  return whole ? (double)(100 * (long double)part / (long double)whole) : 0;
}

/* For printing with two decimals: only all is 100.00%. */
static double shown_percent(uint64_t part, uint64_t whole) {
  return part < whole && percent(part, whole) > 99.99 ? 99.99 : percent(part, whole);
}

static void print_text(const matching *work) {
  const sprof_match_totals *totals = sprof_match_get_totals(work->match);
  printf("Samples:   %6.2f%% match (%" PRIu64 " of %" PRIu64 ")\n",
         shown_percent(totals->matched_samples, totals->samples), totals->matched_samples,
         totals->samples);
  printf("Functions: %6.2f%% match (%" PRIu64 " of %" PRIu64 ")\n",
         shown_percent(totals->matched_functions, totals->functions), totals->matched_functions,
         totals->functions);
  uint64_t top = work->settings->top == TOP_UNSET ? TOP_OF_TEXT : work->settings->top;
  const sprof_miss *miss;
  size_t count = 0;
  for (; (miss = sprof_match_miss(work->match, count)); count++) {
    if (top && count >= top)
      continue;
    if (!count)
      printf("\n%12s %7s  %-18s  %s\n", "Samples lost", "Share", "Cause", "Function");
    printf("%12" PRIu64 " %6.2f%%  %-18s  ", miss->samples,
           shown_percent(miss->samples, totals->samples), sprof_miss_cause_name(miss->cause));
    cli_print_name(miss->name);
    printf("%s%s\n", *miss->detail ? ": " : "", miss->detail);
  }
  if (top && count > top)
    printf("and %" PRIu64 " more; --top=0 lists them all\n", count - top);
}

static void put_share(json *out, const char *key, uint64_t matched, uint64_t total) {
  json_begin_object(out, key);
  json_count(out, "total", total);
  json_count(out, "matched", matched);
  json_number(out, "percent", percent(matched, total));
  json_end_object(out);
}

static void put_report(json *out, const matching *work) {
  const sprof_match_totals *totals = sprof_match_get_totals(work->match);
  json_begin_object(out, NULL);
  put_share(out, "samples", totals->matched_samples, totals->samples);
  put_share(out, "functions", totals->matched_functions, totals->functions);
  json_begin_array(out, "misses");
  uint64_t top = work->settings->top;
  const sprof_miss *miss;
  for (size_t i = 0; (!top || i < top) && (miss = sprof_match_miss(work->match, i)); i++) {
    json_begin_object(out, NULL);
    json_name(out, "name", miss->name);
    json_count(out, "samples", miss->samples);
    json_text(out, "cause", sprof_miss_cause_name(miss->cause));
    json_text(out, "detail", miss->detail);
    if (miss->module != SPROF_NONE) {
      json_name(out, "near", miss->near);
      json_text(out, "file", work->paths[miss->module]);
    }
    json_end_object(out);
  }
  json_end_array(out);
  json_end_object(out);
}

static sprof_error *print_json(const matching *work) {
  sprof_output *output;
  json *out;
  sprof_error *error = sprof_output_open("-", &output);
  if (!error && !(error = json_start(output, true, &out))) {
    put_report(out, work);
    error = json_finish(out);
  }
  if (!error)
    error = sprof_output_commit(output);
  sprof_output_free(output);
  return error;
}

static sprof_error *report(const matching *work) {
  sprof_error *error = NULL;
  if (work->settings->json)
    error = print_json(work);
  else
    print_text(work);
  const sprof_match_totals *totals = sprof_match_get_totals(work->match);
  if (error || percent(totals->matched_samples, totals->samples) >= work->settings->min_match)
    return error;
  fflush(stdout);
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
    error = read_program(&work);
  if (!error)
    error = sprof_match_new(work.profile, work.modules, work.count, &work.match);
  if (!error)
    error = report(&work);
  sprof_match_free(work.match);
  for (size_t i = 0; i < work.count; i++)
    program_close(&work.files[i]);
  free((void *)work.paths);
  free(work.files);
  free(work.modules);
  sprof_profile_release(work.profile);
  sprof_inputs_free(work.inputs);
  return cli_report(error);
}

#define FIELD(name) offsetof(match_settings, name)

static const cli_flag flags[] = {
    {"min-match", 0, CLI_NUMBER, FIELD(min_match), "PERCENT",
     "Exit with 1 if a smaller share of the samples matches", 0},
    {"json", 0, CLI_SWITCH, FIELD(json), NULL, "Print JSON", 0},
    {"top", 0, CLI_COUNT, FIELD(top), "N",
     "List the N largest misses, or all for 0 (default: 30 in text, all in JSON)", 0},
    {"policy", 0, CLI_CHOICE, FIELD(policy), PROGRAM_POLICIES,
     "The suffixes to cut from the names in ELF files and lists (default: selected)", 0},
    {"weighted-input", 0, CLI_LIST, FIELD(weighted_inputs), "WEIGHT,FILE",
     "Add a profile whose counts are multiplied by WEIGHT", 0},
    {"input-files", 'f', CLI_LIST, FIELD(input_lists), "FILE",
     "Add the profiles that FILE lists, as [WEIGHT,]PATH on each line", 0},
    {0}};

static const match_settings defaults = {.top = TOP_UNSET};

const cli_command command_match = {
    .name = "match",
    .summary = "Say whether a profile will apply to a program, and why not",
    .usage = "[FLAG...] PROFILE... FILE...",
    .description =
        "Reports the share of samples and of functions that match, and ranks the misses by samples "
        "lost, each with its cause. Several profiles are matched as their merge.\n\n"
        "Each FILE is LLVM IR, an ELF object, archive or binary, or a list of symbols. Only IR "
        "shows CFG checksums and call sites, and shows them best before any pass has run "
        "(clang -g -emit-llvm -Xclang -disable-llvm-passes).",
    .example = "sprof match app.afdo build/app\n"
               "sprof match app.afdo *.bc --min-match=95 --json",
    .flags = flags,
    .settings_size = sizeof defaults,
    .defaults = &defaults,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run};
