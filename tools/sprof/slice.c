/* sprof slice: the part of a profile that one module needs. */
#include "commands.h"
#include "program.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct slice_settings {
  cli_list modules;
  cli_list symbols;
  cli_list weighted_inputs;
  cli_list input_lists;
  const char *output;
  const char *output_dir;
  const char *summary_from;
  uint64_t symbol_list_cutoff;
  uint32_t policy;
  bool estimate_summary;
  bool stale;
  bool assume_fs;
} slice_settings;

/* One slice to write. */
typedef struct job {
  const char *input;
  char *output;
  bool is_ir;
  program file;
  sprof_symbols *symbols; /* unless it is IR */
} job;

typedef struct slicing {
  const slice_settings *settings;
  sprof_read_options read;
  sprof_inputs *inputs;
  job *jobs;
  size_t job_count;
  sprof_profile *pinned; /* owns `summary` */
  const sprof_summary *summary;
} slicing;

static sprof_error *no_memory(void) { return cli_error(SPROF_ERROR_NO_MEMORY, "out of memory"); }

static sprof_error *add_job(slicing *work, const char *input, bool is_ir) {
  const slice_settings *settings = work->settings;
  const char *base = basename(input);
  const char *dot = strrchr(base, '.');
  int stem = (int)(dot && dot != base ? (size_t)(dot - base) : strlen(base));
  char *output = NULL;
  if (settings->output ? asprintf(&output, "%s", settings->output) < 0
                       : asprintf(&output, "%s/%.*s.afdo", settings->output_dir, stem, base) < 0)
    return no_memory();
  work->jobs[work->job_count++] = (job){.input = input, .output = output, .is_ir = is_ir};
  return NULL;
}

static int compare_jobs(const void *a, const void *b) {
  return strcmp(((const job *)a)->output, ((const job *)b)->output);
}

static sprof_error *check_jobs(slicing *work) {
  if (!work->job_count)
    return cli_error(SPROF_ERROR_ARGUMENT, "name a module with --module or --symbols");
  if (work->job_count > 1 && work->settings->output)
    return cli_error(SPROF_ERROR_ARGUMENT, "several modules need --output-dir in place of -o");
  qsort(work->jobs, work->job_count, sizeof *work->jobs, compare_jobs);
  for (size_t i = 1; i < work->job_count; i++)
    if (compare_jobs(&work->jobs[i - 1], &work->jobs[i]) == 0)
      return cli_error(SPROF_ERROR_ARGUMENT, "%s and %s would both be sliced into %s",
                       work->jobs[i - 1].input, work->jobs[i].input, work->jobs[i].output);
  return NULL;
}

/* So that "--module *.bc" and "--symbols *.o" work, an operand may be a module too. */
static bool is_module(const slice_settings *settings, const char *operand, size_t operand_count) {
  bool has_other_profile =
      operand_count > 1 || settings->weighted_inputs.count || settings->input_lists.count;
  if (settings->symbols.count && settings->output_dir)
    return has_other_profile && program_is_file_of_symbols(operand);
  return has_other_profile && program_kind_of(operand) != PROGRAM_LIST;
}

static sprof_error *plan(slicing *work, cli_list operands) {
  const slice_settings *settings = work->settings;
  if (!settings->output == !settings->output_dir)
    return cli_error(SPROF_ERROR_ARGUMENT, "give either -o or --output-dir");
  size_t most = settings->modules.count + settings->symbols.count + operands.count;
  work->jobs = calloc(most + 1, sizeof *work->jobs);
  if (!work->jobs)
    return no_memory();
  sprof_error *error = sprof_inputs_new(&work->inputs);
  for (size_t i = 0; !error && i < operands.count; i++)
    error = is_module(settings, operands.items[i], operands.count)
                ? add_job(work, operands.items[i], false)
                : sprof_inputs_add(work->inputs, operands.items[i], (sprof_weight){0});
  for (size_t i = 0; !error && i < settings->weighted_inputs.count; i++)
    error = sprof_inputs_add_weighted(work->inputs, settings->weighted_inputs.items[i]);
  for (size_t i = 0; !error && i < settings->input_lists.count; i++)
    error = sprof_inputs_add_list(work->inputs, settings->input_lists.items[i]);
  for (size_t i = 0; !error && i < settings->modules.count; i++)
    error = add_job(work, settings->modules.items[i], true);
  for (size_t i = 0; !error && i < settings->symbols.count; i++)
    error = add_job(work, settings->symbols.items[i], false);
  return error ? error : check_jobs(work);
}

static sprof_error *read_module(job *task, uint32_t policy) {
  program_kind kind = task->is_ir ? PROGRAM_IR : program_kind_of(task->input);
  task->is_ir = kind == PROGRAM_IR;
  sprof_error *error = program_open(task->input, kind, policy, IR_NAMES, &task->file);
  if (error || task->is_ir || (error = sprof_symbols_new(&task->symbols)))
    return error;
  if (!task->file.module.function_count)
    cli_note("%s names no function, so %s holds none", task->input, task->output);
  return sprof_symbols_add_module(task->symbols, &task->file.module);
}

