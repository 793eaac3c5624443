/* sprof show */
#include "addon.h"
#include "binary_sources.h"
#include "commands.h"
#include "demangle.h"
#include "read_flags.h"

#include <sampleprof/pprof.h>
#include <string.h>
#include <unistd.h>

enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_FOLDED, FORMAT_PPROF };
enum { HOT_LINE_ROWS = 50 };

typedef struct settings {
  const char *output;
  const char *function;
  uint32_t format;
  uint64_t top_count;
  read_settings read;
  binary_settings binary;
  bool json;
  bool demangle;
  bool all_functions;
  bool symbol_list;
  bool summary;
  bool hot_list;
  bool sections_only;
  bool inlined;
  bool hot_lines;
  bool counts;
} settings;

static const settings defaults = {.output = "-", .top_count = UNSET, .read = READ_DEFAULTS};

static const char not_sample[] = "this flag is not for sample profiles; use llvm-profdata";

#define AT(field) offsetof(settings, field)
#define REFUSED(flag) {.name = (flag), .kind = CLI_REFUSED, .help = not_sample}

static const cli_flag flags[] = {
    {"output", 'o', CLI_TEXT, AT(output), "FILE", "Write here and not to standard output", 0},
    {"function", 0, CLI_TEXT, AT(function), "NAME",
     "Only this function: mangled, demangled, a GUID, or a context such as 'main:3 @ f'", 0},
    {"all-functions", 0, CLI_SWITCH, AT(all_functions), NULL,
     "Every function, as by default; overrides --function", 0},
    {"inlined", 0, CLI_SWITCH, AT(inlined), NULL,
     "List the inlined copies of --function, with their places and samples", 0},
    {"hot-lines", 0, CLI_SWITCH, AT(hot_lines), NULL,
     "List the 50 hottest lines, of the profile or of --function, with their inline paths", 0},
    {"show-format", 0, CLI_CHOICE, AT(format), "text|json|folded|pprof",
     "How to print the functions; folded is for flamegraph.pl and speedscope", 0},
    BINARY_FLAGS(settings, "Take the files and lines for pprof from this binary's DWARF"),
    {"demangle", 0, CLI_SWITCH, AT(demangle), NULL, "Demangle C++ and Rust names", 0},
    {"json", 0, CLI_SWITCH, AT(json), NULL, "The same as --show-format=json", 0},
    {"show-prof-sym-list", 0, CLI_SWITCH, AT(symbol_list), NULL, "Add the symbol list", 0},
    {"detailed-summary", 0, CLI_SWITCH, AT(summary), NULL, "Add the summary and its cutoffs", 0},
    {"hot-func-list", 0, CLI_SWITCH, AT(hot_list), NULL, "Add a table of the hot functions", 0},
    {"topn", 0, CLI_COUNT, AT(top_count), "N",
     "Add the first N rows of that table; or list N copies or lines, and all for 0", 0},
    {"show-sec-info-only", 0, CLI_SWITCH, AT(sections_only), NULL,
     "Print only the section table of an extbinary file", 0},
    READ_FLAGS(settings),
    {"sample", 0, CLI_IGNORED, 0, NULL, "accepted, since every profile is a sample profile", 0},
    {"counts", 0, CLI_SWITCH, AT(counts), NULL, NULL, 0},
    REFUSED("instr"),
    REFUSED("memory"),
    REFUSED("binary-ids"),
    REFUSED("covered"),
    REFUSED("debug-info"),
    /* LLVM takes these for any command, and its show has no use for them. */
    {"profile-summary-hot-count", 0, CLI_IGNORED, 0, "N", NULL, 0},
    {"profile-summary-cold-count", 0, CLI_IGNORED, 0, "N", NULL, 0},
    {"profile-summary-cutoff-hot", 0, CLI_IGNORED, 0, "MILLIONTHS", NULL, 0},
    {"profile-summary-cutoff-cold", 0, CLI_IGNORED, 0, "MILLIONTHS", NULL, 0},
    REFUSED("detailed-summary-cutoffs"),
    REFUSED("ic-targets"),
    REFUSED("list-below-cutoff"),
    REFUSED("max-debug-info-correlation-warnings"),
    REFUSED("memop-sizes"),
    REFUSED("profile-version"),
    REFUSED("profiled-binary"),
    REFUSED("show-vtables"),
    REFUSED("showcs"),
    REFUSED("temporal-profile-traces"),
    REFUSED("text"),
    REFUSED("value-cutoff"),
    {0}};

static sprof_error *warn(sprof_error *warning) {
  const sprof_host *host = cli_host();
  if (!host->on_warning(host->context, warning))
    return warning;
  sprof_error_free(warning);
  return NULL;
}

static sprof_error *show_sections(const sprof_reader *reader, const char *path,
                                  sprof_output *output) {
  uint32_t format = sprof_reader_format(reader);
  if (format == SPROF_FORMAT_EXTBINARY)
    return sprof_reader_show_sections(reader, output);
  return warn(cli_error(SPROF_ERROR_UNSUPPORTED, "%s is %s, and only extbinary has sections", path,
                        sprof_format_name(format)));
}

static void spell_demangled(void *context, sprof_name *name) {
  (void)context;
  *name = demangle(*name);
}

