/* sprof slice: the part of a profile that one module needs. */
#include "commands.h"
#include "program.h"
#include "read_flags.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct slice_settings {
  cli_list modules;
  cli_list symbols;
  cli_list weighted_inputs;
  cli_list input_lists;
  const char *output;
  const char *output_dir;
  const char *summary_from;
  read_settings read;
  double keep_within;
  uint32_t policy;
  bool estimate_summary;
  bool stale;
  bool no_sync;
} slice_settings;

/* One slice to write. */
typedef struct job {
  const char *input;
  char *output;
  bool is_ir;
  program file;
} job;

typedef struct slicing {
  const slice_settings *settings;
  sprof_read_options read;
  sprof_inputs *inputs;
  job *jobs;
  size_t job_count;
  sprof_profile *pinned; /* owns `summary` */
  const sprof_summary *summary;
  sprof_reader *reader; /* unless several profiles are merged */
  sprof_slicer *slicer;
} slicing;

/* DIR/NAME.afdo, or with `keeps_folders` DIR/FOLDERS/NAME.afdo. That stays inside DIR: the root is
 * left out, and ".." becomes "__". */
static sprof_error *name_output(job *task, const char *folder, bool keeps_folders) {
  const char *slash = strrchr(task->input, '/'), *base = slash ? slash + 1 : task->input;
  const char *dot = strrchr(base, '.');
  size_t stem = dot && dot != base ? (size_t)(dot - base) : strlen(base);
  free(task->output);
  task->output = malloc(strlen(folder) + strlen(task->input) + sizeof "/.afdo");
  if (!task->output)
    return cli_no_memory();
  char *end = stpcpy(task->output, folder);
  for (const char *part = keeps_folders ? task->input : base; part < base;) {
    int size = (int)strcspn(part, "/");
    if (size && strncmp(part, "./", 2) != 0)
      end += sprintf(end, "/%.*s", size, strncmp(part, "../", 3) == 0 ? "__" : part);
    part += size + 1;
  }
  sprintf(end, "/%.*s.afdo", (int)stem, base);
  return NULL;
}

static sprof_error *add_job(slicing *work, const char *input, bool is_ir) {
  job *task = &work->jobs[work->job_count++];
  *task = (job){.input = input, .is_ir = is_ir || program_kind_of(input) == PROGRAM_IR};
  if (work->settings->output_dir)
    return name_output(task, work->settings->output_dir, false);
  return (task->output = strdup(work->settings->output)) ? NULL : cli_no_memory();
}

static int compare_jobs(const void *a, const void *b) {
  return strcmp(((const job *)a)->output, ((const job *)b)->output);
}

/* Modules of one name keep their folders. */
static sprof_error *separate_outputs(slicing *work) {
  job *jobs = work->jobs;
  qsort(jobs, work->job_count, sizeof *jobs, compare_jobs);
  sprof_error *error = NULL;
  for (size_t first = 0, end = 1; first < work->job_count; first = end++) {
    while (end < work->job_count && compare_jobs(&jobs[first], &jobs[end]) == 0)
      end++;
    for (size_t i = first; !error && end - first > 1 && i < end; i++)
      error = name_output(&jobs[i], work->settings->output_dir, true);
    if (error)
      return error;
  }
  qsort(jobs, work->job_count, sizeof *jobs, compare_jobs);
  for (size_t i = 1; i < work->job_count; i++)
    if (compare_jobs(&jobs[i - 1], &jobs[i]) == 0)
      return cli_error(SPROF_ERROR_ARGUMENT, "%s and %s would both be sliced into %s",
                       jobs[i - 1].input, jobs[i].input, jobs[i].output);
  return NULL;
}

/* As app.bc would with app.afdo under --output-dir=. */
static sprof_error *spare_inputs(const job *task, const sprof_input *inputs, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (cli_would_replace(task->output, inputs[i].path))
      return cli_error(SPROF_ERROR_ARGUMENT, "the slice of %s would replace the profile %s",
                       task->input, inputs[i].path);
  return NULL;
}

