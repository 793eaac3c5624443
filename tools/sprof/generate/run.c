/* From the settings to the library's calls, and its results to files. */
#include "addon.h"
#include "generate.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool replaces_input(const generate_settings *settings, cli_list operands) {
  const char *binaries[] = {settings->binary, settings->debug_binary, settings->dwp};
  const cli_list lists[] = {settings->recordings, operands, {binaries, 3}};
  for (size_t list = 0; list < 3; list++)
    for (size_t i = 0; i < lists[list].count; i++)
      if (cli_would_replace(settings->output, lists[list].items[i]))
        return true;
  return false;
}

static const char *fault_of(const generate_settings *settings, cli_list operands) {
  size_t recording_count = settings->recordings.count + operands.count;
  if (!settings->output == !settings->output_dir)
    return "name the output with either -o FILE or --output-dir=DIR";
  if (!settings->binary && (settings->output || settings->profile))
    return "name the binary with --binary=FILE, or take them all with --output-dir=DIR";
  if (settings->output_dir && !*settings->output_dir)
    return "--output-dir is empty";
  if (settings->output && replaces_input(settings, operands))
    return "the output is also an input, which would be lost";
  if (!settings->profile)
    return recording_count ? NULL : "name a recording, such as perf.data";
  if (recording_count || settings->counts || settings->output_dir)
    return "--llvm-sample-profile goes with no recording, --skip-symbolization or --output-dir";
  return NULL;
}

static sprof_error *start(const generate_settings *settings, const cli_flag *flags,
                          sprof_generator **out) {
  sprof_generate_options options = {sizeof options, cli_host(), settings->binary,
                                    settings->debug_binary, settings->dwp};
  sprof_error *error = ADDON(sprof_generator_new)(&options, out);
  for (const cli_flag *flag = flags; !error && flag->name; flag++) {
    const cli_setting *setting = (const void *)((const char *)settings + flag->offset);
    if (flag->kind == CLI_SETTING && setting->is_given)
      error = ADDON(sprof_generator_set)(*out, flag->name, setting->value);
  }
  return error;
}

static sprof_error *save(const generate_settings *settings, const sprof_profile *profile,
                         const char *path) {
  sprof_write_options options = {
      .size = sizeof options,
      .host = cli_host(),
      .format = settings->gcov_version && !settings->format ? SPROF_FORMAT_GCOV : settings->format,
      .gcov_version = settings->gcov_version,
      .flags = (settings->md5 ? SPROF_WRITE_MD5 : 0U) |
               (settings->compress ? SPROF_WRITE_COMPRESS : 0U) |
               (settings->index ? SPROF_WRITE_INDEX : 0U)};
  return sprof_profile_save(profile, path, &options);
}

static sprof_error *write_counts(sprof_generator *generator, uint32_t index, const char *path) {
  sprof_output *output = NULL;
  sprof_error *error = sprof_output_open(path, &output);
  if (!error)
    error = ADDON(sprof_generator_write_counts)(generator, index, output);
  if (!error)
    error = sprof_output_commit(output);
  sprof_output_free(output);
  return error;
}

static sprof_error *write_result(const generate_settings *settings, sprof_generator *generator,
                                 uint32_t index, const char *path) {
  if (settings->counts)
    return write_counts(generator, index, path);
  sprof_profile *given = NULL, *profile = NULL;
  sprof_read_options reading = {.size = sizeof reading, .host = cli_host()};
  sprof_error *error = settings->profile
                           ? sprof_profile_open(settings->profile, &reading, NULL, &given)
                           : ADDON(sprof_generator_profile)(generator, index, &profile);
  if (given)
    error = ADDON(sprof_generator_refine)(generator, given, &profile);
  const sprof_sampled_binary *binary = ADDON(sprof_generator_binary)(generator, index);
  bool is_enough = false, is_timer = ADDON(sprof_generator_totals)(generator)->timer;
  if (!error)
    error = generate_judge_profile(settings, binary, is_timer, profile, &is_enough);
  if (!error)
    error = save(settings, profile, path);
  if (!error)
    generate_tell_written(settings, binary, profile, path, is_enough);
  sprof_profile_release(given);
  sprof_profile_release(profile);
  return error;
}

static const char *base_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

/* DIR/NAME.afdo, or DIR/NAME-2.afdo for the second sampled binary of that name. */
static sprof_error *write_into_dir(const generate_settings *settings, sprof_generator *generator,
                                   uint32_t index) {
  const char *name = base_name(ADDON(sprof_generator_binary)(generator, index)->path);
  uint32_t number = 1;
  for (uint32_t i = 0; i < index; i++) {
    const sprof_sampled_binary *other = ADDON(sprof_generator_binary)(generator, i);
    number += other->samples && !other->skipped && strcmp(base_name(other->path), name) == 0;
  }
  char suffix[16] = "", *path;
  if (number > 1)
    snprintf(suffix, sizeof suffix, "-%" PRIu32, number);
  if (asprintf(&path, "%s/%s%s.%s", settings->output_dir, name, suffix,
               settings->counts ? "counts" : "afdo") < 0)
    return cli_no_memory();
  sprof_error *error = cli_make_folders(path);
  if (!error)
    error = write_result(settings, generator, index, path);
  free(path);
  return error;
}

/* A binary that fails does not keep the others from their profiles. */
static int write_all(const generate_settings *settings, sprof_generator *generator) {
  uint32_t count = ADDON(sprof_generator_binary_count)(generator), tried = 0;
  int status = 0;
  for (uint32_t i = 0; i < count; i++) {
    const sprof_sampled_binary *binary = ADDON(sprof_generator_binary)(generator, i);
    if (binary->samples && binary->skipped)
      cli_note("No profile (%" PRIu64 " sample%s) for %s: %s", binary->samples,
               binary->samples == 1 ? "" : "s", binary->path, binary->skipped);
  }
  for (uint32_t i = 0; i < count; i++) {
    const sprof_sampled_binary *binary = ADDON(sprof_generator_binary)(generator, i);
    if (binary->samples && !binary->skipped) {
      status |= cli_report(write_into_dir(settings, generator, i));
      tried++;
    }
  }
  return tried ? status
               : cli_report(cli_error(SPROF_ERROR_INCOMPATIBLE,
                                      "no binary that was sampled can have a profile"));
}

int generate_run(const generate_settings *settings, const cli_flag *flags, cli_list operands) {
  const cli_list lists[] = {settings->recordings, operands};
  const char *fault = fault_of(settings, operands);
  sprof_error *error = fault ? cli_error(SPROF_ERROR_ARGUMENT, "%s", fault)
                             : addon_load("generate", "generate a profile");
  if (error)
    return cli_report(error);
  sprof_generator *generator = NULL;
  error = start(settings, flags, &generator);
  for (size_t list = 0; list < 2; list++)
    for (size_t i = 0; !error && i < lists[list].count; i++)
      error = ADDON(sprof_generator_add)(generator, lists[list].items[i]);
  int status = cli_report(error);
  if (!status) {
    generate_tell_samples(settings, ADDON(sprof_generator_totals)(generator));
    status = settings->output ? cli_report(write_result(settings, generator, 0, settings->output))
                              : write_all(settings, generator);
  }
  ADDON(sprof_generator_free)(generator);
  return status;
}