/* Selecting by no symbols reads the summary and none of the functions. */
static sprof_error *pin_summary(slicing *work) {
  sprof_symbols *none = NULL;
  sprof_error *error = sprof_symbols_new(&none);
  sprof_selection selection = {.size = sizeof selection, .symbols = none};
  if (!error)
    error =
        sprof_profile_open(work->settings->summary_from, &work->read, &selection, &work->pinned);
  sprof_symbols_free(none);
  return error ? error : sprof_profile_summary(work->pinned, &work->summary);
}

/* Writes and releases `slice`, unless there has been an error. */
static sprof_error *save(const slicing *work, const job *task, sprof_profile *slice,
                         sprof_error *error) {
  sprof_write_options options = {
      .size = sizeof options, .host = cli_host(), .summary = work->summary};
  if (!error)
    error = sprof_profile_save(slice, task->output, &options);
  sprof_profile_release(slice);
  return error;
}

static sprof_error *save_whole(const slicing *work, const job *task, sprof_reader *reader,
                               const char *obstacle) {
  sprof_output *output;
  sprof_error *error = sprof_output_open(task->output, &output);
  if (!error)
    error = sprof_reader_write_whole(reader, work->summary, output);
  if (!error)
    error = sprof_output_commit(output);
  sprof_output_free(output);
  if (!error)
    cli_note("%s is the whole profile: %s", task->output, obstacle);
  return error;
}

static uint32_t slice_flags(const slicing *work) {
  return (work->settings->stale ? SPROF_SLICE_STALE : 0U) |
         (work->summary ? SPROF_SLICE_AS_EXTBINARY : 0U);
}

static sprof_error *slice_file(const slicing *work, const char *path) {
  sprof_reader *reader;
  sprof_error *error = sprof_reader_open(path, &work->read, &reader);
  for (const job *task = work->jobs; !error && task != work->jobs + work->job_count; task++) {
    sprof_selection selection = {.size = sizeof selection, .symbols = task->symbols};
    sprof_profile *slice;
    const char *obstacle = NULL;
    error = task->is_ir ? sprof_reader_slice(reader, &task->file.module, slice_flags(work), &slice,
                                             &obstacle)
                        : sprof_reader_load(reader, &selection, &slice);
    error = !error && obstacle ? save_whole(work, task, reader, obstacle)
                               : save(work, task, slice, error);
  }
  sprof_reader_free(reader);
  return error;
}

static sprof_error *slice_set_for_ir(const slicing *work, const sprof_input *inputs,
                                     size_t input_count, const sprof_set_options *options) {
  sprof_module *modules = calloc(work->job_count + 1, sizeof *modules);
  sprof_profile **slices = (sprof_profile **)calloc(work->job_count + 1, sizeof(sprof_profile *));
  sprof_error *error = NULL;
  if (modules && slices) {
    size_t count = 0;
    for (size_t i = 0; i < work->job_count; i++)
      if (work->jobs[i].is_ir)
        modules[count++] = work->jobs[i].file.module;
    error =
        sprof_set_slice(inputs, input_count, options, modules, count, slice_flags(work), slices);
    for (size_t i = 0, next = 0; i < work->job_count; i++)
      if (work->jobs[i].is_ir)
        error = save(work, &work->jobs[i], slices[next++], error);
  } else {
    error = no_memory();
  }
  free(modules);
  free((void *)slices);
  return error;
}

static sprof_error *slice_set_for_lists(const slicing *work, const sprof_input *inputs,
                                        size_t input_count, const sprof_set_options *options) {
  sprof_set_module *members = calloc(work->job_count + 1, sizeof *members);
  if (!members)
    return no_memory();
  uint32_t count = 0;
  for (size_t i = 0; i < work->job_count; i++)
    if (!work->jobs[i].is_ir)
      members[count++].symbols = work->jobs[i].symbols;
  sprof_set *set = NULL;
  sprof_error *error =
      count ? sprof_set_open(inputs, input_count, members, count, options, &set) : NULL;
  for (uint32_t i = 0, next = 0; !error && next < count; i++) {
    sprof_profile *slice;
    if (!work->jobs[i].is_ir && !(error = sprof_set_select(set, next++, 0, &slice)))
      error = save(work, &work->jobs[i], slice, NULL);
  }
  sprof_set_free(set);
  free(members);
  return error;
}