static sprof_error *check_jobs(slicing *work) {
  size_t count;
  const sprof_input *inputs = sprof_inputs_items(work->inputs, &count);
  if (!work->job_count)
    return cli_error(SPROF_ERROR_ARGUMENT, "name a module with --module or --symbols");
  if (!count)
    return cli_error(SPROF_ERROR_ARGUMENT, "name a profile to slice");
  if (work->settings->output)
    return work->job_count == 1 ? NULL
                                : cli_error(SPROF_ERROR_ARGUMENT,
                                            "several modules need --output-dir in place of -o");
  sprof_error *error = separate_outputs(work);
  for (size_t i = 0; !error && i < work->job_count; i++)
    error = spare_inputs(&work->jobs[i], inputs, count);
  return error;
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
  if (!settings->output == !settings->output_dir ||
      (settings->output_dir && !*settings->output_dir))
    return cli_error(SPROF_ERROR_ARGUMENT, "give either -o or --output-dir");
  size_t most = settings->modules.count + settings->symbols.count + operands.count;
  work->jobs = calloc(most + 1, sizeof *work->jobs);
  if (!work->jobs)
    return cli_no_memory();
  sprof_error *error = sprof_inputs_new(&work->inputs);
  for (size_t i = 0; !error && i < operands.count; i++)
    error = is_module(settings, operands.items[i], operands.count)
                ? add_job(work, operands.items[i], false)
                : sprof_inputs_add(work->inputs, operands.items[i], (sprof_weight){0});
  sprof_input_arguments more = {.size = sizeof more,
                                .weighted = settings->weighted_inputs.items,
                                .weighted_count = settings->weighted_inputs.count,
                                .lists = settings->input_lists.items,
                                .list_count = settings->input_lists.count};
  if (!error)
    error = sprof_inputs_add_all(work->inputs, &more);
  for (size_t i = 0; !error && i < settings->modules.count; i++)
    error = add_job(work, settings->modules.items[i], true);
  for (size_t i = 0; !error && i < settings->symbols.count; i++)
    error = add_job(work, settings->symbols.items[i], false);
  return error ? error : check_jobs(work);
}

