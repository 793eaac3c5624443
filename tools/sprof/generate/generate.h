/* The settings of `sprof generate`, and its parts. */
#ifndef SPROF_TOOLS_GENERATE_H
#define SPROF_TOOLS_GENERATE_H

#include "cli.h"

#include <sampleprof/generate.h>

enum { MAX_LIBRARY_SETTINGS = 48 };

typedef struct generate_settings {
  cli_list recordings;
  const char *profile;
  cli_list binaries;
  const char *binary; /* the one of those, or NULL */
  const char *debug_binary;
  const char *dwp;

  const char *output;
  const char *output_dir;
  uint32_t format; /* SPROF_FORMAT_*, in whose order --format's values are */
  uint32_t gcov_version;
  bool counts;
  bool md5;
  bool compress;
  bool index;

  bool quiet;
  bool show_density;
  double least_density;
  uint64_t density_cutoff;

  cli_setting library[MAX_LIBRARY_SETTINGS]; /* each goes to the library under its flag's name */
} generate_settings;

int generate_run(const generate_settings *settings, const cli_flag *flags, cli_list operands);

/* What is said to the user. Warnings fail under --strict. */
void generate_tell_samples(const generate_settings *settings, const sprof_sample_totals *totals);
sprof_error *generate_judge_profile(const generate_settings *settings,
                                    const sprof_sampled_binary *binary, bool is_timer,
                                    const sprof_profile *profile, bool *is_enough);
void generate_tell_written(const generate_settings *settings, const sprof_sampled_binary *binary,
                           const sprof_profile *profile, const char *path, bool is_enough);

#endif