static uint32_t show_flags(const settings *set) {
  bool implies_hot_list =
      set->top_count && set->top_count != UNSET && !set->inlined && !set->hot_lines;
  return (set->json || set->format == FORMAT_JSON ? SPROF_SHOW_JSON : 0U) |
         (set->format == FORMAT_FOLDED ? SPROF_SHOW_FOLDED : 0U) |
         (set->inlined ? SPROF_SHOW_INLINED : 0U) | (set->hot_lines ? SPROF_SHOW_HOT_LINES : 0U) |
         (set->symbol_list ? SPROF_SHOW_SYMBOL_LIST : 0U) |
         (set->summary ? SPROF_SHOW_SUMMARY : 0U) |
         (set->hot_list || implies_hot_list ? SPROF_SHOW_HOT_LIST : 0U) |
         (set->read.contextless ? 0U : SPROF_SHOW_BY_CONTEXT);
}

static sprof_error *write_pprof(const settings *set, const char *function, sprof_reader *reader,
                                sprof_output *output) {
  sprof_profile *profile = NULL;
  binary_sources binary = {0};
  sprof_error *error = addon_load("pprof", "write pprof's format");
  if (!error)
    error = sprof_reader_load(reader, NULL, &profile);
  if (!error)
    error = binary_sources_open(set->binary, profile, &binary);
  sprof_query query = function_query(function);
  sprof_pprof_options options = {.size = sizeof options,
                                 .host = cli_host(),
                                 .sources = binary.sources,
                                 .query = function ? &query : NULL,
                                 .spell_in_place = set->demangle ? spell_demangled : NULL};
  if (!error)
    error = ADDON(sprof_profile_write_pprof)(profile, output, &options);
  binary_sources_close(&binary);
  sprof_profile_release(profile);
  return error;
}

static sprof_error *check_format(const settings *set) {
  const char *fault = NULL;
  if (set->format != FORMAT_PPROF) {
    if (set->binary.path || set->binary.debug_path)
      fault = "--binary is for --show-format=pprof; sprof annotate prints the source";
  } else if (show_flags(set) & ~(uint32_t)SPROF_SHOW_BY_CONTEXT || set->sections_only) {
    fault = "pprof's format cannot be combined with JSON, a summary or a list";
  } else if (strcmp(set->output, "-") == 0 && isatty(STDOUT_FILENO)) {
    fault = "pprof's format is binary; name a file with -o";
  }
  return fault ? cli_error(SPROF_ERROR_ARGUMENT, "%s", fault) : NULL;
}

static sprof_error *show_functions(const settings *set, sprof_reader *reader,
                                   sprof_output *output) {
  uint64_t rows = set->hot_lines && set->top_count == UNSET ? HOT_LINE_ROWS : set->top_count;
  sprof_show_options options = {.size = sizeof options,
                                .host = cli_host(),
                                .function = set->function && *set->function ? set->function : NULL,
                                .flags = show_flags(set),
                                .hot_list_rows = rows > UINT32_MAX ? 0 : (uint32_t)rows,
                                .spell_in_place = set->demangle ? spell_demangled : NULL,
                                .is_alias = demangles_to};
  if (set->counts)
    cli_note("sprof show: note: counts are always shown; --counts is llvm-profdata's flag for "
             "instrumentation profiles");
  sprof_error *error = NULL;
  if (options.function && set->all_functions) {
    options.function = NULL;
    error = warn(cli_error(SPROF_ERROR_ARGUMENT, "--all-functions overrides --function"));
  }
  if (error)
    return error;
  return set->format == FORMAT_PPROF ? write_pprof(set, options.function, reader, output)
                                     : sprof_reader_show(reader, output, &options);
}

static int run(const void *given, cli_list operands) {
  const settings *set = given;
  const char *path = operands.items[0];
  sprof_read_options options = read_options(&set->read);
  sprof_reader *reader = NULL;
  sprof_output *output = NULL;
  const char *inputs[] = {path, set->binary.path, set->binary.debug_path};
  sprof_error *error = check_format(set);
  if (!error)
    error = cli_check_output(set->output, inputs, sizeof inputs / sizeof *inputs);
  if (!error)
    error = sprof_reader_open(path, &options, &reader);
  if (!error)
    error = sprof_output_open(set->output, &output);
  if (!error)
    error = set->sections_only ? show_sections(reader, path, output)
                               : show_functions(set, reader, output);
  if (!error)
    error = sprof_output_commit(output);
  sprof_output_free(output);
  sprof_reader_free(reader);
  return cli_report(error);
}

const cli_command command_show = {
    .name = "show",
    .summary = "Print a profile's functions, summary or sections",
    .usage = "[FLAG...] PROFILE",
    .description = "Prints what llvm-profdata show --sample prints: the functions, hottest first, "
                   "and then the symbol list, the summary and the hot functions if they are asked "
                   "for. With --function it decodes only that function. PROFILE may be - for "
                   "standard input.",
    .example = "sprof show --function=main app.afdo\n"
               "sprof show --inlined --demangle --function='shop::tax(int)' app.afdo\n"
               "sprof show --hot-lines --topn=20 app.afdo\n"
               "sprof show --show-format=pprof --binary=app app.afdo -o app.pb.gz\n"
               "sprof show --show-sec-info-only app.afdo",
    .flags = flags,
    .settings_size = sizeof(settings),
    .defaults = &defaults,
    .min_operands = 1,
    .max_operands = 1,
    .run = run};
