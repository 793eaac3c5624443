/* `sprof overlap`: how alike two profiles are. */
#include "commands.h"
#include "fs_pass.h"

#define UNSET UINT64_MAX

typedef struct settings {
  const char *output;
  const char *function;
  uint64_t value_cutoff;
  uint64_t similarity_cutoff;
  uint64_t hot_count;
  uint64_t hot_cutoff;
  uint32_t fs_pass;
  bool assume_fs;
} settings;

#define FIELD(name) offsetof(settings, name)

static const char instrumentation[] =
    "this flag is for instrumentation profiles; use llvm-profdata";

static const cli_flag flags[] = {
    {"output", 'o', CLI_TEXT, FIELD(output), "FILE", "Write to FILE instead of standard output", 0},
    {"function", 0, CLI_TEXT, FIELD(function), "TEXT",
     "List the shared functions whose name or context contains TEXT", 0},
    {"value-cutoff", 0, CLI_COUNT, FIELD(value_cutoff), "N",
     "List the functions of TEST that have a count of at least N", 0},
    {"similarity-cutoff", 0, CLI_COUNT, FIELD(similarity_cutoff), "MILLIONTHS",
     "List the shared functions that are less similar than this", 0},
    {"profile-summary-hot-count", 0, CLI_COUNT, FIELD(hot_count), "N", "Set the hot threshold", 0},
    {"profile-summary-cutoff-hot", 0, CLI_COUNT, FIELD(hot_cutoff), "MILLIONTHS",
     "Take the hot threshold at this share of the samples; the default is 990000", 0},
    {"profile-isfs", 0, CLI_SWITCH, FIELD(assume_fs), NULL,
     "Take text and raw inputs to have flow-sensitive discriminators", 0},
    {"fs-discriminator-pass", 0, CLI_CHOICE, FIELD(fs_pass), FS_PASSES,
     "Keep the bits of flow-sensitive discriminators up to this pass", 0},
    {"sample", 0, CLI_IGNORED, 0, NULL, "Accepted for llvm-profdata's sake", 0},
    {"profile-summary-cold-count", 0, CLI_IGNORED, 0, "N", NULL, 0},
    {"profile-summary-cutoff-cold", 0, CLI_IGNORED, 0, "MILLIONTHS", NULL, 0},
    {"instr", 0, CLI_REFUSED, 0, NULL, instrumentation, 0},
    {"cs", 0, CLI_REFUSED, 0, NULL, instrumentation, 0},
    {0}};

static sprof_error *report(const settings *chosen, cli_list paths, sprof_profile *profiles[2]) {
  sprof_overlap_options options = {
      .size = sizeof options,
      .host = cli_host(),
      .base_label = paths.items[0],
      .test_label = paths.items[1],
      .flags = (chosen->hot_count == UNSET ? 0 : SPROF_OVERLAP_HOT_COUNT) |
               (chosen->value_cutoff == UNSET ? 0 : SPROF_OVERLAP_MIN_COUNT),
      .hot_cutoff = chosen->hot_cutoff ? (uint32_t)chosen->hot_cutoff : 1,
      .hot_count = chosen->hot_count,
      .min_count = chosen->value_cutoff,
      .max_similarity = (double)chosen->similarity_cutoff / 1e6,
      .name = chosen->function};
  sprof_overlap *overlap;
  sprof_output *output = NULL;
  sprof_error *error = sprof_overlap_new(profiles[0], profiles[1], &options, &overlap);
  if (!error)
    error = sprof_output_open(chosen->output, &output);
  if (!error)
    error = sprof_overlap_write(overlap, output);
  if (!error)
    error = sprof_output_commit(output);
  sprof_output_free(output);
  sprof_overlap_free(overlap);
  return error;
}

static int run(const void *given, cli_list operands) {
  const settings *chosen = given;
  sprof_read_options read = {.size = sizeof read,
                             .host = cli_host(),
                             .flags = chosen->assume_fs ? SPROF_READ_ASSUME_FS : 0,
                             .discriminator_mask = fs_pass_mask(chosen->fs_pass)};
  sprof_profile *profiles[2] = {0};
  sprof_error *error = NULL;
  if (chosen->hot_cutoff > SPROF_CUTOFF_COLD)
    error = cli_error(SPROF_ERROR_ARGUMENT, "--profile-summary-cutoff-hot is at most 999999");
  for (size_t i = 0; !error && i < 2; i++)
    error = sprof_profile_open(operands.items[i], &read, NULL, &profiles[i]);
  if (!error)
    error = report(chosen, operands, profiles);
  sprof_profile_release(profiles[0]);
  sprof_profile_release(profiles[1]);
  return cli_report(error);
}

static const settings defaults = {.output = "-",
                                  .value_cutoff = UNSET,
                                  .hot_count = UNSET,
                                  .hot_cutoff = SPROF_CUTOFF_HOT,
                                  .fs_pass = FS_PASS_LAST};

const cli_command command_overlap = {
    .name = "overlap",
    .summary = "Measure how alike two profiles are",
    .usage = "[FLAG...] BASE TEST",
    .description = "Prints the report of `llvm-profdata overlap --sample`. A name and its MD5 hash "
                   "are one, so either profile may be an MD5 one.",
    .example = "sprof overlap --similarity-cutoff=800000 monday.afdo tuesday.afdo",
    .flags = flags,
    .settings_size = sizeof defaults,
    .defaults = &defaults,
    .min_operands = 2,
    .max_operands = 2,
    .run = run};
