/* sprof slice: the part of a profile that one module needs. */
#include "commands.h"
#include "program.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct slice_settings {
  cli_list symbols;
  const char *output;
  const char *output_dir;
  const char *summary_from;
  uint32_t policy;
} slice_settings;

/* One slice to write. */
typedef struct job {
  const char *input;
  char *output;
} job;

typedef struct slicing {
  const slice_settings *settings;
  job *jobs;
  size_t job_count;
  sprof_reader *reader;
  sprof_profile *pinned; /* owns `summary` */
  const sprof_summary *summary;
} slicing;

static sprof_error *no_memory(void) { return cli_error(SPROF_ERROR_NO_MEMORY, "out of memory"); }

static sprof_error *add_job(slicing *work, const char *input) {
  const slice_settings *settings = work->settings;
  const char *base = basename(input);
  const char *dot = strrchr(base, '.');
  int stem = (int)(dot && dot != base ? (size_t)(dot - base) : strlen(base));
  char *output = NULL;
  if (settings->output ? asprintf(&output, "%s", settings->output) < 0
                       : asprintf(&output, "%s/%.*s.afdo", settings->output_dir, stem, base) < 0)
    return no_memory();
  work->jobs[work->job_count++] = (job){input, output};
  return NULL;
}

static int compare_jobs(const void *a, const void *b) {
  return strcmp(((const job *)a)->output, ((const job *)b)->output);
}

static sprof_error *plan(slicing *work) {
  const slice_settings *settings = work->settings;
  size_t count = settings->symbols.count;
  if (!count)
    return cli_error(SPROF_ERROR_ARGUMENT, "name a module with --symbols");
  if (!settings->output == !settings->output_dir)
    return cli_error(SPROF_ERROR_ARGUMENT, "give either -o or --output-dir");
  if (count > 1 && settings->output)
    return cli_error(SPROF_ERROR_ARGUMENT, "several modules need --output-dir in place of -o");
  if (!(work->jobs = calloc(count, sizeof *work->jobs)))
    return no_memory();
  sprof_error *error = NULL;
  for (size_t i = 0; !error && i < settings->symbols.count; i++)
    error = add_job(work, settings->symbols.items[i]);
  if (error)
    return error;

  qsort(work->jobs, count, sizeof *work->jobs, compare_jobs);
  for (size_t i = 1; i < count; i++)
    if (compare_jobs(&work->jobs[i - 1], &work->jobs[i]) == 0)
      return cli_error(SPROF_ERROR_ARGUMENT, "%s and %s would both be sliced into %s",
                       work->jobs[i - 1].input, work->jobs[i].input, work->jobs[i].output);
  return NULL;
}

/* Selecting by no symbols reads the summary and none of the functions. */
static sprof_error *pin_summary(slicing *work, const sprof_read_options *options) {
  sprof_symbols *none = NULL;
  sprof_error *error = sprof_symbols_new(&none);
  sprof_selection selection = {.size = sizeof selection, .symbols = none};
  if (!error)
    error = sprof_profile_open(work->settings->summary_from, options, &selection, &work->pinned);
  sprof_symbols_free(none);
  return error ? error : sprof_profile_summary(work->pinned, &work->summary);
}

static sprof_error *slice_by_list(const slicing *work, const job *task) {
  program list;
  sprof_symbols *symbols = NULL;
  sprof_profile *slice = NULL;
  sprof_error *error = program_open_list(task->input, work->settings->policy, &list);
  if (!error)
    error = sprof_symbols_new(&symbols);
  if (!error)
    error = sprof_symbols_add_module(symbols, &list.module);
  sprof_selection selection = {.size = sizeof selection, .symbols = symbols};
  if (!error)
    error = sprof_reader_load(work->reader, &selection, &slice);
  sprof_write_options options = {
      .size = sizeof options, .host = cli_host(), .summary = work->summary};
  if (!error)
    error = sprof_profile_save(slice, task->output, &options);
  sprof_profile_release(slice);
  sprof_symbols_free(symbols);
  program_close(&list);
  return error;
}

static int run(const void *given, cli_list operands) {
  const slice_settings *settings = given;
  slicing work = {.settings = settings};
  sprof_read_options options = {.size = sizeof options, .host = cli_host()};
  sprof_error *error = plan(&work);
  if (!error)
    error = sprof_reader_open(operands.items[0], &options, &work.reader);
  if (!error && settings->summary_from)
    error = pin_summary(&work, &options);
  if (!error && settings->output_dir && mkdir(settings->output_dir, 0777) && errno != EEXIST)
    error =
        cli_error(SPROF_ERROR_IO, "%s: cannot create: %s", settings->output_dir, strerror(errno));
  for (size_t i = 0; i < work.job_count; i++) {
    if (!error)
      error = slice_by_list(&work, &work.jobs[i]);
    free(work.jobs[i].output);
  }
  free(work.jobs);
  sprof_profile_release(work.pinned);
  sprof_reader_free(work.reader);
  return cli_report(error);
}

#define FIELD(name) offsetof(slice_settings, name)

static const cli_flag flags[] = {
    {"symbols", 0, CLI_LIST, FIELD(symbols), "FILE", "A module's function names, one a line", 0},
    {"policy", 0, CLI_CHOICE, FIELD(policy), PROGRAM_POLICIES,
     "The suffixes to cut from the names of --symbols (default: selected)", 0},
    {"output", 'o', CLI_TEXT, FIELD(output), "FILE", "Where to write the slice of one module", 0},
    {"output-dir", 0, CLI_TEXT, FIELD(output_dir), "DIR",
     "Write the slice of each module NAME.EXT to DIR/NAME.afdo", 0},
    {"summary-from", 0, CLI_TEXT, FIELD(summary_from), "OLD",
     "Store the summary of this profile, so that unchanged functions give unchanged slices", 0},
    {0}};

const cli_command command_slice = {
    .name = "slice",
    .summary = "Write the part of a profile that one module needs",
    .usage = "[FLAG...] PROFILE",
    .description = "Writes a module's functions under the summary and flags of the whole profile.",
    .example = "sprof slice app.afdo --symbols=parser.txt -o parser.afdo",
    .flags = flags,
    .settings_size = sizeof(slice_settings),
    .min_operands = 1,
    .max_operands = 1,
    .run = run};
