/* sprof refresh: carry a profile over to a later version of its program. */
#include "addon.h"
#include "commands.h"
#include "refresh/report.h"
#include "whole_program.h"

#include <sampleprof/llvm_remapping.h>
#include <stdlib.h>
#include <string.h>

typedef struct refresh_settings {
  const char *output;
  binary_settings binary;
  cli_list diffs;
  const char *remapping;
  cli_list programs;
  uint32_t policy;
  ranking_settings ranking;
} refresh_settings;

typedef struct refreshing {
  const refresh_settings *settings;
  sprof_profile *profile;
  sprof_write_options write;
  sprof_patch *patch;
  binary_sources profiled;
  cli_list program_paths;
  whole_program program;
  sprof_llvm_remapping *remapping;
  sprof_refresh *refresh;
} refreshing;

static const char *diff_of(const refresh_settings *settings) {
  return settings->diffs.count ? settings->diffs.items[0] : NULL;
}

static bool is_standard(const char *path) { return path && strcmp(path, "-") == 0; }

/* The profile itself may be replaced. */
static bool replaces_input(const refresh_settings *settings, cli_list operands) {
  const char *const files[] = {settings->binary.path, settings->binary.debug_path,
                               diff_of(settings), settings->remapping};
  bool is_input = false;
  for (size_t i = 0; i < sizeof files / sizeof *files; i++)
    is_input |= cli_would_replace(settings->output, files[i]);
  for (size_t i = 0; i < settings->programs.count; i++)
    is_input |= cli_would_replace(settings->output, settings->programs.items[i]);
  for (size_t i = 1; i < operands.count; i++)
    is_input |= cli_would_replace(settings->output, operands.items[i]);
  return is_input;
}

static const char *find_fault(const refresh_settings *settings, cli_list operands) {
  size_t readers = (size_t)is_standard(diff_of(settings)) + is_standard(operands.items[0]);
  for (size_t i = 0; i < settings->programs.count; i++)
    readers += is_standard(settings->programs.items[i]);
  if (operands.count > 1 && !settings->programs.count)
    return "give one profile; sprof merge makes one of several";
  if (!settings->output)
    return "name the output with -o";
  if (replaces_input(settings, operands))
    return "-o names one of the inputs, which would be lost";
  if (settings->remapping && !settings->programs.count)
    return "--symbol-remapping needs --program, which has the new names";
  if (settings->diffs.count > 1)
    return "give one --diff; those of different files may be joined with cat";
  if (!diff_of(settings) && !settings->programs.count)
    return "give --diff and --binary to move lines, or --program to follow names, or all three";
  if (diff_of(settings) && !settings->binary.path)
    return "--diff needs --binary, the profiled one, whose DWARF says where each function was";
  if (is_standard(settings->output) && settings->ranking.json)
    return "the profile and the JSON cannot both go to standard output";
  return readers > 1 ? "only one file can be standard input" : NULL;
}

static sprof_error *read_profile(refreshing *work, const char *path) {
  sprof_read_options options = {.size = sizeof options, .host = cli_host()};
  sprof_reader *reader;
  sprof_error *error = sprof_reader_open(path, &options, &reader);
  if (!error && !(error = sprof_reader_load(reader, NULL, &work->profile))) {
    uint32_t format = sprof_reader_format(reader);
    work->write = (sprof_write_options){
        .size = sizeof work->write,
        .host = cli_host(),
        .format = format == SPROF_FORMAT_COMPACT ? SPROF_FORMAT_EXTBINARY : format,
        .gcov_version = SPROF_GCOV_AS_READ};
  }
  sprof_reader_free(reader);
  return error;
}

/* The shell leaves all but the first file of "--program *.bc" as operands. */
static sprof_error *read_program(refreshing *work, cli_list operands) {
  cli_list given = work->settings->programs, *paths = &work->program_paths;
  if (!(paths->items = (const char **)calloc(given.count + operands.count, sizeof *paths->items)))
    return cli_no_memory();
  for (size_t i = 0; i < given.count; i++)
    paths->items[paths->count++] = given.items[i];
  for (size_t i = 1; i < operands.count; i++)
    paths->items[paths->count++] = operands.items[i];
  return whole_program_open(*paths, work->settings->policy, work->profile, &work->program);
}

static sprof_error *read_remapping(refreshing *work) {
#ifdef SPROF_LLVM_ADDON
  sprof_error *error = addon_load(SPROF_LLVM_ADDON, "load LLVM to read a remapping file");
#else
  sprof_error *error = addon_load("llvm", "read a remapping file");
#endif
  return error ? error
               : ADDON(sprof_llvm_remapping_read)(work->settings->remapping, &work->remapping);
}

