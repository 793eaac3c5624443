/* sprof generate: the flags, which are llvm-profgen's and a few more. */
#include "generate.h"

#include "commands.h"

#include <string.h>

#define FIELD(name) offsetof(generate_settings, name)
#define SETTING(name, value, help)                                                                 \
  {name, 0, CLI_SETTING, FIELD(library[__COUNTER__]), value, help, 0}
#define REFUSED(name, why) {name, 0, CLI_REFUSED, 0, NULL, why, 0}

static const cli_flag flags[] = {
    {"binary", 0, CLI_LIST, FIELD(binaries), "FILE", "The executable or library that ran", 0},
    {"debug-binary", 0, CLI_TEXT, FIELD(debug_binary), "FILE", "Its separate debug file", 0},
    {"dwp", 0, CLI_TEXT, FIELD(dwp), "FILE", "Its package of split DWARF", 0},
    {"perfdata", 0, CLI_LIST, FIELD(recordings), "FILE",
     "A recording; so are --perfscript and --unsymbolized-profile", 0},
    {"pd", 0, CLI_LIST, FIELD(recordings), "FILE", NULL, 0},
    {"perfscript", 0, CLI_LIST, FIELD(recordings), "FILE", NULL, 0},
    {"ps", 0, CLI_LIST, FIELD(recordings), "FILE", NULL, 0},
    {"unsymbolized-profile", 0, CLI_LIST, FIELD(recordings), "FILE", NULL, 0},
    {"up", 0, CLI_LIST, FIELD(recordings), "FILE", NULL, 0},
    {"llvm-sample-profile", 0, CLI_TEXT, FIELD(profile), "FILE",
     "Only pre-inline, trim and nest this profile", 0},
    SETTING("pid", "PID", "Take only this process"),
    SETTING("kernel", NULL, "The binary is the kernel"),
    SETTING("ignore-build-id", NULL, "Go by the binary's name though its build id differs"),
    SETTING("ignore-stack-samples", NULL, "Make a flat profile though there are call stacks"),
    SETTING("use-dwarf-correlation", NULL, "Count source lines though there are pseudo probes"),
    SETTING("load-function-from-symbol", NULL,
            "With probes, find functions by symbol too (default)"),

    {"output", 'o', CLI_TEXT, FIELD(output), "FILE", "Where to write the profile", 0},
    {"output-dir", 0, CLI_TEXT, FIELD(output_dir), "DIR",
     "Write DIR/NAME.afdo for each binary that was sampled", 0},
    {"format", 0, CLI_CHOICE, FIELD(format), "extbinary|text|binary|gcc",
     "The profile's format; the default is extbinary", 0},
    {"extbinary", 0, CLI_PICK, FIELD(format), NULL, NULL, SPROF_FORMAT_EXTBINARY},
    {"text", 0, CLI_PICK, FIELD(format), NULL, "The same as --format=text", SPROF_FORMAT_TEXT},
    {"gcc", 0, CLI_PICK, FIELD(format), NULL, "The same as --format=gcc", SPROF_FORMAT_GCOV},
    {"gcov-version", 0, CLI_CHOICE, FIELD(gcov_version), "*704|1|2|3",
     "The version for --gcc, which a number implies: GCC 12 reads 2, and LLVM *704", 0},
    {"use-md5", 0, CLI_SWITCH, FIELD(md5), NULL, "Store MD5 hashes in place of names", 0},
    {"compress-all-sections", 0, CLI_SWITCH, FIELD(compress), NULL, "Deflate each section", 0},
    {"index", 0, CLI_SWITCH, FIELD(index), NULL,
     "Add a lookup index and checksums, which LLVM ignores", 0},
    SETTING("populate-profile-symbol-list", NULL, "List all the binary's functions in the profile"),
    {"skip-symbolization", 0, CLI_SWITCH, FIELD(counts), NULL,
     "Write the counts of ranges and branches, by address", 0},
    SETTING("use-offset", NULL, "Those addresses count from the first code segment (default)"),
    SETTING("use-first-loadable-segment-as-base", NULL, "They count from the first segment"),

    SETTING("fill-zero-for-all-funcs", NULL, "Give the functions that never ran counts of 0"),
    SETTING("update-total-samples", NULL, "Make each total the sum of its lines"),
    SETTING("trim-cold-profile", NULL, "Drop cold functions or contexts"),
    SETTING("profile-summary-hot-count", "N", "Set the hot threshold"),
    SETTING("profile-summary-cold-count", "N", "Set the cold threshold"),
    SETTING("profile-summary-cutoff-hot", "MILLIONTHS", "Take it at this share (990000)"),
    SETTING("profile-summary-cutoff-cold", "MILLIONTHS", "Take it at this share (999999)"),

    SETTING("compress-recursion", "N", "Collapse repeats of up to N frames (-1: any number)"),
    SETTING("csprof-max-context-depth", "N", "Keep at most N callers (-1: all)"),
    SETTING("csprof-max-unsymbolized-context-depth", "N", "The same for a probe's real callers"),
    SETTING("infer-missing-frames", NULL, "Restore the frames of tail calls (default)"),
    SETTING("max-search-depth", "N", "Follow at most N tail calls"),
    SETTING("csprof-merge-cold-context", NULL, "Cut cold contexts (default without pre-inlining)"),
    SETTING("csprof-max-cold-context-depth", "N", "The frames that a cold context keeps (1)"),
    SETTING("gen-cs-nested-profile", NULL, "Write contexts as inlinees (default)"),
    SETTING("generate-merged-base-profiles", NULL, "Count those in their own functions too"),
    SETTING("csspgo-preinliner", NULL, "Choose the contexts to inline (default)"),
    SETTING("use-context-cost-for-preinliner", NULL, "Take sizes from the binary (default)"),
    SETTING("sample-profile-hot-inline-threshold", "N", "The size limit of a hot call (1500)"),
    SETTING("sample-profile-cold-inline-threshold", "N", "The size limit of a cold call (0)"),
    SETTING("sample-profile-inline-growth-limit", "N", "A caller may grow N times (12)"),
    SETTING("sample-profile-inline-limit-min", "N", "A caller may always reach this size (100)"),
    SETTING("sample-profile-inline-limit-max", "N", "A caller stops at this size (50000)"),
    SETTING("csspgo-preinliner-multiplier-for-previous-inlining", "N",
            "Favour what was inlined before N times (100)"),
    SETTING("csspgo-replay-preinline", NULL, "Choose just what was inlined before"),
    SETTING("mark-all-context-preinlined", NULL, "Choose every context"),

    {"quiet", 'q', CLI_SWITCH, FIELD(quiet), NULL, "Print only warnings and errors", 0},
    {"show-density", 0, CLI_SWITCH, FIELD(show_density), NULL, "Print the samples per line", 0},
    {"profile-density-threshold", 0, CLI_NUMBER, FIELD(least_density), "N",
     "Warn of fewer samples per line (50)", 0},
    {"profile-density-cutoff-hot", 0, CLI_COUNT, FIELD(density_cutoff), "MILLIONTHS",
     "Judge the functions that hold this share (990000)", 0},
    {"show-detailed-warning", 0, CLI_IGNORED, 0, NULL, NULL, 0},
    {"show-canonical-fname", 0, CLI_IGNORED, 0, NULL, NULL, 0},
    {"show-pseudo-probe", 0, CLI_IGNORED, 0, NULL, NULL, 0},
    {"show-source-locations", 0, CLI_IGNORED, 0, NULL, NULL, 0},
    {"disassemble-functions", 0, CLI_IGNORED, 0, "NAMES", NULL, 0},
    {"color", 0, CLI_IGNORED, 0, NULL, NULL, 0},
    {"show-mmap-events", 0, CLI_IGNORED, 0, NULL, NULL, 0},
    REFUSED("data-access-perftrace", "vtable counts cannot be generated"),
    REFUSED("show-disassembly-only", "llvm-objdump -d prints a binary's code"),
    {0}};