static sprof_error *read_module(job *task, uint32_t policy) {
  program_kind kind = task->is_ir ? PROGRAM_IR : program_kind_of(task->input);
  sprof_error *error = program_open(task->input, kind, policy, IR_NAMES, &task->file);
  if (!error && !task->is_ir && !task->file.module.function_count)
    cli_note("%s names no function, so %s holds none", task->input, task->output);
  return error;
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

static sprof_error *open_merge(slicing *work, const sprof_input *inputs, size_t count,
                               const sprof_slice_options *options) {
  sprof_module *modules = calloc(work->job_count + 1, sizeof *modules);
  if (!modules)
    return cli_no_memory();
  for (size_t i = 0; i < work->job_count; i++)
    modules[i] = work->jobs[i].file.module;
  bool is_exact = !work->settings->estimate_summary && !work->summary;
  sprof_set_options set = {.size = sizeof set,
                           .host = cli_host(),
                           .read = &work->read,
                           .flags = is_exact ? SPROF_SET_EXACT_SUMMARY : 0};
  sprof_error *error = sprof_slicer_new_merged(inputs, count, &set, modules, work->job_count,
                                               options, &work->slicer);
  free(modules);
  return error;
}

static sprof_error *open_slicer(slicing *work) {
  sprof_slice_options options = {.size = sizeof options,
                                 .host = cli_host(),
                                 .flags = (work->settings->stale ? SPROF_SLICE_STALE : 0U) |
                                          (work->settings->no_sync ? SPROF_SLICE_NO_SYNC : 0U),
                                 .summary = work->summary,
                                 .keep_within = work->settings->keep_within};
  for (size_t i = 0; !options.base_name && i < work->job_count; i++)
    options.base_name = work->jobs[i].is_ir ? ir_base_name() : NULL;
  size_t count;
  const sprof_input *inputs = sprof_inputs_items(work->inputs, &count);
  if (count > 1 || inputs->weight.numerator != inputs->weight.denominator)
    return open_merge(work, inputs, count, &options);
  sprof_error *error = sprof_reader_open(inputs->path, &work->read, &work->reader);
  return error ? error : sprof_slicer_new(work->reader, &options, &work->slicer);
}

static sprof_error *save(const slicing *work, job *task) {
  sprof_slice_outcome outcome = {0};
  sprof_error *error = work->settings->output_dir ? cli_make_folders(task->output) : NULL;
  if (!error)
    error = sprof_slicer_save(work->slicer, &task->file.module,
                              task->is_ir ? SPROF_SLICE_KIND_EXACT : SPROF_SLICE_KIND_NAMED,
                              task->output, &outcome);
  if (!error && outcome.obstacle)
    cli_note("%s is the whole profile: %s", task->output, outcome.obstacle);
  return error;
}

static int run(const void *given, cli_list operands) {
  const slice_settings *settings = given;
  slicing work = {.settings = settings, .read = read_options(&settings->read)};
  sprof_error *error = plan(&work, operands);
  for (size_t i = 0; !error && i < work.job_count; i++)
    error = read_module(&work.jobs[i], settings->policy);
  if (!error && settings->summary_from)
    error = pin_summary(&work);
  if (!error)
    error = open_slicer(&work);
  for (size_t i = 0; !error && i < work.job_count; i++)
    error = save(&work, &work.jobs[i]);
  sprof_slicer_free(work.slicer);
  sprof_reader_free(work.reader);
  for (size_t i = 0; i < work.job_count; i++) {
    free(work.jobs[i].output);
    program_close(&work.jobs[i].file);
  }
  free(work.jobs);
  sprof_inputs_free(work.inputs);
  sprof_profile_release(work.pinned);
  return cli_report(error);
}

static const slice_settings defaults = {.read = READ_DEFAULTS};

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
     "Write the slice of each module NAME.EXT to DIR/NAME.afdo; those of one name keep their "
     "folders",
     0},
    {"summary-from", 0, CLI_TEXT, FIELD(summary_from), "OLD",
     "Store the summary of this profile, so that unchanged functions give unchanged slices", 0},
    {"keep-within", 0, CLI_NUMBER, FIELD(keep_within), "PERCENT",
     "Leave a slice as it is unless its module's own counts changed by more, after scaling", 0},
    {"no-sync", 0, CLI_SWITCH, FIELD(no_sync), NULL, "Replace slices without waiting for the disk",
     0},
    {"weighted-input", 0, CLI_LIST, FIELD(weighted_inputs), "WEIGHT,FILE",
     "Add a profile whose counts are multiplied by WEIGHT", 0},
    {"input-files", 'f', CLI_LIST, FIELD(input_lists), "FILE",
     "Add the profiles that FILE lists, as [WEIGHT,]PATH on each line", 0},
    {"estimate-summary", 0, CLI_SWITCH, FIELD(estimate_summary), NULL,
     "Estimate the summary of several profiles from theirs, and load only the modules' functions",
     0},
    {"salvage-stale-profile", 0, CLI_SWITCH, FIELD(stale), NULL,
     "The compiler will match a stale line profile: keep what it may look for", 0},
    {"profile-isfs", 0, CLI_SWITCH, FIELD(read.assume_fs), NULL,
     "Take text and raw profiles to have flow-sensitive discriminators", 0},
    {"profile-symbol-list-cutoff", 0, CLI_COUNT, FIELD(read.symbol_list_cutoff), "N",
     "Read only the first N names of the symbol list", 0},
    {0}};

const cli_command command_slice = {
    .name = "slice",
    .summary = "Write the part of a profile that one module needs",
    .usage = "[FLAG...] PROFILE... --module=FILE...",
    .description =
        "Writes a module's functions under the summary and flags of the whole profile. Several "
        "profiles are sliced as their merge. A slice that would not change is not written "
        "again.\n\n"
        "From the slice of a --module the compiler makes the same code as from the whole. Give IR "
        "that no pass has run on (clang -emit-llvm -Xclang -disable-llvm-passes), or for a ThinLTO "
        "back end the module after import. Where no slice is exact, the whole profile is written, "
        "with a note that says why.",
    .example = "sprof slice app.afdo --module=parser.bc -o parser.afdo\n"
               "sprof slice app.afdo --module *.bc --keep-within=25 --output-dir=slices\n"
               "sprof slice app.afdo --symbols=parser.txt -o parser.afdo",
    .flags = flags,
    .settings_size = sizeof(slice_settings),
    .defaults = &defaults,
    .max_operands = SIZE_MAX,
    .run = run};
