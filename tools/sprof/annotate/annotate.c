/* sprof annotate */
#include "annotate.h"

#include "binary_sources.h"
#include "colour.h"
#include "commands.h"
#include "demangle.h"

typedef struct settings {
  binary_settings binary;
  const char *function;
  uint64_t top_count;
  uint64_t context;
  uint32_t colour;
  bool json;
  bool demangle;
} settings;

static const settings defaults = {.context = UINT64_MAX, .demangle = true};

#define AT(field) offsetof(settings, field)

static const cli_flag flags[] = {
    BINARY_FLAGS(settings, "The binary that was profiled; its DWARF gives the files and lines"),
    SOURCE_ROOT_FLAG(settings),
    {"function", 0, CLI_TEXT, AT(function), "NAME",
     "Only this function: mangled, demangled, a GUID, or a context such as 'main:3 @ f'", 0},
    {"topn", 0, CLI_COUNT, AT(top_count), "N", "Only the N hottest functions", 0},
    {"context", 'C', CLI_COUNT, AT(context), "N",
     "Print only N lines around those with samples, and not whole functions", 0},
    {"demangle", 0, CLI_SWITCH, AT(demangle), NULL,
     "Demangle C++ and Rust names, as by default; --demangle=false keeps them", 0},
    {"json", 0, CLI_SWITCH, AT(json), NULL, "Print JSON", 0},
    COLOUR_FLAG(settings),
    {0}};

static sprof_error *print(const settings *set, const sprof_profile *profile,
                          const sprof_sources *sources) {
  sprof_query query = function_query(set->function);
  sprof_annotate_options options = annotate_options(set->binary);
  options.query = set->function ? &query : NULL;
  options.limit = set->top_count;
  sprof_annotation *annotation;
  sprof_error *error = sprof_annotation_new(profile, sources, &options, &annotation);
  if (error)
    return error;
  annotated view = {profile, annotation, set->context, set->demangle, wants_colour(set->colour)};
  if (set->json)
    error = print_annotated_json(&view);
  else
    print_annotated_text(&view);
  sprof_annotation_free(annotation);
  return error;
}

static int run(const void *given, cli_list operands) {
  const settings *set = given;
  if (!set->binary.path)
    return cli_report(cli_error(SPROF_ERROR_ARGUMENT,
                                "name the binary that was profiled with --binary; a profile has no "
                                "files, and counts lines from the first of each function"));
  sprof_read_options read = {.size = sizeof read, .host = cli_host()};
  sprof_profile *profile = NULL;
  binary_sources binary = {0};
  sprof_error *error = sprof_profile_open(operands.items[0], &read, NULL, &profile);
  if (!error)
    error = binary_sources_open(set->binary, profile, &binary);
  if (!error)
    error = print(set, profile, binary.sources);
  binary_sources_close(&binary);
  sprof_profile_release(profile);
  return cli_report(error);
}

const cli_command command_annotate = {
    .name = "annotate",
    .summary = "Print the source with the profile's counts beside it",
    .usage = "[FLAG...] PROFILE --binary=APP",
    .description = "Prints each sampled function's source, hottest first, with the count and the "
                   "calls of each line. Inlined copies and calling contexts are added onto the "
                   "function's own lines. A file that is missing, or is not the one that was "
                   "compiled, is said to be so, and its lines come without text.",
    .example = "sprof annotate app.afdo --binary=app --topn=10\n"
               "sprof annotate app.afdo --binary=app --function=parse --source-root=src",
    .flags = flags,
    .settings_size = sizeof(settings),
    .defaults = &defaults,
    .min_operands = 1,
    .max_operands = 1,
    .run = run};
