/* sprof diff */
#include "diff.h"

#include "colour.h"
#include "commands.h"
#include "demangle.h"

#include <stdlib.h>
#include <string.h>

enum { STATUS_SAME, STATUS_DIFFERENT, STATUS_TROUBLE };

typedef struct settings {
  const char *function;
  uint64_t top_count;
  double threshold;
  uint32_t colour;
  pair_settings pair;
  bool shares;
  bool json;
  bool demangle;
} settings;

#define AT(field) offsetof(settings, field)

static const cli_flag flags[] = {
    {"function", 0, CLI_TEXT, AT(function), "NAME",
     "Compare only this function, down to its lines, inlinees and call targets", 0},
    {"shares", 0, CLI_SWITCH, AT(shares), NULL,
     "Compare shares of the samples, not counts, so that a run's length does not matter", 0},
    {"threshold", 0, CLI_NUMBER, AT(threshold), "PERCENT",
     "Compare shares, and ignore moves of up to this many percentage points", 0},
    PAIR_FLAGS(settings),
    {"topn", 0, CLI_COUNT, AT(top_count), "N", "List only the N largest changes", 0},
    {"demangle", 0, CLI_SWITCH, AT(demangle), NULL, "Demangle C++ and Rust names", 0},
    {"json", 0, CLI_SWITCH, AT(json), NULL, "Print JSON", 0},
    COLOUR_FLAG(settings),
    {0}};

static sprof_error *compare(const settings *set, cli_list paths, sprof_diff **out) {
  sprof_read_options read = {.size = sizeof read, .host = cli_host()};
  sprof_diff_options options = {.size = sizeof options,
                                .host = cli_host(),
                                .threshold = set->threshold / 100,
                                .flags = set->shares ? SPROF_DIFF_SHARES : 0};
  sprof_profile *profiles[2];
  sprof_error *error = open_pair(paths.items, &read, set->pair, profiles);
  if (!error)
    error = sprof_diff_compare(profiles[SPROF_OLD], profiles[SPROF_NEW], &options, out);
  close_pair(profiles);
  return error;
}

static sprof_error *select_changes(const sprof_diff *diff, const char *text, bool **out) {
  sprof_query query = function_query(text);
  *out = calloc(sprof_diff_count(diff) + 1, sizeof **out);
  return *out ? sprof_diff_query(diff, &query, *out) : cli_no_memory();
}

static bool differs(const sprof_diff *diff, const bool *selected) {
  return selected ? !!memchr(selected, true, sprof_diff_count(diff)) : sprof_diff_differs(diff);
}

static int run(const void *given, cli_list operands) {
  const settings *set = given;
  sprof_diff *diff = NULL;
  bool *selected = NULL;
  sprof_error *error = compare(set, operands, &diff);
  if (!error && set->function)
    error = select_changes(diff, set->function, &selected);
  listing list = {.diff = diff,
                  .paths = {operands.items[0], operands.items[1]},
                  .selected = selected,
                  .limit = set->top_count ? set->top_count : UINT64_MAX,
                  .differs = !error && differs(diff, selected),
                  .by_shares = set->shares || set->threshold > 0,
                  .demangled = set->demangle,
                  .coloured = wants_colour(set->colour)};
  for (uint32_t side = 0; !error && side < 2; side++)
    list.wholes[side] = sprof_profile_total_samples(sprof_diff_profile(diff, side));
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
               "sprof diff --function=decode --shares march.afdo april.afdo\n"
               "sprof diff --threshold=2 --ignore-inlining march.afdo april.afdo",
    .flags = flags,
    .settings_size = sizeof(settings),
    .min_operands = 2,
    .max_operands = 2,
    .failure_status = STATUS_TROUBLE,
    .run = run};
