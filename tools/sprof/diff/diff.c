/* sprof diff */
#include "diff.h"

#include "commands.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STATUS_SAME, STATUS_DIFFERENT, STATUS_TROUBLE };
enum { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER };

typedef struct settings {
  const char *function;
  uint64_t top_count;
  uint32_t colour;
  bool json;
  bool demangle;
} settings;

#define AT(field) offsetof(settings, field)

static const cli_flag flags[] = {
    {"function", 0, CLI_TEXT, AT(function), "NAME",
     "Compare only this function, down to its lines, inlinees and call targets", 0},
    {"topn", 0, CLI_COUNT, AT(top_count), "N", "List only the N largest changes", 0},
    {"demangle", 0, CLI_SWITCH, AT(demangle), NULL, "Demangle C++ and Rust names", 0},
    {"json", 0, CLI_SWITCH, AT(json), NULL, "Print JSON", 0},
    {"color", 0, CLI_CHOICE, AT(colour), "auto|always|never",
     "By default, colour on a terminal unless NO_COLOR is set", 0},
    {0}};

static bool wants_colour(uint32_t choice) {
  if (choice != COLOUR_AUTO)
    return choice == COLOUR_ALWAYS;
  const char *no_colour = getenv("NO_COLOR");
  const char *terminal = getenv("TERM");
  return isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
         !(terminal && strcmp(terminal, "dumb") == 0);
}

static bool differs(const sprof_diff *diff, const bool *selected) {
  if (selected)
    return memchr(selected, true, sprof_diff_count(diff)) != NULL;
  const sprof_diff_side *before = sprof_diff_side_of(diff, SPROF_OLD);
  const sprof_diff_side *after = sprof_diff_side_of(diff, SPROF_NEW);
  return sprof_diff_count(diff) || before->flags != after->flags || before->own_symbol_count ||
         after->own_symbol_count ||
         threshold_of(diff, SPROF_OLD, SPROF_CUTOFF_HOT) !=
             threshold_of(diff, SPROF_NEW, SPROF_CUTOFF_HOT) ||
         threshold_of(diff, SPROF_OLD, SPROF_CUTOFF_COLD) !=
             threshold_of(diff, SPROF_NEW, SPROF_CUTOFF_COLD);
}

static int run(const void *given, cli_list operands) {
  const settings *set = given;
  sprof_diff *diff = NULL;
  bool *selected = NULL;
  sprof_error *error = open_diff(operands.items[0], operands.items[1], 0, &diff);
  if (!error && set->function)
    error = select_changes(diff, set->function, &selected);
  listing list = {.diff = diff,
                  .paths = {operands.items[0], operands.items[1]},
                  .selected = selected,
                  .limit = set->top_count ? set->top_count : UINT64_MAX,
                  .differs = !error && differs(diff, selected),
                  .demangled = set->demangle,
                  .coloured = wants_colour(set->colour)};
  if (!error)
    error = set->json ? print_diff_json(&list) : print_diff_text(&list);
  free(selected);
  sprof_diff_free(diff);
  if (error)
    return cli_report(error);
  return list.differs ? STATUS_DIFFERENT : STATUS_SAME;
}

const cli_command command_diff = {
    .name = "diff",
    .summary = "List what changed between two profiles",
    .usage = "[FLAG...] OLD NEW",
    .description = "Lists the functions whose data differs, ranked by the change in their share of "
                   "the samples, after any change of flags, thresholds or symbol list. The two may "
                   "have any format and kind, and a name matches its MD5 GUID. NAME is a name as "
                   "stored or demangled, a decimal GUID, or a context such as 'main:3 @ f'.\n\n"
                   "The exit status is 0 if the profiles are the same, 1 if they differ and 2 on "
                   "trouble.",
    .example = "sprof diff --demangle --topn=20 march.afdo april.afdo\n"
               "sprof diff --function=decode march.afdo april.afdo",
    .flags = flags,
    .settings_size = sizeof(settings),
    .min_operands = 2,
    .max_operands = 2,
    .failure_status = STATUS_TROUBLE,
    .run = run};
