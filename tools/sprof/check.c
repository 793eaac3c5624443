/* sprof check */
#include "commands.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct settings {
  uint64_t max_faults;
  bool quiet;
} settings;

static const settings defaults = {.max_faults = 50};

static const cli_flag flags[] = {
    {"max-faults", 0, CLI_COUNT, offsetof(settings, max_faults), "N",
     "Print at most N faults of a file, and count the rest (50; 0 prints all)", 0},
    {"quiet", 'q', CLI_SWITCH, offsetof(settings, quiet), NULL,
     "Leave out the notes and each file's verdict", 0},
    {"sample", 0, CLI_IGNORED, 0, NULL, NULL, 0},
    {0}};

typedef struct tally {
  const settings *set;
  uint64_t faults;
  uint64_t warnings;
} tally;

static void report(void *context, uint32_t severity, const sprof_error *finding) {
  tally *found = context;
  const sprof_host *host = cli_host();
  const char *message = sprof_error_message(finding);
  if (severity == SPROF_FINDING_NOTE) {
    if (!found->set->quiet)
      cli_note("sprof check: note: %s", message);
  } else if (severity == SPROF_FINDING_WARNING && host->on_warning(host->context, finding)) {
    found->warnings++;
  } else if (found->faults++ < found->set->max_faults || !found->set->max_faults) {
    cli_report(sprof_error_new(sprof_error_code(finding), message));
  }
}

static void print_count(const char *before, uint64_t count, const char *noun) {
  if (count)
    printf("%s%" PRIu64 " %s%s", before, count, noun, count == 1 ? "" : "s");
}

static bool check_file(const settings *set, const char *path) {
  tally found = {.set = set};
  sprof_read_options options = {.size = sizeof options, .host = cli_host()};
  sprof_inspector *inspector;
  sprof_error *error = sprof_inspector_open(path, &options, &inspector);
  if (!error)
    error = sprof_inspector_check(inspector, report, &found);
  sprof_inspector_free(inspector);
  if (error)
    report(&found, SPROF_FINDING_FAULT, error);
  sprof_error_free(error);

  bool passed = !found.faults;
  if (!set->quiet) {
    cli_print_name(sprof_name_of(path));
    printf(": %s", passed ? "ok" : "failed");
    print_count(", ", found.faults, "fault");
    print_count(", ", found.warnings, "warning");
    printf("\n");
    (void)fflush(stdout);
  }
  return passed;
}

static int run(const void *given, cli_list operands) {
  bool passed = true;
  for (size_t i = 0; i < operands.count; i++)
    passed &= check_file(given, operands.items[i]);
  return !passed;
}

const cli_command command_check = {
    .name = "check",
    .summary = "Validate profiles, and name the place of each fault",
    .usage = "[FLAG...] PROFILE...",
    .description =
        "Reads every byte of each profile and checks its structure, its offset table against its "
        "bodies, its summary against its counts, its flags against its names, and its index and "
        "checksums if it was written with --index. It also warns of valid files that the compiler "
        "would ignore or misread. Exits with 1 if there is a fault, or with --strict a warning.",
    .example = "sprof check app.afdo\n"
               "sprof check --strict --quiet profiles/*.afdo",
    .flags = flags,
    .settings_size = sizeof(settings),
    .defaults = &defaults,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run};