static sprof_error *refresh(refreshing *work, cli_list operands) {
  const refresh_settings *settings = work->settings;
  sprof_error *error = read_profile(work, operands.items[0]);
  if (!error && diff_of(settings))
    error = sprof_patch_read(diff_of(settings), &work->patch);
  if (!error && settings->remapping)
    error = read_remapping(work);
  if (!error)
    error = binary_sources_open(settings->binary, NULL, &work->profiled);
  if (!error && settings->programs.count)
    error = read_program(work, operands);
  if (error)
    return error;
  if (work->patch && !sprof_patch_file_count(work->patch))
    cli_note("the diff is empty, so no line moves"); /* as when git has failed in a pipe */
  if (!settings->programs.count && sprof_profile_flags(work->profile) & SPROF_PROFILE_PROBE)
    cli_note("probes have no lines to move; give IR as --program to check names and checksums");
  else if (!work->patch && !(sprof_profile_flags(work->profile) & SPROF_PROFILE_PROBE))
    cli_note("without --diff only names are followed; sprof match tells whether lines have moved");
  sprof_refresh_options options = {.size = sizeof options,
                                   .host = cli_host(),
                                   .profiled = work->profiled.sources,
                                   .patch = work->patch,
                                   .program = settings->programs.count ? &work->program.view : NULL,
                                   .name_class =
                                       work->remapping ? ADDON(sprof_llvm_remapping_class) : NULL,
                                   .name_class_context = work->remapping};
  return sprof_refresh_new(work->profile, &options, &work->refresh);
}

static int run(const void *given, cli_list operands) {
  refreshing work = {.settings = given};
  const char *fault = find_fault(work.settings, operands);
  sprof_error *error =
      fault ? cli_error(SPROF_ERROR_ARGUMENT, "%s", fault) : refresh(&work, operands);
  if (!error)
    error =
        sprof_profile_save(sprof_refresh_profile(work.refresh), work.settings->output, &work.write);
  if (!error)
    error = print_refresh(work.profile, work.refresh,
                          is_standard(work.settings->output) ? NULL : &work.settings->ranking);
  sprof_refresh_free(work.refresh);
  if (work.remapping)
    ADDON(sprof_llvm_remapping_free)(work.remapping);
  whole_program_close(&work.program);
  free((void *)work.program_paths.items);
  binary_sources_close(&work.profiled);
  sprof_patch_free(work.patch);
  sprof_profile_release(work.profile);
  return cli_report(error);
}

#define FIELD(name) offsetof(refresh_settings, name)

static const cli_flag flags[] = {
    {"output", 'o', CLI_TEXT, FIELD(output), "FILE",
     "Write the new profile here, in the old one's format", 0},
    BINARY_FLAGS(refresh_settings, "The binary that was profiled, with its DWARF"),
    {"diff", 0, CLI_LIST, FIELD(diffs), "FILE",
     "The unified diff from that binary's source to the new one, or - for standard input", 0},
    {"program", 0, CLI_LIST, FIELD(programs), "FILE...",
     "The new program: binaries, IR or lists of symbols", 0},
    {"symbol-remapping", 0, CLI_TEXT, FIELD(remapping), "FILE",
     "Equivalent parts of C++ names, as for clang's -fprofile-remapping-file", 0},
    {"policy", 0, CLI_CHOICE, FIELD(policy), PROGRAM_POLICIES,
     "The suffixes to cut from the names in ELF files and lists (default: selected)", 0},
    RANKING_FLAGS(refresh_settings),
    {0}};

static const refresh_settings defaults = {.ranking = RANKING_DEFAULTS};

const cli_command command_refresh = {
    .name = "refresh",
    .summary = "Carry a profile over to a later version of its program",
    .usage = "[FLAG...] PROFILE -o FILE",
    .description =
        "Rewrites a profile so that any compiler applies it to changed source, with no extra flag, "
        "and reports what was moved, renamed and dropped.\n\n"
        "With --diff and --binary, every record follows its line, and those of deleted lines are "
        "dropped. With --program, functions follow a new signature, suffix, Rust hash or name; one "
        "that could be either of two is reported and left alone.",
    .example = "git diff v1 v2 | sprof refresh old.afdo --binary=app-v1 --diff=- --program=app-v2 "
               "-o new.afdo\n"
               "sprof refresh old.afdo --program=app-v2 --symbol-remapping=moves.txt -o new.afdo",
    .flags = flags,
    .settings_size = sizeof defaults,
    .defaults = &defaults,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run};
