/* sprof report */
#include "binary_sources.h"
#include "changes.h"
#include "commands.h"
#include "data.h"

#include <string.h>

/* The files of page/, put together by page/embed.cmake. The data goes between the two. */
extern const char report_page_start[];
extern const char report_page_end[];

typedef struct settings {
  const char *output;
  const char *base;
  binary_settings binary;
  uint64_t max_size;
  bool demangle;
} settings;

static const settings defaults = {.output = "-", .max_size = 9000000, .demangle = true};

#define AT(field) offsetof(settings, field)

static const cli_flag flags[] = {
    {"output", 'o', CLI_TEXT, AT(output), "FILE", "Write here and not to standard output", 0},
    {"base", 0, CLI_TEXT, AT(base), "OLD", "Rank and colour by the change from this profile", 0},
    BINARY_FLAGS(settings,
                 "Add the annotated source, by the DWARF of the binary that was profiled"),
    SOURCE_ROOT_FLAG(settings),
    {"max-size", 0, CLI_COUNT, AT(max_size), "BYTES",
     "Fold the coldest data to stay within this size; 9000000 by default", 0},
    {"demangle", 0, CLI_SWITCH, AT(demangle), NULL,
     "Demangle C++ and Rust names, as by default; --demangle=false keeps them", 0},
    {0}};

static sprof_error *load(report_input *input) {
  sprof_read_options options = {.size = sizeof options, .host = cli_host()};
  sprof_error *error = sprof_reader_open(input->path, &options, &input->reader);
  return error ? error : sprof_reader_load(input->reader, NULL, &input->profile);
}

static sprof_error *write_page(const report_request *request, const char *path) {
  size_t start_size = strlen(report_page_start);
  size_t end_size = strlen(report_page_end);
  sprof_output *output = NULL;
  sprof_error *error = sprof_output_open(path, &output);
  if (!error)
    error = sprof_output_write(output, report_page_start, start_size);
  if (!error)
    error = write_report_data(request, start_size + end_size, output);
  if (!error)
    error = sprof_output_write(output, report_page_end, end_size);
  if (!error)
    error = sprof_output_commit(output);
  sprof_output_free(output);
  return error;
}

static int run(const void *given, cli_list operands) {
  const settings *set = given;
  report_request request = {.inputs = {{.path = set->base}, {.path = operands.items[0]}},
                            .max_size = set->max_size,
                            .demangled = set->demangle};
  const char *inputs[] = {operands.items[0], set->base, set->binary.path, set->binary.debug_path};
  sprof_error *error = cli_check_output(set->output, inputs, sizeof inputs / sizeof *inputs);
  if (!error && set->base)
    error = check_two_paths(set->base, operands.items[0]);
  for (uint32_t side = set->base ? SPROF_OLD : SPROF_NEW; side < 2 && !error; side++)
    error = load(&request.inputs[side]);
  binary_sources binary = {0};
  if (!error)
    error = binary_sources_open(set->binary, request.inputs[SPROF_NEW].profile, &binary);
  request.sources = binary.sources;
  if (binary.sources)
    request.annotate = annotate_options(set->binary);
  if (!error)
    error = write_page(&request, set->output);
  binary_sources_close(&binary);
  for (uint32_t side = 0; side < 2; side++) {
    sprof_profile_release(request.inputs[side].profile);
    sprof_reader_free(request.inputs[side].reader);
  }
  return cli_report(error);
}

const cli_command command_report = {
    .name = "report",
    .summary = "Write a profile as one HTML page, with a flame graph",
    .usage = "[FLAG...] PROFILE -o FILE",
    .description = "Writes one file that works offline: a table of functions, a search that also "
                   "finds inlinees, call targets and callers, a flame graph that zooms down to "
                   "lines, the hotness curve and the section sizes. Cold functions and lines are "
                   "folded if the page would grow too large, and it then says so.",
    .example = "sprof report app.afdo -o report.html\n"
               "sprof report app.afdo --binary=app --source-root=src -o report.html\n"
               "sprof report april.afdo --base=march.afdo -o change.html",
    .flags = flags,
    .settings_size = sizeof(settings),
    .defaults = &defaults,
    .min_operands = 1,
    .max_operands = 1,
    .run = run};
