/* The few lines that tell a person how good the profile is, and what would make it better. */
#include "generate.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static double percent(uint64_t part, uint64_t whole) {
  return whole ? 100 * (double)part / (double)whole : 0;
}

void generate_tell_samples(const generate_settings *settings, const sprof_sample_totals *totals) {
  const struct {
    uint64_t count;
    const char *why;
  } dropped[] = {
      {totals->other_processes, "are of other processes"},
      {totals->other_code,
       settings->binary ? "lie outside the binary" : "lie in code that gets no profile"},
      {totals->without_branches, "have no branch records"},
      {totals->unreliable_stack, "have a stack that was taken on entering or leaving a function"}};
  if (settings->quiet || !totals->samples)
    return;
  uint64_t used = totals->samples;
  for (size_t i = 0; i < sizeof dropped / sizeof *dropped; i++)
    used -= dropped[i].count;
  cli_note("Used %" PRIu64 " of %" PRIu64 " samples (%.1f%%).", used, totals->samples,
           percent(used, totals->samples));
  for (size_t i = 0; i < sizeof dropped / sizeof *dropped; i++)
    if (dropped[i].count)
      cli_note("  %" PRIu64 " %s.", dropped[i].count, dropped[i].why);
  if (totals->lost)
    cli_note("  The kernel lost %" PRIu64 " more records; a larger `perf record -m` keeps them.",
             totals->lost);
  if (totals->timer)
    cli_note("These samples have no branch records, so the counts are estimates. Branch records "
             "make a better profile: use `perf record -b`, or `sprof record`.");
}

static sprof_error *warn(sprof_error *warning) {
  if (!cli_host()->on_warning(cli_host()->context, warning))
    return warning;
  sprof_error_free(warning);
  return NULL;
}

/* Of what was recorded, the share that may fit no code before another build is suspected. */
static const double suspect_percent = 10;

/* Without build ids, nothing else shows that timer samples are of another build. */
static sprof_error *judge_addresses(const generate_settings *settings,
                                    const sprof_sampled_binary *binary) {
  bool is_suspect = percent(binary->invalid_ranges, binary->samples) >= suspect_percent;
  if (!binary->invalid_ranges || (settings->quiet && !is_suspect))
    return NULL;
  sprof_error *loss = cli_error(SPROF_ERROR_LOSS,
                                "%s: %" PRIu64 " of %" PRIu64 " samples lie where no instruction "
                                "starts, and are dropped%s",
                                binary->path, binary->invalid_ranges, binary->samples,
                                is_suspect ? "; is this the build that was recorded?" : ".");
  if (is_suspect)
    return warn(loss);
  cli_note("%s", sprof_error_message(loss));
  sprof_error_free(loss);
  return NULL;
}

static sprof_error *judge_fit(const generate_settings *settings,
                              const sprof_sampled_binary *binary) {
  double invalid = percent(binary->invalid_ranges, binary->ranges);
  double stray = percent(binary->stray_ranges, binary->ranges);
  if (invalid + stray >= suspect_percent)
    return warn(cli_error(SPROF_ERROR_LOSS,
                          "%s: of the ranges between branches, %.1f%% cannot have run and are "
                          "dropped, and %.1f%% end on no branch or leave the known functions; is "
                          "this the build that was recorded, and does all of it have debug "
                          "information?",
                          binary->path, invalid, stray));
  if (binary->invalid_ranges && !settings->quiet)
    cli_note("%s: %" PRIu64 " of %" PRIu64 " ranges between branches cannot have run, and are "
             "dropped.",
             binary->path, binary->invalid_ranges, binary->ranges);
  return NULL;
}

/* How many times as many samples are needed. A few long ones of a hot loop are dense, and yet too
 * few moments to speak for a run. Unsymbolized counts do not say how many there were. */
static double shortfall(const generate_settings *settings, uint64_t samples, double density) {
  const double samples_for_each_count = 20; /* 1,000 samples by default */
  double most = (double)samples / samples_for_each_count;
  return settings->least_density / (samples && most < density ? most : density);
}

sprof_error *generate_judge_profile(const generate_settings *settings,
                                    const sprof_sampled_binary *binary, bool is_timer,
                                    const sprof_profile *profile, bool *is_enough) {
  double density;
  sprof_error *error =
      sprof_profile_density(profile, settings->density_cutoff, cli_host(), &density);
  if (error)
    return error;
  /* Scripts read this line, so it has llvm-profgen's form. */
  if (settings->show_density)
    fprintf(settings->output && strcmp(settings->output, "-") == 0 ? stderr : stdout,
            "Functions with density >= %.1f account for %.2f%% total sample counts.\n", density,
            (double)settings->density_cutoff / 10000);
  if ((error = (is_timer ? judge_addresses : judge_fit)(settings, binary)))
    return error;
  if (density == 0)
    return warn(cli_error(SPROF_ERROR_LOSS,
                          "%s: the profile holds no samples, as none lies in code that has debug "
                          "information",
                          binary->path));
  double factor = shortfall(settings, binary->samples, density);
  if ((*is_enough = factor <= 1))
    return NULL;
  return warn(cli_error(SPROF_ERROR_LOSS,
                        "%s: too few samples to optimize well: about %.1f times as many are "
                        "needed; record for longer, or more often",
                        binary->path, factor));
}

void generate_tell_written(const generate_settings *settings, const sprof_sampled_binary *binary,
                           const sprof_profile *profile, const char *path, bool is_enough) {
  if (settings->quiet)
    return;
  uint32_t count = sprof_profile_function_count(profile);
  const char *noun = sprof_profile_flags(profile) & SPROF_PROFILE_CONTEXT ? "context" : "function";
  cli_note("%s: %" PRIu32 " %s%s of %s%s.", path, count, noun, count == 1 ? "" : "s", binary->path,
           is_enough ? ", with enough samples" : "");
  if (binary->lacks_discriminators)
    cli_note("  Its code has no discriminators, so the branches within a line share one count; "
             "compile with -fdebug-info-for-profiling.");
}