static sprof_error *slice_all(const slicing *work) {
  const slice_settings *settings = work->settings;
  size_t count;
  const sprof_input *inputs = sprof_inputs_items(work->inputs, &count);
  if (!count)
    return cli_error(SPROF_ERROR_ARGUMENT, "name a profile to slice");
  if (settings->output_dir && mkdir(settings->output_dir, 0777) != 0 && errno != EEXIST)
    return cli_error(SPROF_ERROR_IO, "%s: cannot create: %s", settings->output_dir,
                     strerror(errno));
  if (count == 1 && inputs->weight.numerator == inputs->weight.denominator)
    return slice_file(work, inputs->path);
  sprof_set_options options = {
      .size = sizeof options,
      .host = cli_host(),
      .read = &work->read,
      .flags = settings->estimate_summary || work->summary ? 0 : SPROF_SET_EXACT_SUMMARY};
  sprof_error *error = slice_set_for_ir(work, inputs, count, &options);
  return error ? error : slice_set_for_lists(work, inputs, count, &options);
}

static int run(const void *given, cli_list operands) {
  const slice_settings *settings = given;
  slicing work = {.settings = settings,
                  .read = {.size = sizeof work.read,
                           .host = cli_host(),
                           .flags = settings->assume_fs ? SPROF_READ_ASSUME_FS : 0,
                           .symbol_list_cutoff = settings->symbol_list_cutoff}};
  sprof_error *error = plan(&work, operands);
  for (size_t i = 0; !error && i < work.job_count; i++)
    error = read_module(&work.jobs[i], settings->policy);
  if (!error && settings->summary_from)
    error = pin_summary(&work);
  if (!error)
    error = slice_all(&work);
  for (size_t i = 0; i < work.job_count; i++) {
    free(work.jobs[i].output);
    sprof_symbols_free(work.jobs[i].symbols);
    program_close(&work.jobs[i].file);
  }
  free(work.jobs);
  sprof_inputs_free(work.inputs);
  sprof_profile_release(work.pinned);
  return cli_report(error);
}

#define FIELD(name) offsetof(slice_settings, name)

static const cli_flag flags[] = {
    {"module", 0, CLI_LIST, FIELD(modules), "FILE", "Slice for this bitcode or textual IR", 0},
    {"symbols", 0, CLI_LIST, FIELD(symbols), "FILE",
     "Slice for the function names in FILE: one a line, nm's output, or an ELF file", 0},
    {"policy", 0, CLI_CHOICE, FIELD(policy), PROGRAM_POLICIES,
     "The suffixes to cut from the names of --symbols (default: selected)", 0},
    {"output", 'o', CLI_TEXT, FIELD(output), "FILE", "Write the slice of the one module to FILE",
     0},
    {"output-dir", 0, CLI_TEXT, FIELD(output_dir), "DIR",
     "Write the slice of each module NAME.EXT to DIR/NAME.afdo", 0},
    {"summary-from", 0, CLI_TEXT, FIELD(summary_from), "OLD",
     "Store the summary of this profile, so that unchanged functions give unchanged slices", 0},
    {"weighted-input", 0, CLI_LIST, FIELD(weighted_inputs), "WEIGHT,FILE",
     "Add a profile whose counts are multiplied by WEIGHT", 0},
    {"input-files", 'f', CLI_LIST, FIELD(input_lists), "FILE",
     "Add the profiles that FILE lists, as [WEIGHT,]PATH on each line", 0},
    {"estimate-summary", 0, CLI_SWITCH, FIELD(estimate_summary), NULL,
     "Estimate the summary of several profiles from theirs, and load only the modules' functions",
     0},
    {"salvage-stale-profile", 0, CLI_SWITCH, FIELD(stale), NULL,
     "The compiler will match a stale line profile: keep what it may look for", 0},
    {"profile-isfs", 0, CLI_SWITCH, FIELD(assume_fs), NULL,
     "Take text and raw profiles to have flow-sensitive discriminators", 0},
    {"profile-symbol-list-cutoff", 0, CLI_COUNT, FIELD(symbol_list_cutoff), "N",
     "Read only the first N names of the symbol list", 0},
    {0}};

const cli_command command_slice = {
    .name = "slice",
    .summary = "Write the part of a profile that one module needs",
    .usage = "[FLAG...] PROFILE... --module=FILE...",
    .description =
        "Writes a module's functions under the summary and flags of the whole profile. Several "
        "profiles are sliced as their merge.\n\n"
        "From the slice of a --module the compiler makes the same code as from the whole. Give IR "
        "that no pass has run on (clang -emit-llvm -Xclang -disable-llvm-passes), or for a ThinLTO "
        "back end the module after import. Where no slice is exact, the whole profile is written, "
        "with a note that says why.",
    .example = "sprof slice app.afdo --module=parser.bc -o parser.afdo\n"
               "sprof slice app.afdo --module *.bc --summary-from=old.afdo --output-dir=slices\n"
               "sprof slice app.afdo --symbols=parser.txt -o parser.afdo",
    .flags = flags,
    .settings_size = sizeof(slice_settings),
    .max_operands = SIZE_MAX,
    .run = run};