_Static_assert(__COUNTER__ <= MAX_LIBRARY_SETTINGS, "each setting has a field");

static int run(const void *given, cli_list operands) {
  generate_settings settings = *(const generate_settings *)given;
  for (size_t i = 0; i < settings.binaries.count; i++) {
    if (settings.binary && strcmp(settings.binary, settings.binaries.items[i]) != 0)
      return cli_report(cli_error(SPROF_ERROR_ARGUMENT,
                                  "name one --binary, or take them all with --output-dir=DIR"));
    settings.binary = settings.binaries.items[i];
  }
  return generate_run(&settings, flags, operands);
}

static const generate_settings defaults = {.least_density = SPROF_DENSITY_ENOUGH,
                                           .density_cutoff = SPROF_CUTOFF_HOT};

const cli_command command_generate = {
    .name = "generate",
    .summary = "Make a profile from a perf recording and the binary that ran",
    .usage = "[FLAG...] RECORDING... (--binary=FILE -o FILE | --output-dir=DIR)",
    .description =
        "A recording is perf.data, the text of `perf script`, unsymbolized counts, or a pprof CPU "
        "profile; - is "
        "standard input, and several add up. Samples with call stacks give a context-sensitive "
        "profile, and a binary with pseudo probes gives a profile of those.\n\n"
        "The flags and the profile are llvm-profgen's. A switch that is on by default is turned "
        "off by =0.",
    .example = "perf record -b ./app\n"
               "sprof generate perf.data --binary=app -o app.afdo\n"
               "sprof generate perf.data --output-dir=profiles",
    .flags = flags,
    .settings_size = sizeof(generate_settings),
    .defaults = &defaults,
    .max_operands = SIZE_MAX,
    .run = run};
